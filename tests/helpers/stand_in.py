"""Scores that depend on nothing but the text, for tests of what comes before and after a model."""

import random
from pathlib import Path

from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.home import ModelRef, Roles
from synapse_decisions.providers.local.models import Scored
from synapse_decisions.providers.local.typed.scoring import NEEDS_CONFIRMATION

_EVIDENCE, _QUESTIONS, _EMBEDDING = (
    ModelRef(Path(name), name) for name in ("evidence", "questions", "embedding")
)
_CREDULOUS = ModelRef(Path("credulous"), catalogue()[NEEDS_CONFIRMATION].manifest.sha256)
ROLES = {
    "three models": Roles(_EVIDENCE, _QUESTIONS, _EMBEDDING),
    "one credulous model": Roles(_CREDULOUS, _CREDULOUS, None),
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
