"""TypeSafe's System One, directly and through OpenRouter."""

from collections.abc import Mapping
from typing import Any

from synapse_decisions.config.schema import HostedEntry
from synapse_decisions.core.question_format import to_jev
from synapse_decisions.core.values import Content
from synapse_decisions.providers.hosted.adapter import Adapter, Primitive, shaped

JEV_PRICES = (0.042, 0.0)


class Jev(Adapter):
    base_url = "https://api.typesafe.ai"
    route = "/systemone"
    needs_legend = True

    def prices(self, model: str) -> tuple[float, float] | None:
        return JEV_PRICES if model.removeprefix("typesafe/").startswith("jev-") else None

    def body(self, entry: HostedEntry, state: Content, questions: Mapping[str, Primitive]) -> dict[str, Any]:
        return {
            "model": entry.model,
            "state": state,
            "questions": {n: to_jev(q) for n, q in questions.items()},
        }

    def answers(self, reply: Mapping[str, Any], questions: Mapping[str, Primitive]) -> Mapping[str, object]:
        return shaped(reply.get("answers"), dict[str, object], "it")


class OpenRouter(Jev):
    base_url = "https://openrouter.ai/api"
    needs_legend = False
