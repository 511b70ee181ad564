"""A playground on the server's own ports, so that a pack shares their worker and reaches no other alias."""

from functools import cache

from synapse_decisions.config.schema import CascadeEntry
from synapse_decisions.core.errors import ConsentError
from synapse_decisions.patterns.playground import Playground
from synapse_decisions.serving.exposed import Exposed


class ServedPlayground(Playground):
    def __init__(self, exposed: Exposed) -> None:
        super().__init__(ports=exposed.ports)
        self._exposed = exposed
        self.models = [
            alias
            for alias in exposed.aliases
            if not (exposed.config.is_hosted(alias) or isinstance(exposed.config.entry(alias), CascadeEntry))
        ]

    def check(self, model: str) -> None:
        if self._exposed.alias(model) not in self.models:
            raise ConsentError(
                f"A pack runs on one model on this server, and {model!r} is hosted or a cascade. "
                "Choose another, or replay the recorded answers."
            )


@cache
def playground_of(exposed: Exposed) -> ServedPlayground:
    return ServedPlayground(exposed)
