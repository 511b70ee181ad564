"""The `llm` kind: probabilities from tokens, the servers' habits, and a real llama.cpp server."""

import json
import math
from itertools import pairwise

import pytest
from chat_server import CONTEXT, MODEL, llama_server
from hosted_server import KEY_ENV, SCOPE, Response, valid_reply
from hypothesis import given
from hypothesis import strategies as st
from places import ROOT

from synapse_decisions import (
    Choice,
    ConfigError,
    DecisionPort,
    Noul,
    Request,
    Score,
    calibrate,
    load_labelled,
)
from synapse_decisions.providers.hosted.logprobs import Candidate, Token, distributions

LATE = {"late": Noul("Was it late?")}


def token(text, **alternatives):
    listed = [Candidate(name.replace("Q", '"'), math.log(p)) for name, p in alternatives.items()]
    return Token(text, math.log(alternatives.get(text.replace('"', "Q"), 1)), top_logprobs=listed)


def shares(tokens, keys):
    content = "".join(one.token for one in tokens if one.token[0] != "<")
    return distributions(content, tokens, {"q": keys}).get("q")


def test_options_that_begin_alike_are_told_apart_where_they_differ():
    tokens = [
        token("<think>"),
        token('{"q": "'),
        token("card", card=0.6, fee=0.2, Sorry=0.2),
        token("_lost", _lost=0.75, Q=0.25),
        token('"}'),
    ]
    found = shares(tokens, ["card_lost", "card", "fee"])
    assert found == pytest.approx({"card_lost": 0.5625, "card": 0.1875, "fee": 0.25})


def test_a_token_may_begin_before_the_answer():
    found = shares([token('{"q":'), token('"t', Qt=0.7, Qf=0.3), token('rue"}')], ["true", "false"])
    assert found == pytest.approx({"true": 0.7, "false": 0.3})


def test_an_answer_that_the_schema_forced_is_not_sure():
    forced = Token("true", math.log(1e-6), top_logprobs=[Candidate("I", -0.1), Candidate("The", -5)])
    assert shares([token('{"q": "'), forced, token('"}')], ["true", "false"])["true"] <= 0.5


def test_a_rival_counts_wherever_and_however_often_it_is_listed():
    twice = Token(
        "true", math.log(0.55), top_logprobs=[Candidate("false", math.log(0.45)), Candidate("false", -20)]
    )
    assert shares([token('{"q": "'), twice, token('"}')], ["true", "false"])["true"] == pytest.approx(0.55)
    early = [
        token('{"q": '),
        token('"', Q=0.5, Qfalse=0.5),
        token("true", true=0.99, false=0.01),
        token('"}'),
    ]
    assert shares(early, ["true", "false"])["true"] == pytest.approx(0.495)


def test_tokens_with_no_alternatives_give_no_probabilities():
    assert shares([token('{"q": "'), token("true"), token('"}')], ["true", "false"]) is None


@given(st.lists(st.text('abé"\\', min_size=1, max_size=4), min_size=2, max_size=5, unique=True), st.randoms())
def test_any_split_into_tokens_gives_a_distribution(keys, rng):
    content = json.dumps({"q": keys[0]}, ensure_ascii=False)
    data = content.encode()
    cuts = sorted({0, len(data), *rng.choices(range(len(data)), k=6)})
    rivals = [Candidate(text, -3 - rng.random()) for text in 'ab"\\']
    tokens = [Token("", -0.5, list(data[a:b]), rivals) for a, b in pairwise(cuts)]
    found = distributions(content, tokens, {"q": keys})["q"]
    assert (list(found), sum(found.values())) == (keys, pytest.approx(1))


@pytest.mark.parametrize(
    ("settings", "sampling"),
    [
        ({}, {"max_tokens", "temperature", "logprobs", "top_logprobs"}),
        ({"model": "o3-2025-04-16"}, {"max_completion_tokens"}),
        ({"fixed_sampling": True}, {"max_completion_tokens"}),
    ],
)
def test_sampling_is_fixed_unless_the_model_forbids_it(hosted, open_hosted, settings, sampling):
    open_hosted("llm", **settings).ask("It came a week late.", LATE, scope=SCOPE)
    body = hosted.requests[0].body
    assert set(body) == {"model", "messages", "response_format", *sampling}
    assert body.get("temperature", 0) == 0


