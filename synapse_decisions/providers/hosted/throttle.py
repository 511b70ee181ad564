"""How a provider's calls slow down together when it limits their rate, and stop retrying when it is down."""

import asyncio
import time

from synapse_decisions.providers.base import CallFailed

FIRST_PAUSE_S = 0.25
PATIENCE_S = 120
"""The most that pauses with no answer between them may add up to. It outlasts a limit by the minute."""
RECOVERY = 0.95
"""The share of the gap between calls that remains after each second without a 429."""
RETRY_BUDGET = 24
"""After this many failed calls with no answer between them, bulk work is no longer retried."""


class Throttle:
    """A 429 pauses every call. They go on at the rate that was admitted before it, and then speed up."""

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._next_at = self._asked_until = self._paused_at = 0.0
        self._paused_s = 0.0
        """The sum of the pauses since the last answer."""
        self._gap_s = self._gap_at = 0.0
        """The time between the starts of bulk calls, as it was when the last pause ended."""
        self._answers, self._counted_from = 0, 0.0
        """The answers since the last pause ended, which give the admitted rate."""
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
            gap_s = self._gap_s * RECOVERY ** max(0, now - self._gap_at)
            # If one pause did not help, a single call tests whether the next has.
            self._next_at = now + max(gap_s, FIRST_PAUSE_S if self._paused_s > FIRST_PAUSE_S else 0)

    def answered(self, started: float) -> None:
        if started > self._paused_at and (self._paused_s or not self._answers):
            self._paused_s, self._answers, self._counted_from = 0, 0, started
        self._answers, self._failures = self._answers + 1, 0

    def failed(self, failure: CallFailed, started: float, *, bulk: bool) -> None:
        """Take note of a failure, and mark it as final if trying again has become pointless."""
        if failure.retry_after_s is None:
            return
        if failure.rate_limited:
            failure.rate_limited = may_retry = self._pause(failure.retry_after_s, started)
        else:
            self._failures += 1
            may_retry = self._failures < RETRY_BUDGET
        if bulk and not may_retry:
            failure.retry_after_s = None

    def _pause(self, asked_s: float, started: float) -> bool:
        """Pause, unless that would pass `PATIENCE_S`. Calls that were in flight together share one pause."""
        now, is_new = time.monotonic(), started > self._paused_at
        pause_s = max(asked_s, self._paused_s + FIRST_PAUSE_S) if is_new else asked_s
        if pause_s + self._paused_s * is_new > PATIENCE_S:
            self._gap_s = 0
            return False
        self._asked_until = max(self._asked_until, now + asked_s)
        self._next_at = max(self._next_at, now + pause_s)
        if is_new:
            self._gap_s = min(pause_s, (self._next_at - self._counted_from) / max(1, self._answers))
            self._gap_at, self._paused_at = self._next_at, now
            self._paused_s += pause_s
        return True
