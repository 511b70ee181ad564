"""A binding's limits on attempts and time, as one invocation uses them up."""

import time

from msgspec import structs

from synapse_decisions.core.answers import Decision, Usage
from synapse_decisions.core.ledger import Ledger
from synapse_decisions.core.messages import Terms
from synapse_decisions.core.request import Request
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.providers.base import CallFailed
from synapse_decisions.rulesets.artifacts import Binding

_TERMS = Terms(remedies={"too_long": "give the question less of the input."})


class Allowance:
    """Time used is as the port reports it, without model loading. `deadline` is on `time.monotonic`."""

    def __init__(self, binding: Binding, ledger: Ledger, deadline: float | None) -> None:
        self._binding, self._ledger, self._deadline = binding, ledger, deadline
        self._used = [Usage() for _ in binding.targets]
        self.reservations = 0

    @property
    def usage(self) -> Usage:
        total = sum(self._used, Usage())
        return structs.replace(total, latency_ms=round(total.latency_ms, 1))

    def decide(self, target: int, port: DecisionPort, request: Request) -> Decision:
        """Decide within the attempts and time that are left, or raise `CallFailed` if there are none."""
        limits = ((self._binding.targets[target], self._used[target]), (self._binding.total, self.usage))
        attempts = min(limit.max_attempts - used.calls for limit, used in limits)
        left_ms = min(limit.timeout_ms - used.latency_ms for limit, used in limits)
        if self._deadline is not None:
            left_ms = min(left_ms, (self._deadline - time.monotonic()) * 1000)
        if attempts < 1:
            raise CallFailed("budget_exhausted", "The binding's max_attempts are used up.")
        if left_ms < 1:
            raise CallFailed("timeout", "The time that this invocation may take is used up.")
        admitted = Ledger(max_calls=attempts)  # This holds the port's retries to the attempts that are left.
        port = port.using(ledger=admitted).using(ledger=self._ledger, terms=_TERMS)
        decision = port.decide(structs.replace(request, timeout_ms=int(left_ms)))
        self._used[target] += decision.usage
        self.reservations += admitted.spent.calls
        return decision
