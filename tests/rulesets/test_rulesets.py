"""Rulesets, against a real server on loopback and a real worker."""

import json
import runpy
import threading

import pytest
import yaml
from hosted_server import KEY_ENV, MODELS, Response, valid_reply
from places import ROOT
from workflows import MESSAGE, TEXT, closed, evaluation, policy, target

from synapse_decisions import ConfigError, InputError, IntegrityError, Rulesets, load_request

EXAMPLE = ROOT / "examples" / "rulesets"
TWO = {"evaluations": [evaluation("late"), evaluation("again")]}
BUSY = Response(status=503, headers={"retry-after-ms": "1"})


def run(request):
    with Rulesets.open(queue=False) as rulesets:
        return rulesets.run(request)


def test_an_allow_sends_only_projected_fields_and_executes_nothing(make_request, hosted, command):
    [result] = command("rulesets", "run", make_request(), "--json", "--require", "allow").json

    assert (result["route"], result["reason"], result["reservations"]) == ("allow", "late", 1)
    assert result["action"] == {"name": "apologise", "status": "unexecuted"}
    [sent] = hosted.requests
    assert sent.body["state"] == MESSAGE
    assert sent.content.count(b"canary") == 1
    assert "canary" not in json.dumps(result)


def test_the_exit_status_tells_a_failed_check_from_a_failed_call(make_request, hosted, command):
    hosted.top = 0.6
    assert "review (low-confidence)" in command("rulesets", "run", make_request()).out
    command("rulesets", "run", make_request(), "--require", "allow", status=1)
    hosted.script.append(Response(status=400))
    assert "review (provider-error)" in command("rulesets", "run", make_request(), status=3).out
    assert "new binding" in command("rulesets", "run", make_request(), "--provider", "local", status=2).err


@pytest.mark.parametrize("subject", [None, "", " \u200b", {"late": "a", "again": "b"}, {"late": "a"}])
def test_mixed_or_missing_subjects_are_denied_before_any_call(make_request, hosted, subject):
    result = run(make_request(ruleset=TWO, subject=subject))

    assert (result.route, result.reason, result.result) == ("deny", "multi-subject-batch-rejected", None)
    assert (result.usage.calls, result.reservations, hosted.requests) == (0, 0, [])


@pytest.mark.parametrize(
    "given", [{"message": "hi", "extra": "canary"}, {"message": ["canary"]}, {}, "canary"]
)
def test_input_is_validated_before_inference_and_never_quoted(make_request, hosted, given):
    with pytest.raises(InputError, match="does not fit") as raised:
        run(make_request(input=given))
    assert "canary" not in str(raised.value)
    assert not hosted.requests


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (None, "projection-policy-missing"),
        *(
            ({name: "other"}, "projection-mismatch")
            for name in ("provider", "model", "origin", "region", "purpose")
        ),
        ({"fields": ["/note"]}, "projection-field-denied"),
    ],
)
def test_egress_needs_a_matching_policy(make_request, hosted, changes, reason):
    result = run(make_request(projections=[policy(hosted, **changes)] if changes else []))

    assert (result.route, result.reason, result.result, hosted.requests) == ("deny", reason, None, [])


def test_a_policy_does_not_replace_the_owners_consent(make_request, hosted, command):
    assert (
        "Nothing was sent" in command("rulesets", "run", make_request(), "--scope", "private", status=2).err
    )
    assert "Nothing was sent" in command("rulesets", "run", make_request(), "--offline", status=2).err
    assert not hosted.requests


def test_a_logical_credential_must_be_the_providers_own(make_request, hosted):
    binding = {"targets": [target(credential="jev-key")]}
    with pytest.raises(ConfigError, match="jev-key"):
        run(make_request(binding=binding, credentials={"jev-key": "HOME"}))
    assert not hosted.requests
    assert run(make_request(binding=binding, credentials={"jev-key": KEY_ENV})).route == "allow"


def test_an_answer_without_probabilities_is_never_allowed(make_request, hosted, configure):
    configure({"hosted": hosted.entry("llm", accept_without_probabilities=True)}, network_backends=True)

    result = run(make_request(projections=[policy(hosted, model=MODELS["llm"])]))

    assert result.result.decisions[0].answers["late"].status == "answered"
    assert (result.route, result.reason) == ("review", "no-probabilities")


@pytest.mark.parametrize(("top", "requests"), [(0.95, 2), (0.05, 1), (0.6, 1)])
def test_a_dependent_evaluation_is_asked_only_after_its_answer(make_request, hosted, top, requests):
    hosted.top = top
    staged = {"evaluations": [evaluation("late"), evaluation("again", when={"late": True})]}

    result = run(make_request(ruleset=staged))

    assert len(hosted.requests) == result.usage.calls == requests
    assert result.result.evaluations["again"].status == ("accepted" if requests == 2 else "skipped")


