"""The playground and its packs."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from places import ROOT

from synapse_decisions import InputError, Playground
from synapse_decisions.patterns.packs import SHIPPED, Catalogue

CATALOGUE = Catalogue()
REQUIRED_INPUT = {
    "intent-routing": ["request"],
    "rag-screen": ["question", "passage", "sources"],
    "citation-support": ["claim", "source"],
    "guardrails": ["content"],
    "tool-risk-preflight": ["tool_name", "arguments", "purpose"],
    "bounded-classification": ["text"],
    "ordinal-scoring": ["report"],
    "function-selection": ["request", "proposed_arguments"],
    "same-subject-batch": ["summary"],
    "durable-review": ["item"],
    "candidate-selection": ["task", "criteria", "candidates"],
    "dependent-two-stage": ["request"],
}
WITHOUT_NETWORK = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "subprocess.Popen"):
        raise SystemExit(f"{event} was tried")

sys.addaudithook(refuse)
from synapse_decisions.cli import main

assert main.__file__.startswith(sys.argv.pop(1))
main.main()
"""


@pytest.fixture
def edited(tmp_path):
    """A folder with a copy of `guardrails`, after one edit."""

    def copy(name, old, new):
        for part in ("guardrails", "bindings"):
            shutil.copytree(SHIPPED / part, tmp_path / part)
        path = tmp_path / "guardrails" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return tmp_path

    return copy


def check_complete(pack):
    runbooks = re.findall(r"^## `([a-z-]+)`", (ROOT / "docs" / "runbooks.md").read_text(), re.MULTILINE)
    assert set(pack.manifest.runbooks) <= set(runbooks), "a runbook is missing"
    assert {fixture.kind for fixture in pack.fixtures} >= {"positive", "contradictory", "injection"}
    assert pack.fixture(pack.manifest.smoke.fixture)
    assert all(pack.binding(mode) for mode in ("recorded", "local", "live"))
    types = {item.question.type for item in pack.workflow.items.values()}
    assert pack.manifest.primitive == (types.pop() if len(types) == 1 else "mixed")


@pytest.mark.parametrize("name", REQUIRED_INPUT)
def test_each_pack_is_complete(name):
    pack = CATALOGUE.get(f"pattern:{name}@1.0.0")

    check_complete(pack)
    assert pack.workflow.ruleset.input_schema["required"] == REQUIRED_INPUT[name]
    assert (pack.manifest.status == "experimental") == (name in ("durable-review", "dependent-two-stage"))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("pack.yaml", "key-leaked", "unwritten"),
        ("pack.yaml", "live.yaml", "gone.yaml"),
        ("pack.yaml", "fixtures.yaml", "gone.yaml"),
    ],
)
def test_a_pack_that_names_something_missing_is_not_complete(edited, name, old, new):
    with pytest.raises((AssertionError, InputError), match=r"runbook is missing|Cannot read"):
        check_complete(Catalogue(edited(name, old, new)).get("guardrails"))


@pytest.mark.parametrize(("old", "new"), [("content:", "contnet:"), ("{attack:", "{atack:")])
def test_a_mistake_in_a_fixture_names_the_fixture(edited, command, old, new):
    done = command("patterns", "run-all", "--packs", edited("fixtures.yaml", old, new), status=2)

    assert "fixtures.yaml, fixture 'ordinary-question'" in done.err


def test_run_all_passes_from_the_wheel_without_a_network_until_an_answer_moves(tmp_path, home):
    from hatchling.builders.wheel import WheelBuilder

    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)

    def run_all():
        arguments = [sys.executable, "-c", WITHOUT_NETWORK, site, "patterns", "run-all", "--json"]
        variables = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            arguments, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300
        )

    passed = run_all()
    assert (passed.returncode, passed.stderr) == (0, "")
    assert len(passed.stdout.splitlines()) == sum(len(pack.fixtures) for pack in CATALOGUE.packs)
    assert [path.name for path in home.iterdir()] == ["compiled"]

    path = site / "synapse_decisions/patterns/packs/guardrails/fixtures.yaml"
    path.write_text(path.read_text().replace("{attack: 0.5}", "{attack: 0.8}"))
    failed = run_all()
    assert failed.returncode == 1
    assert "guardrail-noul-midpoint reached deny (attack-detected), not review" in failed.stderr


