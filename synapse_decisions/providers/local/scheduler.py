"""One bounded, fair scheduler between every caller and the worker."""

import asyncio
import math
from collections import deque
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from synapse_decisions.providers.base import CALLER, CallFailed
from synapse_decisions.providers.local.batching import Lane, Pair, Queue, QueuedCall, QueuedPair
from synapse_decisions.providers.local.process import WorkerLost, WorkerProcess
from synapse_decisions.providers.local.supervisor import LoadedModel, Supervisor

T = TypeVar("T")
MAX_QUEUED_PAIRS = 2048
"""Calls with a deadline and bulk rows each have this limit. One job may exceed it when it is alone."""


class Size(Struct, frozen=True, array_like=True):
    tokens: int
    premise_unread: float
    """The share of the text that the tokenizer has no tokens for."""
    hypothesis_unread: float


class Call:
    """One call's use of the scheduler, on one clock, however many rounds it takes."""

    def __init__(self, scheduler: "Scheduler", timeout_s: float, *, bulk: bool) -> None:
        self._scheduler, self._timeout_s, self._bulk = scheduler, timeout_s, bulk
        self._clock = scheduler.supervisor.clock
        self._started = self._clock.now()
        self._running_s = 0.0
        self.tokens = 0

    @property
    def elapsed_s(self) -> float:
        """The call's time, without model loading, and for bulk work without the wait in the queue."""
        return self._running_s if self._bulk else self._clock.now() - self._started

    async def count(self, lane: Lane, pairs: Sequence[Pair]) -> list[Size]:
        counting = asyncio.create_task(self._scheduler.count(lane, pairs))
        counting.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await self._within_deadline(counting)  # If it is late, its watchdog still runs.

    async def run(self, lane: Lane, pairs: Sequence[Pair], sizes: Sequence[Size]) -> list[list[float]]:
        """The model's output for each pair, in order."""
        if not pairs:
            return []
        job = QueuedCall(lane, CALLER.get(), asyncio.get_running_loop().create_future(), size=len(pairs))
        job.waiting = [
            QueuedPair(job, i, pair, size.tokens)
            for i, (pair, size) in enumerate(zip(pairs, sizes, strict=True))
        ]
        if job.caller is None:  # Any other caller has a deadline of its own.
            job.limit_s = self._timeout_s - self._running_s
        await self._scheduler.admit(job, waits=self._bulk)
        try:
            await self._within_deadline(job.done)
        finally:
            job.done.cancel()
            self._running_s += job.running_s
            self._scheduler.release(job)
        self.tokens += sum(size.tokens for size in sizes)
        return [job.outputs[index] for index in range(job.size)]

    async def _within_deadline(self, future: asyncio.Future[T]) -> T:
        if self._bulk:
            return await future
        if not await self._clock.wait(future, self._started + self._timeout_s):
            raise _late(self._timeout_s)
        return future.result()


