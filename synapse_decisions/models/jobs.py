"""Handing a download or a compile to a process of its own."""

import asyncio
import os
import subprocess
import sys

import msgspec
from msgspec import Struct

from synapse_decisions.config.environment import download_variables
from synapse_decisions.core.errors import IntegrityError, ModelError
from synapse_decisions.models.graphs import Recipe


class Download(Struct, frozen=True, tag=True):
    name: str
    target: str
    offline: bool


class Compile(Struct, frozen=True, tag=True):
    model_dir: str
    target: str
    recipe: Recipe
    python: str
    """The worker's interpreter, which runs the fidelity check."""
    adapter: str | None = None


class JobFailure(Struct, frozen=True):
    integrity: bool
    message: str


async def run_job(job: Download | Compile) -> None:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "synapse_decisions.models.prepare", str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=download_variables(),
        start_new_session=True,
    )
    try:
        output, _ = await asyncio.to_thread(process.communicate, msgspec.json.encode(job))
    except asyncio.CancelledError:
        process.terminate()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
        raise
    if process.returncode == 0:
        return
    try:
        failure = msgspec.json.decode(output, type=JobFailure)
    except msgspec.DecodeError:
        raise ModelError(
            f"Preparing {job.target} stopped with status {process.returncode}. "
            "Check the free memory and try again."
        ) from None
    raise (IntegrityError if failure.integrity else ModelError)(failure.message)
