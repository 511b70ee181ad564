"""Who may call the server, what it refuses, and how it bears load and faults."""

import asyncio
import gzip
import json
import resource
import select
import signal
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psutil
import pytest
from hosted_server import SCOPE
from processes import eventually, is_running, saboteur, workers
from servers import start_server
from starlette.requests import Request as HttpRequest

from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.errors import ConfigError
from synapse_decisions.core.questions import Relation
from synapse_decisions.core.request import Request
from synapse_decisions.serving.http.access import Access
from synapse_decisions.serving.http.admission import REQUESTS_PER_CORE, Asked
from synapse_decisions.serving.http.bodies import MAX_BODY_BYTES, BodyReader, zstd
from synapse_decisions.serving.wording import logged_failure

KEY = {"SYNAPSE_DECISION_SERVER_KEY": "a-server-key"}
PAIR = {"source": "a b", "claim": "c d"}
LATE = {"late": {"type": "noul", "instructions": "Was the delivery late?"}}


@pytest.fixture
def sabotaged(configure, tiny_entry, tmp_path, cli):
    configure({"tiny": tiny_entry})
    cli("models", "pull", "tiny")
    return configure({"tiny": tiny_entry | saboteur(tmp_path) | {"threads": 2}})


def held(server):
    return int(float(server.client.get("/metrics").text.split("\nsynapse_requests_held ")[1].split()[0]))


def connect(server):
    return socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60)


def classify(server, source):
    return server.client.post("/v1/classify", json=PAIR | {"source": source})


def test_other_sites_cannot_use_it():
    with start_server("--provider", "rules") as server:

        def status(**headers):
            return server.client.post("/v1/classify", json=PAIR, headers=headers).status_code

        assert status() == status(origin=server.url) == status(host="LocalHost:1") == 200
        assert status(host="[::1]:8000") == 200
        for host in ("rebound.example", "127.0.0.1.example", "rebound.example@127.0.0.1", "[", ""):
            assert status(host=host) == status(host=host, origin=f"http://{host}") == 403
        for origin in ("https://other.example", "null", "http://127.0.0.1:1", ""):
            assert status(origin=origin) == 403
        preflight = server.client.options("/v1/classify", headers={"origin": "https://other.example"})
        assert "access-control-allow-origin" not in preflight.headers


def test_a_key_guards_all_but_health_and_is_needed_off_loopback(cli):
    for option in (("--host", "0.0.0.0"), ("--host", ""), ("--allow-host", "judge.example")):
        assert "SYNAPSE_DECISION_SERVER_KEY" in cli("serve", *option, status=2).stderr
    with start_server("--provider", "rules", "--allow-host", "Judge.example", env=KEY) as server:
        keyed = {"authorization": "bearer a-server-key"}
        for path in ("/metrics", "/v1/models"):
            for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer é".encode()}):
                assert server.client.get(path, headers=headers).status_code == 401
            for headers in (keyed, server.bearer, keyed | {"host": "judge.example"}):
                assert server.client.get(path, headers=headers).status_code == 200
        assert server.client.get("/v1/models", headers=keyed | {"host": "other.example"}).status_code == 403
        # Behind a proxy that passes on its own Host, or drops the port.
        for origin, status in (("https://judge.example:8443", 200), ("https://judge.example.net", 403)):
            assert server.client.get("/v1/models", headers=keyed | {"origin": origin}).status_code == status
        assert server.client.get("/health").json() == server.client.get("/ready").json() == {"status": "ok"}
        assert "--port" in cli("serve", "--port", httpx.URL(server.url).port, status=2).stderr


@pytest.mark.parametrize("name", ["https://judge.example", "*.example", "a.example,b.example", ""])
def test_a_host_name_that_could_never_match_is_refused(name):
    with pytest.raises(ConfigError, match="takes one name"):
        Access("127.0.0.1", "a-key", [name])


def test_a_model_that_cannot_load_stops_the_server(cli):
    assert "models pull" in cli("serve", "--port", 0, "--offline", status=2).stderr


