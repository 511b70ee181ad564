"""One function for each parser. Each makes an input from its `rng`, parses it, and uses what comes out."""

import asyncio
import json
import math
import sys
from functools import cache
from pathlib import Path

import httpx
import msgspec
import yaml
from hosted_server import KEY, MODELS, Received, valid_reply
from mutation import LONG, damaged, mutated, mutated_json, repetitive
from places import ROOT
from tiny import write_checkpoint

from synapse_decisions import Choice, Noul, Request, Score, load_fit, load_questions
from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import load_config
from synapse_decisions.config.schema import KINDS
from synapse_decisions.core.answers import Reading, Step
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.question_format import parse_questions, to_mapping
from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.fit import QuestionFit
from synapse_decisions.judging.judge import Criteria, judge
from synapse_decisions.models.checkpoint import read_checkpoint
from synapse_decisions.models.launch import spawn_worker, start_message
from synapse_decisions.models.manifest import read_manifest, verify_folder
from synapse_decisions.port.options import PortOptions
from synapse_decisions.port.pipeline import Pipeline
from synapse_decisions.providers.base import CallFailed
from synapse_decisions.providers.hosted.exchange import ADAPTERS, Exchange
from synapse_decisions.providers.hosted.transport import post
from synapse_decisions.providers.local.process import WorkerProcess
from synapse_decisions.providers.registry import build_route
from synapse_decisions.retrieval.index import Index
from synapse_decisions.text.claims import statements
from synapse_decisions_worker import frames

FORMATS = ROOT / "fixtures" / "formats"
SECRET = KEY
"""It stands wherever a key or judged text may, and no message may repeat it."""
STEP = Step("any", "any", "local")
STATE = {"a": f"I paid twice, says {SECRET}.", "order": {"items": [{"name": "kettle"}], "paid": True}}
QUESTIONS = {
    "late": {
        "type": "noul",
        "instructions": "Isn't `a` late?",
        "criteria": {"true": "Late"},
        "threshold": 0.9,
    },
    "sure": {"type": "noul", "hypotheses": {"true": "It is so."}, "with_confidence": True},
    "team": {
        "type": "choice",
        "instructions": {"question": "Which `thing` is `order.items[0]`?", "thing": "team"},
        "criteria": {"billing": "Charges", "other": None},
    },
    "mood": {"type": "score", "instructions": "How angry?", "criteria": ["Calm", 2], "max_dispersion": 0.3},
    "claim": {"type": "relation", "claim": "It cost 5 euros."},
}


def sample(name):
    return json.loads((FORMATS / name).read_bytes())


def write(name, data):
    Path(name).touch(mode=0o600)
    Path(name).write_bytes(data)
    return Path(name).absolute()


def storable(result):
    """What was accepted must go out as JSON, and into a database."""
    return msgspec.json.encode(result).decode()


def storable_names(result):
    assert "\\u0000" not in storable(result).replace("\\\\", ""), "a NUL got through"


def provider_file(rng):
    document = sample("providers-1.json")
    document["providers"]["llm"] |= {"key_env": "sk_canary", "base_url": f"https://example.invalid/{SECRET}"}
    if rng.random() < 0.3:
        entry = document["providers"]["llm"]
        entry["base_url"] = mutated(rng, entry["base_url"])
    environment = Environment(Path("home"), write("providers.json", mutated_json(rng, document)), (), False)
    config = load_config(environment)
    storable_names([dict(config.providers), config.serving])
    for alias in config.providers:
        storable(
            asyncio.run(
                Pipeline(
                    Request.classify("a", "b", scope="public"),
                    build_route(alias, config, environment),
                    PortOptions(),
                ).plan()
            )
        )


def manifest(rng):
    Path("model").mkdir(exist_ok=True)
    write("model/manifest.json", mutated_json(rng, sample("model-1/manifest.json")))
    found, _ = read_manifest(Path("model"))
    storable_names(found)
    storable(sum(pin.bytes for pin in found.files.values()) / 1e6)
    verify_folder(Path("model"), found)


@cache
def tiny():
    return write_checkpoint(Path("tiny").absolute())


def checkpoint(rng):
    write("config.json", mutated_json(rng, json.loads((tiny() / "config.json").read_bytes())))
    found = read_checkpoint(Path())
    storable([found.compiles, found.task, found.relations()])
    assert 0 < found.max_tokens <= 384


