"""The model-written texts that calibrate and check a compiled graph."""

from importlib.resources import files
from typing import Literal

import msgspec

from synapse_decisions.models.compiler.network import Task

Pair = tuple[str, str | None]


class _Sample(msgspec.Struct, frozen=True):
    source: str
    claims: list[str]


def sample_pairs(purpose: Literal["calibration", "check"], task: Task) -> list[Pair]:
    """The two purposes share no text, so the check is of text that the graph was not fitted to."""
    stored = files("synapse_decisions.models.compiler").joinpath("samples.json").read_bytes()
    samples = msgspec.json.decode(stored, type=dict[str, list[_Sample]])[purpose]
    if task == "embedding":
        return [(text, None) for sample in samples for text in (sample.source, *sample.claims)]
    return [(sample.source, claim) for sample in samples for claim in sample.claims]
