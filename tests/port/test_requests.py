"""Every kind of request takes the same way through the port, whichever call submits it."""

import asyncio
from contextlib import nullcontext

import pytest
from hosted_server import SCOPE, valid_reply

from synapse_decisions import (
    ConfigError,
    ConsentError,
    DecisionPort,
    InputError,
    Job,
    Ledger,
    Noul,
    Request,
    RunOptions,
    Runs,
    Store,
)
from synapse_decisions.judging import judge
from synapse_decisions.judging.fit import Fit, QuestionFit, model_key, question_key

CLAIM = "The lamp ships from Leeds."
SOURCES = {"a": "The lamp ships from Leeds.", "b": "The desk ships from York."}


def test_a_request_with_no_sources_cannot_be_built():
    with pytest.raises(TypeError):
        Request.verify(CLAIM)
    for sources in ({}, {"a": " "}, None, "sources"):
        with pytest.raises(InputError, match="sources"):
            Request.verify(CLAIM, sources)


def test_every_call_takes_a_pair_a_long_state_and_sources_alike():
    requests = [
        Request.classify(SOURCES["a"], CLAIM),
        Request.classify("The desk is oak. " * 600 + SOURCES["a"], CLAIM, long=True),
        Request.verify(CLAIM, SOURCES),
    ]

    async def decided(port):
        return [decision async for decision in port.adecide_many(requests)]

    def found(decisions):
        answers = [decision.answers["relation"] for decision in decisions]
        return [(a.value, [(one.source, one.start) for one in a.evidence]) for a in answers]

    expected = [("supports", []), ("supports", [("source", 10200)]), ("supports", [("a", 0)])]
    with DecisionPort.open("rules") as port, Runs(Store.in_memory()) as runs:
        assert found(port.submit(request).result() for request in requests) == expected
        assert found(port.decide_many(requests)) == found(asyncio.run(decided(port))) == expected
        assert (
            found(runs.map(port, requests).rows()) == found(runs.map(port, iter(requests)).rows()) == expected
        )


def test_a_request_that_asks_something_else_is_its_own_rows_error():
    requests = [Request.verify(CLAIM, SOURCES), Request("It is late.", {"late": Noul("Is it late?")}), "text"]
    with DecisionPort.open("rules") as port, Runs(Store.in_memory()) as runs:
        assert [row.status for row in runs.map(port, requests).rows()] == ["answered", "error", "error"]


def test_verify_holds_an_answer_to_the_threshold_that_classify_does(real_home):
    source, claim = (
        "The committee met on the matter.",
        "The committee talked for a long while and then reached a view.",
    )
    with DecisionPort.open("local-fast") as port:
        answers = [port.classify(source, claim), port.verify(claim, {"a": source})]
        shipped, _ = judge.shipped_calibrations()[answers[0].provenance.steps[0].manifest_sha256, "relation"]
    assert shipped.threshold != 0.8
    assert all(f"threshold of {shipped.threshold:g}." in one.answers["relation"].detail for one in answers)


def test_a_reply_of_unknown_cost_keeps_its_reservation(hosted, open_hosted):
    hosted.respond = lambda request: (
        valid_reply(request) | {"usage": {"input_tokens": 300, "output_tokens": 9}}
    )
    request = Request.classify("It came late.", "It was late.", scope=SCOPE)
    port = open_hosted("openrouter", model="acme/judge-2024-08-06", input_usd_per_million=1000)
    reserved = port.plan(request)[0].estimate.cost_usd
    port = port.using(ledger=(ledger := Ledger(max_usd=2.5 * reserved)))
    decisions = [port.decide(request) for _ in range(3)]
    assert [one.answers["relation"].reason for one in decisions] == [None, None, "budget_exhausted"]
    assert (decisions[0].usage.cost_usd, ledger.spent.usd) == (None, pytest.approx(2 * reserved))


@pytest.mark.parametrize(
    ("version", "long", "lapses"),
    [("GUARDS_VERSION", False, True), ("PASSAGES_VERSION", True, True), ("PASSAGES_VERSION", False, False)],
)
def test_a_fit_is_tied_to_the_guards_and_to_the_choice_of_passages(tiny, monkeypatch, version, long, lapses):
    request = Request.classify("a b", "c", long=long)
    with DecisionPort.open() as port:
        [step] = port.decide(request).provenance.steps
        key = question_key(request.questions["relation"])
        own = QuestionFit(question_sha256=key, model=step.model, model_sha256=model_key(step), long=long)
        port = port.using(calibration=Fit.of({"relation": own}))
        assert port.decide(request).answers["relation"].calibration == "fitted"
        monkeypatch.setattr(judge, version, getattr(judge, version) + 1)
        with pytest.raises(ConfigError, match="run `calibrate` again") if lapses else nullcontext():
            port.decide(request)


def test_no_record_of_an_iterable_that_can_be_read_once_is_lost():
    class Cursor:
        rows = iter([{"id": n, "s": "a b", "c": "a"} for n in range(3)])

        def __iter__(self):
            yield from self.rows

    with DecisionPort.open("rules") as port, Runs(Store.in_memory()) as runs:
        run = runs.map(port, Cursor(), Job(source_field="s", claim_field="c"))
        assert [row.record_id for row in run.rows()] == [0, 1, 2]


def test_a_runs_claim_scope_holds_for_a_request_that_has_a_scope(hosted, open_hosted):
    requests = [Request.classify("Public.", "Secret.", scope=SCOPE)]
    with Runs(Store.in_memory()) as runs, pytest.raises(ConsentError):
        runs.map(open_hosted(), requests, options=RunOptions(claim_scope="private"))
    assert not hosted.requests


def test_the_default_ceiling_counts_the_input_of_a_model_with_no_output_price(hosted, open_hosted):
    requests = [Request.classify(f"Box {n}.", "A box.", scope=SCOPE) for n in range(30)]
    with Runs(Store.in_memory()) as runs:
        runs.map(open_hosted("llm", input_usd_per_million=2000), requests)
    assert 1 < len(hosted.requests) < 10
