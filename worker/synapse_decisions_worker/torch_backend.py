"""The reference backend: any sequence-classification checkpoint, through transformers."""

import threading
from pathlib import Path
from typing import Any

import torch
import transformers

from synapse_decisions_worker.adapter import LowRankUpdates
from synapse_decisions_worker.hidden import Floats, hidden_states


class TorchModel:
    def __init__(self, model_dir: Path, device: str, threads: int, adapter: str | None = None) -> None:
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
        self._model, self._device = model.to(device).eval(), device
        self._lock = threading.Lock()  # One run already uses every core.

    def run(self, ids: list[list[int]], type_ids: list[list[int]]) -> Any:
        return self._outputs(ids, type_ids, hidden=False).logits.cpu().numpy()

    def with_hidden(self, ids: list[list[int]], type_ids: list[list[int]]) -> tuple[Floats, Floats]:
        outputs = self._outputs(ids, type_ids, hidden=True)
        before, last = (layer.cpu() for layer in outputs.hidden_states[-2:])
        tokens = torch.cat([rows[: len(sequence)] for rows, sequence in zip(before, ids, strict=True)])
        return outputs.logits.cpu().numpy(), hidden_states(last[:, 0].numpy(), tokens.numpy(), type_ids)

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
