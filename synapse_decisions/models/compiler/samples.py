"""The model-written texts that calibrate and check a compiled graph."""

from pathlib import Path
from typing import Literal

import msgspec
from tokenizers import Encoding

from synapse_decisions.models.checkpoint import Task, read_checkpoint
from synapse_decisions_worker.tokens import Pair, PairTokenizer


class _Sample(msgspec.Struct, frozen=True):
    source: str
    claims: list[str]


def encode_samples(
    model_dir: Path, purpose: Literal["calibration", "check"], task: Task
) -> dict[Pair, Encoding]:
    """The samples that fit the model. The two purposes share no text, so the check is on unseen text."""
    stored = Path(__file__).with_name("samples.json").read_bytes()
    samples = msgspec.json.decode(stored, type=dict[str, list[_Sample]])[purpose]
    pairs: list[Pair] = (
        [(text, None) for sample in samples for text in (sample.source, *sample.claims)]
        if task == "embedding"
        else [(sample.source, claim) for sample in samples for claim in sample.claims]
    )
    limit = read_checkpoint(model_dir).max_tokens
    encodings = PairTokenizer(model_dir).encode(pairs)
    return {pair: each for pair, each in zip(pairs, encodings, strict=True) if len(each) <= limit}