def test_a_hosted_alias_needs_exposure_a_token_the_operators_scope_and_money(hosted, configure, cli):
    providers = {"hosted": hosted.entry(input_usd_per_million=1000, output_usd_per_million=0)}
    body = {"model": "hosted", "state": "a b", "questions": LATE, "scope": SCOPE, "x_secret": "kept here"}

    def ask(server, headers):
        return server.client.post("/v1/systemone", json=body, headers=headers)

    configure(providers, network_backends=True, default="hosted")
    for option in ((), ("--provider", "hosted")):
        assert "serving.aliases" in cli("serve", *option, status=2).stderr
    configure(providers, network_backends=True, serving={"aliases": ["hosted"]})
    with start_server() as server:
        assert ask(server, server.bearer).status_code == 403
    serving = {"aliases": ["hosted"], "scope": SCOPE, "max_usd": 1}
    configure(providers, network_backends=True, serving=serving)
    with start_server() as server:
        assert ask(server, {}).status_code == ask(server, {"authorization": "Bearer x"}).status_code == 401
        assert not hosted.requests
        replies = [ask(server, server.bearer) for _ in range(5)]  # Each costs $0.30.
    assert [reply.status_code for reply in replies] == [200, 200, 200, 402, 402]
    assert (replies[0].json()["model"], replies[0].json()["answers"]["late"]["noul"]) == ("jev-1.13.0", 0.95)
    assert [set(request.body) for request in hosted.requests] == [{"model", "state", "questions"}] * 3


def test_advice_about_consent_is_in_the_callers_terms(hosted, configure):
    providers = {"hosted": hosted.entry(), "both": {"kind": "cascade", "steps": ["rules", "hosted"]}}
    configure(providers, network_backends=True, serving={"aliases": ["hosted", "both"]})
    with start_server("--offline") as server:
        for model, status in (("hosted", 403), ("both", 200)):
            body = {"model": model, "state": {"k": "a b"}, "questions": LATE}
            reply = server.client.post("/v1/ask", json=body, headers=server.bearer)
            assert (reply.status_code, "--" in reply.text) == (status, False), reply.text
            assert all(words in reply.text for words in ("`serving.scope`", "`x_fields`", "offline"))
    assert not hosted.requests


def test_jevs_wire_gives_a_hosted_alias_a_long_state_whole(hosted, configure):
    configure(
        {"hosted": hosted.entry()}, network_backends=True, serving={"aliases": ["hosted"], "scope": SCOPE}
    )
    state = " ".join(f"Parcel {n} left the depot on time." for n in range(400))
    with start_server() as server:
        reply = server.client.post(
            "/v1/systemone", json={"state": state, "questions": LATE}, headers=server.bearer
        )
    assert (reply.status_code, [request.body["state"] for request in hosted.requests]) == (200, [state])