@pytest.mark.parametrize(
    ("each", "total", "calls", "route"), [(2, 8, 3, "allow"), (2, 2, 2, "review"), (1, 8, 2, "review")]
)
def test_attempts_are_limited_for_each_target_and_in_total(make_request, hosted, each, total, calls, route):
    hosted.script.extend([BUSY, BUSY])
    binding = {
        "targets": [target(max_attempts=each)] * 2,
        "total": {"max_attempts": total, "timeout_ms": 9000},
    }

    result = run(make_request(binding=binding))

    assert (len(hosted.requests), result.reservations, result.route) == (calls, calls, route)


@pytest.mark.parametrize(
    "binding", [{"targets": [target(timeout_ms=50)]}, {"total": {"max_attempts": 8, "timeout_ms": 50}}]
)
def test_time_is_limited_for_each_target_and_in_total(make_request, hosted, binding):
    release = threading.Event()
    hosted.respond = lambda request: (release.wait(2), valid_reply(request))[1]

    result = run(make_request(binding=binding))
    release.set()

    assert (result.route, result.reason) == ("review", "timeout")


def test_a_pin_survives_a_new_layout_but_no_change(make_request, tmp_path, command):
    request, path = make_request(), tmp_path / "definition.json"
    before = load_request(request).pins
    definition = json.loads(path.read_text())
    path.write_text(json.dumps(definition, sort_keys=True))
    assert load_request(request).pins == before

    path.write_text(json.dumps(definition | {"version": "1.0.1"}))
    with pytest.raises(IntegrityError, match="rulesets pin"):
        load_request(request)
    assert "Pin the request" in command("rulesets", "pin", path, status=2).err
    command("rulesets", "pin", request)
    assert load_request(request).pins.ruleset != before.ruleset


def test_pinning_yaml_keeps_its_comments_and_gives_the_digest_of_the_json(make_request, tmp_path, command):
    expected = load_request(make_request()).pins.ruleset
    ruleset = json.loads((tmp_path / "ruleset.json").read_text()) | {"evaluations": [evaluation("late")]}
    (tmp_path / "ruleset.yaml").write_text("# A comment.\n" + yaml.safe_dump(ruleset))
    request = tmp_path / "request.json"
    request.write_text(json.dumps(json.loads(request.read_text()) | {"ruleset": "ruleset.yaml"}))
    assert "does not pin" in command("rulesets", "run", request, status=2).err

    command("rulesets", "pin", request)

    assert (tmp_path / "ruleset.yaml").read_text().startswith("# A comment.")
    assert load_request(request).pins.ruleset == expected


@pytest.mark.parametrize(
    ("ruleset", "message"),
    [
        ({"input_schema": {"type": "object", "properties": {"message": TEXT}}}, "must be closed"),
        ({"input_schema": closed(message={"$ref": "other.json"})}, "another document"),
        ({"input_schema": closed(message={"$ref": "#/type"})}, "no schema in this one"),
        ({"input_schema": closed(message={"type": "words"})}, "not a JSON Schema"),
        ({"input_schema": closed(message={"properties": {}})}, "must be closed"),
        ({"input_schema": closed(message={"type": ["object", "null"], "properties": {}})}, "must be closed"),
        ({"input_schema": closed(message=TEXT | {"maxlength": 9})}, "'maxlength', which is not checked"),
        ({"input_schema": closed(message=TEXT | {"format": "url"})}, "'url', which is not checked"),
        ({"evaluations": [evaluation("late", when={"late": True})]}, "listed before it"),
        ({"evaluations": [evaluation("late")] * 2}, "used twice"),
        ({"evaluations": [evaluation("late", acceptance={"threshold": 2})]}, "from 0 to 1"),
        ({"rules": [{"when": {"late": "yes"}, "route": "deny", "reason": "x"}]}, "is never 'yes'"),
        ({"otherwise": {"route": "allow"}}, "`otherwise.route` must be"),
        ({"gates": [{"kind": "denial", "input": "/note", "patterns": ["("], "reason": "x"}]}, "regular expr"),
        (
            {
                "gates": [
                    {"kind": "denial", "input": "/note", "if_present": "/nte", "values": ["a"], "reason": "x"}
                ]
            },
            "/nte",
        ),
    ],
)
def test_a_faulty_ruleset_is_refused_when_it_is_loaded(make_request, ruleset, message):
    with pytest.raises(InputError, match=message):
        load_request(make_request(ruleset=ruleset))


