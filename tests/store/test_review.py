"""The review queue, and the one effect that an approved item may have."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from stores import location, postgres, postgres_url  # noqa: F401
from workflows import MESSAGE, RECEIPTS

from synapse_decisions import InputError, Reviews, Rulesets, Store

ANYONE = {"actor": "billing-service", "authorise": lambda actor, review: True}


@pytest.fixture
def enqueue(make_request, hosted):
    hosted.top = 0.5

    def add(store=None, **changes):
        with Rulesets.open(store=store) as rulesets:
            return rulesets.run(make_request(**changes)).review

    return add


def on_disk(home):
    return b"".join(path.read_bytes() for path in (home / "store").iterdir())


@pytest.mark.parametrize(("verb", "status"), [("approve", "approved"), ("reject", "rejected")])
def test_an_item_keeps_its_projected_input_until_it_is_resolved(enqueue, command, home, verb, status):
    name = enqueue()
    [item] = command("review", "list", "--json").json
    assert (item["id"], item["input"]) == (name, {"/message": MESSAGE})
    assert MESSAGE in command("review", "show", name[:8]).out
    assert b"canary-text" in on_disk(home)
    assert b"canary-note" not in on_disk(home)

    [item] = command("review", verb, name[:8], "--reviewer", "ops", "--note", "Seen.", "--json").json

    assert (item["status"], item["input"], item["resolution"]["reviewer"]) == (status, None, "ops")
    assert b"canary" not in on_disk(home)
    assert "no pending" in command("review", "list").out
    assert status in command("review", "list", "--status", "all").out
    with Store.open() as store:
        [entry] = store.history.find(outcome=status)
    assert (entry.execution, entry.outcomes[0].origin, entry.outcomes[0].note) == ("run-1", "review", "Seen.")


def test_a_repeated_invocation_is_one_item_and_a_resolution_is_final(enqueue, command):
    name = enqueue()
    assert enqueue() == enqueue(**RECEIPTS) == enqueue(**RECEIPTS) == name != enqueue(invocation="run-2")

    command("review", "reject", name)

    assert "already rejected" in command("review", "approve", name, status=2).err
    assert "no review item" in command("review", "approve", "nothing", status=2).err


def test_a_resume_has_one_effect_however_many_try(enqueue, location):  # noqa: F811
    calls = []

    def resume(_):
        with Store.open(location) as store:
            return Reviews(store).resume(
                name, lambda item: calls.append(item.case.action) or {"sent": 1}, **ANYONE
            )

    with Store.open(location) as store:
        name = enqueue(store)
        Reviews(store).approve(name, reviewer="ops")
    with ThreadPoolExecutor(4) as pool:
        [effect, *_] = [each for each in pool.map(resume, range(4)) if each.status == "executed"]

    assert (calls, effect.output) == (["apologise"], {"sent": 1})
    assert resume(None) == effect


@pytest.mark.parametrize("status", ["unauthorised", "pending", "rejected", "expired"])
def test_any_other_resume_has_no_effect(enqueue, monkeypatch, status):
    name, calls = enqueue(ruleset={"review_expires_s": 3600}), []
    with Store.open() as store:
        reviews = Reviews(store)
        if status != "pending":
            (reviews.reject if status == "rejected" else reviews.approve)(name, reviewer="ops")
        if status == "expired":
            monkeypatch.setattr("synapse_decisions.store.reviews.now", lambda: "9999")

        # Only True authorises: a coroutine or a message is truthy too.
        verdict = "no" if status == "unauthorised" else True
        effect = reviews.resume(name, calls.append, actor="service", authorise=lambda *_: verdict)

        assert (effect.status, calls, reviews.get(name).effect) == (status, [], None)


def test_an_expired_item_loses_its_input_and_cannot_be_approved(enqueue, monkeypatch, home):
    name = enqueue(ruleset={"review_expires_s": 3600})
    monkeypatch.setattr("synapse_decisions.store.reviews.now", lambda: "9999")
    with Store.open() as store:
        with pytest.raises(InputError, match="already expired"):
            Reviews(store).approve(name, reviewer="ops")
        assert len(store.history.find(outcome="expired")) == 1
        assert b"canary" not in on_disk(home)


async def refund_later(item):
    return "refunded"


def test_an_executor_that_defers_its_work_is_never_recorded_as_executed(enqueue, command):
    name, later = enqueue(), refund_later(None)
    command("review", "approve", name)
    with Store.open() as store:
        reviews = Reviews(store)
        for executor in (refund_later, lambda _: (yield), "refunded"):
            with pytest.raises(InputError, match="Nothing was executed"):
                reviews.resume(name, executor, **ANYONE)
        assert reviews.get(name).effect is None

        with pytest.raises(InputError, match="unknown"):
            reviews.resume(name, lambda _: later, **ANYONE)
        later.close()
        assert reviews.get(name).effect.status == "unknown"


@pytest.mark.parametrize("output", [{"id": "\ud800"}, range(3)], ids=ascii)
def test_an_effect_is_recorded_whatever_its_executor_returns(enqueue, command, output):
    command("review", "approve", name := enqueue())
    with Store.open() as store:
        effect = Reviews(store).resume(name, lambda _: output, **ANYONE)

        assert (effect.status, effect.output) == ("executed", ascii(output))
        assert Reviews(store).get(name).effect == effect


def test_a_crash_in_mid_effect_is_unknown_and_never_run_again(enqueue, command):
    name, calls = enqueue(), []
    command("review", "approve", name)
    script = (
        "import os, sys; from synapse_decisions import Reviews, Store; "
        "Reviews(Store.open()).resume(sys.argv[1], lambda _: os._exit(9), "
        "actor='a', authorise=lambda *_: True)"
    )
    assert subprocess.run([sys.executable, "-c", script, name], timeout=120).returncode == 9

    with Store.open() as store:
        effect = Reviews(store).resume(name, calls.append, **ANYONE)

    assert (effect.status, calls) == ("unknown", [])
    assert "unknown" in command("review", "list", "--status", "approved").out
