"""One worker process, and the matching of its replies to requests."""

import asyncio
import itertools
import subprocess
from typing import Any, Self

from synapse_decisions.core.answers import Reason
from synapse_decisions.models.launch import spawn_worker
from synapse_decisions.providers.base import CallFailed
from synapse_decisions_worker import frames


class WorkerLost(CallFailed):
    """The worker died, or was killed, with this request unanswered."""

    def __init__(self, reason: Reason, detail: str, *, shared: bool) -> None:
        super().__init__(reason, detail)
        self.shared = shared
        """Whether it held other requests too, any of which may have been the cause."""


class WorkerError(CallFailed):
    """The worker is alive, and says that this request failed."""

    def __init__(self, words: str) -> None:
        self.words = words[:600]
        super().__init__("provider_error", f"The worker failed: {self.words}.")


class WorkerProcess(asyncio.Protocol):
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[asyncio.Future[Any], object, object]] = {}
        self._buffer = bytearray()
        self._input: asyncio.WriteTransport | None = None
        self._output: asyncio.ReadTransport | None = None
        self.alive = True

    @classmethod
    async def spawn(cls, python: str) -> Self:
        worker, loop = cls(spawn_worker(python)), asyncio.get_running_loop()
        try:
            worker._input, _ = await loop.connect_write_pipe(asyncio.Protocol, worker._process.stdin)
            worker._output, _ = await loop.connect_read_pipe(lambda: worker, worker._process.stdout)
        except BaseException:
            worker.kill("could not be started")
            raise
        return worker

    def send(self, message: dict[str, Any]) -> asyncio.Future[Any]:
        """Send a request. The future gives its result, or raises a `CallFailed`."""
        future = asyncio.get_running_loop().create_future()
        future.add_done_callback(lambda done: done.cancelled() or done.exception())  # Nobody may await it.
        if self.alive and self._input:
            request_id = next(self._ids)
            try:
                frame = frames.encode({"id": request_id, **message})
            except frames.FrameError:
                detail = "The pairs are too large to score together. Ask fewer questions at once."
                future.set_exception(CallFailed("input_too_long", detail))
                return future
            self._input.write(frame)
            self._pending[request_id] = (future, message.get("model"), message.get("rubric"))
        else:
            detail = "The worker had stopped. If that recurs, run `synapse-decisions config check`."
            future.set_exception(WorkerLost("provider_error", detail, shared=True))
        return future

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        try:
            while self.alive and len(self._buffer) >= frames.HEADER.size:
                end = frames.HEADER.size + frames.body_size(bytes(self._buffer[: frames.HEADER.size]))
                if len(self._buffer) < end:
                    return
                self._deliver(frames.decode(bytes(self._buffer[frames.HEADER.size : end])))
                del self._buffer[:end]
        except frames.FrameError as error:
            self.kill(f"sent a garbled reply ({error})")

    def _deliver(self, reply: dict[str, Any]) -> None:
        if reply["id"] not in self._pending:
            raise frames.FrameError("it names another request")
        future, model, rubric = self._pending[reply["id"]]
        if (reply.get("model"), reply.get("rubric")) != (model, rubric):
            raise frames.FrameError("it names another model or rubric")
        del self._pending[reply["id"]]
        if future.done():
            return
        if "result" in reply:
            future.set_result(reply["result"])
        else:
            future.set_exception(WorkerError(str(reply.get("error"))))

    def connection_lost(self, error: Exception | None) -> None:
        self.kill("stopped unexpectedly")

    def kill(self, what: str, reason: Reason = "provider_error") -> None:
        """Kill and reap the process, and fail what it still held."""
        if not self.alive:
            return
        self.alive = False
        self._process.kill()
        self._process.wait()
        if self._input and not self._input.is_closing():
            self._input.abort()
        if self._output:
            self._output.close()
        detail = f"The worker {what}. The next call gets a new one."
        for future, _, _ in self._pending.values():
            if not future.done():
                future.set_exception(WorkerLost(reason, detail, shared=len(self._pending) > 1))
        self._pending.clear()
