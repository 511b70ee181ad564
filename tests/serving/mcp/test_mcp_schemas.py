"""The tools' schemas, and the shapes of call that agent hosts send."""

import json
import re

import jsonschema
import pytest
from agent import LATE, TEAM
from mcp_site import CANARY, ROWS, agent, site  # noqa: F401

# ruff: noqa: F811


def test_the_tools_have_plain_schemas_and_truthful_annotations(agent):
    tools = agent.tools()
    hints = {n: (t.annotations.read_only_hint, t.annotations.open_world_hint) for n, t in tools.items()}
    assert hints == {
        "classify": (True, True),
        "verify": (True, True),
        "decision": (True, True),
        "decision_map": (False, True),
        "decision_results": (False, False),
    }
    for tool in tools.values():
        for schema in (tool.input_schema, tool.output_schema):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["properties"]
            assert "$ref" not in json.dumps(schema)
        assert not re.search("scope|url|key|store", " ".join(tool.input_schema["properties"]))
    takes = tools["decision"].input_schema
    assert takes["properties"]["provider"]["enum"] == ["tiny", "rules", "hosted"]
    assert "fail_at" in takes["properties"]["policy"]["description"]
    jsonschema.validate({"state": "text", "questions": LATE | TEAM, "policy": {"bad": ["true"]}}, takes)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"state": "text", "questions": {"late": {"type": "boolean"}}}, takes)


def subschemas(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for one in (*inner, schema.get("items"), schema.get("additionalProperties")):
        if isinstance(one, dict):
            yield from subschemas(one)


def test_the_schemas_keep_to_what_the_strictest_hosts_take(agent):
    for tool in agent.tools().values():
        for schema in (tool.input_schema, tool.output_schema):
            jsonschema.Draft7Validator.check_schema(schema)
            assert (schema["type"], "anyOf" in schema) == ("object", False)
            for node in subschemas(schema):
                assert not node.keys() & {"oneOf", "allOf", "not", "const", "prefixItems", "$defs"}
                assert node.get("type") != "array" or node["items"].keys() & {"type", "anyOf"}
                assert "enum" not in node or {node["type"], *map(type, node["enum"])} == {"string", str}
        for node in subschemas(tool.input_schema):
            assert isinstance(node.get("type"), str) != ("anyOf" in node)
            assert node.get("type") != "null"
            assert not node.keys() & {"exclusiveMinimum", "exclusiveMaximum", "propertyNames"}
            assert set(node.get("required", ())) <= node.get("properties", {}).keys()


def test_questions_may_be_a_list_with_ids(agent, site):
    listed = [{"id": "late", **LATE["late"], "with_confidence": True}, {"id": "team", **TEAM["team"]}]
    asked = {"state": "Late.", "questions": listed, "provider": "hosted"}
    takes = agent.tools()["decision"].input_schema
    jsonschema.validate(asked, takes)
    assert "with_confidence" in json.dumps(takes)
    answers = agent.call("decision", **asked)["answers"]
    assert (answers["late"]["confidence"], answers["team"]["value"]) == (0.75, "billing")
    for bad in ([listed[0], listed[0]], [listed[0], LATE["late"]]):
        assert "`questions[1]` needs an `id`" in agent.refused("decision", state="Late.", questions=bad)


def test_a_call_in_another_plugins_shape_is_shown_the_right_one(agent, site):
    foreign = {
        "source": {"path": "tickets.csv"},
        "project": ["body"],
        "questions": [{"id": "late", **LATE["late"], "withConfidence": False}],
        "policy": {"reviewAt": 0.6, "failAt": 0.99},
        "output": {"path": "triage.csv"},
        "concurrency": 8,
        "provider": "hosted",
    }

    def shown(tool, **arguments):
        message = agent.refused(tool, **arguments)
        return json.loads(message[message.index("{") :])

    assert shown("decision_map", source={"path": "a.csv", "sample": 3}) == {"file": "a.csv", "sample": 3}
    reply = agent.call("decision_map", **shown("decision_map", **foreign))
    assert (reply["summary"]["verdicts"]["REVIEW"], reply["export"]["rows"]) == (ROWS, ROWS)
    again = shown("decision_results", run=reply["summary"]["run"], policy={"failAt": 0.9})
    assert agent.call("decision_results", **again)["summary"]["verdicts"]["FAIL"] == ROWS
    assert CANARY not in agent.refused("decision", state=CANARY, questions=LATE, policy={"failAt": 0.9})
