"""The provider behind every hosted kind: consent, then the key, then one bounded call."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

import httpx
from msgspec import structs

from synapse_decisions.config.schema import HostedEntry
from synapse_decisions.core.answers import Step
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.questions import Question
from synapse_decisions.core.request import Request
from synapse_decisions.providers.base import CALLER, CallFailed, Plan, Profile, Reply
from synapse_decisions.providers.hosted.consent import Consent
from synapse_decisions.providers.hosted.endpoint import proxy_url, read_key, read_proxy_login
from synapse_decisions.providers.hosted.exchange import Exchange, kind_of, rubric_sha256, url_of
from synapse_decisions.providers.hosted.throttle import LIMIT_PATIENCE_S, Throttle
from synapse_decisions.providers.hosted.transport import (
    MAX_REQUEST_BYTES,
    close_shared_pool,
    post,
    shared_pool,
)

DEFAULT_CALLS, DEFAULT_BULK_CALLS = 2, 4
"""Among thousands of rows, a passing fault would strike some row twice."""


class HostedProvider:
    def __init__(
        self,
        alias: str,
        entry: HostedEntry,
        *,
        network_backends: bool,
        offline: bool,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        """A `transport` stands in for the network, as in a replay. It needs consent, but no key."""
        kind = kind_of(entry)
        calls = entry.max_calls or DEFAULT_CALLS, entry.max_calls or DEFAULT_BULK_CALLS
        self.profile = Profile(alias, kind, "hosted", entry.threshold, entry.timeout_ms, *calls)
        self._entry, self._transport = entry, transport
        self._consent = Consent(alias, entry, network_backends=network_backends, offline=offline)
        self._url = url_of(alias, entry)
        self._proxy = proxy_url(alias, entry, self._url)
        self._throttle = Throttle()
        self._step = Step(
            alias,
            kind,
            "hosted",
            model=entry.model,
            revision=entry.expected_model,
            rubric_sha256=rubric_sha256(entry),
            runtime=str(self._url),
        )
        self._slots = asyncio.Semaphore(entry.max_concurrency)
        # Bulk rows queue here first, so that any other request is next in line for a slot.
        self._bulk_turns = asyncio.Semaphore(entry.max_concurrency)

    def plan(self, request: Request) -> Plan:
        exchange = self._exchange(request)
        return Plan(
            provider=self.profile.alias,
            execution="hosted",
            estimate=exchange.estimate,
            url=self._step.runtime,
            proxy=str(self._proxy) if self._proxy else None,
            body=exchange.body,
        )

    def _exchange(self, request: Request) -> Exchange:
        self._consent.check(request)
        exchange = Exchange(self._entry, request)
        if len(exchange.content) > MAX_REQUEST_BYTES:
            raise InputError(
                f"This request is {len(exchange.content):,} bytes, and a hosted call takes at most "
                f"{MAX_REQUEST_BYTES:,}. Nothing was sent or cut: pass less text or fewer questions."
            )
        return exchange

    async def identify(self, question: Question) -> Step:
        return self._step

    async def call(self, request: Request, *, timeout_s: float, bulk: bool) -> Reply:
        exchange = self._exchange(request)
        transport, key = (self._transport, None) if self._transport else self._connection()
        async with self._slot(timeout_s, bulk=bulk) as started:
            try:
                async with asyncio.timeout(started + timeout_s - time.monotonic()):
                    content = await post(transport, self._url, exchange.content, key, self._proxy)
            except TimeoutError:
                raise CallFailed(
                    "timeout",
                    f"No whole reply came within {timeout_s * 1000:.0f} ms. See the entry's timeout_ms.",
                ) from None
        reply = exchange.read(content)
        latency_ms = (time.monotonic() - started) * 1000
        return Reply(reply.readings, structs.replace(reply.usage, latency_ms=latency_ms))

    def _connection(self) -> tuple[httpx.AsyncBaseTransport, str | None]:
        alias, entry = self.profile.alias, self._entry
        key = entry.key_env and read_key(alias, entry.key_env)
        login = read_proxy_login(alias, entry.proxy_auth_env) if entry.proxy_auth_env else None
        return shared_pool(self._proxy, login), key

    @asynccontextmanager
    async def _slot(self, timeout_s: float, *, bulk: bool) -> AsyncIterator[float]:
        """Hold a slot, and yield when the call's clock started: for a bulk row, only after its wait."""
        started = time.monotonic()
        is_row = bulk and CALLER.get() is None  # A server's request also waits off the clock, but is no row.
        async with self._bulk_turns if bulk else nullcontext():
            await self._wait(LIMIT_PATIENCE_S if is_row else timeout_s)
            if is_row:
                await self._throttle.turn()
            try:
                async with asyncio.timeout(None if bulk else started + timeout_s - time.monotonic()):
                    await self._slots.acquire()
            except TimeoutError:
                raise CallFailed(
                    "overloaded", "Other calls held every slot. Raise the entry's max_concurrency."
                ) from None
            sent = time.monotonic()
            started = sent if bulk else started
            try:
                yield started
            except CallFailed as failure:
                failure.elapsed_s = time.monotonic() - started
                is_worthwhile = failure.retry_after_s is not None and self._throttle.failed(failure, sent)
                failure.rate_limited &= is_row and is_worthwhile
                if is_row and not is_worthwhile:
                    failure.retry_after_s = None
                raise
            else:
                self._throttle.answered(sent)
            finally:
                self._slots.release()

    async def _wait(self, most_s: float) -> None:
        """Keep to a wait that the provider has asked for."""
        if (wait_s := self._throttle.asked_wait_s) >= most_s:
            detail = "The provider limits its rate, and the wait that it asked for is not over. Try later."
            raise CallFailed("overloaded", detail, retry_after_s=wait_s)
        if wait_s:
            await asyncio.sleep(wait_s)

    async def close(self) -> None:
        await close_shared_pool()
