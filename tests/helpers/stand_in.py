"""Scores that depend on nothing but the text, for tests of what comes before and after a model."""

import random
from dataclasses import replace
from pathlib import Path

from synapse_decisions.models.adapters import ModelAdapter
from synapse_decisions.models.home import ModelRef, Roles
from synapse_decisions.providers.local.models import Scored

_EVIDENCE, _QUESTIONS, _EMBEDDING = (
    ModelRef(Path(name), name) for name in ("evidence", "questions", "embedding")
)
_TUNED = replace(_QUESTIONS, adapter=ModelAdapter(Path("adapter")))
ROLES = {
    "three models": Roles(_EVIDENCE, _TUNED, _EMBEDDING),
    "one with no adapter": Roles(_QUESTIONS, _QUESTIONS, None),
}


class StandIn:
    def __init__(self, roles):
        self.roles = roles

    async def score(self, ref, pairs):
        draws = (random.Random(repr((ref.folder.name, *pair))).random for pair in pairs)
        return [Scored({"supports": 18 * draw() - 9, "insufficient": draw()}, None) for draw in draws]

    async def embed(self, ref, texts):
        draws = (random.Random(text).random for text in texts)
        return [[draw() - 0.25 for _ in range(4)] for draw in draws]

    embed_once = embed