def test_bad_and_oversized_requests_are_refused_without_quoting_them():
    with start_server("--provider", "rules") as server, ExitStack() as stack:
        silent, slow_head, slow_body, huge_head = (stack.enter_context(connect(server)) for _ in range(4))
        head = b"POST /v1/classify HTTP/1.1\r\nhost: localhost\r\n"
        slow_head.sendall(head)
        slow_body.sendall(head + b"content-length: 99\r\n\r\n{")
        huge_head.sendall(head + b"x: " + b"x" * 70_000)
        bomb = b" " * (50 * MAX_BODY_BYTES)
        cases = [
            (413, bomb[: MAX_BODY_BYTES + 1], ""),
            (413, iter([bomb[:MAX_BODY_BYTES], b"  "]), ""),
            (413, gzip.compress(bomb, 1), "gzip"),
            (413, zstd.compress(bomb), "zstd"),
            (400, gzip.compress(json.dumps(PAIR).encode())[:-9], "gzip"),
            (400, b"SECRET", "zstd"),
            (415, b"{}", "br"),
            (422, b"[" * 100_000, ""),
            (422, b"\xff SECRET", ""),
            (422, b"", ""),
            (422, b'{"source": "SECRET", "source": "a", "claim": "c"}', ""),
            (422, b'{"source": "SECRET \\ud800", "claim": "c"}', ""),
            (422, b'{"source": ["SECRET"], "claim": "c"}', ""),
            (422, b'{"source": "SECRET", "claim": " "}', ""),
            (422, b'{"source": "SECRET", "claim": "c", "threshold": NaN}', ""),
            (422, b'{"source": "SECRET", "claim": "c", "scope": "public"}', ""),
            (422, b'{"source_file": "notes.txt", "claim": "SECRET"}', ""),
        ]
        for status, content, encoding in cases:
            reply = server.client.post(
                "/v1/classify", content=content, headers={"content-encoding": encoding}
            )
            assert (reply.status_code, "SECRET" in reply.text) == (status, False), reply.text
            assert reply.json()["detail"]
        for route, body, wanted in (
            (
                "classify",
                PAIR | {"threshold": 2},
                "`threshold` must be a number of at least 0 and at most 1.",
            ),
            ("classify", PAIR | {"long": "yes"}, "`long` must be true or false, not text."),
            ("verify", {"claim": "c", "sources": "a"}, "not text."),
            ("systemone", {"state": "a"}, "`questions` is missing. Set it to an object."),
            ("systemone", {"state": "a", "questions": LATE, "assets": [{}]}, "Leave out `assets`."),
        ):
            assert server.client.post(f"/v1/{route}", json=body).json()["detail"][0]["msg"].endswith(wanted)
        many = {"state": "a", "questions": {str(n): LATE["late"] for n in range(257)}}
        assert "256 questions" in server.client.post("/v1/ask", json=many).text
        assert server.client.get("/v1/v1/models").json()["detail"]["error_type"] == "api_usage_error"
        answers = [one.recv(12) for one in (huge_head, slow_head, slow_body, silent)]
        assert answers == [b"HTTP/1.1 431", b"HTTP/1.1 408", b"HTTP/1.1 408", b""]


def test_overload_gets_429_and_a_client_that_leaves_frees_its_place(sabotaged):
    capacity, body = usable_cores() * REQUESTS_PER_CORE, json.dumps(PAIR | {"source": "hang"}).encode()
    request = b"POST /v1/classify HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n%b" % (
        len(body),
        body,
    )
    with start_server() as server:
        with ExitStack() as clients:
            for _ in range(capacity):
                clients.enter_context(connect(server)).sendall(request)
            eventually(lambda: held(server) == capacity)
            reply = classify(server, "a b")
            assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
            assert server.client.get("/ready").status_code == 200
        eventually(lambda: held(server) == 0)


def test_a_small_request_overtakes_a_large_one_and_sigterm_drains(sabotaged):
    questions = {str(n): {"type": "noul", "instructions": f"Parcel {n} came."} for n in range(60)}
    with start_server() as server, ThreadPoolExecutor() as pool:
        [worker] = workers(server.process.pid)
        body = {"state": "slow " + "a b " * 70, "questions": questions}
        large = pool.submit(server.client.post, "/v1/systemone", json=body)
        eventually(lambda: held(server) == 1)
        assert all(classify(server, "a b").status_code == 200 for _ in range(2))
        assert not large.done()
        server.process.send_signal(signal.SIGTERM)
        assert set(large.result().json()["answers"]) == set(questions)
        assert server.process.wait(60) == 0
        assert server.process.stderr.readline().startswith("Finishing 1 request")
        assert not is_running(worker)


def test_a_second_ctrl_c_stops_at_once_and_tells_the_callers(sabotaged):
    with start_server() as server, ThreadPoolExecutor() as pool:
        [worker] = workers(server.process.pid)
        waiting = pool.submit(classify, server, "hang")
        eventually(lambda: held(server) == 1)
        server.process.send_signal(signal.SIGINT)
        assert "Ctrl-C stops at once" in server.process.stderr.readline()
        server.process.send_signal(signal.SIGINT)
        assert (waiting.result().status_code, waiting.result().json()["detail"]["error_type"]) == (
            503,
            "unavailable",
        )
        assert (server.process.stderr.read(), server.process.wait(60)) == ("", 0)
        assert not is_running(worker)


