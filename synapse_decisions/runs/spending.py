"""A run's ceilings on hosted calls and dollars, which hold across resumes."""

from contextlib import nullcontext

from msgspec import structs

from synapse_decisions.core.answers import Usage
from synapse_decisions.core.ledger import Ledger, Spend
from synapse_decisions.runs.setup import DEFAULT_MAX_CALLS, DEFAULT_MAX_USD, RunOptions
from synapse_decisions.store.runs import Attempt


def ceilings(options: RunOptions) -> tuple[int, float]:
    return (
        DEFAULT_MAX_CALLS if options.max_calls is None else options.max_calls,
        DEFAULT_MAX_USD if options.max_usd is None else options.max_usd,
    )


def ledger_for(options: RunOptions, attempt: Attempt | None = None) -> Ledger:
    """It saves each reservation in the `attempt` before the call starts, so that no kill can lose count."""

    def free_if_unknown(usage: Usage) -> Usage:
        # The default dollar ceiling admits a call of unknown cost. The ceiling on calls still holds.
        return structs.replace(usage, cost_usd=usage.cost_usd or 0) if options.max_usd is None else usage

    max_calls, max_usd = ceilings(options)
    ledger = Ledger(
        max_calls=max_calls,
        max_usd=max_usd,
        price=free_if_unknown,
        storage=attempt.saving if attempt else nullcontext,
        code="run_ceiling",
    )
    ledger.spent = attempt.spent if attempt else Spend()
    return ledger
