"""Compile a checkpoint at the fastest precision that is faithful on this machine."""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
from msgspec import Struct
from tokenizers import Encoding

from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.errors import ModelError
from synapse_decisions.models.checkpoint import Task
from synapse_decisions.models.compiler.architectures import read_network
from synapse_decisions.models.compiler.fidelity import compare_logits, compare_vectors
from synapse_decisions.models.compiler.graph import Samples, write_float_graph, write_int8_graph
from synapse_decisions.models.compiler.network import Network
from synapse_decisions.models.compiler.quantize import RECIPES
from synapse_decisions.models.compiler.samples import encode_samples
from synapse_decisions_worker.onnx_backend import OnnxModel
from synapse_decisions_worker.tokens import Pair

Run = Callable[[Path, list[Pair]], list[list[float]]]


class Compiled(Struct, frozen=True):
    """The precision that passed, and its fidelity to the fp32 graph on the check samples."""

    precision: str
    label_agreement: float
    mean_shift: float


def compile_model(
    model_dir: Path,
    out_dir: Path,
    *,
    task: Task,
    precision: Literal["int8", "fp32"],
    run: Run,
    adapter: str | None = None,
) -> Compiled:
    """Write `graph.onnx` and its weights into `out_dir`, trying `precision` first and fp32 last.

    `run(graph_dir, pairs)` must score through the runtime that will serve the graph, as kernels differ.
    """
    network = read_network(model_dir, task, adapter)
    out_dir.mkdir(parents=True, exist_ok=True)
    if precision == "int8" and (compiled := _compile_int8(network, model_dir, out_dir, task, run)):
        return compiled
    write_float_graph(network, out_dir)
    return Compiled("fp32", label_agreement=1.0, mean_shift=0.0)


def _compile_int8(network: Network, model_dir: Path, out_dir: Path, task: Task, run: Run) -> Compiled | None:
    calibration = encode_samples(model_dir, "calibration", task)
    check = list(encode_samples(model_dir, "check", task))
    if not calibration or not check:
        return None
    write_float_graph(network, out_dir)
    reference = run(out_dir, check)
    samples = _calibrate(network, model_dir, out_dir, calibration.values())
    compare = compare_logits if task == "nli" else compare_vectors
    for name, recipe in RECIPES.items():
        write_int8_graph(network, out_dir, recipe, samples)
        try:
            fidelity = compare(reference, run(out_dir, check))
        except ModelError:
            continue  # This runtime ran the fp32 graph, so it is the int8 operators that it lacks.
        if fidelity.faithful_on_samples:
            return Compiled(name, fidelity.label_agreement, fidelity.mean_shift)
    return None


def _calibrate(network: Network, model_dir: Path, out_dir: Path, encodings: Iterable[Encoding]) -> Samples:
    """Record what each product of the fp32 graph is fed."""
    with TemporaryDirectory(dir=out_dir) as scratch:
        names = write_float_graph(network, Path(scratch), tapped=True)
        model = OnnxModel(model_dir, Path(scratch), usable_cores())
        runs = [
            [rows.astype(np.float16) for rows in model.outputs([each.ids], [each.type_ids])]
            for each in encodings
        ]
    return dict(zip(names, zip(*runs, strict=True), strict=True))
