"""The worker's isolation and lifetime, with real processes."""

import json
import os
import signal
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from processes import eventually, is_running, saboteur, workers

from synapse_decisions import ConfigError, DecisionPort, Request
from synapse_decisions.models.launch import interpreter_sha256, run_once
from synapse_decisions_worker.tokens import PairTokenizer


def relation(port, source="a source", claim="a claim"):
    return port.classify(source, claim, threshold=0).answers["relation"]


@pytest.fixture
def sabotaged(configure, tiny_entry, tmp_path):
    def open_port(**settings):
        configure({"tiny": tiny_entry | saboteur(tmp_path) | settings})
        return DecisionPort.open()

    return open_port


def test_worker_keeps_only_pythons_own_library_path(tiny, monkeypatch, tmp_path):
    own = os.path.realpath(f"{sys.base_prefix}/lib")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}/lib::.:{own}")
    with DecisionPort.open() as port:
        relation(port)
        [worker] = workers()
        assert worker.environ()["LD_LIBRARY_PATH"] == own


def test_worker_sees_none_of_the_hosts_environment(tiny, monkeypatch):
    monkeypatch.setenv("SYNAPSE_JEV_KEY", "a-secret-key")
    with DecisionPort.open() as port:
        relation(port)
        [worker] = workers()
        assert "a-secret-key" not in str(worker.environ())
        assert not {"HOME", "PATH", "SYNAPSE_DECISION_CONFIG"} & worker.environ().keys()
        assert worker.cmdline()[:3] == [sys.executable, "-I", "-B"]


@pytest.mark.skipif(sys.platform != "linux", reason="The sandbox needs Linux")
def test_every_thread_of_the_worker_is_confined(tiny, tmp_path):
    with DecisionPort.open() as port:
        relation(port)
        [worker] = workers()
        statuses = [path.read_text() for path in Path(f"/proc/{worker.pid}/task").glob("*/status")]
    assert len(statuses) > 1
    assert all("Seccomp:\t2" in status and "NoNewPrivs:\t1" in status for status in statuses)

    outside = tmp_path / "secret"
    outside.write_text("x")
    trial = [{"op": "attempts", "outside": str(outside)}]
    refused = {"tcp_sockets": True, "udp_sockets": True, "file_writes": True, "outside_reads": True}
    assert run_once(sys.executable, [], trial) == [refused]
    assert run_once(sys.executable, [tmp_path], trial) == [refused | {"outside_reads": False}]


def test_worker_stays_warm_after_the_thread_that_first_called_it_ends(tiny):
    with DecisionPort.open() as port:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(relation, port).result()
        [worker] = workers()
        assert relation(port).status == "answered"
        assert workers() == [worker]
    assert not psutil.pid_exists(worker.pid)


def test_hung_worker_is_killed_reaped_and_replaced(sabotaged):
    with sabotaged(timeout_ms=1500) as port:
        relation(port)
        [stuck] = workers()
        answer = relation(port, "hang")
        assert (answer.reason, answer.value, answer.probabilities) == ("timeout", None, None)
        eventually(lambda: not psutil.pid_exists(stuck.pid))
        assert relation(port).status == "answered"


def test_stopped_worker_is_replaced(configure, tiny_entry):
    configure({"tiny": tiny_entry | {"timeout_ms": 1500}})
    with DecisionPort.open() as port:
        relation(port)
        [worker] = workers()
        worker.suspend()
        assert relation(port).reason == "timeout"
        assert relation(port).status == "answered"
        assert not psutil.pid_exists(worker.pid)


def test_worker_killed_between_calls_costs_no_answer(tiny):
    with DecisionPort.open() as port:
        before = relation(port)
        workers()[0].kill()
        assert relation(port) == before


def test_crashes_and_garbled_or_misaddressed_replies_abstain(sabotaged):
    with sabotaged() as port:
        for fault in (
            "crash",
            "noise",
            "huge",
            "model",
            "rubric",
            "request",
            "version",
            "width",
            "rows",
            "words",
        ):
            answer = relation(port, fault)
            assert (fault, answer.reason, answer.probabilities) == (fault, "provider_error", None)
            assert not workers()
        assert relation(port).status == "answered"


@pytest.mark.parametrize(("poison", "reason"), [("crash", "provider_error"), ("hang", "timeout")])
def test_neighbours_of_a_pair_that_kills_the_worker_are_still_answered(sabotaged, poison, reason):
    sources = ["aaaaa", "bbbbb", poison, "ccccc", "ddddd"]
    with sabotaged(timeout_ms=1500) as port:
        decisions = port.decide_many(Request.classify(s, "a longer claim", threshold=0) for s in sources)
        assert [d.answers["relation"].reason for d in decisions] == [None, None, reason, None, None]


