"""Each kind's wire format, and the validation of what comes back."""

import json

import httpx
import pytest
from hosted_server import KEY, KEY_ENV, MODELS, SCOPE, valid_reply
from hypothesis import given
from hypothesis import strategies as st
from jevcompat.mock import MockConfig, Running

from synapse_decisions import Choice, DecisionPort, Noul, Request, Score
from synapse_decisions.config.schema import KINDS
from synapse_decisions.core.policy import Bands
from synapse_decisions.port.loop import PortLoop
from synapse_decisions.port.options import PortOptions
from synapse_decisions.providers.hosted.adapter import Stated
from synapse_decisions.providers.hosted.exchange import Exchange
from synapse_decisions.providers.hosted.provider import HostedProvider
from synapse_decisions.providers.hosted.validation import validate
from synapse_decisions.providers.registry import Route

STATE = "The kettle leaked on day two."
QUESTIONS = {
    "faulty": Noul(
        "Is it faulty?", {"true": "It broke"}, hypotheses={"true": "It is faulty."}, threshold=0.9
    ),
    "topic": Choice("Main subject?", {"Qualité": "How well it works", "delivery": None, "other": None}),
    "harm": Score("How serious?", ["Cosmetic", {"means": "Unusable"}, "Dangerous"], max_dispersion=0.3),
}
ALL = set(QUESTIONS)


def ask(port, questions=QUESTIONS):
    return port.ask(STATE, questions, scope=SCOPE)


def rejected(decision):
    return {name for name, answer in decision.answers.items() if answer.reason == "provider_error"}


def edit(hosted, change):
    """Have the server pass each valid reply through `change`, which alters it in place."""

    def respond(request):
        change(reply := valid_reply(request))
        return reply

    hosted.respond = respond


def answering(hosted, name, answer):
    edit(hosted, lambda reply: reply["answers"][name].update(answer))


@pytest.mark.parametrize("kind", ["jev", "openrouter", "openai"])
def test_all_questions_go_in_one_call(hosted, open_hosted, kind):
    decision = ask(open_hosted(kind))

    assert [answer.value for answer in decision.answers.values()] == [True, "Qualité", 2]
    assert decision.answers["faulty"].probabilities == {"true": 0.95, "false": 0.05}
    topic, usage, [step] = decision.answers["topic"], decision.usage, decision.provenance.steps
    assert (topic.confidence, topic.confidence_source) == (0.85, "provider_claimed")
    assert (len(hosted.requests), usage.calls, usage.input_tokens, usage.output_tokens) == (1, 1, 300, 20)
    assert usage.cost_usd == pytest.approx(300e-6 * (0.10 if kind == "openai" else 0.042))
    assert (usage.cost_source, step.kind, step.execution, step.model) == (
        "estimated",
        kind,
        "hosted",
        MODELS[kind],
    )


def test_jev_gets_its_own_fields_and_no_others(hosted, open_hosted):
    ask(open_hosted(), {"faulty": QUESTIONS["faulty"], "own": Noul(hypotheses={"true": "It leaked."})})
    assert hosted.requests[0].body == {
        "model": "jev-1.13.0",
        "state": STATE,
        "questions": {
            "faulty": {"type": "noul", "instructions": "Is it faulty?", "criteria": {"true": "It broke"}},
            "own": {"type": "noul", "criteria": {"true": "It leaked."}},
        },
    }


def test_openai_gets_arrays_and_strings(hosted, open_hosted):
    ask(open_hosted("openai"))
    options = [
        {"value": "Qualité", "description": "How well it works"},
        {"value": "delivery"},
        {"value": "other"},
    ]
    levels = [{"label": "Cosmetic"}, {"label": '{"means":"Unusable"}'}, {"label": "Dangerous"}]
    assert hosted.requests[0].body["questions"] == [
        {"name": "faulty", "type": "predicate", "instructions": "Is it faulty?\nTrue when: It broke"},
        {"name": "topic", "type": "choice", "instructions": "Main subject?", "choices": options},
        {"name": "harm", "type": "score", "instructions": "How serious?", "levels": levels},
    ]


