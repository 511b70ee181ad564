"""Hosted runs with default settings, against servers that limit, drop, reject or are down."""

import itertools
import socket
import threading
import time

import pytest
from hosted_server import SCOPE, Response, valid_reply

from synapse_decisions import DecisionPort, Job, Noul, Policy, Request, RunOptions, Runs
from synapse_decisions.providers.base import CallFailed
from synapse_decisions.providers.hosted import throttle
from synapse_decisions.runs.layer import RunLayer
from synapse_decisions.store.api import Store

JOB = Job(questions={"late": Noul("Was the parcel late?")})
DROPPED = Response(b"", status=None)


@pytest.fixture
def runs():
    with Runs(Store.in_memory()) as opened:
        yield opened


@pytest.fixture
def judge(runs, open_hosted):
    """`judge(400)` runs that many rows, whose texts are their numbers, on a port of its own."""

    def run(count, resume=None, port=None, **options):
        rows = [str(n) for n in range(count)]
        options = RunOptions(scope=SCOPE, **options)
        return runs.map(port or open_hosted(), rows, JOB, options, policy=Policy(bad="true"), resume=resume)

    return run


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(throttle, "LIMIT_PATIENCE_S", 1)
    monkeypatch.setattr(throttle, "OUTAGE_PATIENCE_S", 0.3)


def answered(run):
    return run.summary().statuses["answered"]


def failing(is_bad, status):
    return lambda sent: Response(status=status) if is_bad(int(sent.body["state"])) else valid_reply(sent)


def limited(each_second, headers):
    """A server that admits so many requests in each second of its clock."""
    lock, counts = threading.Lock(), {}

    def respond(sent):
        with lock:
            count = next(counts.setdefault(int(time.monotonic()), itertools.count()))
        return valid_reply(sent) if count < each_second else Response(status=429, headers=headers)

    return respond


@pytest.mark.parametrize("headers", [{}, {"Retry-After": 1}])
def test_rows_wait_out_a_rate_limit_and_few_calls_are_wasted(judge, hosted, headers):
    hosted.respond = limited(20, headers)
    run = judge(120)
    assert answered(run) == 120
    assert run.summary().calls == len(hosted.requests) < 160


def test_the_ceiling_counts_calls_that_met_a_rate_limit(judge, hosted):
    hosted.script.extend([Response(status=429)] * 8)
    assert answered(judge(60, max_calls=30)) == 22
    assert len(hosted.requests) == 30


def test_a_wait_that_the_provider_asks_for_holds_every_call(hosted, open_hosted):
    port = open_hosted()
    hosted.script.append(Response(status=429, headers={"Retry-After": 100}))
    first, second = (port.classify("It is.", "It is.", scope=SCOPE).answers["relation"] for _ in range(2))
    assert (first.reason, second.reason, len(hosted.requests)) == ("provider_error", "overloaded", 1)


def test_lost_connections_are_retried(judge, hosted):
    calls, unlucky = itertools.count(1), iter([DROPPED] * 3)

    def respond(sent):
        if sent.body["state"] == "100":
            return next(unlucky, valid_reply(sent))
        return DROPPED if next(calls) % 40 == 0 else valid_reply(sent)

    hosted.respond = respond
    assert answered(judge(400)) == 400


@pytest.mark.parametrize(("status", "count"), [(400, 400), (500, 240)])
@pytest.mark.usefixtures("impatient")
def test_scattered_bad_rows_stop_neither_a_run_nor_its_resume_nor_its_repeat(
    judge, hosted, open_hosted, status, count
):
    hosted.respond, port = failing(lambda n: n % 20 == 0, status), open_hosted(max_calls=1)
    first = judge(count, port=port)
    for run in (first, judge(count, first.id, port), judge(count, port=port)):
        assert run.summary().statuses == {
            "answered": count * 0.95,
            "abstained": count * 0.05,
            "error": 0,
            "skipped": 0,
        }


