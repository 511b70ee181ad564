"""Long runs: stopping them, resuming them on another server, and the ceilings on what they spend."""

import json
import re
import signal
import subprocess
import sys
import time

import pytest
from agent import LATE, connect, variables
from hosted_server import INPUT_TOKENS, SCOPE, valid_reply
from processes import eventually, is_running

from synapse_decisions import Runs
from synapse_decisions.serving.mode import switch

ROWS = 60
ASKED = {"file": "rows.csv", "questions": LATE}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "rows.csv").write_text(
        "id,text\n" + "".join(f"{n},Parcel {n} was late\n" for n in range(ROWS))
    )
    return tmp_path


def stored_rows():
    with Runs.open() as runs:
        [run] = runs.latest()
        return run.state, run.count()


def test_a_run_survives_cancelling_switching_off_a_signal_and_the_clients_exit(configure, home, hosted, root):
    entry = hosted.entry(max_concurrency=1, timeout_ms=15_000)
    serving = {"aliases": ["hosted", "rules"], "scope": SCOPE}
    environment = variables(home, configure({"hosted": entry}, network_backends=True, serving=serving))
    pace = {"seconds": 0.2}

    def slowly(request):
        time.sleep(pace["seconds"])
        return valid_reply(request)

    hosted.respond = slowly

    def under_way(agent, **arguments):
        """Once it has stored more rows than there were."""
        before, reports = stored_rows()[1] if "resume" in arguments else 0, []
        pending = agent.start("decision_map", on_progress=reports.append, **arguments)
        eventually(lambda: reports and reports[-1][0] > before)
        return pending

    def has_stopped():
        calls = len(hosted.requests)
        time.sleep(0.6)
        return len(hosted.requests) == calls

    with connect(environment, "--root", root) as agent:
        pending = under_way(agent, **ASKED)
        agent.portal.call(agent.client.session.send_ping)
        assert agent.call("classify", source="It is late.", claim="It is late.", provider="rules")["answers"]
        [listed] = agent.call("decision_results")["runs"]
        assert pending.cancel()
        eventually(has_stopped)
        assert stored_rows()[0] == listed["state"] == "unfinished"
        assert "`resume`" in agent.refused("decision_results", run=listed["run"], output="early.csv")
        resume = {"resume": listed["run"], "output": "out.jsonl"}

        before = stored_rows()[1]
        timed = agent.call("decision_map", max_seconds=0.001, **resume)
        assert before < timed["summary"]["rows"] < ROWS
        assert listed["run"] in timed["warnings"][0]

        pending = under_way(agent, **resume)
        checking = agent.start(
            "verify", claim="Parcel 7 was late. " * 40, sources={"a": "Parcel 7 was late."}
        )
        eventually(lambda: any("relation" in request.body["questions"] for request in hosted.requests))
        switch(home, on=False)
        assert "was stopped" in checking.result().content[0].text
        assert pending.result().structured_content["summary"]["state"] == "unfinished"
        switch(home, on=True)

        under_way(agent, **resume)
        agent.process.send_signal(signal.SIGTERM)
        eventually(lambda: not is_running(agent.process))

    # The SDK's client cancels its requests before it leaves. One that crashes just closes the pipe.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-m", "synapse_decisions", "mcp", "--root", root], **pipes
    ) as server:
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "t", "version": "1"},
        }
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "decision_map", "arguments": resume}},
        ):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
        before = stored_rows()[1]
        eventually(lambda: stored_rows()[1] > before)
        assert (server.communicate(timeout=30)[1], server.returncode) == ("", 0)
    state, rows = stored_rows()
    assert (state, (root / "out.jsonl").exists()) == ("unfinished", False)

    pace["seconds"] = 0
    with connect(environment, "--root", root) as agent:
        hosted.requests.clear()
        finished = agent.call("decision_map", **resume)["summary"]
    assert (finished["state"], finished["statuses"]["answered"]) == ("finished", ROWS)
    assert len(hosted.requests) <= ROWS - rows
    exported = (root / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["record_id"] for line in exported] == list(map(str, range(ROWS)))


def test_the_runs_ceiling_and_the_servers_both_hold(configure, home, hosted, root):
    entry = hosted.entry(
        max_concurrency=1, input_usd_per_million=1e6 / INPUT_TOKENS, output_usd_per_million=0
    )
    serving = {"aliases": ["hosted"], "scope": SCOPE, "max_usd": 10}  # A call costs a dollar.
    config = configure({"hosted": entry}, network_backends=True, serving=serving)
    with connect(variables(home, config), "--root", root) as agent:
        own = agent.call("decision_map", max_usd=4, **ASKED)["summary"]
        assert 0 < len(hosted.requests) <= 4
        assert re.search(r"ceiling of \$4\..*`max_usd`", own["problems"][0]["detail"])
        raised = agent.call("decision_map", resume=own["run"], max_usd=1000)["summary"]
        assert 4 < len(hosted.requests) <= 10
        assert raised["unjudged"] == ROWS - len(hosted.requests)
        assert "ceiling of $10. It is the operator's" in raised["problems"][0]["detail"]
        spent = len(hosted.requests)
        single = agent.call("decision", state="Another parcel was late.", questions=LATE)
        assert (single["answers"]["late"]["reason"], len(hosted.requests)) == ("budget_exhausted", spent)


def test_with_no_scope_from_the_operator_nothing_is_sent(configure, home, hosted, root, cli):
    config = configure({"hosted": hosted.entry()}, network_backends=True, serving={"aliases": ["hosted"]})
    (questions := root / "questions.json").write_text(json.dumps(LATE))
    owners = ("map", root / "rows.csv", "--questions", questions, "--provider", "rules", "--scope", SCOPE)
    run_id = json.loads(cli(*owners, "--json").stdout)["run"]
    with connect(variables(home, config), "--root", root) as agent:
        assert "`serving.scope`" in agent.refused("decision", state="It was late.", questions=LATE)
        assert "`serving.scope`" in agent.refused("verify", claim="It was late.", paths=["rows.csv"])
        assert "`serving.scope`" in agent.refused("decision_map", **ASKED)
        assert "scope" in agent.refused("decision_map", from_run=run_id, only=["abstained", "fail"])
    assert not hosted.requests
