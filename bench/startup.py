"""The time and peak memory of a command, from process start to exit."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import psutil
from common import Pair

_CROSS_ENCODER_SCRIPT = """
import sys, torch
from sentence_transformers import CrossEncoder
model = CrossEncoder(sys.argv[1], device="cpu", model_kwargs={"dtype": torch.float32})
print(model.predict([(sys.argv[2], sys.argv[3])]))
"""
_COMMAND = str(Path(sys.executable).with_name("synapse-decisions"))


def our_classify(alias: str, pair: Pair) -> list[str]:
    return [_COMMAND, "classify", "--provider", alias, f"--source={pair[0]}", f"--claim={pair[1]}"]


def cross_encoder_script(model_dir: Path, pair: Pair) -> list[str]:
    return [sys.executable, "-c", _CROSS_ENCODER_SCRIPT, str(model_dir), *pair]


def seconds(command: list[str], runs: int) -> float:
    """The median. Files are in the page cache, as they are for any run but the first since boot."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return median(times)


def peak_mib(command: list[str]) -> float:
    """The sum of each process's largest resident size. Watching costs time, so this is a run of its own."""
    peaks: dict[int, int] = {}
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as root:
        while root.poll() is None:
            with contextlib.suppress(psutil.Error):
                for process in (root, *root.children(recursive=True)):
                    peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
            time.sleep(0.002)
    if root.returncode:
        raise subprocess.CalledProcessError(root.returncode, command)
    return sum(peaks.values()) / 2**20
