"""Cascades, the cache in front of a hosted step, and the example provider files."""

import json

import pytest
from hosted_server import KEY, SCOPE, Response, valid_reply
from places import ROOT

from synapse_decisions import ConsentError, DecisionPort, Noul, Request

EXAMPLES = ROOT / "config-examples"
STATE = "The parcel was late."
QUESTIONS = {"late": Noul("Was the parcel late?"), "angry": Noul("Is the buyer angry?")}


@pytest.fixture
def cascade(hosted, configure):
    """Opens a cascade over `rules`, a hosted `small` and `big`, and a hosted `shut` that has no consent."""

    def open_port(*steps, **settings):
        providers = {
            "small": hosted.entry(model="jev-1.13.0"),
            "big": hosted.entry(model="jev-1.14.0"),
            "shut": hosted.entry(acknowledge_source_egress=False),
            "cascade": {"kind": "cascade", "steps": steps, **settings},
        }
        configure(providers, network_backends=True)
        return DecisionPort.open("cascade")

    return open_port


def models_asked(hosted):
    return [request.body["model"] for request in hosted.requests]


def answered_by(decision):
    return [decision.provenance.steps[answer.step].provider for answer in decision.answers.values()]


def test_only_doubtful_questions_are_passed_on(hosted, cascade):
    with cascade("rules", "big") as port:
        port.ask(STATE, {"late": QUESTIONS["late"]}, scope=SCOPE)
        assert (port.hosted, hosted.connections) == (True, 0)
        decision = port.ask(STATE, QUESTIONS, scope=SCOPE)

    assert [list(request.body["questions"]) for request in hosted.requests] == [["angry"]]
    assert (answered_by(decision), decision.usage.calls) == (["rules", "big"], 2)


def test_hosted_steps_share_a_connection_and_add_up_their_usage(hosted, cascade):
    hosted.respond = lambda request: valid_reply(
        request, 0.6 if request.body["model"] == "jev-1.13.0" else 0.9
    )
    with cascade("small", "big") as port:
        decision = port.ask(STATE, QUESTIONS, scope=SCOPE)
    assert (answered_by(decision), decision.usage.input_tokens, hosted.connections) == (
        ["big", "big"],
        600,
        1,
    )


@pytest.mark.parametrize(
    ("settings", "models"),
    [({}, ["jev-1.13.0"]), ({"escalate_on": ["provider_error"]}, ["jev-1.13.0", "jev-1.14.0"])],
)
def test_a_failure_is_passed_on_only_if_the_owner_lists_it(hosted, cascade, settings, models):
    hosted.script.append(Response(status=401))
    with cascade("small", "big", **settings) as port:
        decision = port.ask(STATE, QUESTIONS, scope=SCOPE)
    assert (models_asked(hosted), decision.judged) == (models, bool(settings))


def test_text_too_long_for_the_local_model_stays_here(hosted, configure, tiny_entry):
    steps = {"tiny": tiny_entry, "big": hosted.entry()}
    configure(steps | {"cascade": {"kind": "cascade", "steps": list(steps)}}, network_backends=True)
    with DecisionPort.open("cascade") as port:
        long = port.classify(STATE * 500, "It was late.", scope=SCOPE)
        assert (long.answers["relation"].reason, hosted.connections) == ("input_too_long", 0)
        assert answered_by(port.classify(STATE, "It was late.", scope=SCOPE, threshold=1)) == ["big"]


@pytest.mark.parametrize(("step", "scope"), [("shut", SCOPE), ("big", "private"), ("big", None)])
def test_a_step_without_consent_is_named_and_the_abstention_stands(hosted, cascade, step, scope):
    with cascade("rules", step) as port:
        decision = port.ask(STATE, QUESTIONS, scope=scope)
    assert [skipped.provider for skipped in decision.provenance.skipped] == [step]
    assert (decision.answers["angry"].reason, hosted.connections) == ("low_confidence", 0)


def test_a_skipped_first_step_leaves_the_rest_to_answer(hosted, cascade):
    with cascade("shut", "big") as port:
        assert [plan.provider for plan in port.plan(Request(STATE, QUESTIONS, SCOPE))] == ["big"]
        assert answered_by(port.ask(STATE, QUESTIONS, scope=SCOPE)) == ["big", "big"]
        with pytest.raises(ConsentError):
            port.ask(STATE, QUESTIONS, scope="private")
    assert models_asked(hosted) == ["jev-1.14.0"]


def test_max_calls_bounds_the_whole_cascade(hosted, cascade):
    hosted.top = 0.6
    with cascade("rules", "small", "big", max_calls=2) as port:
        decision = port.ask(STATE, QUESTIONS, scope=SCOPE)
    assert (models_asked(hosted), decision.answers["angry"].reason) == (["jev-1.13.0"], "budget_exhausted")
    assert decision.answers["late"].value is True


class MemoryCache(dict):
    def get(self, keys):
        return {key: self[key] for key in keys if key in self}

    def put(self, readings):
        self.update(readings)


def test_the_cache_skips_the_call_but_never_consent_and_holds_no_failure(hosted, open_hosted):
    port = open_hosted().using(cache=MemoryCache())
    hosted.script.append(Response(status=401))

    decisions = [port.ask(STATE, QUESTIONS, scope=SCOPE) for _ in range(3)]

    assert [(d.answers["late"].value, d.usage.calls) for d in decisions] == [(None, 1), (True, 1), (True, 0)]
    with pytest.raises(ConsentError):
        port.ask(STATE, QUESTIONS, scope="private")


def test_a_cached_bare_answer_does_not_outlive_the_owners_word(open_hosted):
    cache = MemoryCache()
    ports = [open_hosted("llm", accept_without_probabilities=on).using(cache=cache) for on in (True, False)]
    assert [port.ask(STATE, QUESTIONS, scope=SCOPE).answers["late"].value for port in ports] == [True, None]


@pytest.mark.parametrize("name", ["jev", "openrouter", "openai", "llm", "rules", "cascade"])
def test_each_example_provider_file_answers(hosted, configure, tiny_entry, monkeypatch, name):
    document = json.loads((EXAMPLES / f"{name}.json").read_text())
    providers = document.pop("providers")
    for entry in providers.values():
        if "key_env" in entry:
            entry["base_url"] = hosted.url
            monkeypatch.setenv(entry["key_env"], KEY)
            model = entry.get("expected_model", entry["model"])
            hosted.respond = lambda request, model=model: valid_reply(request, top=1) | {"model": model}
    configure(providers | {"local": tiny_entry}, **document)

    with DecisionPort.open(document.get("default", name)) as port:
        decision = port.classify(STATE, STATE, scope="public-docs", threshold=1)

    assert (decision.answers["relation"].value, len(hosted.requests)) == ("supports", name != "rules")