@pytest.mark.parametrize(
    ("state", "as_json"), [({"a": 1}, True), ([{"a": 1}], True), (["a"], False), ({"a": [1] * 10_000}, False)]
)
def test_openai_gets_json_state_as_json_within_its_limits(hosted, open_hosted, state, as_json):
    open_hosted("openai").ask({"part": state}, QUESTIONS, scope=SCOPE, fields=["part"])
    sent = hosted.requests[0].body["input"]
    assert (sent[0]["content"][0]["data"] if as_json else json.loads(sent)) == state


@pytest.mark.parametrize("kind", MODELS)
def test_classify_is_a_choice_that_carries_the_claim(hosted, open_hosted, kind):
    port = open_hosted(kind, accept_without_probabilities=True)
    answer = port.classify(STATE, "It dripped.", scope=SCOPE).answers["relation"]
    assert (answer.type, answer.value) == ("relation", "supports")
    assert all(text in hosted.requests[0].content for text in (b"choice", b"It dripped.", STATE.encode()))


@pytest.mark.parametrize("kind", ["jev", "openai"])
def test_with_confidence_asks_two_levels_and_returns_a_noul(hosted, open_hosted, kind):
    noul = Noul("Is it faulty?", {"true": "It broke"}, with_confidence=True)
    answer = ask(open_hosted(kind), {"faulty": noul}).answers["faulty"]

    assert b'"type":"score"' in hosted.requests[0].content
    assert (answer.type, answer.value, answer.confidence, answer.mean) == ("noul", True, 0.75, None)
    assert answer.probabilities == pytest.approx({"true": 0.95, "false": 0.05})


def test_an_unsure_answer_abstains_and_keeps_its_probabilities(hosted, open_hosted):
    hosted.top = 0.5
    answers = ask(open_hosted()).answers.values()
    assert [(a.reason, max(a.probabilities.values())) for a in answers] == [("low_confidence", 0.5)] * 3


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("faulty", {"noul": 1}),
        ("topic", {"probabilities": {"other": 0.04, "delivery": 0.05, "Qualité": 0.9}}),
        ("topic", {"probabilities": {"Qualité": 0.45, "delivery": 0.46, "other": 0.09}}),
        ("harm", {"score": 1.99, "probabilities": {"0": 0, "1": 0, "2": 1}}),
    ],
)
def test_real_rounding_is_tolerated(hosted, open_hosted, name, answer):
    answering(hosted, name, answer)
    decision = ask(open_hosted())
    assert not rejected(decision)
    assert decision.answers[name].probabilities == answer.get("probabilities", {"true": 1, "false": 0})


@given(st.lists(st.floats(0, 1).map(lambda weight: weight**8), min_size=2, max_size=150).filter(any))
def test_any_distribution_rounded_to_two_decimals_is_valid(weights):
    exact = {str(index): weight / sum(weights) for index, weight in enumerate(weights)}
    shown = {key: round(p, 2) for key, p in exact.items()}
    cases = [
        (Stated("choice", choice=max(exact, key=exact.get), probabilities=shown), Choice("?", list(exact)))
    ]
    if len(exact) <= 10:
        mean = round(sum(int(key) * p for key, p in exact.items()), 2)
        cases.append((Stated("score", score=mean, probabilities=shown), Score("?", list(exact))))
    for stated, question in cases:
        assert validate(stated, question, needs_legend=False, accept_bare=False).probabilities == shown


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("faulty", {"noul": True}),
        ("faulty", {"noul": "0.9"}),
        ("faulty", {"noul": None}),
        ("faulty", {"noul": -0.01}),
        ("faulty", {"noul": 10**400}),
        ("topic", {"choice": None}),
        ("topic", {"probabilities": {"Qualité": 0.45, "delivery": 0.47, "other": 0.08}}),
        ("topic", {"probabilities": {"Qualité": 1.1, "delivery": -0.1, "other": 0}}),
        ("topic", {"probabilities": {"Qualité": 0.9, "delivery": 0, "other": 0}}),
        ("topic", {"probabilities": {"Qualité": 1}}),
        ("harm", {"score": None}),
        ("harm", {"legend": {"0": "Dangerous", "1": {"means": "Unusable"}, "2": "Cosmetic"}}),
    ],
)
def test_an_invalid_answer_is_rejected_alone(hosted, open_hosted, name, answer):
    answering(hosted, name, answer)
    decision = ask(open_hosted())
    assert rejected(decision) == {name}
    assert decision.answers[name].probabilities is None


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (lambda answers: answers.reverse(), set()),
        (lambda answers: answers.append(answers[0]), ALL),
        (lambda answers: answers[1]["probabilities"].append(answers[1]["probabilities"][0]), {"topic"}),
        (lambda answers: answers[1].update(choice=True), {"topic"}),
        (lambda answers: answers[2]["probabilities"][0].update(label="Dangerous"), {"harm"}),
    ],
)
def test_openai_answers_are_matched_by_name_and_checked(hosted, open_hosted, change, names):
    edit(hosted, lambda reply: change(reply["answers"]))
    assert rejected(ask(open_hosted("openai"))) == names


