"""Compile a checkpoint at the fastest precision that is faithful on this machine."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from msgspec import Struct
from tokenizers import Encoding

from synapse_decisions.models.compiler.architectures import read_network
from synapse_decisions.models.compiler.fidelity import MAX_MEAN_SHIFT, compare_logits, compare_vectors
from synapse_decisions.models.compiler.graph import write_float_graph, write_int8_graph
from synapse_decisions.models.compiler.network import Network, Task
from synapse_decisions.models.compiler.quantize import RECIPES, Activations
from synapse_decisions.models.compiler.samples import Pair, sample_pairs
from synapse_decisions_worker.onnx_backend import OnnxModel
from synapse_decisions_worker.tokens import PairTokenizer

_MAX_SAMPLE_TOKENS = 256
_CALIBRATION_BATCH = 2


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
    run: Callable[[Path, list[Pair]], list[list[float]]],
) -> Compiled:
    """Write `graph.onnx` and its weights into `out_dir`, trying `precision` first and fp32 last.

    `run(graph_dir, pairs)` must score through the runtime that will serve the graph, as kernels differ.
    """
    network = read_network(model_dir, task)
    out_dir.mkdir(parents=True, exist_ok=True)
    if precision == "int8" and (compiled := _compile_int8(network, model_dir, out_dir, task, run)):
        return compiled
    write_float_graph(network, out_dir)
    return Compiled("fp32", label_agreement=1.0, mean_shift=0.0)


def _compile_int8(
    network: Network,
    model_dir: Path,
    out_dir: Path,
    task: Task,
    run: Callable[[Path, list[Pair]], list[list[float]]],
) -> Compiled | None:
    tokenizer = PairTokenizer(model_dir)
    limit = (
        _MAX_SAMPLE_TOKENS if network.positions is None else min(_MAX_SAMPLE_TOKENS, len(network.positions))
    )

    def fitting(pairs: list[Pair]) -> dict[Pair, Encoding]:
        return {
            pair: each
            for pair, each in zip(pairs, tokenizer.encode(pairs), strict=True)
            if len(each) <= limit
        }

    calibration, check = (
        fitting(sample_pairs("calibration", task)),
        list(fitting(sample_pairs("check", task))),
    )
    if not calibration or not check:
        return None
    activations = calibrate(network, model_dir, out_dir, list(calibration.values()))
    write_float_graph(network, out_dir)
    reference = run(out_dir, check)
    compare = compare_logits if task == "nli" else compare_vectors
    for name, recipe in RECIPES.items():
        write_int8_graph(network, out_dir, recipe, activations)
        fidelity = compare(reference, run(out_dir, check))
        # The samples are few and many are ambiguous on purpose, so one flipped near-tie proves nothing.
        if fidelity.mean_shift <= MAX_MEAN_SHIFT and not fidelity.clear_flips:
            return Compiled(name, fidelity.label_agreement, fidelity.mean_shift)
    return None


def calibrate(
    network: Network, model_dir: Path, out_dir: Path, encodings: list[Encoding]
) -> dict[str, Activations]:
    """Watch what each product of the fp32 graph is fed."""
    with TemporaryDirectory(dir=out_dir) as scratch:
        names = write_float_graph(network, Path(scratch), tapped=True)
        model = OnnxModel(model_dir, Path(scratch), threads=min(os.cpu_count() or 1, 4))
        activations: dict[str, Activations] = {}
        for start in range(0, len(encodings), _CALIBRATION_BATCH):
            batch = encodings[start : start + _CALIBRATION_BATCH]
            inputs = model.outputs([each.ids for each in batch], [each.type_ids for each in batch])
            for name, rows in zip(names, inputs, strict=True):
                activations.setdefault(name, Activations(rows)).add(rows)
    return activations
