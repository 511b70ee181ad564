"""An error carries a code and its parameters, and each front end words the remedy."""

import ast
import pickle
import re
from collections import defaultdict

import pytest
from places import ROOT

from synapse_decisions import InputError
from synapse_decisions.cli.terms import TERMS as CLI
from synapse_decisions.core.messages import PYTHON, REMEDIES, Message
from synapse_decisions.serving.http.replies import TERMS as HTTP
from synapse_decisions.serving.mcp.wording import TERMS as MCP

SOURCES = [path.read_text("utf-8") for path in (ROOT / "synapse_decisions").rglob("*.py")]


def test_one_error_is_worded_for_each_caller():
    error = InputError("It is unfinished.", "run_unfinished", run="ab12").within("Line 3:")
    error = pickle.loads(pickle.dumps(error))  # Ray hands errors back in this way.
    assert (error.code, error.params) == ("run_unfinished", {"run": "ab12"})
    assert [str(error), error.worded(CLI), error.worded(MCP)] == [
        "Line 3: It is unfinished. Finish it with `resume`='ab12'.",
        "Line 3: It is unfinished. Use: map --resume ab12",
        'Line 3: It is unfinished. Call decision_map with `resume`: "ab12".',
    ]


@pytest.mark.parametrize("terms", [PYTHON, HTTP, MCP])
def test_only_the_command_line_is_told_of_a_flag(terms):
    params = dict.fromkeys(
        re.findall(r"\{(\w+)", " ".join([*REMEDIES.values(), *terms.remedies.values()])), "x"
    )
    assert [code for code in REMEDIES if "--" in terms.word(Message("", code, params))] == []


def test_no_message_of_a_feature_that_a_tool_can_reach_names_a_flag():
    folders = [
        ROOT / "synapse_decisions" / name
        for name in ("core", "inputs", "judging", "port", "providers", "runs")
    ]
    lines = [
        line for folder in folders for path in folder.rglob("*.py") for line in path.read_text().splitlines()
    ]
    assert [line for line in lines if re.search(r'".*(?<![\w!-])--[a-z]', line)] == []


def test_every_error_gives_the_parameters_that_its_remedies_need():
    given = defaultdict(list)
    for call in (
        node for text in SOURCES for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)
    ):
        code = getattr(call.args[1], "value", None) if len(call.args) == 2 else None
        if isinstance(code, str) and getattr(call.func, "id", "").endswith("Error"):
            given[code].append({keyword.arg: "x" for keyword in call.keywords})
    assert len(given) > 25
    for code, uses in given.items():
        assert all(
            terms.word(Message("", code, params)) for params in uses for terms in (PYTHON, CLI, HTTP, MCP)
        )
