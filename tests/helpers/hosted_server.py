"""A real HTTP server on loopback that speaks each hosted kind, and records what it is sent.

A test module gets the `hosted` fixture with `pytest_plugins = ["hosted_server"]`. Then:

    configure({"hosted": hosted.entry()}, network_backends=True)
    DecisionPort.open("hosted").classify("...", "...", scope=SCOPE)
    assert len(hosted.requests) == 1

Every answer gives `hosted.top` to a noul's "true", the first option or the last level. To change replies,
queue some in `hosted.script`, or set `hosted.respond` to a function of the `Received` request.

Tests import it before pytest loads it as a plugin, hence PYTEST_DONT_REWRITE.
"""

import json
import sys
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from synapse_decisions import DecisionPort

KEY_ENV, KEY, SCOPE = "SYNAPSE_TEST_KEY", "sk-canary-5f0c9e7d41", "public"
MODELS = {
    "jev": "jev-1.13.0",
    "openrouter": "typesafe/jev-1.13-20260917",
    "openai": "gpt-6-luna",
    "llm": "chat-2026-01-01",
}
INPUT_TOKENS, OUTPUT_TOKENS = 300, 20


@dataclass
class Received:
    path: str
    headers: dict
    content: bytes
    client_port: int

    @property
    def body(self):
        return json.loads(self.content)


@dataclass
class Response:
    body: dict | bytes | Iterable[bytes] = b"{}"
    """An iterator is sent piece by piece, until it ends or the client leaves."""
    status: int | None = 200
    """None sends the body alone, without a status line or headers."""
    headers: dict = field(default_factory=dict)


def spread(keys, first, top):
    return {key: top if key == first else (1 - top) / (len(keys) - 1) for key in keys}


def jev_answer(question, top):
    if question["type"] == "noul":
        return {"type": "noul", "noul": top}
    if question["type"] == "choice":
        keys = list(question["criteria"])
        probabilities = spread(keys, keys[0], top)
        choice = max(keys, key=probabilities.get)
        return {"type": "choice", "choice": choice, "confidence": 0.85, "probabilities": probabilities}
    legend = {str(index): level for index, level in enumerate(question["criteria"])}
    probabilities = spread(legend, str(len(legend) - 1), top)
    score = sum(int(level) * p for level, p in probabilities.items())
    return {
        "type": "score",
        "score": score,
        "confidence": 0.75,
        "probabilities": probabilities,
        "legend": legend,
    }


def openai_answer(question, top):
    named = {"type": question["type"], "name": question["name"]}
    if question["type"] == "predicate":
        return named | {"probability": top}
    if question["type"] == "choice":
        answer = jev_answer({"type": "choice", "criteria": [c["value"] for c in question["choices"]]}, top)
        weights = [{"value": value, "probability": p} for value, p in answer["probabilities"].items()]
    else:
        answer = jev_answer({"type": "score", "criteria": [c["label"] for c in question["levels"]]}, top)
        legend = answer.pop("legend")
        weights = [
            {"value": int(level), "label": legend[level], "probability": p}
            for level, p in answer["probabilities"].items()
        ]
    return answer | named | {"probabilities": weights}


def valid_reply(request, top=0.95):
    """What the API at the request's path would say. A chat model gives log-probabilities only when sure."""
    body = request.body
    reply = {"model": body["model"], "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}}
    if request.path.endswith("/v1/systemone"):
        return reply | {"answers": {name: jev_answer(q, top) for name, q in body["questions"].items()}}
    if request.path.endswith("/v1/decisions"):
        return reply | {"answers": [openai_answer(question, top) for question in body["questions"]]}
    assert request.path.endswith("/chat/completions"), request.path
    properties = body["response_format"]["json_schema"]["schema"]["properties"]
    content = json.dumps({name: schema["enum"][0] for name, schema in properties.items()})
    whole = {"token": content, "logprob": 0}
    logprobs = {"logprobs": {"content": [whole | {"top_logprobs": [whole]}]}} if top == 1 else {}
    return reply | {
        "choices": [
            {"message": {"role": "assistant", "content": content}, "finish_reason": "stop", **logprobs}
        ],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if len(content) < int(self.headers["Content-Length"]):
            return  # The client was killed while it was sending.
        request = Received(self.path, dict(self.headers), content, self.client_address[1])
        response = self.server.reply_to(request)
        body = json.dumps(response.body).encode() if isinstance(response.body, dict) else response.body
        whole = isinstance(body, bytes)
        self.close_connection = not whole or response.status is None
        with suppress(ConnectionError):
            if response.status is not None:
                self.send_response(response.status)
                framing = {"Content-Length": len(body)} if whole else {"Connection": "close"}
                for name, value in (
                    {"Content-Type": "application/json"} | framing | response.headers
                ).items():
                    self.send_header(name, str(value))
                self.end_headers()
            for piece in [body] if whole else body:
                self.wfile.write(piece)

    def log_message(self, *arguments):
        pass


class HostedServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.script = [], deque()
        self.connections, self.top = 0, 0.95
        self.respond = lambda request: valid_reply(request, self.top)

    def entry(self, kind="jev", **changes):
        """A provider file entry for this server, with every gate open for `SCOPE`."""
        return {
            "kind": kind,
            "model": MODELS[kind],
            "base_url": self.url,
            "key_env": KEY_ENV,
            "egress_scopes": [SCOPE],
            "acknowledge_source_egress": True,
            **changes,
        }

    def reply_to(self, request):
        self.requests.append(request)
        try:
            reply = self.script.popleft()
        except IndexError:
            reply = self.respond(request)
        return reply if isinstance(reply, Response) else Response(reply)

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may hang up.
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


@pytest.fixture
def hosted(monkeypatch):
    """A running `HostedServer`, with its key exported."""
    monkeypatch.setenv(KEY_ENV, KEY)
    with HostedServer() as running:
        yield running


@pytest.fixture
def open_hosted(hosted, configure):
    """`open_hosted("openai", max_calls=1)` opens a port on the server, and closes it after the test."""
    with ExitStack() as stack:

        def open_port(kind="jev", **changes):
            configure({"hosted": hosted.entry(kind, **changes)}, network_backends=True)
            return stack.enter_context(DecisionPort.open("hosted"))

        yield open_port
