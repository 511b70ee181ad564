"""Live probes and each of their limits, against a server on loopback."""

import json
import runpy
import threading

import pytest
from click.testing import CliRunner
from hosted_server import KEY, KEY_ENV, MODELS, Response, valid_reply
from places import ROOT

from synapse_decisions import ConsentError, InputError
from synapse_decisions.patterns.live import Approval, probe
from synapse_decisions.patterns.packs import Catalogue

BATCH = Catalogue().get("same-subject-batch")
SMOKE = ROOT / "scripts" / "live_smoke.py"


@pytest.fixture
def live(hosted):
    def run(limits=None, pack=BATCH, **changes):
        stated = {
            "opt_in": True,
            "egress_approved": True,
            "model": MODELS["jev"],
            "region": "eu",
            "usd_per_call": 0.001,
        }
        return probe(pack, Approval(**stated | changes, key_env=KEY_ENV, base_url=hosted.url), limits=limits)

    return run


def test_each_question_is_its_own_call_and_sends_what_the_plan_said(live, hosted, command):
    [plan] = command("patterns", "live-plan", "same-subject-batch", "--json").json
    assert command("patterns", "live-plan").out.count("nothing was sent") == 12
    assert not hosted.requests

    receipt = live().receipt

    assert [(sent.body["state"], sent.body["questions"]) for sent in hosted.requests] == [
        (call["state"], {call["evaluation"]: call["question"]}) for call in plan["calls"]
    ]
    assert (receipt.mode, receipt.actual_model, receipt.transport_requests) == ("live", MODELS["jev"], 3)
    assert hosted.requests[0].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    "changes",
    [
        {"opt_in": False},
        {"egress_approved": "no"},
        {"model": "jev-latest"},
        {"model": ""},
        {"region": " "},
        {"usd_per_call": -1},
        {"usd_per_call": float("nan")},
    ],
)
def test_nothing_is_sent_without_the_whole_approval(live, hosted, changes):
    with pytest.raises((ConsentError, InputError)):
        live(**changes)
    assert not hosted.requests


def test_an_owner_who_keeps_hosted_providers_off_is_obeyed(live, hosted, configure):
    configure({})
    with pytest.raises(ConsentError, match="network_backends"):
        live()
    assert not hosted.requests


def test_with_no_key_it_is_skipped_and_nothing_is_replayed(live, hosted, monkeypatch):
    monkeypatch.delenv(KEY_ENV)

    done = live()

    assert (done.status, done.receipt, hosted.requests) == ("skipped", None, [])


@pytest.mark.parametrize(
    ("limits", "cost", "calls"),
    [
        ({"max_calls": 2}, 0.001, 2),
        ({"max_tokens": 500}, 0.001, 1),
        ({"max_tokens": 10}, 0.001, 0),
        ({"max_usd": 0.0025}, 0.001, 2),
        ({"max_usd": 0}, 0, 0),
        ({}, None, 0),
    ],
)
def test_a_call_is_admitted_before_it_starts(live, hosted, limits, cost, calls):
    result = live(limits, usd_per_call=cost).receipt.result

    assert (len(hosted.requests), result.reservations) == (calls, calls)
    assert (result.route, result.reason, result.breach) == ("review", "budget-exhausted", None)


@pytest.mark.parametrize("attempts", [1, 2])
def test_retries_stop_at_the_limit_on_attempts(live, hosted, attempts):
    hosted.respond = lambda _: Response(status=503, headers={"retry-after-ms": "1"})

    receipt = live({"max_attempts": attempts}, Catalogue().get("guardrails")).receipt

    assert (len(hosted.requests), receipt.route, receipt.actual_model) == (attempts, "review", None)


def test_the_deadline_cancels_a_call_in_flight_and_admits_no_more(live, hosted):
    hung_up = threading.Event()

    def endless():
        try:
            while not hung_up.wait(0.01):
                yield b" "
        finally:
            hung_up.set()

    hosted.respond = lambda _: Response(endless())

    receipt = live({"deadline_ms": 700}).receipt

    assert hung_up.wait(10)
    assert (len(hosted.requests), receipt.route) == (1, "review")
    assert {finding.reason for finding in receipt.evaluations.values()} == {"timeout"}


@pytest.mark.parametrize(
    ("usage", "breach"), [({"input_tokens": 9000}, "2000 tokens"), ({"cost": 0.5}, "$0.01")]
)
def test_usage_over_a_limit_is_a_breach_and_goes_to_review(live, hosted, usage, breach):
    hosted.respond = lambda request: valid_reply(request, 0.01) | {"usage": usage}

    result = live(pack=Catalogue().get("guardrails")).receipt.result

    assert result.result.proposed.route == "allow"
    assert (result.route, result.reason, result.breach) == ("review", "budget-breached", breach)


@pytest.mark.parametrize("name", ["max_calls", "max_tokens", "max_usd", "max_attempts", "deadline_ms"])
def test_limits_can_only_be_tightened(live, hosted, name):
    with pytest.raises(InputError, match="only be tightened"):
        live({name: getattr(BATCH.manifest.live_limits, name) + 1})
    assert not hosted.requests


def test_a_failed_call_is_not_the_review_that_a_fixture_expects(live, hosted):
    pack = Catalogue().get("durable-review")
    assert live(pack=pack).receipt.as_expected
    hosted.script.append(Response(status=401))

    receipt = live(pack=pack).receipt

    assert (receipt.route, receipt.expected.route, receipt.as_expected) == ("review", "review", False)


def test_the_smoke_script_stops_at_a_breach(hosted):
    hosted.respond = lambda request: valid_reply(request) | {"usage": {"cost": 5}}
    arguments = ["--opt-in", "--region", "eu", "--key-env", KEY_ENV, "--base-url", hosted.url]

    done = CliRunner().invoke(runpy.run_path(str(SMOKE))["main"], arguments)

    assert (done.exit_code, len(hosted.requests)) == (1, 1)


def test_the_smoke_script_covers_every_pack_in_fifteen_calls(hosted):
    main = runpy.run_path(str(SMOKE))["main"]
    arguments = ["--region", "eu", "--key-env", KEY_ENV, "--base-url", hosted.url]
    assert CliRunner().invoke(main, arguments).exit_code == 2
    assert not hosted.requests

    lines = [
        json.loads(line) for line in CliRunner().invoke(main, [*arguments, "--opt-in"]).stdout.splitlines()
    ]

    assert [line["pack"] for line in lines] == [pack.reference for pack in Catalogue().packs]
    assert all(line["actual_model"] == MODELS["jev"] for line in lines)
    assert sum(line["transport_requests"] for line in lines) == len(hosted.requests) == 15
