"""`map` and the commands around it, as processes: killed, interrupted and out of disk."""

import json
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest
from hosted_server import SCOPE, valid_reply

from synapse_decisions import Job, Runs

CLASSIFY = ("--source-field", "source", "--claim-field", "claim")


def write_rows(path, count):
    rows = (
        f"{n:05},Order {n} is {'not ' * (n % 3 == 0)}here.,{'The order is here.' * bool(n % 50)}\n"
        for n in range(count)
    )
    path.write_text("id,source,claim\n" + "".join(rows))
    return path


def start(*arguments):
    command = [sys.executable, "-m", "synapse_decisions", "map", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    return process, process.stderr.readline().split()[1]


def essence(path):
    rows = map(json.loads, path.read_text().splitlines())
    return [
        (r["index"], r["record_id"], r["verdict"], r["error"], r["answers"]["relation"] | {"cached": 0})
        for r in rows
    ]


def assert_logged_once(run_id):
    with Runs.open() as runs:
        logged = runs.store.history.find(execution=run_id, limit=10_000)
        asked = [row.decision.id for row in runs.get(run_id).rows() if row.status != "error"]
    assert sorted(entry.id for entry in logged) == sorted(asked)


def test_a_run_killed_at_random_points_equals_an_unbroken_one(cli, tmp_path):
    source, chance = write_rows(tmp_path / "in.csv", 8000), random.Random(1)
    arguments, counts = [source, *CLASSIFY, "--provider", "rules"], []
    with Runs.open() as runs:
        for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
            process, run_id = start(*arguments)
            while runs.get(run_id).count() <= max(counts, default=0) and process.poll() is None:
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.05))
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[1]
            counts.append(runs.get(run_id).count())
            arguments = ["--resume", run_id]
    assert 0 < counts[0] < counts[1] < 8000
    cli("map", *arguments, "--output", tmp_path / "broken.jsonl", status=3)
    cli(
        "map",
        source,
        *CLASSIFY,
        "--provider",
        "rules",
        "--no-cache",
        "-o",
        tmp_path / "whole.jsonl",
        status=3,
    )
    assert essence(tmp_path / "broken.jsonl") == essence(tmp_path / "whole.jsonl")
    assert_logged_once(run_id)


@pytest.mark.parametrize("options", [(), ("--no-cache",)])
def test_a_kill_costs_only_the_hosted_calls_in_flight(cli, tmp_path, configure, hosted, options):
    configure({"hosted": hosted.entry(max_concurrency=4)}, network_backends=True)
    reached, released = threading.Event(), threading.Event()

    def respond(request):
        if len(hosted.requests) > 25:
            reached.set()
            released.wait(60)
        return valid_reply(request)

    hosted.respond = respond
    source = write_rows(tmp_path / "in.csv", 50)
    process, run_id = start(source, *CLASSIFY, "--provider", "hosted", "--scope", SCOPE, *options)
    assert reached.wait(60)
    process.kill()
    process.communicate()
    released.set()
    summary = json.loads(cli("map", "--resume", run_id, "--json", status=3).stdout)
    sent = Counter(request.content for request in hosted.requests)
    assert (len(sent), summary["statuses"]["answered"]) == (49, 49)
    assert 49 < sent.total() <= summary["calls"] <= 49 + 4


def test_a_full_disk_stops_the_run_cleanly_and_it_resumes(cli, tmp_path):
    source, output = write_rows(tmp_path / "in.csv", 4000), tmp_path / "out.jsonl"

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    failed = cli(
        "map", source, *CLASSIFY, "--provider", "rules", "-o", output, status=2, preexec_fn=small_disk
    )
    run_id = failed.stderr.split()[1]
    assert "free space" in failed.stderr
    assert f"--resume {run_id}" in failed.stderr
    assert not output.exists()
    original = source.read_text()
    source.write_text(original + "x,y,z\n")
    assert "has changed" in cli("map", "--resume", run_id, status=2).stderr
    source.write_text(original)
    cli("map", source, *CLASSIFY, "--resume", run_id, "-o", output, status=3)
    assert [row[0] for row in essence(output)] == list(range(4000))
    assert_logged_once(run_id)
    whole = output.read_bytes()
    assert "Cannot write" in cli("results", run_id, "-o", output, status=2, preexec_fn=small_disk).stderr
    assert output.read_bytes() == whole
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.jsonl"]