@pytest.mark.parametrize(
    ("words", "read", "fingerprint", "is_cut"),
    [
        (5000, 2050, None, True),
        (4000, 4096, "fp_ollama", True),
        (4000, 4096, None, False),
        (4000, 4200, "fp_ollama", False),
    ],
)
def test_a_prompt_that_the_server_cut_is_not_answered(hosted, open_hosted, words, read, fingerprint, is_cut):
    usage = {"usage": {"prompt_tokens": read, "completion_tokens": 9}, "system_fingerprint": fingerprint}
    hosted.respond = lambda request: valid_reply(request) | usage
    port = open_hosted("llm", accept_without_probabilities=True)
    answer = port.ask("late " * words, LATE, scope=SCOPE).answers["late"]
    assert answer.reason == ("input_too_long" if is_cut else None)


def test_a_refusal_names_the_cause(hosted, open_hosted):
    port = open_hosted("llm")
    too_long = {"code": 400, "message": "This model's maximum context length is 4096 tokens."}
    hosted.script += [Response({"error": one}, 400) for one in (too_long, {"param": "temperature"})]
    first, second = (port.ask("It was late.", LATE, scope=SCOPE).answers["late"] for _ in range(2))
    assert (first.reason, "fixed_sampling" in second.detail) == ("input_too_long", True)


@pytest.mark.parametrize(
    ("kind", "settings"), [("jev", {}), ("openai", {}), ("llm", {}), ("llm", {"send_examples": True})]
)
def test_examples_are_sent_only_when_the_entry_says_so(hosted, open_hosted, kind, settings):
    question = Noul("Was it late?", examples={True: ["A private example."]})
    answer = open_hosted(kind, **settings).ask("It was late.", {"q": question}, scope=SCOPE).answers["q"]
    assert (b"private example" in hosted.requests[0].content) == bool(settings)
    assert bool(answer.notes) != bool(settings)


def test_only_the_owners_server_goes_without_a_key_or_encryption(hosted, open_hosted):
    open_hosted("llm", key_env=None).ask("It was late.", LATE, scope=SCOPE)
    assert "Authorization" not in hosted.requests[0].headers
    with pytest.raises(ConfigError, match="key_env"):
        open_hosted("llm", key_env=None, base_url=None)
    elsewhere = {"base_url": "http://models.invalid:8080", "key_env": KEY_ENV}
    with pytest.raises(ConfigError, match="allow_plain_http"):
        open_hosted("llm", **elsewhere)
    [plan] = open_hosted("llm", **elsewhere, allow_plain_http=True).plan(Request("A text.", LATE, SCOPE))
    assert plan.url == "http://models.invalid:8080/v1/chat/completions"


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama")) as url:
        yield url


@pytest.fixture
def own_server(llama, configure, tiny_entry):
    """The shipped cascade, with the tiny models as `local`."""
    example = json.loads((ROOT / "config-examples/own-server.json").read_text())
    example["providers"]["own-llm"] |= {"base_url": llama, "model": MODEL}
    example["providers"]["local"] = tiny_entry
    configure(example.pop("providers"), **example)


def test_llama_cpp_gives_repeatable_probabilities_for_every_type(own_server):
    questions = LATE | {
        "topic": Choice("What is it about?", ["card_lost", "card_stolen", "livraison tardée"]),
        "anger": Score("How angry is the writer?", ["Calm", "Annoyed", "Furious"]),
    }
    with DecisionPort.open("own-llm") as port:
        first, second = (port.ask("It came a week late.", questions, scope="internal").answers for _ in "12")
        claim = port.classify("It rained.", "It was wet.", scope="internal").answers["relation"]
        too_long = port.ask("It was late. " * CONTEXT, LATE, scope="internal").answers["late"]
    for answer in (*first.values(), claim):
        assert sum(answer.probabilities.values()) == pytest.approx(1)
        assert 0 < min(answer.probabilities.values()) < max(answer.probabilities.values()) < 1
    for name in questions:
        assert first[name].probabilities == pytest.approx(second[name].probabilities, abs=0.02)
    assert too_long.reason == "input_too_long"


def test_the_cascade_hands_llama_cpp_what_is_in_doubt_and_calibrate_works_on_it(own_server):
    questions = {"sure": Noul("Was it late?", threshold=0), "unsure": Noul("Was it wet?", threshold=1)}
    with DecisionPort.open() as port:
        decision = port.ask("It came a week late.", questions, scope="internal")
    steps = decision.provenance.steps
    assert [steps[answer.step].provider for answer in decision.answers.values()] == ["local", "own-llm"]
    assert decision.answers["unsure"].probabilities
    rows = [{"state": f"It was {days} days late.", "label": days > 0} for days in range(4)]
    with DecisionPort.open("own-llm") as port:
        report = calibrate(port, load_labelled(rows, LATE, scope="internal")).questions["late"]
    assert report.best.rows == 4