def test_work_is_weighed_by_all_that_a_request_holds():
    def tokens(state="a b", claim="c d"):
        return Asked(None, Request(state, {"relation": Relation(claim)})).tokens

    assert tokens([[]] * 100_000) > 100 * tokens()
    assert tokens({"name" * 100_000: 10**50}) > 100 * tokens()
    assert tokens(claim="A parcel came. " * 1000) > 100 * tokens()


def test_a_large_body_is_made_into_a_request_off_the_event_loop():
    async def thread_for(size):
        async def receive():
            return {"type": "http.request", "body": b"[%b]" % (b" " * size)}

        http = HttpRequest({"type": "http", "headers": []}, receive)
        return (
            await BodyReader().read(http, list, lambda body: threading.get_ident()) == threading.get_ident()
        )

    with ThreadPoolExecutor() as pool:  # Playwright may hold this thread's loop.
        assert list(pool.map(asyncio.run, map(thread_for, (0, 100_000)))) == [True, False]


def test_an_unforeseen_error_is_logged_without_its_words(capsys):
    try:
        int(PAIR["source"])
    except ValueError as error:
        told = logged_failure("/v1/ask", error)
    logged = capsys.readouterr().err
    assert "/v1/ask failed with ValueError" in logged
    assert repr(PAIR["source"]) not in told + logged


def test_a_killed_worker_is_replaced_and_every_request_hears_what_happened(sabotaged):
    with start_server() as server, ThreadPoolExecutor(16) as pool:
        [worker] = workers(server.process.pid)
        replies = [pool.submit(classify, server, f"slow {n}") for n in range(16)]
        eventually(lambda: held(server) >= 8)
        worker.kill()
        answers = [reply.result().json()["answers"]["relation"] for reply in replies]
        outcomes = Counter("judged" if one["probabilities"] else one["reason"] for one in answers)
        assert outcomes == {"judged": 16}
        crash = server.client.post("/v1/systemone", json={"state": "crash", "questions": LATE})
        assert (crash.status_code, crash.json()["detail"]["error_type"]) == (503, "provider_error")
        eventually(lambda: server.client.get("/ready").status_code == 200)
        assert workers(server.process.pid) not in ([], [worker])


def test_a_request_is_held_to_the_servers_time_not_to_a_calls(sabotaged, configure):
    entry = json.loads(sabotaged.read_text())["providers"]["tiny"]
    configure({"tiny": entry | {"timeout_ms": 2000}})
    levels = {"type": "score", "instructions": "How late?", "criteria": [f"{n} days" for n in range(10)]}
    questions = {str(n): levels | {"instructions": f"How late is parcel {n}?"} for n in range(6)}
    with start_server() as server:
        reply = server.client.post("/v1/ask", json={"state": "slow " + "a b " * 70, "questions": questions})
    assert reply.json()["usage"]["latency_ms"] > 2000
    assert all(answer["probabilities"] for answer in reply.json()["answers"].values())


def test_a_request_past_its_time_gets_504(sabotaged):
    with start_server("--timeout", 0.2) as server:
        assert classify(server, "hang").status_code == 504


def test_connections_past_the_descriptor_limit_are_shed_quietly_and_it_recovers():
    with start_server("--provider", "rules") as server:  # It checks that nothing is logged.
        assert classify(server, "a b").status_code == 200
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (64, 64))
        with ExitStack() as stack:
            crowd = [stack.enter_context(connect(server)) for _ in range(200)]
            assert crowd[-1].recv(1000).startswith(b"HTTP/1.1 503")
            assert classify(server, "a b").status_code == 200
        eventually(lambda: psutil.Process(server.process.pid).num_fds() < 20)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, 64))
        with connect(server) as waiting:
            waiting.sendall(b"GET /metrics HTTP/1.1\r\nhost: localhost\r\n\r\n")
            assert not select.select([waiting], [], [], 0.3)[0]
            resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (64, 64))
            assert waiting.recv(1000).startswith(b"HTTP/1.1 200")
