"""The read stage: one state put to one provider, through the cache, within the ledgers, with retries."""

import asyncio
import random
import time
from collections.abc import Mapping

from synapse_decisions.core.answers import Reading, Step, Usage
from synapse_decisions.core.errors import SynapseError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.ledger import reserve_in
from synapse_decisions.core.limits import MAX_CALL_MS, MAX_OPERATION_MS
from synapse_decisions.core.request import Request
from synapse_decisions.port.options import Operation, PortOptions
from synapse_decisions.providers.base import CallFailed, Provider
from synapse_decisions.providers.registry import Route

READING_SCHEMA = "synapse.reading/1"
FIRST_BACKOFF_S = 0.25


class Reader:
    """The calls that share one clock: all those of a state that is read whole, or those of one passage."""

    def __init__(
        self, route: Route, options: PortOptions, operation: Operation, limit_ms: int | None
    ) -> None:
        self._route, self._options, self._operation = route, options, operation
        longest_ms = max(MAX_CALL_MS, *(provider.profile.timeout_ms for provider in route.providers))
        most_ms = max(operation.limit_ms, MAX_OPERATION_MS + longest_ms - MAX_CALL_MS)
        self._limit_ms = min(limit_ms or most_ms, most_ms)
        self.usage = Usage()
        self.cached: set[str] = set()
        """The questions whose latest reading came from the cache."""

    async def read(
        self, provider: Provider, request: Request, steps: Mapping[str, Step]
    ) -> dict[str, Reading]:
        """A raw reading for each question. A call that fails gives readings that say why."""
        cache, keys, readings = self._options.cache, {}, {}
        if cache is not None:
            state = digest(request.content)
            keys = {
                name: digest([READING_SCHEMA, steps[name], state, question.as_asked()])
                for name, question in request.questions.items()
            }
            found = cache.get(list(keys.values()))
            readings = {name: found[key] for name, key in keys.items() if key in found}
        self.cached = set(readings)
        if missing := [name for name in request.questions if name not in readings]:
            try:
                new = await self._call(provider, request.asking(missing))
            except CallFailed as failure:
                new = dict.fromkeys(missing, failure.reading)
            if cache is not None:
                cache.put({keys[name]: reading for name, reading in new.items() if not reading.failed})
            readings |= new
        return readings

    async def _call(self, provider: Provider, request: Request) -> dict[str, Reading]:
        """Call, and retry what may be retried while calls and time remain."""
        backoff_s = FIRST_BACKOFF_S
        while True:
            try:
                return await self._call_once(provider, request)
            except CallFailed as failure:
                if failure.rate_limited:
                    # The row has lost its turn, but none of its tries. The ledgers still count the call.
                    self._operation.count(provider, -1)
                    continue
                if failure.retry_after_s is None or self._operation.refusal(self._route, provider):
                    raise
                wait_s = failure.retry_after_s or backoff_s * random.uniform(0.75, 1)
                if wait_s >= self._seconds_left():
                    raise
                await asyncio.sleep(wait_s)
                self.usage += Usage(latency_ms=wait_s * 1000)
                backoff_s *= 2

    async def _call_once(self, provider: Provider, request: Request) -> dict[str, Reading]:
        timeout_s = self.timeout_s(provider)
        if timeout_s <= 0:
            raise CallFailed("timeout", f"The operation has used its {self._limit_ms} ms.")
        hosted = provider.profile.execution == "hosted"
        ledgers = self._options.ledgers if hosted else ()
        estimate = provider.plan(request).estimate if ledgers else Usage()
        refusal = self._operation.refusal(self._route, provider)
        if refusal := refusal or reserve_in(ledgers, estimate, self._options.terms):
            raise CallFailed("budget_exhausted", refusal)
        self._operation.count(provider)
        started = time.monotonic()
        try:
            reply = await provider.call(request, timeout_s=timeout_s, bulk=self._operation.waits)
        except CallFailed as failure:
            elapsed_s = time.monotonic() - started if failure.elapsed_s is None else failure.elapsed_s
            # A failed call may still have been billed, so its reservation stays spent.
            self.usage += Usage(calls=1, latency_ms=min(elapsed_s, timeout_s) * 1000)
            raise
        except SynapseError:  # Such as a missing key: nothing was sent.
            for ledger in ledgers:
                ledger.settle(estimate, Usage())
            raise
        for ledger in ledgers:
            ledger.settle(estimate, reply.usage)
        self.usage += reply.usage
        return reply.readings

    def _seconds_left(self) -> float:
        return (self._limit_ms - self.usage.latency_ms) / 1000

    def timeout_s(self, provider: Provider) -> float:
        return min(provider.profile.timeout_ms / 1000, self._seconds_left())
