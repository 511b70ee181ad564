"""The server on stdio. Its loop only passes messages: each call runs on a thread, and can be stopped.

It uses the SDK's low-level server, because the high-level one parses a string that looks like JSON.
"""

import asyncio
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
import msgspec
from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from synapse_decisions.core.errors import ConfigError, SynapseError
from synapse_decisions.core.values import convert
from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.mcp.call import ToolCall
from synapse_decisions.serving.mcp.dialect import refuse_dialect
from synapse_decisions.serving.mcp.roots import Roots
from synapse_decisions.serving.mcp.tools import TOOLS, instructions, tool_list
from synapse_decisions.serving.mcp.wording import TERMS, cut
from synapse_decisions.serving.mode import Mode, read_mode
from synapse_decisions.serving.wording import logged_failure

POLL_S = 0.25
GRACE_S = 1.0
"""How long a stopped call gets to end. Hosts wait about two seconds before they send a signal."""
CALLS_AT_ONCE = 8
"""The limit is for each tool, so that long runs never keep a quick call waiting. Further calls queue."""
OFF = "The operator has switched these tools off. Go on without them, or ask for `synapse-decisions mode on`."
_IMPORTING = threading.Lock()  # Two threads in one import cycle could see a half-loaded module.

Context = ServerRequestContext[Any]


def serve(exposed: Exposed, roots: Sequence[Path]) -> None:
    """Serve until the client leaves or a signal comes."""
    anyio.run(ToolServer(exposed, Roots(roots, exposed.environment)).run)


class ToolServer:
    def __init__(self, exposed: Exposed, roots: Roots) -> None:
        self._exposed, self._roots = exposed, roots
        self._threads = {name: ThreadPoolExecutor(CALLS_AT_ONCE, name) for name in TOOLS}
        self._running: dict[Future[str], ToolCall] = {}
        self._bus = InMemorySubscriptionBus()
        self._session: ServerSession | None = None
        self._last: Mode | str | None = None
        self._changed = False

    async def run(self) -> None:
        server: Server[Any] = Server(
            "synapse-decisions",
            version=version("synapse-decisions"),
            instructions=instructions(self._roots),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._bus),
        )
        server.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._on_initialized
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        try:
            async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as group:
                group.start_soon(self._follow_mode)
                group.start_soon(self._end_on_signal)
                await server.run(incoming, outgoing, options)
                group.cancel_scope.cancel()
        finally:
            self._close()

    def _mode(self) -> Mode | str:
        """The mode while the tools are on, and otherwise why they are off."""
        mode: Mode | str
        try:
            mode = found if (found := read_mode(self._exposed.environment.home)).on else OFF
        except ConfigError as error:
            mode = str(error)
        if mode != self._last:
            self._changed, self._last = self._last is not None, mode
            if isinstance(mode, str):
                print(mode, file=sys.stderr)
                self._stop_calls()
        return mode

    async def _on_initialized(self, context: Context, params: types.NotificationParams) -> None:
        """A client that sends `initialized` is notified of changes. A newer one subscribes to the bus."""
        self._session = context.session

    async def _follow_mode(self) -> None:
        while True:
            self._mode()
            if self._changed:
                self._changed = False
                await self._bus.publish(ToolsListChanged())
                if self._session:
                    await self._session.send_tool_list_changed()
            await anyio.sleep(POLL_S)

    async def _list_tools(
        self, context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if isinstance(mode := self._mode(), str):
            return types.ListToolsResult(tools=[])
        return types.ListToolsResult(tools=tool_list(self._exposed, mode.alias or self._exposed.default))

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if isinstance(mode := self._mode(), str):
            return _refusal(mode)
        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. Use one of: {', '.join(TOOLS)}.")
        call = ToolCall(self._exposed, self._roots, mode.alias)
        work = self._threads[params.name].submit(_run_tool, params.name, call, params.arguments or {})
        self._running[work] = call
        work.add_done_callback(self._running.pop)
        try:
            reply = await _await_reply(work, call, context.session)
        except SynapseError as error:
            return _refusal(cut(error.worded(TERMS)))
        except OSError as error:
            return _refusal(f"A file could not be used: {error.strerror}. Check its path and permissions.")
        except Exception as error:  # noqa: BLE001 - the SDK would pass on its words, which may quote the text
            return _refusal(logged_failure(params.name, error))
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=reply)],
            structured_content=msgspec.json.decode(reply),
        )

    async def _end_on_signal(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            number = await anext(signals)
            self._close()
        # The SDK's thread is waiting on stdin, and would keep the process alive.
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def _stop_calls(self) -> None:
        for call in self._running.copy().values():
            call.stop()

    def _close(self) -> None:
        """Closing the ports wakes any call that still waits for a model. A run saves its rows either way."""
        self._stop_calls()
        wait(self._running.copy(), GRACE_S)
        self._exposed.close()
        wait(self._running.copy(), GRACE_S)


def _run_tool(name: str, call: ToolCall, raw: dict[str, Any]) -> str:
    call.check()
    spec = TOOLS[name]
    stated = {key: value for key, value in raw.items() if value is not None}
    refuse_dialect(name, stated, spec.takes.__struct_fields__)
    given = convert(stated, spec.takes, f"The arguments do not fit the schema of {name}")
    with _IMPORTING:
        tool = getattr(import_module(f"synapse_decisions.serving.mcp.{spec.module}"), name)
    return msgspec.json.encode(tool(call, given)).decode()


async def _await_reply(work: Future[str], call: ToolCall, session: ServerSession) -> str:
    """Wait for the reply, and pass on progress. A cancelled request stops its call."""
    reply, sent = asyncio.wrap_future(work), -1.0
    try:
        while True:
            done, _ = await asyncio.wait([reply], timeout=POLL_S)
            if (report := call.report) and report.done > sent:
                sent = report.done
                await session.report_progress(*report)
            if done:
                return reply.result()
    finally:
        if reply.cancel():
            call.stop()


def _refusal(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=message)], is_error=True)
