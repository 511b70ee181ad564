"""How a provider's bulk calls pause and slow down together, when it limits their rate or is down."""

import asyncio
import time

from synapse_decisions.providers.base import CallFailed

FIRST_PAUSE_S = 0.25
LIMIT_PATIENCE_S, OUTAGE_PATIENCE_S = 120, 20
"""The most that pauses with no answer between them add up to. The first outlasts a limit by the minute."""
OUTAGE_FAILURES = 8
"""So many passing faults with no answer between them are taken for an outage."""
FIRST_GAP_S = 0.05
"""The widest gap between calls after one 429, which may be chance. Each further one may double it."""
RECOVERY_ANSWERS, RECOVERY_S = 30, 3
"""After so many answers, or so long, the gap has halved. It shrinks slowly at first, then ever faster."""


class Throttle:
    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._next_at = self._asked_until = self._paused_at = 0.0
        self._paused_s = 0.0
        """The sum of the pauses since the last answer."""
        self._gap_s = self._widest_gap_s = 0.0
        """The time between the starts of calls as the last 429 set it, and the most that it could."""
        self._answers, self._counted_from = 0, 0.0
        """The answers since the last pause ended, which give the rate that the provider admits."""
        self._failures = 0

    @property
    def asked_wait_s(self) -> float:
        """What is left of a wait that the provider itself asked for."""
        return max(0.0, self._asked_until - time.monotonic())

    async def turn(self) -> None:
        """Wait until the next bulk call may start."""
        async with self._queue:
            while (now := time.monotonic()) < self._next_at:
                await asyncio.sleep(self._next_at - now)
            # If one pause did not help, a single call tests whether the next has.
            self._next_at = now + (FIRST_PAUSE_S if self._paused_s > FIRST_PAUSE_S else self._present_gap_s())

    def _present_gap_s(self) -> float:
        elapsed_s = 0 if self._paused_s else time.monotonic() - self._counted_from
        return float(self._gap_s * 0.5 ** max(self._answers / RECOVERY_ANSWERS, elapsed_s / RECOVERY_S) ** 2)

    def answered(self, started: float) -> None:
        if started > self._paused_at and (self._paused_s or not self._answers):
            self._paused_s, self._answers, self._counted_from = 0, 0, started
        self._answers, self._failures = self._answers + 1, 0

    def failed(self, failure: CallFailed, started: float) -> bool:
        """Take note of a passing fault, and say whether a bulk row should try again."""
        asked_s = failure.retry_after_s or 0
        if not failure.rate_limited:
            self._failures += 1
            return self._failures < OUTAGE_FAILURES or self._pause(asked_s, started, OUTAGE_PATIENCE_S)
        self._asked_until = max(self._asked_until, time.monotonic() + asked_s)
        if not self._paused_s:
            self._widest_gap_s = max(FIRST_GAP_S, 2 * self._present_gap_s())
        if not self._pause(asked_s, started, LIMIT_PATIENCE_S):
            return False
        self._gap_s = min(self._widest_gap_s, (self._next_at - self._counted_from) / max(1, self._answers))
        return True

    def _pause(self, asked_s: float, started: float, patience_s: float) -> bool:
        """Pause twice as long as before, within the patience. Calls that were in flight share one pause."""
        now, is_new = time.monotonic(), started > self._paused_at
        pause_s = max(asked_s, self._paused_s + FIRST_PAUSE_S) if is_new else asked_s
        if pause_s + self._paused_s * is_new > patience_s:
            return False
        self._next_at = max(self._next_at, now + pause_s)
        if is_new:
            self._paused_at, self._paused_s = now, self._paused_s + pause_s
        return True