def test_from_a_file_to_an_explained_outcome(cli, tmp_path):
    (source := tmp_path / "in.csv").write_text(
        "id;body\n007;The parcel was late.\n\x1b[31m8;The parcel was not late.\n"
    )
    (questions := tmp_path / "q.yaml").write_text("late: {type: noul, instructions: The parcel was late.}")
    job = ("map", source, "--questions", questions, "--provider", "rules")
    assert "The provider sees: The parcel was late." in cli(*job, "--sample", 1).stdout
    assert json.loads(cli(*job, "--dry-run", "--json").stdout)["to_ask"] == 2
    assert "'id', 'body'" in cli(*job, "--project", "bdy", status=2).stderr
    assert "never overwritten" in cli(*job, "--output", source, status=2).stderr
    result = cli(*job, "--fail-on", "fail", status=1)
    assert "TRUE counts as the bad outcome" in result.stderr
    assert "PASS 1  REVIEW 0  FAIL 1" in result.stdout
    assert "parcel" not in result.stdout
    run_id = json.loads(cli("results", "--json").stdout)["run"]
    assert "\\x1b[31m8" in cli("results", run_id[:6], "--verdict", "FAIL", "--bad", "false").stdout
    row = json.loads(cli("results", run_id, "--verdict", "fail", "--json").stdout)
    assert row["record_id"] == "007"
    cli("outcome", row["id"], "incorrect", "--actual", "false", "--note", "[red]on time")
    cli("results", run_id, "--delete")
    assert "outcome: late: incorrect, actually false ([red]on time)" in cli("explain", row["id"]).stdout
    assert "n0 -.->|outcome| n1" in cli("explain", row["id"], "--mermaid").stdout
    assert json.loads(cli("explain", "--outcome", "incorrect", "--json").stdout)["choice"] == {"late": True}
    assert json.loads(cli("cache", "clear", "--json").stdout)["removed"] == 2


def test_a_single_call_is_recorded_and_given_a_verdict_only_when_asked(cli, home, tmp_path):
    (questions := tmp_path / "q.yaml").write_text("late: {type: noul, instructions: It was late.}")
    ask = ("ask", "--questions", questions, "--state", "It was late.", "--provider", "rules", "--json")
    plain = json.loads(cli(*ask).stdout)
    assert "verdict" not in plain
    assert not (home / "store").exists()
    asked = json.loads(
        cli(*ask, "--execution", "job", "--rationale", "A refund", "--fail-on", "fail", status=1).stdout
    )
    assert (asked["verdict"], asked["answers"]) == ("FAIL", plain["answers"])
    entry = json.loads(cli("explain", "--execution", "job", "--json").stdout)
    assert (entry["id"], entry["origin"], entry["rationale"]) == (asked["id"], "ask", "A refund")


def test_a_gate_on_results_fails_where_rows_were_not_judged(cli, hosted, configure, tmp_path):
    configure({"hosted": hosted.entry()}, network_backends=True)
    (rows := tmp_path / "rows.csv").write_text("source,claim\nIt is.,It is.\n")
    options = ("--provider", "hosted", "--scope", SCOPE, "--json")
    run = json.loads(cli("map", rows, *CLASSIFY, *options, "--max-calls", 0, status=3).stdout)["run"]
    for view in ((), ("--json",), ("--summary",), ("--verdict", "PASS")):
        cli("results", run, "--fail-on", "fail", *view, status=3)
    cli("map", "--resume", run, "--max-calls", 1)
    assert "partial" not in json.loads(cli("results", run, "--fail-on", "fail", "--json").stdout)


def test_the_rows_of_an_unfinished_run_say_that_they_are_partial(cli, rules):
    with Runs.open() as runs:
        job = Job(source_field="text", claim_field="text")
        runner = runs.prepare(rules, [{"text": f"Order {n} came."} for n in range(2000)], job).start()
        runner.on_row = lambda row: runner.stop()
        runner.execute()
    listed = cli("results", runner.id, "--json", status=3)
    assert [json.loads(line)["partial"] for line in listed.stdout.splitlines()] == [True]
    assert f"--resume {runner.id}" in listed.stderr
    cli("results", runner.id, "--summary", "--fail-on", "fail", status=3)
    assert "unfinished" in cli("results", runner.id, "--compare", runner.id, status=2).stderr
