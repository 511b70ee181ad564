"""Retries, deadlines, size limits, pooling and ceilings, against a server that misbehaves."""

import gzip
import itertools
import json
import threading
import time
import tracemalloc
from email.utils import formatdate

import pytest
from hosted_server import SCOPE, HostedServer, Response, valid_reply

from synapse_decisions import Ledger, Noul, Request
from synapse_decisions.providers.hosted.transport import MAX_RESPONSE_BYTES

NOW = {"retry-after-ms": 1}


def request(state="It leaked.", **options):
    return Request(state, {"faulty": Noul("Is it faulty?")}, SCOPE, **options)


def decide(port, **options):
    decision = port.submit(request(**options)).result(timeout=60)
    return decision.answers["faulty"], decision.usage


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529])
def test_a_passing_failure_is_retried(hosted, open_hosted, status):
    hosted.script.append(Response(status=status, headers=NOW))
    answer, usage = decide(open_hosted())
    assert (answer.value, usage.calls, usage.input_tokens) == (True, 2, 300)
    assert hosted.requests[0].content == hosted.requests[1].content


@pytest.mark.parametrize("status", [202, 400, 401, 402, 403, 404, 409, 422])
def test_other_statuses_are_not_retried(hosted, open_hosted, status):
    hosted.respond = lambda sent: Response(valid_reply(sent), status, NOW)
    answer, usage = decide(open_hosted())
    assert (answer.reason, usage.calls, len(hosted.requests)) == ("provider_error", 1, 1)
    assert f"HTTP {status}" in answer.detail


@pytest.mark.parametrize("max_calls", [1, 3, 8])
def test_retries_stop_at_max_calls(hosted, open_hosted, max_calls):
    hosted.respond = lambda sent: Response(status=503, headers=NOW)
    answer, usage = decide(open_hosted(max_calls=max_calls))
    assert (answer.reason, usage.calls, len(hosted.requests)) == ("provider_error", max_calls, max_calls)


@pytest.mark.parametrize(
    ("headers", "least_s"),
    [
        ({"Retry-After": 0.4}, 0.4),
        ({"retry-after-ms": 400, "Retry-After": 3600}, 0.4),
        *(({"Retry-After": nonsense}, 0.18) for nonsense in ("soon", "nan", "-1", formatdate(0))),
    ],
)
def test_a_retry_never_comes_early(hosted, open_hosted, headers, least_s):
    times = []

    def respond(sent):
        times.append(time.monotonic())
        return Response(status=429, headers=headers) if len(times) == 1 else valid_reply(sent)

    hosted.respond = respond
    assert decide(open_hosted())[0].value is True
    assert times[1] - times[0] >= least_s


@pytest.mark.parametrize(
    ("wait", "timeout_ms"), [(26, None), (formatdate(4e9, usegmt=True), None), (6, 5000)]
)
def test_a_wait_past_the_deadline_is_not_begun(hosted, open_hosted, wait, timeout_ms):
    hosted.script.append(Response(status=429, headers={"Retry-After": wait}))
    answer, usage = decide(open_hosted(), timeout_ms=timeout_ms)
    assert (answer.reason, usage.calls) == ("provider_error", 1)
    assert "asked for a wait" in answer.detail


def drip(first):
    yield first
    while True:
        time.sleep(0.02)
        yield b" "


@pytest.mark.parametrize(
    ("start", "status"), [(b"{", 200), (b"{", 503), (b"HTTP/1.1 200 OK\r\nX-Slow:", None)]
)
def test_a_dripping_reply_times_out_and_frees_its_slot(hosted, open_hosted, start, status):
    port = open_hosted(timeout_ms=15000, max_concurrency=1)
    decide(port)
    hosted.script.append(Response(drip(start), status))
    answer, usage = decide(port, timeout_ms=300)
    assert (answer.reason, usage.calls) == ("timeout", 1)
    assert decide(port)[0].value is True


def test_the_entrys_timeout_bounds_a_call(hosted, open_hosted):
    hosted.script.append(Response(drip(b"{")))
    assert "within 100 ms" in decide(open_hosted(timeout_ms=100))[0].detail


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(hosted, open_hosted, status):
    with HostedServer() as elsewhere:
        hosted.script.append(Response(status=status, headers={"Location": f"{elsewhere.url}/v1/systemone"}))
        answer, _ = decide(open_hosted())
    assert (answer.reason, len(hosted.requests), elsewhere.connections) == ("provider_error", 1, 0)


@pytest.mark.parametrize(
    ("encode", "encoding", "reason"),
    [
        (gzip.compress, "gzip", None),
        (lambda data: gzip.compress(data)[:-4], "gzip", "provider_error"),
        (lambda data: gzip.compress(gzip.compress(data)), "gzip, gzip", "provider_error"),
        (bytes, "gzip", "provider_error"),
        (lambda data: data.ljust(MAX_RESPONSE_BYTES), "identity", None),
        (lambda data: data.ljust(MAX_RESPONSE_BYTES + 1), "identity", "provider_error"),
        (lambda data: gzip.compress(data.ljust(MAX_RESPONSE_BYTES + 1)), "gzip", "provider_error"),
        (lambda data: itertools.repeat(b" " * 65536), "identity", "provider_error"),
        (lambda data: b"[" * 100_000, "identity", "provider_error"),
        (lambda data: b"\xff" + data, "identity", "provider_error"),
    ],
)
def test_a_reply_is_bounded_and_whole(hosted, open_hosted, encode, encoding, reason):
    hosted.respond = lambda sent: Response(
        encode(json.dumps(valid_reply(sent)).encode()), headers={"Content-Encoding": encoding}
    )
    assert decide(open_hosted())[0].reason == reason