@pytest.mark.parametrize(("kind", "where"), [("openrouter", "harm"), ("openai", 2)])
def test_a_refusal_abstains_for_its_question_alone(hosted, open_hosted, kind, where):
    edit(hosted, lambda reply: reply["answers"].__setitem__(where, {"type": "refusal", "name": "harm"}))
    assert [answer.reason for answer in ask(open_hosted(kind)).answers.values()] == [None, None, "refused"]


@pytest.mark.parametrize("kind", MODELS)
def test_another_model_is_rejected_and_still_billed(hosted, open_hosted, kind):
    other = MODELS[kind] + "-20270101"
    edit(hosted, lambda reply: reply.update(model=other))

    decision = ask(open_hosted(kind))

    assert (rejected(decision), decision.usage.input_tokens, len(hosted.requests)) == (ALL, 300, 1)
    assert other in decision.answers["topic"].detail
    assert not rejected(ask(open_hosted(kind, expected_model=other)))


@pytest.mark.parametrize(("accept", "values"), [(False, [None] * 3), (True, [None, "other", 1])])
def test_answers_without_probabilities_need_the_owners_word(hosted, open_hosted, accept, values):
    bare = {
        "between": {"type": "score", "score": 1.5},
        "topic": {"type": "choice", "choice": "other"},
        "harm": {"type": "score", "score": 1},
    }
    edit(hosted, lambda reply: reply.update(answers=bare))
    questions = {name: QUESTIONS.get(name, QUESTIONS["harm"]) for name in bare}

    answers = ask(open_hosted("openrouter", accept_without_probabilities=accept), questions).answers.values()

    assert [answer.value for answer in answers] == values
    assert all(a.probabilities is None and a.reason in (None, "no_probabilities") for a in answers)


@pytest.mark.parametrize(
    ("usage", "cost", "source"),
    [
        ({"cost": 0.5}, 0.5, "reported"),
        ({"cost": 0.5, "is_byok": True}, 0.5 + 300, "estimated"),
        ({}, 300, "estimated"),
    ],
)
def test_cost_says_where_it_came_from(hosted, open_hosted, usage, cost, source):
    edit(hosted, lambda reply: reply["usage"].update(usage))
    spent = ask(open_hosted("openrouter", input_usd_per_million=1e6)).usage
    assert (spent.cost_usd, spent.cost_source) == (cost, source)


def test_usage_that_makes_no_sense_is_replaced_by_the_estimate(hosted, open_hosted):
    edit(hosted, lambda reply: reply["usage"].update(input_tokens=-5, cost=-1))
    port = open_hosted()
    assert ask(port).usage.cost_usd == port.plan(Request(STATE, QUESTIONS, SCOPE))[0].estimate.cost_usd > 0


def test_an_llm_gets_one_schema_and_no_tools(hosted, open_hosted):
    unaccepted = ask(open_hosted("llm"))
    prices = {"input_usd_per_million": 1, "output_usd_per_million": 10}
    accepted = ask(open_hosted("llm", accept_without_probabilities=True, **prices))

    assert "tools" not in hosted.requests[0].body
    assert {answer.reason for answer in unaccepted.answers.values()} == {"no_probabilities"}
    assert [(a.value, a.probabilities) for a in accepted.answers.values()] == [
        (True, None),
        ("Qualité", None),
        (0, None),
    ]
    assert (unaccepted.usage.cost_usd, accepted.usage.cost_usd) == (None, pytest.approx(500e-6))


