"""Durable receipts, and their key."""

import base64
import json
import subprocess
import sys
import time

import msgspec
import pytest
from hosted_server import KEY, KEY_ENV, valid_reply
from places import ROOT
from workflows import KEY_VARIABLE, RECEIPT_KEY, RECEIPTS, target

from synapse_decisions import load_request
from synapse_decisions.patterns.playground import Playground
from synapse_decisions.store.reviews import Case, Effect

FORMATS = ROOT / "fixtures" / "formats"


def fault(command, request):
    done = command("rulesets", "run", request, "--json", status=2)
    [line] = done.err.splitlines()
    assert not done.out
    return json.loads(line)


def test_a_repeat_is_replayed_with_no_call_and_no_provider(
    make_request, hosted, command, configure, tmp_path
):
    request = make_request(**RECEIPTS)
    [first] = command("rulesets", "run", request, "--json").json
    configure({})

    [second] = command("rulesets", "run", request, "--json").json

    assert second == first | {"replayed": True}
    assert (first["replayed"], len(hosted.requests)) == (False, 1)
    assert len(list((tmp_path / "receipts").glob("*.json"))) == 1


def test_two_processes_at_once_make_one_call(make_request, hosted):
    hosted.respond = lambda request: (time.sleep(0.5), valid_reply(request))[1]
    arguments = [
        sys.executable,
        "-m",
        "synapse_decisions",
        "rulesets",
        "run",
        make_request(**RECEIPTS),
        "--json",
    ]

    processes = [subprocess.Popen(arguments, stdout=subprocess.PIPE) for _ in range(2)]
    results = [json.loads(process.communicate(timeout=120)[0]) for process in processes]

    assert sorted(result.pop("replayed") for result in results) == [False, True]
    assert results[0] == results[1]
    assert len(hosted.requests) == 1


@pytest.mark.parametrize(
    "changes",
    [
        {"input": {"message": "Another."}},
        {"subject": "ticket-2"},
        {"scope": "other"},
        {"projections": []},
        {"binding": {"targets": [target(provider="rules")]}},
        {"definition": {"version": "2.0.0"}},
    ],
)
def test_the_same_id_with_other_content_is_a_mismatch(make_request, hosted, command, changes):
    command("rulesets", "run", make_request(**RECEIPTS))

    assert fault(command, make_request(**RECEIPTS, **changes))["error"] == "replay-mismatch"
    assert len(hosted.requests) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace('"deny"', '"allow"'),
        lambda text: text.replace("{", '{"extra": 1,', 1),
        lambda text: text.replace('"hmac_sha256": "', '"hmac_sha256": "é'),
        lambda text: text[:200],
        lambda text: "",
        lambda text: "[]",
    ],
)
def test_a_changed_receipt_fails_its_check_and_is_left_alone(make_request, hosted, command, tmp_path, damage):
    request = make_request(
        **RECEIPTS, ruleset={"rules": [{"when": {"late": True}, "route": "deny", "reason": "no"}]}
    )
    command("rulesets", "run", request)
    [path] = (tmp_path / "receipts").glob("*.json")
    path.write_text(damaged := damage(path.read_text()))

    assert fault(command, request)["error"] == "receipt-integrity-check-failed"
    assert (path.read_text(), len(hosted.requests)) == (damaged, 1)


def test_one_invocations_receipt_cannot_stand_for_another(make_request, command, tmp_path):
    for name in ("run-1", "run-2"):
        command("rulesets", "run", make_request(**RECEIPTS, invocation=name))
    first, second = (tmp_path / "receipts").glob("*.json")
    texts = first.read_text(), second.read_text()
    first.write_text(texts[1])
    second.write_text(texts[0])

    assert fault(command, make_request(**RECEIPTS))["error"] == "receipt-integrity-check-failed"


