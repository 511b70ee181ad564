"""The SDK's own client, on a real server process, for tests that are not async."""

import json
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import mcp
import msgspec
import psutil
from anyio.from_thread import start_blocking_portal
from hosted_server import KEY, KEY_ENV

from synapse_decisions.judging.fit import Fit, QuestionFit, question_key

LATE = {"late": {"type": "noul", "instructions": "Was the delivery late?"}}
TEAM = {"team": {"type": "choice", "instructions": "What is it about?", "criteria": ["billing", "shipping"]}}


class Agent:
    def __init__(self, portal, client, process, notices):
        self.portal, self.client, self.process, self.notices = portal, client, process, notices

    def tools(self):
        listed = self.portal.call(partial(self.client.list_tools, cache_mode="refresh"))
        return {tool.name: tool for tool in listed.tools}

    def start(self, tool, on_progress=None, **arguments):
        """A future of the raw result. Cancelling it cancels the request."""

        async def progress(*report):
            on_progress(report)

        call = partial(self.client.call_tool, tool, arguments, 120, progress if on_progress else None)
        return self.portal.start_task_soon(call)

    def call(self, tool, **arguments):
        """The structured reply, which the client has checked against the tool's output schema."""
        result = self.start(tool, **arguments).result()
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refused(self, tool, **arguments):
        result = self.start(tool, **arguments).result()
        assert result.is_error, result.structured_content
        message = result.content[0].text
        assert "--" not in message.replace("--root", ""), message
        return message


def write_config(folder, providers, **top_level):
    folder.mkdir(exist_ok=True)
    path = folder / "providers.json"
    path.touch(mode=0o600)
    path.write_text(
        json.dumps({"schema": "synapse.decision-providers/1", "providers": providers, **top_level})
    )
    return path


def write_foreign_fit(path, question):
    """A fit for a model that no provider runs, so that any call that it is applied to says so."""
    fit = QuestionFit(question_sha256=question_key(question), model="another", model_sha256="0" * 64)
    path.write_bytes(msgspec.json.encode(Fit.of({"fitted": fit})))
    return path


def variables(home, config, **others):
    return {
        "SYNAPSE_DECISION_HOME": str(home),
        "SYNAPSE_DECISION_CONFIG": str(config),
        KEY_ENV: KEY,
        **others,
    }


@contextmanager
def connect(environment, *options, protocol="legacy"):
    """The server's stderr goes to a file beside the provider file, and must hold no traceback."""
    notices, before = [], set(psutil.Process().children())
    log = Path(environment["SYNAPSE_DECISION_CONFIG"]).with_name("stderr")

    async def note(message):
        notices.append(getattr(message, "method", message))

    command = ["-m", "synapse_decisions", "mcp", *map(str, options)]
    server = mcp.StdioServerParameters(command=sys.executable, args=command, env=environment)
    with log.open("w+") as stderr, start_blocking_portal() as portal:
        client = mcp.Client(mcp.stdio_client(server, stderr), mode=protocol, message_handler=note)
        with portal.wrap_async_context_manager(client):
            [process] = set(psutil.Process().children()) - before
            yield Agent(portal, client, process, notices)
        stderr.seek(0)
        assert "Traceback" not in (written := stderr.read()), written