def calibration(rng):
    document = sample("calibration-1.json")
    if rng.random() < 0.3:
        load_fit(write("fit.json", mutated_json(rng, document)))
        return
    document["questions"] = mutated(rng, document["questions"], "AHwAfAB8", "AAAAAAAA", {"first": 1e308})
    try:  # Its checksum has no key, so an edited file can carry a right one.
        document["sha256"] = digest(msgspec.convert(document["questions"], dict[str, QuestionFit]))
    except ValueError:
        document["sha256"] = ""
    question = Choice("Which kind?", ["first", "second", "third"])
    fits = load_fit(write("fit.json", json.dumps(document).encode())).for_request(
        Request("a", {"kind": question})
    )
    reading = Reading(probabilities={"first": 0.2, "second": 0.3, "third": 0.5})
    answer = judge(question, "a", reading, Criteria(STEP, fit=fits["kind"], vector=[0.17] * 32))
    assert math.isclose(sum(answer.probabilities.values()), 1), "the probabilities do not add up"


def plan(state, questions, fields=None):
    """The port works out the wording of a local question without a model."""
    request = Request(state, questions, fields=fields)
    storable([request.checked().input_sha256(), asyncio.run(_plan(request))])


async def _plan(request):
    environment = Environment(Path("home"), None, (), True)
    return await Pipeline(
        request, build_route("local", load_config(environment), environment), PortOptions()
    ).plan()


def use_questions(questions):
    storable_names([[name, question.keys] for name, question in questions.items()])
    assert parse_questions({name: to_mapping(q) for name, q in questions.items()}, "again")
    plan(STATE, questions)


def questions_json(rng):
    use_questions(load_questions(write("questions.json", mutated_json(rng, QUESTIONS))))


def questions_yaml(rng):
    document = mutated(rng, QUESTIONS) if rng.random() < 0.4 else QUESTIONS
    data = yaml.dump(document, Dumper=yaml.SafeDumper, default_flow_style=rng.choice((False, None))).encode()
    use_questions(
        load_questions(write("questions.yaml", damaged(rng, data) if document is QUESTIONS else data))
    )


def python_request(rng):
    """Values that no file can carry reach the port from Python."""
    given = {"state": STATE, "fields": ["a", "order.items.0"], "scope": "public", "timeout_ms": 900}
    given = mutated(rng, {"late": QUESTIONS["late"], **given}, 10**5000, "order.items." + "9" * 5000)
    if isinstance(given, dict):
        questions = parse_questions({"late": given.get("late")}, "The questions")
        request = Request(
            given.get("state"), questions, *map(given.get, ("scope", "", "fields", "timeout_ms"))
        )
        storable_names([request.checked().scope, request.timeout_ms and request.timeout_ms / 1000])
        plan(request.state, questions, request.fields)


def hosted_reply(rng):
    kind = rng.choice(sorted(ADAPTERS))
    entry = KINDS[kind](model=MODELS[kind], key_env="KEY", accept_without_probabilities=rng.random() < 0.5)
    request = Request(SECRET, parse_questions(QUESTIONS, "The questions"))
    exchange = Exchange(entry, request)
    reply = valid_reply(Received("/v1" + ADAPTERS[kind].route, {}, exchange.content, 0))
    reply["usage"]["cost"] = 0.001
    if kind == "llm" and rng.random() < 0.5:
        message = reply["choices"][0]["message"]
        message["content"] = mutated_json(rng, json.loads(message["content"]), SECRET).decode("latin-1")
        read = exchange.read(json.dumps(reply).encode())
    else:
        read = exchange.read(mutated_json(rng, reply, SECRET))
    answers = [judge(q, "a", read.readings[name], Criteria(STEP)) for name, q in request.questions.items()]
    assert SECRET not in storable(answers), "an answer quotes the reply"
    assert math.isfinite((read.usage + read.usage).cost_usd or 0), "a cost overflows"


def hosted_failure(rng):
    values = (b"Wed, 21 Oct 2099 07:28:00 +0100", b"12", b"gzip")
    names = rng.sample(["Retry-After", "retry-after-ms", "Content-Encoding"], 2)
    headers = [(name, damaged(rng, damaged(rng, rng.choice(values)))) for name in names]
    headers += [("Content-Encoding", "gzip")] * (rng.random() < 0.2)
    body = httpx.ByteStream(mutated_json(rng, {"error": {"code": "context_length_exceeded", "text": SECRET}}))
    reply = httpx.Response(rng.choice((200, 302, 400, 429, 503)), headers=headers, stream=body)
    try:
        asyncio.run(
            post(httpx.MockTransport(lambda _: reply), httpx.URL("https://example.invalid"), b"", KEY)
        )
    except CallFailed as failure:
        assert SECRET not in storable(failure.detail), "a failure quotes the reply"  # noqa: PT017


