"""Embedding many texts on a route's local model."""

from collections.abc import Sequence
from typing import NamedTuple

from synapse_decisions.core.errors import InputError, ModelError
from synapse_decisions.core.limits import MAX_CALL_MS
from synapse_decisions.core.values import Content
from synapse_decisions.providers.base import CallFailed, Embedder
from synapse_decisions.providers.registry import Route

TEXTS_PER_CALL = 64


class Embeddings(NamedTuple):
    model_sha256: str
    vectors: list[list[float]]


async def embed_all(route: Route, states: Sequence[Content]) -> Embeddings | None:
    provider = route.providers[0]
    try:
        if not isinstance(provider, Embedder) or not (sha256 := await provider.embedder_sha256()):
            return None
        vectors: list[list[float]] = []
        for start in range(0, len(states), TEXTS_PER_CALL):
            part = states[start : start + TEXTS_PER_CALL]
            vectors += await provider.embed(part, timeout_s=MAX_CALL_MS / 1000, bulk=True)
    except CallFailed as failure:
        raise (InputError if failure.reason == "input_too_long" else ModelError)(failure.detail) from None
    return Embeddings(sha256, vectors)