@pytest.mark.parametrize(
    ("value", "encoding", "error"),
    [
        ("", "hex", "missing"),
        ("5a" * 31, "hex", "invalid"),
        ("zz" * 32, "hex", "invalid"),
        ("é" * 64, "hex", "invalid"),
        (base64.b64encode(b"k" * 32).decode(), "hex", "invalid"),
        (base64.b64encode(b"k" * 31).decode(), "base64", "invalid"),
        ("!" * 64, "base64", "invalid"),
    ],
)
def test_a_bad_key_stops_everything(
    make_request, hosted, command, monkeypatch, tmp_path, home, value, encoding, error
):
    monkeypatch.setenv(KEY_VARIABLE, value)
    request = make_request(**RECEIPTS | {"receipts": RECEIPTS["receipts"] | {"encoding": encoding}})

    assert fault(command, request) == {
        "error": f"receipt-integrity-key-{error}",
        "reference": "receipt-key",
        "variable": KEY_VARIABLE,
    }
    assert not hosted.requests
    assert not (tmp_path / "receipts").exists()
    assert not (home / "store").exists()


def test_a_base64_key_opens_the_same_receipt(make_request, command, monkeypatch):
    command("rulesets", "run", make_request(**RECEIPTS))
    monkeypatch.setenv(KEY_VARIABLE, base64.b64encode(bytes.fromhex(RECEIPT_KEY)).decode())
    request = make_request(**RECEIPTS | {"receipts": RECEIPTS["receipts"] | {"encoding": "base64"}})

    assert "replayed" in command("rulesets", "run", request).out


def test_a_key_written_in_place_of_its_variable_is_not_shown(make_request, command):
    request = make_request(**RECEIPTS | {"credentials": {"receipt-key": "ab" * 32}})

    assert fault(command, request)["variable"] is None


@pytest.mark.parametrize("shared", ["reference", "variable", "value"])
def test_the_key_is_never_a_providers_credential(
    make_request, hosted, command, configure, monkeypatch, shared
):
    request = make_request(
        **RECEIPTS, binding={"targets": [target(credential="receipt-key")]} if shared == "reference" else {}
    )
    if shared == "variable":
        configure({"hosted": hosted.entry(key_env=KEY_VARIABLE)}, network_backends=True)
    if shared == "value":
        monkeypatch.setenv(KEY_ENV, RECEIPT_KEY)

    assert fault(command, request)["error"] == "receipt-integrity-key-invalid"
    assert not hosted.requests


def test_receipts_and_logs_hold_no_key_or_variable(make_request, hosted, command, tmp_path, home):
    hosted.top = 0.5
    done = command("rulesets", "run", make_request(**RECEIPTS), "--json")

    receipts = b"".join(path.read_bytes() for path in (tmp_path / "receipts").iterdir())
    everything = receipts + (home / "store" / "store.sqlite").read_bytes() + (done.out + done.err).encode()
    assert b"low-confidence" in receipts
    assert b"canary" not in receipts
    assert not [
        secret for secret in (RECEIPT_KEY, KEY_VARIABLE, KEY, KEY_ENV) if secret.encode() in everything
    ]


def test_version_1_formats_still_open(command, monkeypatch):
    """The sample's key is public, and protects nothing."""
    monkeypatch.setenv("SAMPLE_RECEIPT_KEY", "00" * 32)
    folder = FORMATS / "rulesets-1"

    [result] = command("rulesets", "run", folder / "request.json", "--json", "--offline").json
    with Playground(folder) as playground:
        [receipt] = playground.run_all()

    assert (result["route"], result["replayed"]) == ("allow", True)
    assert load_request(folder / "request.json").projections[0].fields == ("/message",)
    assert receipt.as_expected
    assert (
        msgspec.json.decode((folder / "review-case.json").read_bytes(), type=Case).reason == "low-confidence"
    )
    assert msgspec.json.decode((folder / "review-case-2.json").read_bytes(), type=Case).arguments == (
        "/account",
    )
    assert msgspec.json.decode((folder / "effect.json").read_bytes(), type=Effect).status == "executed"
