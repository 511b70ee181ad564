"""The version of everything that turns a question and a model's scores into probabilities."""

from functools import cache

from synapse_decisions.core.hashing import digest

VERSION = 3
"""Raise it when wording or fusion changes what is answered. Cached readings and users' fits then lapse."""
TYPED_RUBRIC = f"synapse.typed-rubric/{VERSION}"


@cache
def typed_rubric(adapter_sha256: str | None, evidence_sha256: str, embedding_sha256: str | None) -> str:
    """The hash also pins the model's adapter and, by their manifests, the other models that may take part."""
    return digest([TYPED_RUBRIC, adapter_sha256, evidence_sha256, embedding_sha256])