GOOD = '{"faulty": "true", "topic": "other", "harm": "1"}'


@pytest.mark.parametrize(
    ("message", "finish", "reason"),
    [
        ({"content": GOOD}, "stop", None),
        ({"content": GOOD}, "length", "provider_error"),
        ({"content": GOOD, "tool_calls": [{}]}, "stop", "provider_error"),
        ({"content": GOOD[:-1]}, "stop", "provider_error"),
        ({"content": f"```json\n{GOOD}\n```"}, "stop", "provider_error"),
        ({"content": GOOD.replace("other", "price")}, "stop", "provider_error"),
        ({"content": GOOD.replace("}", ', "harm": "2"}')}, "stop", "provider_error"),
        ({"content": GOOD.replace("}", ', "why": "2"}')}, "stop", "provider_error"),
        ({"content": '{"faulty": "true"}'}, "stop", "provider_error"),
        ({"content": None}, "stop", "provider_error"),
        ({"content": None, "refusal": "No."}, "stop", "refused"),
    ],
)
def test_an_llm_must_write_a_complete_valid_object(hosted, open_hosted, message, finish, reason):
    edit(hosted, lambda reply: reply.update(choices=[{"message": message, "finish_reason": finish}]))
    decision = ask(open_hosted("llm", accept_without_probabilities=True))
    assert {answer.reason for answer in decision.answers.values()} == {reason}


MOCK_FAULTS = {
    "": set(),
    "plain-content-type no-usage float-usage unprefixed-extra choice-no-confidence forbid-extra": set(),
    **dict.fromkeys(["wrong-route", "xssi-200", "auth-x-api-key", "extra-answer", "nan"], ALL),
    **dict.fromkeys(["no-null-description", "string-only-text text-errors", "noul-two-sided"], ALL),
    **{fault: {"topic", "harm"} for fault in ("first-question-only", "confidence-over")},
    **{fault: {"faulty"} for fault in ("boolean-type", "noul-range")},
    **{fault: {"topic"} for fault in ("nfd-keys", "choice-key-case", "choice-sum", "choice-second")},
    **{fault: {"harm"} for fault in ("score-no-legend", "legend-1-based", "score-keys-1-based")},
    **{fault: {"harm"} for fault in ("score-sum", "score-argmax")},
}


def test_jevcompats_mock_is_understood_and_its_faults_are_caught(open_hosted):
    config, found = MockConfig(key=KEY), {}
    with Running(config) as mock:
        for faults in MOCK_FAULTS:
            config.faults = frozenset(faults.split())
            found[faults] = rejected(ask(open_hosted(base_url=mock.url, expected_model="jevcompat-mock-0.1")))
        config.faults, config.busy_every, config.requests = frozenset(), 2, 1
        widest = {
            "한국어 🙂": Choice(None, [f"o{n}" for n in range(255)]),
            "s": Score(None, list("abcdefghij")),
        }
        retried = ask(open_hosted(base_url=mock.url, expected_model="jevcompat-mock-0.1"), widest)
    assert found == MOCK_FAULTS
    assert (retried.judged, retried.usage.calls) == (True, 2)


def test_a_recorded_reply_replays_with_no_network_or_key(hosted, monkeypatch):
    monkeypatch.delenv(KEY_ENV)
    settings = {name: value for name, value in hosted.entry().items() if name != "kind"}
    entry = KINDS["jev"](**settings)
    recorded = {"model": "jev-1.13.0", "answers": {"faulty": {"type": "noul", "noul": 0.03}}}
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json=recorded))
    provider = HostedProvider("replay", entry, network_backends=True, offline=False, transport=transport)
    questions = {"faulty": QUESTIONS["faulty"]}

    route = Route("replay", (provider,), 1, frozenset(), 1, Bands())

    with DecisionPort(PortLoop(lambda: route), PortOptions()) as port:
        answer = ask(port, questions).answers["faulty"]
    reply = Exchange(entry, Request(STATE, questions)).read(json.dumps(recorded).encode())

    assert (answer.value, hosted.connections) == (False, 0)
    assert reply.readings["faulty"].probabilities == answer.probabilities