def test_a_resume_gets_past_a_block_of_bad_rows(judge, hosted):
    hosted.respond = failing(lambda n: 5 <= n < 20, 400)
    first = judge(100)
    assert answered(first) == 5
    assert answered(judge(100, first.id)) == 85


def test_so_does_a_command_that_composes_its_own_requests(hosted, open_hosted):
    hosted.respond = failing(lambda n: 5 <= n < 20, 400)
    work = open_hosted(), [Request.ask(str(n), JOB.questions, scope=SCOPE) for n in range(50)]
    resume = None
    for expected in (5, 35):
        with RunLayer(origin="eval", resume=resume) as layer:
            [prepared] = layer.prepare(work)
            assert sum(row.status == "answered" for row in layer.execute(prepared)) == expected
        resume = prepared.run_id


@pytest.mark.parametrize(
    "reply",
    [
        DROPPED,
        *(Response(status=status) for status in (400, 401, 429, 503)),
        Response(status=429, headers={"Retry-After": 86400}),
        Response({"error": {"code": "insufficient_quota"}}, 429),
    ],
)
@pytest.mark.usefixtures("impatient")
def test_a_provider_that_is_down_stops_a_run_within_a_few_dozen_calls(judge, hosted, reply):
    hosted.respond = lambda sent: reply
    run = judge(400)
    assert run.summary().statuses == {"answered": 0, "abstained": 10, "error": 0, "skipped": 390}
    assert len(hosted.requests) <= 48
    hosted.respond = valid_reply
    assert answered(judge(400, run.id)) == 400


@pytest.mark.usefixtures("impatient")
def test_cached_rows_do_not_hide_an_outage(judge, runs, hosted, open_hosted):
    port = open_hosted(max_calls=1)
    hosted.respond = failing(lambda n: n % 2, 400)
    assert answered(judge(200, port=port)) == 100
    hosted.requests.clear()
    hosted.respond = lambda sent: Response(status=503)
    assert judge(200, port=port).summary().statuses["skipped"] > 100
    assert len(hosted.requests) <= 36


@pytest.mark.usefixtures("impatient")
def test_a_cascades_first_step_does_not_hide_an_outage_of_its_second(runs, hosted, configure):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = hosted.entry(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}", max_calls=1)
        configure(
            {"down": down, "both": {"kind": "cascade", "steps": ["rules", "down"]}}, network_backends=True
        )
        rows = ["The parcel was late.", "Hello."] * 50
        with DecisionPort.open("both") as port:
            run = runs.map(port, rows, JOB, RunOptions(scope=SCOPE, no_cache=True), policy=Policy(bad="true"))
    assert run.summary().statuses == {"answered": 10, "abstained": 10, "error": 0, "skipped": 80}


def test_a_restart_of_a_few_seconds_loses_no_row(judge, hosted):
    back_at = []

    def respond(sent):
        if int(sent.body["state"]) >= 20 and not back_at:
            back_at.append(time.monotonic() + 3)
        return Response(status=503) if back_at and time.monotonic() < back_at[0] else valid_reply(sent)

    hosted.respond = respond
    assert answered(judge(100)) == 100
    assert len(hosted.requests) < 130


@pytest.mark.usefixtures("impatient")
def test_a_resume_on_a_dead_provider_does_not_ask_every_failed_row_again(judge, hosted, open_hosted):
    hosted.respond = failing(lambda n: n % 3 == 0, 503)
    first = judge(400, port=open_hosted(max_calls=1))
    hosted.requests.clear()
    hosted.respond = lambda sent: Response(status=503)
    assert judge(400, first.id).summary().statuses == first.summary().statuses
    assert len(hosted.requests) <= 48


def test_one_long_pause_leaves_the_calls_after_it_close_together():
    limiter, started = throttle.Throttle(), time.monotonic()
    limiter.answered(started)
    limiter.failed(CallFailed("provider_error", "", retry_after_s=60, rate_limited=True), started)
    assert 0 < limiter._present_gap_s() <= throttle.FIRST_GAP_S
