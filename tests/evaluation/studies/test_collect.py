"""Collecting a study: its gates, its durable budget, and resuming."""

import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hosted_server import KEY, KEY_ENV, SCOPE, Response, valid_reply

from synapse_decisions import ConfigError, ConsentError, DecisionPort, InputError, IntegrityError, Noul
from synapse_decisions.core.answers import Usage
from synapse_decisions.core.ledger import Spend
from synapse_decisions.evaluation.labelled import Fields, load_labelled
from synapse_decisions.evaluation.studies.approval import StudyApproval
from synapse_decisions.evaluation.studies.budget import CounterFile
from synapse_decisions.evaluation.studies.collecting import SWITCH_VARIABLE, StudyFolder, prepare
from synapse_decisions.evaluation.studies.study import DEMO
from synapse_decisions.providers.hosted import endpoint

ROWS = [
    {"id": f"r{n}", "source": f"Crate {n} is red.", "claim": f"Crate {n} has a colour.", "label": "supports"}
    for n in range(6)
]
TERMS = {
    "input_usd_per_million": 1,
    "output_usd_per_million": 10,
    "max_calls": 20,
    "max_tokens": 100_000,
    "max_usd": 1,
}
CALL_USD = 300e-6 + 20 * 10e-6


def approve(folder, **changes):
    path = folder / "approval.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | TERMS | changes))
    return path


def saved(folder):
    return [json.loads(line) for line in (folder / "decisions.jsonl").read_text().splitlines()]


class Owner:
    """Someone with a hosted provider and a study, who has turned collecting on."""

    def __init__(self, port, folder, home):
        self.port, self.folder, self.home = port, folder, home

    def prepare(self, rows=ROWS, **options):
        prepare(load_labelled(rows, scope=SCOPE, **options), self.port, self.folder, synthetic=True)
        return self

    @property
    def collection(self):
        return StudyFolder(self.folder, self.home)

    def collect(self, **terms):
        return self.collection.collect(self.port, approve(self.folder, **terms))


@pytest.fixture
def owner(open_hosted, tmp_path, home, monkeypatch):
    monkeypatch.setenv(SWITCH_VARIABLE, "1")
    return Owner(open_hosted(max_calls=1, timeout_ms=15000), tmp_path / "run", home)


@pytest.fixture
def refused(hosted, monkeypatch):
    """Checks that an action is refused before any key is read or any request is made."""

    def check(action, error, message):
        before = len(hosted.requests)
        with monkeypatch.context() as patch:
            patch.setattr(endpoint, "read_secret", lambda name: pytest.fail("A key was read."))
            with pytest.raises(error, match=message):
                action()
        assert len(hosted.requests) == before

    return check


def test_a_study_goes_from_a_file_to_a_score(hosted, owner, cli, tmp_path):
    file, run = tmp_path / "study.jsonl", owner.folder
    file.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    preparing = ("collect", "prepare", file, "--output", run, "--provider", "hosted", "--scope", SCOPE)

    assert "--synthetic" in cli(*preparing, status=2).stderr
    assert "0 of 6 rows" in cli(*preparing, "--synthetic").stdout
    dry = cli("collect", "run", run, "--approval", approve(run, max_calls=4), "--dry-run", "--json")
    assert hosted.connections == 0
    done = cli("collect", "run", run, "--approval", approve(run), "--json")
    scored = cli("eval", file, "--decisions", run / "decisions.jsonl", "--json")

    *plans, preview = map(json.loads, dry.stdout.splitlines())
    assert [plan["body"] for plan in plans] == [request.body for request in hosted.requests]
    assert preview["to_reserve"]["input_tokens"] == sum(len(r.content) + 512 for r in hosted.requests)
    assert json.loads(done.stdout)["spent"] == {
        "calls": 6,
        "tokens": 1920,
        "usd": pytest.approx(6 * CALL_USD),
    }
    assert [(line["index"], line["record_id"]) for line in saved(run)] == [(n, f"r{n}") for n in range(6)]
    [result] = [
        result["overall"] for result in json.loads(scored.stdout)["results"] if not result["baseline"]
    ]
    assert (result["judged"], result["accuracy"]["value"]) == (6, 1)
    assert not any(
        KEY.encode() in path.read_bytes() for path in [*run.iterdir(), *owner.home.rglob("*.json")]
    )


