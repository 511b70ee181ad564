"""A ceiling on hosted calls, tokens and dollars. Each call is admitted before it starts."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from msgspec import Struct, structs

from synapse_decisions.core.answers import Usage
from synapse_decisions.core.locks import Lock
from synapse_decisions.core.messages import PYTHON, Message, Terms


class Spend(Struct, frozen=True, forbid_unknown_fields=True):
    calls: int = 0
    tokens: int = 0
    usd: float = 0.0


class Ledger:
    def __init__(
        self,
        *,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        max_usd: float | None = None,
        price: Callable[[Usage], Usage] = lambda usage: usage,
        reservation: Callable[[Usage], Usage] | None = None,
        storage: Callable[["Ledger"], AbstractContextManager[object]] = nullcontext,
        code: str = "ceiling",
    ) -> None:
        """`price` gives what some usage counts as, and `reservation` does so for an estimate, if it differs.

        Every change happens inside `storage(ledger)`, which may load `spent` before it and save it after.
        `code` selects the remedy for a caller who meets a ceiling.
        """
        self.max_calls, self.max_tokens, self.max_usd = max_calls, max_tokens, max_usd
        self._price, self._reservation = price, reservation or price
        self._storage, self._code = storage, code
        self.spent = Spend()
        self._lock = Lock()

    def reserve(self, estimate: Usage, terms: Terms = PYTHON) -> str | None:
        """Set the estimate aside, or say why the call cannot be admitted."""
        reserved = self._reservation(estimate)
        if self.max_usd is not None and reserved.cost_usd is None:
            return "The call's cost is unknown, so it cannot be held to a ceiling. Set the provider's prices."
        with self._lock, self._storage(self):
            total = _plus(self.spent, reserved)
            if passed := self._passed(total):
                return terms.word(Message(f"Another call would pass the ceiling of {passed}.", self._code))
            self.spent = total
        return None

    def settle(self, estimate: Usage, used: Usage) -> None:
        """Replace a reservation with what the call used. One of unknown cost keeps its reserved dollars."""
        reserved = self._reservation(estimate)
        used = self._price(
            structs.replace(used, cost_usd=reserved.cost_usd) if used.cost_usd is None else used
        )
        with self._lock, self._storage(self):
            self.spent = _plus(_plus(self.spent, used), reserved, -1)

    @property
    def breach(self) -> str | None:
        """The ceiling that reported usage has passed, if any."""
        return self._passed(self.spent)

    def _passed(self, total: Spend) -> str | None:
        if self.max_calls is not None and total.calls > self.max_calls:
            return f"{self.max_calls} calls"
        if self.max_tokens is not None and total.tokens > self.max_tokens:
            return f"{self.max_tokens} tokens"
        if self.max_usd is not None and total.usd > self.max_usd + 1e-12:
            return f"${self.max_usd:g}"
        return None


def reserve_in(ledgers: Sequence[Ledger], estimate: Usage, terms: Terms) -> str | None:
    """Reserve in every ledger, or in none."""
    for count, ledger in enumerate(ledgers):
        if refusal := ledger.reserve(estimate, terms):
            for earlier in ledgers[:count]:
                earlier.settle(estimate, Usage())
            return refusal
    return None


def _plus(spend: Spend, usage: Usage, sign: int = 1) -> Spend:
    return Spend(
        spend.calls + sign * usage.calls,
        spend.tokens + sign * (usage.input_tokens + usage.output_tokens),
        spend.usd + sign * (usage.cost_usd or 0),
    )
