"""Finding worker processes, and making a real worker misbehave on cue."""

import sys
import time

import psutil

from synapse_decisions.models.launch import interpreter_sha256

# Stands in for the interpreter. It runs the real worker, and breaks it when a source says so.
SABOTEUR = """#!{python}
import os, sys, time
from synapse_decisions_worker import frames, service

answer, encode = service.Service._answer, frames.encode

def sabotage(self, message):
    sources = [pair[0] for pair in message.get("pairs", ())] if message["op"] == "score" else []
    if "hang" in sources:
        time.sleep(600)
    if "crash" in sources:
        os._exit(9)
    time.sleep(0.1 * sum(source.startswith("slow") for source in sources))
    reply = dict(id=message["id"], model=message.get("model"), rubric=message.get("rubric"))
    reply["result"] = [[1, 0, 0]]
    bad = dict(
        noise=b"\\0\\0\\0\\3abc",
        huge=b"\\xff\\xff\\xff\\xff",
        model=encode(reply | dict(model="another")),
        rubric=encode(reply | dict(rubric="another")),
        request=encode(reply | dict(id=10**6)),
        version=encode(reply | dict(v=2)),
        width=encode(reply | dict(result=[[1, 0]])),
        rows=encode(reply | dict(result=[])),
        words=encode(reply | dict(result=[["a", "b", "c"]])),
    )
    if sources and sources[0] in bad:
        self._output.write(bad[sources[0]])
        self._output.flush()
    else:
        answer(self, message)

service.Service._answer = sabotage
service.main(int(sys.argv[-1]))
"""


def saboteur(folder):
    """The `python` and `python_sha256` of a provider entry."""
    path = folder / "python"
    path.write_text(SABOTEUR.format(python=sys.executable))
    path.chmod(0o700)
    return {"python": str(path), "python_sha256": interpreter_sha256(str(path))}


def workers(host_pid=None):
    """The live workers of a host process."""
    found = []
    for child in psutil.Process(host_pid).children():
        try:
            if any(part.endswith("synapse_decisions_worker/__main__.py") for part in child.cmdline()):
                found.append(child)
        except psutil.NoSuchProcess:
            continue
    return found


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