@pytest.mark.parametrize(
    "account",
    [
        {"$ref": "#/$defs/named"},
        {"anyOf": [{"$ref": "#/$defs/named"}, {"type": "null"}]},
        closed(name=TEXT) | {"type": ["object", "null"], "if": {"properties": {"name": TEXT}}},
    ],
)
def test_a_mistyped_pointer_cannot_switch_a_gate_off(make_request, account):
    def load(pointer):
        gate = {"kind": "denial", "input": "/message", "if_present": pointer, "values": ["a"], "reason": "x"}
        schema = closed(message=TEXT, account=account) | {"$defs": {"named": closed(name=TEXT)}}
        return load_request(make_request(ruleset={"input_schema": schema, "gates": [gate]}))

    assert load("/account/name")
    for pointer in ("/account/nmae", "/account/name/first"):
        with pytest.raises(InputError, match="has no field"):
            load(pointer)


@pytest.mark.parametrize(
    ("account", "route"),
    [
        *((text, "deny") for text in ("blocked", " BLOCKED ", "bloc\u200bked", "ｂｌｏｃｋｅｄ", None)),
        *((text, "deny") for text in ("blocked\ufe0f", "bloc\x00ked", "a\nbcc: b", "a\u202eb")),
        *((value, "deny") for value in (4711, 4711.0, {"blocked": True}, [["blocked"]])),
        *((value, "allow") for value in ("unblocked", "a bcc: b", 4711.5, {"name": "open"})),
    ],
)
def test_a_denial_holds_however_it_is_spelled_and_when_its_field_is_absent(make_request, account, route):
    denied = {"values": ["Blocked", "4711"], "patterns": [r"\nbcc:", r"\u202e"]}
    ruleset = {
        "input_schema": closed(message=TEXT, account={}),
        "gates": [{"kind": "denial", "input": "/account", "reason": "blocked", **denied}],
    }
    given = {"message": MESSAGE} | ({"account": account} if account else {})

    result = run(make_request(ruleset=ruleset, input=given))

    assert (result.result.proposed.route, result.route) == ("allow", route)
    assert (result.action.name is None) == (route == "deny")


def allow(select=None, **when):
    return {"when": when, "route": "allow", "reason": "ok", "select": select and {"value": select}}


@pytest.mark.parametrize("again", [0.99, 0.5, 0.01, "nonsense"])
@pytest.mark.parametrize(
    "policy",
    [
        {"rules": [allow(late=False, again=True)], "otherwise": {"route": "deny", "reason": "no"}},
        {
            "rules": [allow("refund", late=True), allow("wait", again=True)],
            "gates": [{"kind": "candidates", "allowed": ["wait"], "reason": "no"}],
        },
        {
            "input_schema": closed(message=TEXT, account=closed(id=TEXT)),
            "rules": [
                allow("refund", late=True),
                {"when": {"again": True}, "route": "review", "reason": "x"},
            ],
            "gates": [
                {
                    "kind": "arguments",
                    "input": "/account",
                    "schemas": {"refund": closed(), "wait": closed(id=TEXT)},
                    "reason": "no",
                }
            ],
        },
    ],
)
def test_another_answer_cannot_soften_what_one_answer_denies(make_request, hosted, policy, again):
    answers = {"late": {"type": "noul", "noul": 0.99}, "again": {"type": "noul", "noul": again}}
    hosted.respond = lambda request: valid_reply(request) | {"answers": answers}
    given = {"message": MESSAGE} | ({"account": {"id": "7"}} if "input_schema" in policy else {})

    result = run(make_request(ruleset=TWO | policy, input=given))

    assert (result.route, result.reason) == ("deny", "no")


@pytest.mark.parametrize(("top", "route"), [(0.99, "allow"), (0.5, "review"), (0.01, "deny")])
def test_a_doubt_that_might_have_led_to_a_rule_goes_to_review(make_request, hosted, top, route):
    hosted.top = top
    staged = {
        "evaluations": [evaluation("late"), evaluation("again", when={"late": True})],
        "rules": [allow(again=True)],
        "otherwise": {"route": "deny"},
    }

    assert run(make_request(ruleset=staged)).route == route


def test_the_example_runs_offline_on_each_binding(configure, tiny_entry, command, capsys):
    runpy.run_path(str(EXAMPLE / "offline.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "jev, on a made-up reply: allow (topic-known)",
        "llm, on a made-up reply: review (no-probabilities)",
    ]

    configure({"local": tiny_entry})
    [result] = command("rulesets", "run", EXAMPLE / "local.yaml", "--offline", "--json").json
    assert result["result"]["decisions"][0]["provenance"]["steps"][0]["execution"] == "local"
    assert result["result"]["evaluations"]["topic"]["probabilities"].keys() == {
        "billing",
        "technical",
        "other",
    }
