"""One provider's decisions on labelled rows, and their timing."""

import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import islice
from statistics import median

from msgspec import Struct

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.request import Request
from synapse_decisions.evaluation.labelled import LabelledRow
from synapse_decisions.judging.fit import row_key
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs.engines import SerialEngine
from synapse_decisions.store.cache import StoreCache

WARM_ROWS = 20
"""How many rows go one at a time, after the first, to measure latency. The rest are batched."""


class Timing(Struct, frozen=True):
    """Wall-clock times. A figure is None when no row was left to measure it."""

    cold_ms: float | None
    """The first row, with whatever starting, verifying and loading the port still had to do."""
    warm_rows: int
    warm_median_ms: float | None
    warm_max_ms: float | None
    bulk_rows_per_s: float | None


class Decided(Struct, frozen=True):
    """One provider's decisions, one for each labelled row, or None where it has none."""

    name: str
    decisions: Sequence[Decision | None]
    timing: Timing | None = None
    notes: tuple[str, ...] = ()


class TimingEngine(SerialEngine):
    """Decides the first rows one at a time and the rest in batches, and times both."""

    def __init__(self) -> None:
        self._singles: list[tuple[float, Decision]] = []
        self._rate: float | None = None

    def decide(self, port: DecisionPort, request: Request) -> Decision:
        started = time.perf_counter()
        decision = super().decide(port, request)
        self._singles.append(((time.perf_counter() - started) * 1000, decision))
        return decision

    def decide_each(
        self, port: DecisionPort, requests: Iterable[Request], cache: StoreCache
    ) -> Generator[Decision | InputError]:
        rest = iter(requests)
        yield from super().decide_each(port, islice(rest, 1 + WARM_ROWS), cache)
        started, rows, cached = time.perf_counter(), 0, False
        with closing(port.decide_each(rest)) as results:
            for result in results:
                rows += 1
                cached |= isinstance(result, Decision) and any(a.cached for a in result.answers.values())
                yield result
        self._rate = rows / (time.perf_counter() - started) if rows and not cached else None

    def timing(self) -> Timing | None:
        # A row that was refused or cached took no model time, and would flatter the latency.
        warm = [ms for ms, decision in self._singles[1:] if decision.judged and decision.usage.calls]
        middle = median(warm) if warm else None
        if not self._singles:
            return None
        cold_ms, first = self._singles[0]
        was_cached = any(answer.cached for answer in first.answers.values())
        return Timing(None if was_cached else cold_ms, len(warm), middle, max(warm, default=None), self._rate)


def leak_notes(port: DecisionPort, rows: Sequence[LabelledRow]) -> tuple[str, ...]:
    fits = port.calibration.questions.values() if port.calibration else ()
    used = {key for fit in fits for key in fit.rows}
    if not (seen := sum(row_key(row.request.checked()) in used for row in rows) if used else 0):
        return ()
    return (
        f"The calibration was fitted on {seen:,} of these {len(rows):,} rows, so the figures flatter it. "
        "Score it on other rows.",
    )
