"""Run the Jev and LLM requests with no key or network: each real adapter gets a made-up reply."""

import json
from pathlib import Path

import httpx

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import parse_config
from synapse_decisions.port.pool import PortPool
from synapse_decisions.rulesets.api import Rulesets

HERE = Path(__file__).resolve().parent
TOPIC = {
    "type": "choice",
    "choice": "billing",
    "probabilities": {"billing": 0.95, "technical": 0.03, "other": 0.02},
}
CHAT = {"message": {"role": "assistant", "content": '{"topic": "billing"}'}, "finish_reason": "stop"}


def reply(request: httpx.Request) -> httpx.Response:
    said = {"choices": [CHAT]} if request.url.path.endswith("/completions") else {"answers": {"topic": TOPIC}}
    content = json.dumps({"model": json.loads(request.content)["model"], **said})
    return httpx.Response(200, stream=httpx.ByteStream(content.encode()))


def main() -> None:
    for name in ("jev", "llm"):
        providers = HERE.parents[1] / "config-examples" / f"{name}.json"
        config = parse_config(json.loads(providers.read_text()), str(providers))
        ports = PortPool(config, Environment.read(), transport=httpx.MockTransport(reply))
        with Rulesets(ports, queue=False) as rulesets:
            result = rulesets.run(HERE / f"{name}.yaml")
        print(f"{name}, on a made-up reply: {result.route} ({result.reason})")


if __name__ == "__main__":
    main()
