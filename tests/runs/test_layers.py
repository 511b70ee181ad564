"""`eval`, `calibrate` and `verify --claims` are runs, with the cache, ceilings, resume and stop rule."""

import json
import re
import signal
import subprocess
import sys
import time

import pytest
from hosted_server import SCOPE, Response, valid_reply

ROWS = 30


@pytest.fixture(params=["eval", "calibrate", "verify"])
def command(request, tmp_path, hosted, configure):
    configure({"jev": hosted.entry(max_concurrency=1)}, network_backends=True)
    rows = [
        {"source": f"Box {n} is red.", "claim": f"Box {n} has a colour.", "label": "supports"}
        for n in range(ROWS)
    ]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (source := tmp_path / "source.txt").write_text("Every box is red.")
    own = {
        "eval": [file],
        "calibrate": [file, "--risk", "0.5", "--output", tmp_path / "fit.json"],
        "verify": ["--claims", file, source],
    }
    return [request.param, *own[request.param], "--provider", "jev", "--scope", SCOPE]


def run_of(stderr):
    return re.search(r"Run (\w+)", stderr)[1]


def unjudged(command):
    """`calibrate` refuses to certify on rows that could not be judged."""
    return 2 if command[0] == "calibrate" else 3


def test_an_interrupted_command_keeps_the_answers_that_it_paid_for(command, hosted, cli):
    def stall(request):
        time.sleep(3 * (len(hosted.requests) == 11))
        return valid_reply(request)

    hosted.respond = stall
    arguments = [sys.executable, "-m", "synapse_decisions", *map(str, command)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while len(hosted.requests) < 11 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        run = run_of(process.communicate()[1])
    assert run_of(cli(*command, "--resume", run).stderr) == run
    cli(*command)
    assert len(hosted.requests) == ROWS + 1


def test_there_is_a_dollar_ceiling_by_default_and_it_holds_over_a_resume(command, hosted, cli):
    hosted.respond = lambda request: valid_reply(request) | {"usage": {"input_tokens": 1, "cost": 2}}
    run = run_of(cli(*command, status=unjudged(command)).stderr)
    cli(*command, "--resume", run, status=unjudged(command))
    assert len(hosted.requests) == 3
    cli(*command, "--resume", run, "--max-usd", 100)
    assert len(hosted.requests) == ROWS


def test_a_provider_that_is_down_stops_the_command(command, hosted, cli):
    hosted.respond = lambda request: Response(status=400)
    cli(*command, status=unjudged(command))
    assert 10 <= len(hosted.requests) <= 12


def test_a_run_of_other_rows_is_not_resumed(command, cli, tmp_path):
    run = run_of(cli(*command).stderr)
    file = tmp_path / "rows.jsonl"
    file.write_text(file.read_text().replace("colour", "lid"))
    assert "had other rows" in cli(*command, "--resume", run, status=2).stderr


@pytest.mark.parametrize("command", ["eval"], indirect=True)
def test_a_resume_counts_what_every_run_of_the_command_spent(command, hosted, configure, cli, tmp_path):
    configure({"jev": hosted.entry(), "big": hosted.entry(model="jev-1.14.0")}, network_backends=True)
    command += ["--provider", "big", "--max-calls", ROWS + 5, "--save-decisions", tmp_path / "saved"]
    second = re.findall(r"Run (\w+)", cli(*command, status=3).stderr)[1]
    cli(*command, "--resume", second, status=3)
    assert len(hosted.requests) == ROWS + 5


@pytest.mark.parametrize("command", ["eval", "verify"], indirect=True)
def test_a_runs_rows_keep_the_ids_and_lines_of_the_file(command, cli, tmp_path):
    row = {"source": "A box.", "claim": "A box.", "label": "supports"}
    (tmp_path / "rows.jsonl").write_text("\n\n".join(json.dumps(row | {"id": name}) for name in "ab"))
    rows = map(json.loads, cli("results", run_of(cli(*command).stderr), "--json").stdout.splitlines())
    assert [(row["record_id"], row["line"]) for row in rows] == [("a", 1), ("b", 3)]