def test_a_decompression_bomb_is_never_inflated(hosted, open_hosted):
    port = open_hosted()
    decide(port)
    hosted.script.append(Response(gzip.compress(b" " * (64 << 20)), headers={"Content-Encoding": "gzip"}))
    tracemalloc.start()
    try:
        answer, _ = decide(port)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert answer.reason == "provider_error"
    assert peak < 4 * MAX_RESPONSE_BYTES


@pytest.mark.parametrize("cut", [b"", b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"])
@pytest.mark.parametrize(("times", "reason"), [(1, None), (2, "provider_error")])
def test_a_dropped_connection_is_retried(hosted, open_hosted, cut, times, reason):
    hosted.script.extend([Response(cut, status=None)] * times)
    answer, usage = decide(open_hosted())
    assert (answer.reason, usage.calls) == (reason, 2)


def test_a_failed_tls_handshake_abstains(hosted, open_hosted):
    answer, _ = decide(open_hosted(base_url=hosted.url.replace("http:", "https:"), timeout_ms=1000))
    assert answer.reason in ("provider_error", "timeout")
    assert not hosted.requests


@pytest.mark.parametrize(
    "response",
    [
        Response(status=413),
        Response(
            {"error": {"message": "Request too large for the model: limit 30000 tokens a minute."}}, 429
        ),
        Response({"detail": {"error_type": "max_tokens_exceeded"}}, 400),
        Response({"error": {"code": "context_length_exceeded"}}, 400),
        Response(
            {"error": {"code": 400, "message": "This endpoint's maximum context length is 32000."}}, 400
        ),
    ],
)
def test_the_providers_own_size_limit_is_named(hosted, open_hosted, response):
    hosted.script.append(response)
    assert decide(open_hosted())[0].reason == "input_too_long"


def test_bulk_rows_keep_their_order_on_a_few_connections(hosted, open_hosted):
    hosted.respond = lambda sent: valid_reply(sent, top=int(sent.body["state"]) / 100)
    decisions = open_hosted(max_concurrency=3).decide_many(request(str(n)) for n in range(100))
    assert [round(d.answers["faulty"].probabilities["true"] * 100) for d in decisions] == list(range(100))
    assert hosted.connections <= 3


@pytest.fixture
def held(hosted):
    """The server holds every request until the event is set."""
    release = threading.Event()
    hosted.respond = lambda sent: release.wait(60) and valid_reply(sent)
    yield release
    release.set()


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("The server never saw the request.")


def test_a_bulk_rows_wait_is_off_its_clock_even_if_it_must_retry(hosted, open_hosted, held):
    port = open_hosted(max_concurrency=1, timeout_ms=15000)
    port.submit(request("first"), bulk=True)
    until(lambda: hosted.requests)
    hosted.script.append(Response(status=429, headers=NOW))
    row = port.submit(request("second", timeout_ms=1000), bulk=True)

    assert decide(port, timeout_ms=1100)[0].reason == "overloaded"
    held.set()

    assert row.result().answers["faulty"].value is True
    assert len(hosted.requests) == 3


def test_a_single_request_goes_ahead_of_waiting_rows_and_a_cancelled_one_never_goes(
    hosted, open_hosted, held
):
    port = open_hosted(max_concurrency=1, timeout_ms=15000)
    rows = [port.submit(request(f"row {n}"), bulk=True) for n in range(3)]
    until(lambda: hosted.requests)
    port.submit(request("single"))
    rows[1].cancel()
    port.plan(request())  # The port has now seen both.
    held.set()

    rows[2].result()
    assert [sent.body["state"] for sent in hosted.requests] == ["row 0", "single", "row 2"]


def test_sources_share_one_operations_calls(hosted, open_hosted):
    decisions = open_hosted(max_calls=2).decide_together([request()] * 3)
    assert [d.answers["faulty"].reason for d in decisions] == [None, None, "budget_exhausted"]
    assert len(hosted.requests) == 2


def test_a_ceiling_counts_retries_and_concurrent_calls(hosted, open_hosted):
    hosted.script.append(Response(status=500, headers=NOW))
    port = open_hosted().using(ledger=(ledger := Ledger(max_calls=5)))

    assert decide(port)[1].calls == 2
    reasons = [d.answers["faulty"].reason for d in port.decide_many([request()] * 10)]

    assert reasons == [None] * 3 + ["budget_exhausted"] * 7
    assert len(hosted.requests) == ledger.spent.calls == 5


def test_a_dollar_ceiling_needs_a_price(hosted, open_hosted):
    assert decide(open_hosted("llm").using(ledger=Ledger(max_usd=1)))[0].reason == "budget_exhausted"
    assert hosted.connections == 0
