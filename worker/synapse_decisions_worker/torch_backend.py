"""The reference backend: any sequence-classification checkpoint, through transformers."""

import threading
from pathlib import Path
from typing import Any

import torch
import transformers

from synapse_decisions_worker.adapter import LowRankUpdates
from synapse_decisions_worker.hidden import Floats


def device_name(device: str) -> str:
    """Run one product on a GPU, to prove that its driver works inside the sandbox."""
    if not torch.backends.cuda.is_built():
        raise RuntimeError("this build of torch has no CUDA")
    one = torch.ones((8, 8), dtype=torch.float16, device=device)
    (one @ one).sum().item()
    return str(torch.cuda.get_device_name(device))


class TorchModel:
    def __init__(
        self, model_dir: Path, device: str, threads: int, adapter: str | None = None, *, half: bool = False
    ) -> None:
        torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            model_dir,
            # Named, because an fp16 checkpoint would otherwise run as fp16, slowly, on the CPU.
            dtype=torch.float32,
            use_safetensors=True,
            local_files_only=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):
            raise ValueError(f"the checkpoint lacks weights, which would be random: {', '.join(missing[:4])}")
        updates = LowRankUpdates(adapter)
        for name, weight in model.named_parameters():
            weight.data = torch.from_numpy(updates.applied(name, weight.data.numpy()))
        self._model, self._device = model.to(device, torch.float16 if half else torch.float32).eval(), device
        self._lock = threading.Lock()  # One run already uses every core, or the whole GPU.

    def run(self, ids: list[list[int]], type_ids: list[list[int]]) -> Any:
        return self._outputs(ids, type_ids, hidden=False).logits.float().cpu().numpy()

    def with_hidden(self, ids: list[list[int]], type_ids: list[list[int]]) -> tuple[Floats, Floats]:
        outputs = self._outputs(ids, type_ids, hidden=True)
        before, last = (layer.float() for layer in outputs.hidden_states[-2:])
        # This is `hidden_states`, worked out on the device, so that a GPU need not send back every token.
        in_hypothesis = self._padded(type_ids, 0).float()[:, :, None]
        means = (before * in_hypothesis).sum(dim=1) / in_hypothesis.sum(dim=1).clamp(min=1)
        return outputs.logits.float().cpu().numpy(), torch.hstack([last[:, 0], means]).cpu().numpy()

    def _outputs(self, ids: list[list[int]], type_ids: list[list[int]], *, hidden: bool) -> Any:
        config = self._model.config
        inputs = {
            "input_ids": self._padded(ids, config.pad_token_id or 0),
            "attention_mask": self._padded([[1] * len(row) for row in ids], 0),
        }
        if getattr(config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = self._padded(type_ids, 0)
        with self._lock, torch.inference_mode():
            return self._model(**inputs, output_hidden_states=hidden)

    def _padded(self, rows: list[list[int]], fill: int) -> Any:
        width = max(map(len, rows))
        return torch.tensor([row + [fill] * (width - len(row)) for row in rows], device=self._device)