def test_the_expectation_changes_the_check_and_not_the_result(edited, command):
    folder = edited("fixtures.yaml", "reason: content-clear", "reason: something-else")

    receipt = command("patterns", "run-all", "--packs", folder, "--json", status=1).json[0]

    assert (receipt["route"], receipt["reason"], receipt["as_expected"]) == ("allow", "content-clear", False)


def test_a_batch_is_one_request_whose_usage_counts_once(command):
    [receipt] = command("patterns", "run", "same-subject-batch", "--fixture", "late-parcel", "--json").json
    [summary] = command("patterns", "run", "same-subject-batch", "--summary").json

    assert (receipt["mode"], receipt["synthetic"], receipt["actual_model"]) == ("recorded", True, None)
    assert (receipt["evaluation_count"], receipt["transport_requests"]) == (3, 1)
    [decision] = receipt["result"]["result"]["decisions"]
    assert receipt["usage"] == decision["usage"]
    legal = receipt["evaluations"]["legal"]
    assert (legal["value"], legal["probabilities"], legal["status"]) == (
        False,
        {"true": 0.01, "false": 0.99},
        "accepted",
    )
    assert legal["acceptance"] == {"threshold": 0.8}
    assert summary.keys() == receipt.keys() - {"result"}


def test_the_named_boundaries():
    with Playground() as playground:
        midpoint = playground.run("guardrails", "guardrail-noul-midpoint")
        conflict = playground.run("tool-risk-preflight", "tool-deny-conflict")
        mixed = playground.run("same-subject-batch", "multi-subject-batch")
        unoffered = playground.run("bounded-classification", "unoffered-answer")

    assert (midpoint.route, midpoint.evaluations["attack"].probabilities["true"]) == ("review", 0.5)
    assert (conflict.result.result.proposed.route, conflict.route) == ("allow", "deny")
    assert (mixed.route, mixed.transport_requests, mixed.result.result) == ("deny", 0, None)
    assert "not offered" in unoffered.result.detail


def test_an_unavailable_pack_is_listed_and_refused(edited, command):
    folder = edited("pack.yaml", "status: stable", "status: unavailable")

    assert "unavailable" in command("patterns", "list", "--packs", folder).out
    assert "rollback" in command("patterns", "show", "guardrails", "--packs", folder).out
    assert "unavailable" in command("patterns", "run", "guardrails", "--packs", folder, status=2).err


def test_list_show_and_mistakes(command):
    assert {pack["id"] for pack in command("patterns", "list", "--json").json} == set(REQUIRED_INPUT)
    assert command("patterns", "show", "rag-screen", "--json").json[0]["schemas"].keys() == {
        "input",
        "output",
    }
    assert "hidden-order: injection -> deny" in command("patterns", "show", "rag-screen").out
    assert "override" in command("patterns", "run", "guardrails", "--fixture", "x", status=2).err
    assert "guardrails@1.0.0" in command("patterns", "run", "pattern:guardrails@9.0.0", status=2).err


def test_only_the_queue_flag_touches_the_review_queue(command):
    assert "review (needs-approval)" in command("patterns", "run", "durable-review").out
    assert not command("review", "list", "--json").json

    [receipt] = command("patterns", "run", "durable-review", "--queue", "--json").json

    assert [item["id"] for item in command("review", "list", "--json").json] == [receipt["result"]["review"]]


def test_own_input_runs_on_a_local_model_and_never_on_a_hosted_one(
    configure, tiny_entry, hosted, command, tmp_path
):
    cascade = {"kind": "cascade", "steps": ["tiny", "hosted"]}
    configure({"tiny": tiny_entry, "hosted": hosted.entry(), "both": cascade}, network_backends=True)
    own = tmp_path / "input.json"
    own.write_text(json.dumps({"tool_name": "run_shell", "arguments": {}, "purpose": "Look around."}))
    run = ("patterns", "run", "tool-risk-preflight", "--input", own)

    [receipt] = command(*run, "--provider", "tiny", "--json").json

    assert (receipt["mode"], receipt["synthetic"], receipt["route"]) == ("local", False, "deny")
    assert receipt["actual_model"]
    assert "is hosted" in command(*run, "--provider", "hosted", status=2).err
    assert "cascade" in command(*run, "--provider", "both", status=2).err
    assert "is hosted" in command("patterns", "run-all", "--provider", "hosted", status=2).err
    assert "local provider" in command(*run, status=2).err
    assert not hosted.requests