def framed(rng, message):
    body = mutated_json(rng, {"v": frames.VERSION, "id": 1, "model": "m", "rubric": "r"} | message)
    return frames.HEADER.pack(len(body)) + body


def frame_to_host(rng):
    """A stand-in for the interpreter waits for a request, and sends the bytes."""
    data = framed(rng, rng.choice(({"result": [[1.5, 0, 0]]}, {"error": "ValueError"})))
    reply = write("reply", damaged(rng, data) if rng.random() < 0.1 else data)
    script = write("worker", f"#!/bin/sh\n/usr/bin/head -c1 >/dev/null\nexec /bin/cat '{reply}'\n".encode())
    script.chmod(0o700)

    async def exchange():
        worker = await WorkerProcess.spawn(str(script))
        try:
            return await worker.send({"op": "score", "model": "m", "rubric": "r"})
        except CallFailed as failure:
            return failure.detail
        finally:
            worker.kill("is done")

    storable(asyncio.run(exchange()))


def ask_worker(process, data):
    process.stdin.write(data)
    process.stdin.flush()
    return frames.read(process.stdout)


@cache
def worker():
    process = spawn_worker(sys.executable)
    for message in (
        start_message(sys.executable, [tiny()]),
        {"op": "load_tokenizer", "model": "m", "model_dir": str(tiny())},
    ):
        assert "result" in ask_worker(process, frames.encode({"id": 0, **message}))
    return process


def frame_to_worker(rng):
    """A frame that cannot be decoded ends the worker. Any other gets its reply."""
    data = framed(rng, {"op": rng.choice(("count", "score")), "pairs": [[SECRET, "a claim"], ["text", None]]})
    try:
        message = frames.decode(data[frames.HEADER.size :])
    except frames.FrameError:
        return
    try:
        reply = ask_worker(worker(), data)
        assert reply, "the worker stopped"
    except BaseException:
        worker().kill()
        worker.cache_clear()
        raise
    assert reply["id"] == message["id"]
    assert SECRET not in reply.get("error", ""), "an error quotes the text"


def long_question(rng):
    text = repetitive(rng, "Does `@` support `a`?", "Rate @ on a scale", "true if @", "Late? @")
    count = rng.choice((1, 1, 1, 200))
    short = text[: LONG // count]
    question = rng.choice(
        (
            lambda: Noul(text),
            lambda: Noul("Late?", {"true": text, "false": text}),
            lambda: Noul({"question": text, "a": text}),
            lambda: Choice(text, ["yes", "no"]),
            lambda: Choice(text, ["yes", "no", "other"]),
            lambda: Choice(
                "Which?", {"other": None} | {f"{short} {n}": f"{n}{short}z" for n in range(count)}
            ),
            lambda: Score(text, [text, "low", "3"]),
        )
    )
    plan(STATE, {"long": question()})


def long_state(rng):
    """Many questions, or many names for one field, must not multiply a large state."""
    text = repetitive(rng)
    state = {"a": rng.choice(({text: text}, [[n] for n in range(10_000)], text * 20, {"b": ["c"] * 50_000}))}
    names = [f"`{'$' * (n % 40)}a{' ' * (n // 40)}`" for n in range(1000)]
    wordings = rng.choice(([" ".join(names)], names, ["Late?"] * 1000, ["Does `a` support `b`?"] * 1000))
    plan(state | {"b": "It is late."}, {str(n): Noul(wording) for n, wording in enumerate(wordings)})


def long_source(rng):
    text = repetitive(rng, "It rose. @", "- a\n@\n")
    storable(Index.of(text))
    storable(sum(len(statement.text) for statement in statements(text).sentences))


def many_quotations(rng):
    storable(Index.of(rng.choice(("`a` ", '"A b." ', "(a) ")) * 60_000))


def long_pair(rng):
    """Guards read the whole of what a hosted provider was sent."""
    source, claim = rng.sample([repetitive(rng), "Ann Lee paid 5 euros, more than Bob."], 2)
    for key in ("supports", "contradicts"):
        judge(Relation(claim), source, Reading(key=key), Criteria(STEP))


TARGETS = {
    provider_file: 1,
    manifest: 1,
    checkpoint: 1,
    calibration: 1,
    questions_json: 1,
    questions_yaml: 0.5,
    python_request: 1,
    hosted_reply: 2,
    hosted_failure: 0.5,
    frame_to_host: 0.2,
    frame_to_worker: 1,
    long_question: 0.2,
    long_state: 0.02,
    long_source: 0.05,
    many_quotations: 0.001,
    long_pair: 0.05,
}
"""Each with its share of the inputs: long ones cost more."""
