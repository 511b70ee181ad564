"""The recipes in examples/rag, each run with its real framework and a real model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from places import ROOT
from servers import start_server

from synapse_decisions import DecisionPort

RECIPES = ROOT / "examples/rag"
PROMPTFOO = Path(sys.prefix) / "promptfoo/node_modules/.bin/promptfoo"
GOOD, BAD = "The shop is closed on Sundays.", "The shop is open on Sundays."
SWITCHES = {
    "HF_HUB_OFFLINE": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
}
# It exits at once, since a library could catch an exception and carry on.
WITHOUT_NETWORK = """
import os, runpy, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(99)

sys.addaudithook(refuse)
del sys.argv[0]
(runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module)(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def run(real_home, tmp_path):
    """Runs a command with the default models, and none of the user's keys, proxies or caches."""
    with DecisionPort.open() as port:
        port.warm().result()  # Any download of the models happens here.
    kept = ("SYNAPSE_DECISION_HOME", "PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
    variables = {name: os.environ[name] for name in kept if name in os.environ} | SWITCHES
    variables |= {"HOME": str(tmp_path), "PROMPTFOO_CONFIG_DIR": str(tmp_path / "promptfoo")}

    def run(*command, status=0, **more):
        done = subprocess.run(
            command, cwd=tmp_path, env=variables | more, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("recipe", ["langchain_gate.py", "llamaindex_gate.py"])
def test_a_gate_passes_the_good_answer_and_replaces_the_bad(run, recipe):
    printed = run(sys.executable, "-c", WITHOUT_NETWORK, RECIPES / recipe)
    assert printed.splitlines() == [GOOD, "I could not find that in the documents."]


def test_pytest_passes_good_answers_and_fails_a_bad_one(run, tmp_path):
    recipe = (RECIPES / "test_answers.py").read_text()
    (tmp_path / "test_good.py").write_text(recipe)
    (tmp_path / "test_bad.py").write_text(recipe.replace(f': "{GOOD}"', f': "{BAD}"'))
    printed = run(sys.executable, "-c", WITHOUT_NETWORK, "pytest", "-q", status=1)
    assert "1 failed, 3 passed" in printed
    assert "FAILED test_bad.py::test_the_sources_support_the_answer[Is the shop open" in printed
    assert f"- {BAD!r}" in printed


def test_promptfoo_passes_the_good_answer_and_names_the_bad_sentence(run, tmp_path):
    if not (PROMPTFOO.exists() and shutil.which("node")):
        assert not os.environ.get("CI"), "CI must install promptfoo"
        pytest.skip("promptfoo is not installed: run `make promptfoo-install`")
    config = shutil.copytree(RECIPES, tmp_path / "rag") / "promptfooconfig.yaml"
    settings = yaml.safe_load(config.read_text())
    half_right = {
        "question": "How long do refunds take, and is the shop open on Sundays?",
        "answer": f"Refunds are paid within five days. {BAD}",
    }
    settings["tests"].append({"vars": settings["tests"][0]["vars"] | half_right})
    config.write_text(yaml.safe_dump(settings))
    # With its telemetry disabled, promptfoo still posts an event that says so. The preload stops that.
    preload = f'--require "{ROOT}/tests/helpers/loopback_only.cjs"'
    with start_server() as server:
        command = (PROMPTFOO, "eval", "-c", config, "-o", "out.json", "--no-share", "--no-cache")
        run(*command, status=100, SYNAPSE_DECISION_URL=server.url, NODE_OPTIONS=preload)
    rows = json.loads((tmp_path / "out.json").read_text())["results"]["results"]
    rows.sort(key=lambda row: row["testIdx"])
    assert [(row["success"], row["score"]) for row in rows] == [(True, 1), (False, 0), (False, 0.5)]
    for row in rows[1:]:
        [listed] = row["gradingResult"]["reason"].splitlines()[1:]
        assert listed.endswith(f": {BAD}")
