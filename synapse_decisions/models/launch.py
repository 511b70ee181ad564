"""Starting a worker process, which inherits only the places of its libraries."""

import io
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import synapse_decisions_worker
from synapse_decisions.config.environment import loader_variables
from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.errors import ConfigError, IntegrityError, ModelError
from synapse_decisions.models.manifest import pin_file
from synapse_decisions_worker import frames

WORKER_MAIN = Path(synapse_decisions_worker.__file__).with_name("__main__.py")
_ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OPENBLAS_NUM_THREADS": "1",
    # The worker can write nowhere, but torch insists on a cache folder that exists.
    "TORCHINDUCTOR_CACHE_DIR": "/",
}


def interpreter_sha256(python: str, expected: str | None = None) -> str:
    """Hash the file that the path resolves to. The unresolved path is run, to stay in its virtualenv."""
    sha256 = pin_file(Path(python).resolve()).sha256
    if expected not in (None, sha256):
        raise IntegrityError(
            f"The interpreter {python} does not match python_sha256. "
            "If you updated it on purpose, run `synapse-decisions config pin`."
        )
    return sha256


def spawn_worker(python: str) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            [python, "-I", "-B", str(WORKER_MAIN), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A library's message could quote the text being judged.
            env=_ENVIRONMENT | loader_variables(python),
            cwd="/",
            start_new_session=True,
        )
    except OSError as error:
        raise ConfigError(f"Cannot run {python}: {error.strerror}. Check the provider's `python`.") from None


def start_message(
    python: str, reads: Iterable[Path], *, threads: int | None = None, torch: bool = False, cuda: bool = False
) -> dict[str, Any]:
    return {
        "op": "start",
        "reads": [str(path.absolute()) for path in reads],
        "packages": _package_folders() if python == sys.executable else [],
        "threads": threads or usable_cores(),
        "torch": torch,
        "cuda": cuda,
    }


def _package_folders() -> list[str]:
    """Where this process finds installed packages. A working folder or a checkout is no such place."""
    return [name for name in sys.path if Path(name).is_absolute() and any(Path(name).glob("*.dist-info"))]


def unusable_device(device: str, cause: str) -> ConfigError:
    return ConfigError(
        f"The worker cannot use {device} ({cause.splitlines()[0].rstrip('.')}). "
        'Check the GPU with nvidia-smi and install a CUDA build of torch, or set "device": "cpu".'
    )


def run_once(python: str, reads: Iterable[Path], messages: Sequence[dict[str, Any]]) -> list[Any]:
    """Send set-up messages, which hold no user text, to a new worker, and return each one's result."""
    torch = any(message.get("backend") == "torch" for message in messages)
    cuda = any(message["op"] == "device" for message in messages)
    sent = [start_message(python, reads, torch=torch, cuda=cuda), *messages]
    with spawn_worker(python) as process:
        try:
            output, _ = process.communicate(
                b"".join(frames.encode({"id": i, **m}) for i, m in enumerate(sent))
            )
        finally:
            process.kill()
    stream = io.BytesIO(output)
    try:
        replies = {reply["id"]: reply for reply in iter(lambda: frames.read(stream), None)}
    except frames.FrameError:
        replies = {}
    for index in range(len(sent)):
        if "result" not in replies.get(index, {}):
            if sent[index]["op"] == "device":
                raise unusable_device(
                    sent[index]["device"], replies.get(index, {}).get("error", "it stopped")
                )
            silent = f"no reply. Check that it starts with no variables set: env -i {shlex.quote(python)} -V"
            cause = f"{replies[index].get('error')}." if index in replies else silent
            raise ModelError(f"The worker on {python} failed: {cause}")
    return [replies[index]["result"] for index in range(1, len(sent))]