def test_typed_rows_send_their_fields_and_never_their_label(hosted, owner):
    rows = [{"a": "It leaked.", "b": 2, "secret": "x", "label": "true"}]
    owner.prepare(rows, questions={"faulty": Noul("Faulty?")}, fields=Fields(state=["a", "b"])).collect()
    assert hosted.requests[0].body["state"] == {"a": "It leaked.", "b": 2}
    assert saved(owner.folder)[0]["answers"]["faulty"]["value"] is True


def test_the_demo_is_previewed_but_never_collected_under_any_name(owner, refused):
    published = json.loads(DEMO.read_text().splitlines()[0])
    owner.prepare([*ROWS, published | {"id": "mine"}])
    assert len(owner.collection.preview(owner.port)[0]) == 7
    refused(owner.collect, ConsentError, "public demo")


@pytest.mark.parametrize("switch", ["", "0", "false"])
def test_collecting_is_off_by_default(owner, refused, monkeypatch, switch):
    monkeypatch.setenv(SWITCH_VARIABLE, switch)
    refused(owner.prepare().collect, ConsentError, SWITCH_VARIABLE)


def test_an_approval_must_be_given_priced_and_for_this_study(owner, refused):
    collection, blank = owner.prepare().collection, owner.folder / "approval.json"
    refused(lambda: collection.collect(owner.port, None), ConsentError, "`approval`")
    refused(lambda: collection.collect(owner.port, blank), ConsentError, "needs a number")
    refused(lambda: owner.collect(output_usd_per_million=None), ConsentError, "output_usd_per_million")
    study = owner.folder / "study.json"
    study.write_text(study.read_text().replace("is red", "is blue"))
    refused(owner.collect, ConsentError, "another study")


def test_the_provider_must_still_be_the_one_prepared(owner, open_hosted, refused):
    owner.prepare()
    owner.port = open_hosted(model="jev-1.14.0")
    refused(owner.collect, IntegrityError, "no longer")
    refused(owner.prepare, InputError, "another study")
    owner.port = open_hosted(egress_scopes=[])
    refused(owner.collect, ConsentError, "egress_scopes")
    with DecisionPort.open("rules") as owner.port:
        refused(owner.prepare, InputError, "not a single hosted")


@pytest.mark.parametrize("change", [{"max_calls": 21}, {"output_usd_per_million": 0}, {"overhead_tokens": 0}])
def test_the_first_approval_fixes_the_budget(owner, refused, change):
    counter = Path(owner.prepare().collect().counter)
    counter.with_name("approval.json").unlink()
    refused(lambda: owner.collect(**change), ConsentError, f"{next(iter(change))} was")


@pytest.mark.parametrize("ceiling", ["max_calls", "max_tokens", "max_usd"])
def test_a_ceiling_holds_even_after_the_run_is_deleted(hosted, owner, ceiling):
    reserve = owner.prepare().collection.preview(owner.port)[1].to_reserve.input_tokens // 6
    terms = {
        ceiling: {"max_calls": 2, "max_tokens": 320 + reserve, "max_usd": CALL_USD + reserve / 1e6}[ceiling]
    }

    first = owner.collect(**terms)
    shutil.rmtree(owner.folder)
    second = owner.prepare().collect(**terms)

    assert (first.collected, second.collected, len(hosted.requests)) == (2, 0, 2)
    assert "ceiling" in second.stopped


def test_usage_past_a_ceiling_stops_the_run(hosted, owner):
    hosted.respond = lambda request: valid_reply(request) | {"usage": {"input_tokens": 1, "cost": 5}}
    status = owner.prepare().collect()
    assert (status.collected, status.spent.usd, len(hosted.requests)) == (1, 5, 1)
    assert "past the ceiling" in status.stopped


def test_a_missing_key_spends_nothing(owner, monkeypatch):
    monkeypatch.delenv(KEY_ENV)
    with pytest.raises(ConfigError):
        owner.prepare().collect()
    assert owner.collection.status().spent == Spend()