class Scheduler:
    def __init__(self, supervisor: Supervisor, watchdog_s: float, *, on_gpu: bool = False) -> None:
        self.supervisor, self._watchdog_s = supervisor, watchdog_s
        self._queue = Queue(on_gpu=on_gpu)
        # A GPU runs one batch while the next is prepared. Sending more would only split the waiting pairs up.
        self._at_once = min(2, supervisor.threads) if on_gpu else supervisor.threads
        self._held = {False: 0, True: 0}  # Queued pairs, keyed by whether they are from bulk rows.
        self._admission_lock = asyncio.Lock()
        self._room = asyncio.Event()
        self._retries: deque[QueuedPair] = deque()
        self._running: set[asyncio.Task[None]] = set()
        self._retrying = False

    async def count(self, lane: Lane, pairs: Sequence[Pair]) -> list[Size]:
        try:
            return await self._count_once(lane, pairs)
        except WorkerLost as lost:
            if lost.reason == "timeout" and not lost.shared:
                raise
            return await self._count_once(lane, pairs)  # The worker may have died before this call began.

    async def _count_once(self, lane: Lane, pairs: Sequence[Pair]) -> list[Size]:
        model = await self.supervisor.model(lane.model)
        sizes = await self._exchange(model.worker, "count", lane, pairs, list[Size])
        if any(size.tokens < 1 for size in sizes):
            raise _garbled(model.worker)
        return sizes

    async def admit(self, job: QueuedCall, *, waits: bool) -> None:
        """Bulk rows wait for room. Any other caller that waits, such as a server, bounds its own work."""
        if job.caller is None:
            async with self._admission_lock:  # First come, first served.
                while not self._has_room(job):
                    self._room.clear()
                    await self._room.wait()
        elif not (waits or self._has_room(job)):
            raise CallFailed("overloaded", f"Over {MAX_QUEUED_PAIRS} pairs are waiting. Try again shortly.")
        self._held[job.caller is None] += job.size
        self._queue.add(job)
        asyncio.get_running_loop().call_soon(self._dispatch)  # Jobs that arrive together share a batch.

    def release(self, job: QueuedCall) -> None:
        self._queue.remove(job)
        self._held[job.caller is None] -= job.size
        self._room.set()

    def _has_room(self, job: QueuedCall) -> bool:
        held = self._held[job.caller is None]
        return not held or held + job.size <= MAX_QUEUED_PAIRS

    def _dispatch(self) -> None:
        while len(self._running) < self._at_once and not self._retrying:
            if self._retries:
                # A retry runs with nothing beside it, so a pair that kills the worker takes no other along.
                if self._running:
                    return
                batch, self._retrying = [self._retries.popleft()], True
            elif not (batch := self._queue.take()):
                return
            task = asyncio.create_task(self._run_batch(batch, retry=self._retrying))
            self._running.add(task)
            task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        self._retrying = False
        if not task.cancelled():
            self._dispatch()

    async def _run_batch(self, batch: list[QueuedPair], *, retry: bool) -> None:
        batch = [item for item in batch if not item.job.done.done()]
        if not batch:
            return
        jobs, lane = {item.job for item in batch}, batch[0].job.lane
        started = self.supervisor.clock.now()
        try:
            outputs = await self._outputs(await self.supervisor.model(lane.model), lane, batch)
        except Exception as error:  # noqa: BLE001 - its callers get it, and would otherwise wait for ever
            if not retry and (len(jobs) > 1 or (isinstance(error, WorkerLost) and error.shared)):
                self._retries += batch
            else:
                for job in jobs:
                    _settle(job, error)
            return
        share_s = (self.supervisor.clock.now() - started) / len(batch)
        for item, output in zip(batch, outputs, strict=True):
            item.job.outputs[item.index] = output
            # Batches run side by side, each on a share of the cores.
            item.job.running_s += share_s / min(self._at_once, item.job.size)
        for job in jobs:
            if job.running_s > job.limit_s:
                _settle(job, _late(job.limit_s))
            elif len(job.outputs) == job.size:
                _settle(job, None)

    async def _outputs(self, model: LoadedModel, lane: Lane, batch: list[QueuedPair]) -> list[list[float]]:
        rows = await self._exchange(
            model.worker, lane.op, lane, [item.pair for item in batch], list[list[float]]
        )
        scores = len(model.checkpoint.id2label or ()) + len(lane.model.probes)
        width = model.checkpoint.hidden_size if lane.op == "embed" else scores
        if any(len(row) != width or not all(map(math.isfinite, row)) for row in rows):
            raise _garbled(model.worker)
        return rows

    async def _exchange(
        self, worker: WorkerProcess, op: str, lane: Lane, pairs: Sequence[Pair], shape: type[list[T]]
    ) -> list[T]:
        """One request under the watchdog, and one row of the right shape for each pair."""
        message: dict[str, Any] = {"op": op, "model": lane.model.name, "rubric": lane.rubric}
        reply = worker.send(message | {"pairs": pairs})
        clock = self.supervisor.clock
        if not await clock.wait(reply, clock.now() + self._watchdog_s):
            worker.kill(f"gave no reply in {self._watchdog_s:g} s, and was killed", "timeout")
        try:
            rows = msgspec.convert(reply.result(), shape)
        except msgspec.ValidationError:
            raise _garbled(worker) from None
        if len(rows) != len(pairs):
            raise _garbled(worker)
        return rows


def _settle(job: QueuedCall, error: Exception | None) -> None:
    if job.done.done():
        return
    if error:
        job.done.set_exception(error)
    else:
        job.done.set_result(None)


def _late(timeout_s: float) -> CallFailed:
    return CallFailed("timeout", f"No answer came within {timeout_s * 1000:.0f} ms.")


def _garbled(worker: WorkerProcess) -> CallFailed:
    worker.kill("sent a garbled reply")
    return CallFailed("provider_error", "The worker sent a garbled reply. The next call gets a new one.")
