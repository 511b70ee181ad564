"""What can be checked of the CUDA path with no GPU."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from synapse_decisions import ConfigError, DecisionPort
from synapse_decisions.providers.local.batching import Lane, Queue, QueuedCall, QueuedPair
from synapse_decisions_worker.torch_backend import TorchModel

NAMING_A_THREAD = """
import sys, threading
from synapse_decisions_worker import sandbox
from pathlib import Path
sandbox.confine([], cuda=sys.argv[1] == "cuda")

def name():
    try:
        Path(f"/proc/self/task/{threading.get_native_id()}/comm").write_text("driver")
    except PermissionError:
        print("refused")
    else:
        print("named")

(thread := threading.Thread(target=name)).start()
thread.join()
print(sandbox.attempts(Path(sys.argv[2])))
"""


@pytest.mark.skipif(torch.cuda.is_available(), reason="This machine has a GPU.")
def test_a_missing_gpu_is_named_by_the_check_and_by_a_call(configure, tiny_entry, cli):
    configure({"gpu": tiny_entry | {"device": "cuda"}})
    assert "cannot use cuda" in cli("config", "check", "--provider", "gpu", status=2).stdout
    with DecisionPort.open("gpu") as port, pytest.raises(ConfigError, match="cannot use cuda"):
        port.classify("source", "claim")


def test_the_driver_may_name_its_threads_and_gains_nothing_else(tmp_path):
    (outside := tmp_path / "outside").touch()
    cpu, cuda = (
        subprocess.check_output(
            [sys.executable, "-c", NAMING_A_THREAD, kind, outside], text=True
        ).splitlines()
        for kind in ("cpu", "cuda")
    )
    assert cuda == ["named", cpu[1]]


def test_half_precision_stays_close_and_gives_plain_floats(tiny_home):
    ids, sides = [[2, 9, 3, 11, 12, 3], [2, 7, 3, 8, 3]], [[0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1]]
    whole, half = (
        TorchModel(tiny_home.folder("tiny"), "cpu", 1, half=half).with_hidden(ids, sides)
        for half in (False, True)
    )
    for expected, found in zip(whole, half, strict=True):
        assert found.dtype == np.float32
        assert 0 < np.abs(found - expected).max() < 0.05


@pytest.mark.parametrize(
    ("op", "on_gpu", "size"), [("score", True, 128), ("embed", True, 2), ("score", False, 2)]
)
def test_only_what_runs_on_a_gpu_gets_large_batches(op, on_gpu, size):
    queue, job = Queue(on_gpu=on_gpu), QueuedCall(Lane(op, None, ""), None, None)
    job.waiting = [QueuedPair(job, n, ("a", "b"), 128) for n in range(500)]
    queue.add(job)
    assert len(queue.take()) == size
