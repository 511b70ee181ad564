"""`mode`, the servers that follow it, and what a server does before its first call."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from agent import LATE, connect, variables, write_foreign_fit
from click.testing import CliRunner
from hosted_server import SCOPE
from places import ROOT
from processes import eventually, is_running, saboteur, workers

from synapse_decisions.cli.commands.mode import command
from synapse_decisions.core.errors import ConfigError, InputError
from synapse_decisions.core.questions import Relation
from synapse_decisions.serving.mode import read_mode

CHANGED = "notifications/tools/list_changed"
PAIR = {"source": "The parcel came late.", "claim": "The parcel came late."}


def mode(*arguments):
    result = CliRunner().invoke(command, [*arguments, "--json"], catch_exceptions=False)
    state = json.loads(result.output)
    return state["on"], state["alias"]


def test_the_alias_outlasts_off_and_must_be_exposed(configure, home):
    config = configure({}, serving={"aliases": ["local", "rules"]})
    assert mode("status") == (True, None)
    assert not (home / "mode.json").exists()
    assert mode("on", "rules") == (True, "rules")
    with pytest.raises(InputError, match=r"local, rules.*serving\.aliases"):
        mode("on", "local-multilingual")
    config.write_text("broken")
    assert [mode("off"), mode("status")] == [(False, "rules")] * 2
    assert [mode("on"), mode("on", "--default")] == [(True, "rules"), (True, None)]


@pytest.mark.parametrize(
    "content",
    ["", "{}", '{"schema": "synapse.mode/2", "on": true}', '{"schema": "synapse.mode/1", "on": 1}', None],
)
def test_a_damaged_file_is_an_error_that_switching_mends(home, content):
    path = home / "mode.json"
    path.symlink_to("missing") if content is None else path.write_text(content)
    with pytest.raises(ConfigError, match=r"tools are off.*mode\.json.*mode on"):
        mode("status")
    assert mode("off") == (False, None)


def test_a_version_1_mode_opens(home):
    shutil.copy(ROOT / "fixtures/formats/mode-1.json", home / "mode.json")
    assert (read_mode(home).on, read_mode(home).alias) == (False, "local-multilingual")


def test_without_the_extra_mode_works_and_mcp_names_it():
    def run(*arguments):
        program = "import sys; sys.modules['mcp'] = None; from synapse_decisions.cli.main import main; main()"
        return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)

    assert run("mode", "on", "local").stdout == "The tools are on. Provider: local.\n"
    refused = run("mcp")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert re.fullmatch(r"Error: .*\[mcp\] extra.*\n", refused.stderr)


def test_a_bad_root_stops_the_server_from_starting(cli, configure):
    assert "empty" in cli("mcp", "--root", "", status=2).stderr
    assert "inside the workspace" in cli("mcp", "--root", configure({}).parent, status=2).stderr


def test_a_running_server_follows_the_mode(configure, home, hosted):
    providers = {"hosted": hosted.entry(), "words": {"kind": "rules"}}
    serving = {"aliases": ["hosted", "rules"], "scope": SCOPE}
    config = configure(providers, network_backends=True, serving=serving)

    with connect(variables(home, config)) as agent:

        def noticed(change):
            agent.notices.clear()
            change()
            eventually(lambda: CHANGED in agent.notices)
            return agent.tools()

        def answerer(**named):
            return agent.call("classify", **PAIR, **named)["provenance"]["steps"][0]["provider"]

        assert agent.client.server_capabilities.tools.list_changed
        assert answerer() == "hosted"
        hosted.requests.clear()
        tools = noticed(lambda: mode("on", "rules"))
        assert "Default: rules" in tools["classify"].input_schema["properties"]["provider"]["description"]
        assert answerer() == "rules"

        assert noticed(lambda: mode("off")) == {}
        assert "switched these tools off" in agent.refused("classify", **PAIR, provider="hosted")
        assert noticed(lambda: (home / "mode.json").write_text("{")) == {}
        assert "mode file cannot be used" in agent.refused("classify", **PAIR)

        configure(providers, serving={"aliases": ["words"]})
        assert len(noticed(lambda: mode("on", "words"))) == 5
        assert "does not expose" in agent.refused("classify", **PAIR)
        assert answerer(provider="rules") == "rules"
        assert not hosted.requests


def test_a_call_is_not_held_to_a_local_providers_time(configure, tiny_entry, home, tmp_path, cli):
    configure({"tiny": tiny_entry})
    cli("models", "pull", "tiny")
    config = configure({"tiny": tiny_entry | saboteur(tmp_path) | {"threads": 1, "timeout_ms": 2000}})
    questions = {str(n): {"type": "noul", "instructions": f"Parcel {n} came."} for n in range(25)}
    with connect(variables(home, config)) as agent:
        reply = agent.call("decision", state="slow " + "a b " * 70, questions=questions)
    assert reply["usage"]["latency_ms"] > 2000
    assert all(answer["probabilities"] for answer in reply["answers"].values())


def test_a_bare_server_starts_light_takes_text_only_and_tells_subscribers(tiny, home):
    fit = write_foreign_fit(tiny.with_name("fit.json"), Relation("any claim"))
    environment = variables(home, tiny, PYTHONPROFILEIMPORTTIME="1")
    with connect(environment, "--calibration", fit, protocol="auto") as agent:
        tools = agent.tools()
        imported = set(re.findall(r"\| +(\w+)", tiny.with_name("stderr").read_text()))
        assert "mcp" in imported
        assert not imported & {"numpy", "sqlalchemy", "onnxruntime", "tokenizers", "httpx", "huggingface_hub"}
        assert not workers(agent.process.pid)
        assert [tool.annotations.open_world_hint for tool in tools.values()] == [False] * 5

        for tool, arguments in {
            "classify": {"claim": "Any.", "source_file": "README.md"},
            "verify": {"claim": "Any.", "paths": ["."]},
            "decision_map": {"file": "rows.csv", "questions": LATE},
            "decision_results": {},
        }.items():
            assert "--root DIR" in agent.refused(tool, **arguments)
        reply = agent.call("verify", claim="It came late.", sources={"note": "The parcel came late."})
        assert reply["answers"]["relation"]["coverage"]["sources"] == 1
        assert "short sources only" in reply["answers"]["relation"]["notes"][0]
        assert not (home / "store").exists()
        [worker] = workers(agent.process.pid)

        async def next_change():
            async with agent.client.listen(tools_list_changed=True) as events:
                mode("off")
                return await anext(aiter(events))

        assert type(agent.portal.start_task_soon(next_change).result(30)).__name__ == "ToolsListChanged"
        assert agent.tools() == {}
    eventually(lambda: not is_running(worker))
