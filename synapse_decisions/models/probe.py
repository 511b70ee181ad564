"""Check an ONNX graph, compiled here or exported elsewhere, against transformers in fp32."""

import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np
import onnxruntime
from msgspec import Struct
from numpy.typing import NDArray
from tokenizers import Encoding

from synapse_decisions.config.machine import cpu_features, usable_cores
from synapse_decisions.core.errors import InputError, ModelError
from synapse_decisions.models.checkpoint import read_checkpoint
from synapse_decisions.models.compiler.fidelity import MAX_MEAN_SHIFT, Fidelity, compare_logits
from synapse_decisions.models.compiler.samples import encode_samples
from synapse_decisions.models.compiler.writer import GRAPH_FILE
from synapse_decisions_worker.onnx_backend import OnnxModel

MAX_BATCH_SHIFT = 0.001
_BATCH = 8
_INTEGER_TYPES = {"tensor(int32)": np.int32, "tensor(int64)": np.int64}

Logits = NDArray[np.float32]
Run = Callable[[list[list[int]], list[list[int]]], Logits]


class GraphInput(Struct, frozen=True):
    name: str
    type: str
    shape: list[int | str | None]


class ProbeReport(Struct, frozen=True, kw_only=True):
    """The candidate's figures are null when it could not be run."""

    schema: Literal["synapse.probe/1"] = "synapse.probe/1"
    passed: bool
    failures: list[str]
    model: str
    candidate: str
    pairs: int
    fidelity: Fidelity | None
    batch_shift: float | None
    """The largest change in a probability between scoring a pair alone and in a batch."""
    inputs: list[GraphInput]
    versions: dict[str, str]
    cpu: str
    reference_pairs_per_s: float
    candidate_pairs_per_s: float | None
    """It is measured one pair at a time, like the reference."""


class _Incompatible(Exception):
    """The graph loads, but cannot stand in for the model."""


def probe(model_dir: Path, candidate: Path) -> ProbeReport:
    """`candidate` is a compiled folder, or an .onnx file with the inputs of a transformers export."""
    checkpoint = read_checkpoint(model_dir)
    if checkpoint.task != "nli":
        raise InputError(f"{model_dir.name} is not a classifier. The probe compares NLI models only.")
    session = _open(candidate / GRAPH_FILE if candidate.is_dir() else candidate)
    inputs = [GraphInput(each.name, each.type, each.shape) for each in session.get_inputs()]
    compiled = "word_tensor" in session.get_modelmeta().custom_metadata_map
    graph_dir = candidate if candidate.is_dir() else candidate.parent
    run = OnnxModel(model_dir, graph_dir, usable_cores()).run if compiled else _export_runner(session, inputs)

    encodings = list(encode_samples(model_dir, "check", "nli").values())
    reference, reference_rate = _score(_reference(model_dir), encodings, batch=1)
    fidelity = batch_shift = rate = None
    try:
        alone, rate = _score(run, encodings, batch=1)
        if alone.shape != reference.shape:
            raise _Incompatible(f"Its first output is not {reference.shape[1]} logits a pair.")
        fidelity = compare_logits(reference, alone)
        if not any(each.shape[:1] == [1] for each in inputs):
            batch_shift = compare_logits(alone, _score(run, encodings, batch=_BATCH)[0]).max_shift
        failures = _failures(fidelity, batch_shift)
    except _Incompatible as error:
        failures = [str(error)]
    return ProbeReport(
        passed=not failures,
        failures=failures,
        model=str(model_dir),
        candidate=str(candidate),
        pairs=len(encodings),
        fidelity=fidelity,
        batch_shift=batch_shift,
        inputs=inputs,
        versions={name: version(name) for name in ("onnxruntime", "tokenizers", "torch", "transformers")},
        cpu=cpu_features(),
        reference_pairs_per_s=reference_rate,
        candidate_pairs_per_s=rate,
    )


def _failures(fidelity: Fidelity, batch_shift: float | None) -> list[str]:
    failures = []
    if not fidelity.faithful_on_samples:
        failures.append(
            f"Probabilities move by {fidelity.mean_shift:.3f} on average (the limit is {MAX_MEAN_SHIFT}), "
            f"and {fidelity.clear_flips} labels change that were not near a tie (the limit is 0)."
        )
    if batch_shift is not None and batch_shift > MAX_BATCH_SHIFT:
        failures.append(f"An answer depends on its batch, by up to {batch_shift:.3f}.")
    return failures


def _reference(model_dir: Path) -> Run:
    from synapse_decisions_worker.torch_backend import TorchModel

    try:
        return TorchModel(model_dir, "cpu", usable_cores()).run
    except (OSError, ValueError, RuntimeError) as error:
        raise ModelError(f"transformers cannot load {model_dir} as the reference: {error}") from None


def _open(path: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # noqa: BLE001 - the runtime's errors share no other base
        raise ModelError(f"ONNX Runtime cannot load {path}: {error}") from None


def _export_runner(session: onnxruntime.InferenceSession, inputs: list[GraphInput]) -> Run:
    def run(ids: list[list[int]], type_ids: list[list[int]]) -> Logits:
        known = {"input_ids": ids, "token_type_ids": type_ids, "attention_mask": [[1] * len(r) for r in ids]}
        if odd := [each.name for each in inputs if each.name not in known or each.type not in _INTEGER_TYPES]:
            raise _Incompatible(f"Cannot feed {', '.join(odd)}. Inputs must be integers: {', '.join(known)}.")
        width = max(map(len, ids))
        padded = {name: [row + [0] * (width - len(row)) for row in rows] for name, rows in known.items()}
        feeds = {each.name: np.array(padded[each.name], _INTEGER_TYPES[each.type]) for each in inputs}
        try:
            return np.asarray(session.run(None, feeds)[0], np.float32).reshape(len(ids), -1)
        except Exception as error:  # noqa: BLE001 - the runtime's errors share no other base
            raise _Incompatible(f"It fails on {len(ids)} × {width} tokens: {error}") from None

    return run


def _score(run: Run, encodings: Sequence[Encoding], *, batch: int) -> tuple[Logits, float]:
    """The logits, and pairs a second."""
    groups = [encodings[start : start + batch] for start in range(0, len(encodings), batch)]
    started = time.perf_counter()
    outputs = [run([each.ids for each in group], [each.type_ids for each in group]) for group in groups]
    rate = round(len(encodings) / (time.perf_counter() - started), 1)
    if len({output.shape[1:] for output in outputs}) > 1:
        raise _Incompatible("Its first output grows with the text, so it is not the classifier's logits.")
    return np.vstack(outputs), rate
