"""Starting a real `serve` process on a free loopback port."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import httpx


@dataclass
class Server:
    url: str
    token: str
    process: subprocess.Popen
    client: httpx.Client

    @property
    def bearer(self):
        return {"authorization": f"Bearer {self.token}"}


@contextmanager
def start_server(*arguments, env=None):
    """Yields once the models are loaded. The server must end cleanly, and log no traceback."""
    command = [sys.executable, "-m", "synapse_decisions", "serve", "--port", "0", *map(str, arguments)]
    variables = os.environ | {name: str(value) for name, value in (env or {}).items()}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=variables) as process:
        try:
            printed = ""
            while not printed.endswith("Ready.\n"):
                printed += (line := process.stderr.readline())
                assert line, printed
            url, token = re.search(r"(http://\S+)/#token=(\S+)", printed).groups()
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield Server(url, token, process, client)
            process.terminate()
            assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
        finally:
            process.kill()
