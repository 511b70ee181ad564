"""Builds rulesets on disk, and runs commands in this process."""

import json
import sys
from types import SimpleNamespace

import pytest
from hosted_server import MODELS, SCOPE

from synapse_decisions.cli.main import main
from synapse_decisions.rulesets.pins import pin_file

TEXT = {"type": "string"}
MESSAGE = "The canary-text parcel came late."
KEY_VARIABLE, RECEIPT_KEY = "HOST_RECEIPT_SECRET", "5a" * 32
RECEIPTS = {
    "receipts": {"folder": "receipts", "key": "receipt-key"},
    "credentials": {"receipt-key": KEY_VARIABLE},
}


def closed(**properties):
    return {"type": "object", "additionalProperties": False, "properties": properties}


def artifact(kind, **fields):
    return {"schema": f"synapse.{kind}/1", "id": kind, "version": "1.0.0", **fields}


def evaluation(alias, **more):
    return {"alias": alias, "definition": "definition.json", **more}


def target(**changes):
    return {"provider": "hosted", "region": "eu", "max_attempts": 4, "timeout_ms": 5000} | changes


def policy(server, **changes):
    stated = {"provider": "hosted", "model": MODELS["jev"], "origin": server.url, "region": "eu"}
    return {"schema": "synapse.projection/1", "fields": ["/message"], "purpose": "triage"} | stated | changes


def write_request(folder, server, *, definition=(), ruleset=(), binding=(), **request):
    """A pinned request that asks `server` one noul, and allows on a yes. Each part may be changed."""
    documents = {
        "definition": artifact(
            "definition",
            question={"type": "noul", "instructions": "Was it late?"},
            input_schema=closed(message=TEXT, note=TEXT) | {"required": ["message"]},
        )
        | dict(definition),
        "ruleset": artifact(
            "ruleset",
            purpose="triage",
            input_schema=closed(message=TEXT, note=TEXT, account=TEXT),
            evaluations=[evaluation("late")],
            rules=[{"when": {"late": True}, "route": "allow", "reason": "late"}],
            action="apologise",
        )
        | dict(ruleset),
        "binding": artifact("binding", targets=[target()], total={"max_attempts": 8, "timeout_ms": 9000})
        | dict(binding),
        "request": {
            "schema": "synapse.ruleset-request/1",
            "invocation": "run-1",
            "ruleset": "ruleset.json",
            "binding": "binding.json",
            "subject": "ticket-1",
            "scope": SCOPE,
            "input": {"message": MESSAGE, "note": "canary-note", "account": "canary-account"},
            "projections": [policy(server)],
        }
        | request,
    }
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document, indent=1))
    pin_file(folder / "request.json")
    return folder / "request.json"


@pytest.fixture
def make_request(tmp_path, hosted, configure, monkeypatch):
    configure({"hosted": hosted.entry(max_calls=8)}, network_backends=True)
    monkeypatch.setenv(KEY_VARIABLE, RECEIPT_KEY)
    return lambda **changes: write_request(tmp_path, hosted, **changes)


@pytest.fixture
def command(monkeypatch, capsys):
    """The real entry point, without the cost of a new interpreter."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["synapse-decisions", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        assert stopped.value.code == status, out + err
        lines = [json.loads(line) for line in out.splitlines() if line.startswith("{")]
        return SimpleNamespace(out=out, err=err, json=lines)

    return run
