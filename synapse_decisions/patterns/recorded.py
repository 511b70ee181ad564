"""A transport that gives the real Jev adapter synthetic answers in place of the network."""

from collections.abc import Mapping
from typing import Any

import httpx
import msgspec

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import Config
from synapse_decisions.config.schema import JevEntry
from synapse_decisions.core.probability import likeliest
from synapse_decisions.patterns.packs import SCOPE
from synapse_decisions.port.pool import PortPool

MODEL = "recorded-synthetic-1"
ORIGIN = "https://recorded.invalid"
ENTRY = JevEntry(
    model=MODEL,
    base_url=ORIGIN,
    key_env="UNUSED",
    egress_scopes=(SCOPE,),
    acknowledge_source_egress=True,
    max_calls=1,
    input_usd_per_million=0,
    output_usd_per_million=0,
)


class Recording(httpx.AsyncBaseTransport):
    """An answer is a noul's probability, a distribution, or a whole answer in Jev's shape, sent as it is."""

    def __init__(self, answers: Mapping[str, Any]) -> None:
        self._answers = answers
        self.requests: list[dict[str, Any]] = []

    def ports(self, alias: str) -> PortPool:
        """One hosted alias that reaches this recording and nothing else. The owner's file is not read."""
        return PortPool(
            Config({alias: ENTRY}, alias, network_backends=True), Environment.read(), transport=self
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        body = msgspec.json.decode(request.content)
        self.requests.append(body)
        answers = {
            name: _in_jev_shape(self._answers[name], question)
            for name, question in body["questions"].items()
            if name in self._answers
        }
        content = msgspec.json.encode({"model": body["model"], "answers": answers})
        return httpx.Response(200, stream=httpx.ByteStream(content))


def _in_jev_shape(recorded: Any, question: Mapping[str, Any]) -> Any:
    if not isinstance(recorded, Mapping):
        return {"type": "noul", "noul": recorded}
    if not recorded or not all(isinstance(p, int | float) for p in recorded.values()):
        return recorded
    if question["type"] != "score":
        return {"type": "choice", "choice": likeliest(recorded), "probabilities": recorded}
    legend = {str(level): text for level, text in enumerate(question["criteria"])}
    mean = sum(level * recorded.get(key, 0) for level, key in enumerate(legend))
    return {"type": "score", "score": mean, "probabilities": recorded, "legend": legend}
