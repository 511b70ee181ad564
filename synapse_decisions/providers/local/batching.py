"""Choosing which waiting pairs run next. Nothing here touches a worker."""

import asyncio
from bisect import bisect_left, bisect_right
from collections import deque
from dataclasses import dataclass, field

from synapse_decisions.models.home import ModelRef

Pair = tuple[str, str | None]
"""A premise and a hypothesis, or one text to embed."""

MAX_BATCH_TOKENS = 256
GPU_BATCH_TOKENS = 16_384
MAX_PADDING = 0.25
"""A pair joins a batch only if at most this share of its row would be padding."""


@dataclass(frozen=True, slots=True)
class Lane:
    """Pairs share a batch only within a lane."""

    op: str
    model: ModelRef
    rubric: str


@dataclass(eq=False, slots=True)
class QueuedCall:
    """The pairs of one call."""

    lane: Lane
    caller: object
    done: asyncio.Future[None]
    outputs: dict[int, list[float]] = field(default_factory=dict)
    size: int = 0
    waiting: list["QueuedPair"] = field(default_factory=list)
    """The pairs that have not run yet, shortest first."""
    running_s: float = 0.0
    limit_s: float = float("inf")
    """The most time that a bulk row's batches may take. Its wait in the queue does not count."""


@dataclass(frozen=True, eq=False, slots=True)
class QueuedPair:
    job: QueuedCall
    index: int
    pair: Pair
    tokens: int


class Queue:
    """Callers take turns, a batch each, and each one's jobs go in order."""

    def __init__(self, *, on_gpu: bool = False) -> None:
        self._on_gpu = on_gpu
        self._jobs: dict[object, deque[QueuedCall]] = {}

    def add(self, job: QueuedCall) -> None:
        job.waiting.sort(key=lambda item: item.tokens)
        self._jobs.setdefault(job.caller, deque()).append(job)

    def remove(self, job: QueuedCall) -> None:
        if job in (jobs := self._jobs.get(job.caller, deque())):
            jobs.remove(job)
            if not jobs:
                del self._jobs[job.caller]

    def take(self) -> list[QueuedPair]:
        """The next job's longest pair, with as many others of like length as the batch holds."""
        waiting = [job for jobs in self._jobs.values() for job in jobs]
        if not waiting:
            return []
        first = waiting[0]
        self._jobs[first.caller] = self._jobs.pop(first.caller)
        width = first.waiting[-1].tokens
        # Every row is padded to the longest, so the sum of the lengths would understate the cost.
        is_on_gpu = self._on_gpu and first.lane.op == "score"  # Embeddings always run on the CPU.
        room = max(1, (GPU_BATCH_TOKENS if is_on_gpu else MAX_BATCH_TOKENS) // width)
        batch: list[QueuedPair] = []
        for job in waiting:
            if job.lane == first.lane:
                batch += _take_like(job, width, room - len(batch))
                if not job.waiting:
                    self.remove(job)
            if len(batch) == room:
                break
        return batch


def _take_like(job: QueuedCall, width: int, room: int) -> list[QueuedPair]:
    end = bisect_right(job.waiting, width, key=lambda item: item.tokens)
    start = bisect_left(job.waiting, width * (1 - MAX_PADDING), key=lambda item: item.tokens)
    start = max(start, end - room)
    taken = job.waiting[start:end]
    del job.waiting[start:end]
    return taken
