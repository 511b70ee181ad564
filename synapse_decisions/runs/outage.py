"""The stop rule: telling a provider that is down from faults that strike single rows."""

from collections import Counter

from synapse_decisions.core.answers import Decision, Reason
from synapse_decisions.providers.base import REJECTED

PROVIDER_ERRORS: frozenset[Reason] = frozenset({"provider_error", "timeout", "overloaded"})
MAX_IN_A_ROW = 10
MAX_AMONG_CACHED = 24
"""A cached answer shows that a question can be answered, but not that its provider is up."""


class OutageDetector:
    """Counts failures for each provider and question, so that neither hides behind the others' answers."""

    def __init__(self) -> None:
        self._in_a_row, self._among_cached = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        self._repeats = Counter[str | None]()
        """For each error, the rows that got it again, since a provider last answered."""

    def is_hopeless(self, earlier: Decision | None) -> bool:
        """Whether so many rows have just got this row's earlier error again that it need not be asked."""
        answers = () if earlier is None else earlier.answers.values()
        return any(self._repeats[answer.detail] >= MAX_IN_A_ROW for answer in answers)

    def add(self, decision: Decision, earlier: Decision | None) -> str | None:
        """The error that should stop the run, if any. `earlier` is what the same row got before."""
        for name, answer in decision.answers.items():
            key = decision.provenance.steps[answer.step].provider, name
            if answer.judged:
                del self._in_a_row[key]
                if not answer.cached:
                    del self._among_cached[key]
                    self._repeats.clear()
            elif answer.reason in PROVIDER_ERRORS:
                error = answer.detail or answer.reason
                # A row that fails as it did before says nothing new, and must not block those after it.
                before = None if earlier is None else earlier.answers.get(name)
                if before is not None and before.detail == answer.detail:
                    self._repeats[error] += not error.startswith(REJECTED)
                    continue
                self._in_a_row[key] += 1
                self._among_cached[key] += not error.startswith(REJECTED)
                if self._in_a_row[key] >= MAX_IN_A_ROW or self._among_cached[key] >= MAX_AMONG_CACHED:
                    return error
        return None