def test_a_callers_deadline_or_cancellation_drops_only_that_request(sabotaged):
    with sabotaged() as port:
        relation(port)
        [worker] = workers()
        late = port.submit(Request.classify("slow", "claim", timeout_ms=20))
        cancelled = port.submit(Request.classify("slow", "claim"))
        patient = port.submit(Request.classify("slow", "claim", threshold=0))
        cancelled.cancel()
        assert late.result().answers["relation"].reason == "timeout"
        assert patient.result().answers["relation"].status == "answered"
        assert workers() == [worker]


def test_an_interactive_call_overtakes_bulk_work(sabotaged):
    with sabotaged() as port:
        relation(port)
        bulk = [port.submit(Request.classify("slow" + "x" * 200, "claim"), bulk=True) for _ in range(100)]
        assert relation(port).status == "answered"
        assert sum(future.done() for future in bulk) < 50


HOST = """
import os, sys, time
from synapse_decisions import DecisionPort
port = DecisionPort.open()
port.classify("source", "claim")
child = os.fork()  # It inherits the worker's pipes, and holds them open.
if child:
    print(child, flush=True)
time.sleep(120)
"""


def test_worker_dies_with_its_host_even_when_stopped_and_a_fork_holds_its_pipes(tiny):
    with subprocess.Popen([sys.executable, "-c", HOST], stdout=subprocess.PIPE) as host:
        fork = int(host.stdout.readline())
        try:
            [worker] = workers(host.pid)
            if sys.platform == "linux":
                worker.suspend()
            host.kill()
            eventually(lambda: not is_running(worker))
        finally:
            os.kill(fork, signal.SIGKILL)


FORKING_HOST = """
import os, sys, threading, psutil
from concurrent.futures import ThreadPoolExecutor
from synapse_decisions import DecisionPort
with DecisionPort.open() as port:
    first = port.classify("source", "claim").answers
    [worker] = psutil.Process().children()
    if (child := os.fork()) == 0:
        sys.setswitchinterval(1e-6)
        together = threading.Barrier(8)
        def classify(_):
            together.wait()
            return port.classify("source", "claim").answers
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(classify, range(8))) == [first] * 8
        assert len(psutil.Process().children()) == 1
        sys.exit(0)
    assert os.waitpid(child, 0)[1] == 0
    assert port.classify("source", "claim").answers == first
    assert psutil.Process().children() == [worker]
"""


def test_a_forked_childs_threads_share_one_new_worker_and_leave_its_parents_alone(tiny):
    subprocess.run([sys.executable, "-c", FORKING_HOST], check=True, timeout=120)


def test_worker_runs_from_a_virtualenv_that_lacks_the_host(configure, tiny_entry, tmp_path):
    import numpy
    import onnxruntime
    import tokenizers

    venv.create(tmp_path / "venv", symlinks=True)
    python = str(tmp_path / "venv/bin/python")
    configure({"tiny": tiny_entry | {"python": python, "python_sha256": interpreter_sha256(python)}})
    with DecisionPort.open() as port, pytest.raises(ConfigError, match=r"worker-requirements\.txt"):
        relation(port)

    [packages] = (tmp_path / "venv").glob("lib/*/site-packages")
    for module in (numpy, onnxruntime, tokenizers):
        folder = Path(module.__file__).parent
        subprocess.run(["cp", "-r", *folder.parent.glob(f"{folder.name}*"), packages], check=True)
    with DecisionPort.open() as port:
        assert relation(port).status == "answered"
        assert workers()[0].cmdline()[0] == python


def test_torch_backend_gives_the_compiled_graphs_answer(configure, tiny_entry, cli):
    configure({"onnx": tiny_entry, "torch": tiny_entry | {"backend": "torch"}})
    compiled, reference = (
        json.loads(
            cli("classify", "--provider", alias, "--claim", "a b", "--source", "c d e", "--json").stdout
        )
        for alias in ("onnx", "torch")
    )
    assert reference["provenance"]["steps"][0]["runtime"].startswith("torch")
    assert compiled["answers"]["relation"]["probabilities"] == pytest.approx(
        reference["answers"]["relation"]["probabilities"], abs=1e-4
    )


def test_a_measured_pair_is_tokenised_once_and_then_forgotten(tiny_home, monkeypatch):
    tokenizer, pairs = PairTokenizer(tiny_home.folder("tiny")), [("a b", "c"), ("d e f", None)]
    expected, encode, encoded = tokenizer.encode(pairs), tokenizer.encode, []
    monkeypatch.setattr(tokenizer, "encode", lambda given: encoded.extend(given) or encode(given))
    assert [size[0] for size in tokenizer.measure(pairs)] == list(map(len, expected))
    for times in (1, 2):
        assert list(map(tokenizer.take, pairs)) == [(one.ids, one.type_ids) for one in expected]
        assert encoded == pairs * times