def test_failures_stop_the_run_stay_spent_and_are_asked_again(hosted, owner):
    hosted.script.extend([Response(status=413)] + [Response(status=500)] * 3)

    first = owner.prepare().collect()
    with (owner.folder / "decisions.jsonl").open("a") as file:
        file.write('{"cut": ')
    second = owner.collect()

    assert (first.collected, first.spent.calls, "HTTP 500" in first.stopped) == (1, 4, True)
    assert first.spent.tokens == sum(len(request.content) + 512 for request in hosted.requests[:4])
    assert [int(request.body["state"][6]) for request in hosted.requests] == [0, 1, 2, 3, 4, 5, 1, 2, 3]
    assert (second.collected, second.judged, second.stopped) == (6, 5, None)
    assert [line["index"] for line in saved(owner.folder)] == list(range(6))


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b"\xff"),
        lambda path: path.write_text(path.read_text().replace('"tokens":1920', '"tokens":0')),
        lambda path: shutil.rmtree(path.parent),
    ],
)
def test_a_damaged_counter_is_refused_until_it_is_repaired(hosted, owner, refused, damage):
    damage(Path(owner.prepare().collect().counter))
    refused(owner.collect, IntegrityError, "collect repair")
    refused(
        lambda: owner.collection.repair(approve(owner.folder), Spend(5, 2000, 0.5)), InputError, "6 calls"
    )

    owner.collection.repair(approve(owner.folder), Spend(19, 2000, 0.5))
    shutil.rmtree(owner.folder)
    status = owner.prepare().collect()

    assert (status.collected, status.spent.calls, status.repairs) == (1, 20, 1)


def test_a_repair_neither_refunds_nor_raises_the_budget(owner, refused, cli):
    counter = Path(owner.prepare().collect().counter)
    refused(lambda: owner.collection.repair(approve(owner.folder), Spend(6, 0, 1)), InputError, "1920 tokens")
    counter.unlink()
    repair = ("collect", "repair", owner.folder, "--calls", 6, "--tokens", 1920, "--usd", 1, "--approval")
    assert "max_usd was 1" in cli(*repair, approve(owner.folder, max_usd=9), status=2).stderr
    assert "6 calls, 1,920 tokens" in cli(*repair, approve(owner.folder)).stdout


def test_racing_reservations_are_never_lost(owner):
    approval = StudyApproval.load(
        approve(owner.prepare().folder, max_calls=60), owner.collection.study.sha256
    )
    CounterFile(owner.home, approval.study_sha256).open(approval, calls_seen=0)

    def reserve(_):
        return CounterFile(owner.home, approval.study_sha256).ledger(approval, Usage(1)).reserve(Usage())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(reserve, range(80))).count(None) == 60


def start(folder, **terms):
    command = ["collect", "run", folder, "--approval", approve(folder, **terms)]
    return subprocess.Popen([sys.executable, "-m", "synapse_decisions", *command], stdout=subprocess.DEVNULL)


def test_processes_share_one_budget(hosted, owner, tmp_path):
    together = threading.Barrier(2, timeout=60)
    hosted.respond = lambda request: (
        (len(hosted.requests) > 2 or together.wait() >= 0) and valid_reply(request)
    )
    folders = [owner.prepare().folder, shutil.copytree(owner.folder, tmp_path / "other")]

    statuses = [process.wait(120) for process in [start(folder, max_calls=5) for folder in folders]]

    assert statuses == [3, 3]
    assert len(hosted.requests) == owner.collection.status().spent.calls == 5


def test_a_killed_run_resumes_and_its_last_call_stays_spent(hosted, owner, refused):
    reached, killed = threading.Event(), threading.Event()

    def respond(request):
        if len(hosted.requests) == 3:
            reached.set()
            killed.wait(60)
        return valid_reply(request)

    hosted.respond = respond
    with start(owner.prepare().folder) as process:
        try:
            assert reached.wait(60)
            refused(owner.collect, InputError, "Another process")
        finally:
            process.kill()
    killed.set()
    status = owner.collect()

    assert (status.collected, status.spent.calls, len(hosted.requests)) == (6, 7, 7)


def test_a_study_is_held_to_its_approval_and_not_to_a_runs_default_ceiling(hosted, owner):
    hosted.respond = lambda request: valid_reply(request) | {"usage": {"input_tokens": 1, "cost": 2}}
    assert owner.prepare().collect(max_usd=100).collected == 6
