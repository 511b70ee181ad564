"""Jev's wire and the native routes, against a real server."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from agent import write_foreign_fit
from servers import start_server
from typesafe_sdk import Choice, Noul, Score, TypeSafeClient

import synapse_decisions
from synapse_decisions.core.questions import Relation
from synapse_decisions.serving.http.bodies import zstd

KEY = "a-server-key"
LATE = {"late": {"type": "noul", "instructions": "Was the delivery late?"}}
TEAM = {
    "team": {"type": "choice", "instructions": "Which team?", "criteria": {"billing": None, "bugs": None}}
}
LONG_TEXT = " ".join(f"Parcel {n} left the depot on time." for n in range(400))


@pytest.mark.parametrize("key", [None, KEY])
def test_jevcompat_finds_every_requirement_met(real_home, tmp_path, key):
    report = tmp_path / "report.json"
    with start_server("--cache", env=key and {"SYNAPSE_DECISION_SERVER_KEY": key}) as server:
        command = [Path(sys.executable).with_name("jevcompat"), "test", server.url, "--json", report]
        run = subprocess.run([*command, *(["--key", key] if key else [])], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    found = {one["id"]: one["status"] for one in json.loads(report.read_text())["results"]}
    unused = {"auth.ignored-when-off"} if key else {"auth.bearer", "auth.missing", "auth.invalid"}
    assert {name for name, status in found.items() if status != "pass"} == unused


def test_the_official_sdk_gets_the_real_models_answers(real_home):
    questions = {
        "refund": Noul(instructions="Does the customer ask for a refund?"),
        "team": Choice(instructions="Which team?", criteria={"billing": None, "shipping": None}),
        "mood": Score(instructions="How does the customer feel?", criteria=["Calm", "Angry"]),
    }
    ticket = "You charged my card twice and I am furious. Refund me now."
    with start_server() as server, TypeSafeClient(api_key="unused", base_url=server.url) as client:
        assert [model.name for model in client.models.list().models] == ["local", "jev-latest"]
        # Past 1,024 bytes, the SDK sends zstd.
        for state in (ticket, "The weather was mild all week. " * 90 + ticket):
            reply = client.system_one(state=state, questions=questions, timeout=120)
            assert reply.model == "MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
            assert reply.nouls["refund"].noul > 0.9
            assert reply.choices["team"].choice == "billing"
            assert state != ticket or reply.scores["mood"].score > 0.5  # A score is about the whole text.


def test_each_route_says_what_the_port_says_in_the_documented_shape(tiny, home):
    questions = {"late": synapse_decisions.Noul("Was the delivery late?")}
    with synapse_decisions.DecisionPort.open() as port:
        expected = {
            "classify": ({"source": "a b", "claim": "c d"}, port.classify("a b", "c d")),
            "ask": ({"state": {"k": "a b"}, "questions": LATE}, port.ask({"k": "a b"}, questions)),
            "verify": ({"claim": "c d", "sources": {"x": LONG_TEXT}}, port.verify("c d", {"x": LONG_TEXT})),
        }
    with start_server() as server:
        document = server.client.get("/openapi.json").json()

        def post(route, body):
            operation, reply = document["paths"][route]["post"], server.client.post(route, json=body)
            for value, part in (
                (body, operation["requestBody"]),
                (reply.json(), operation["responses"]["200"]),
            ):
                jsonschema.validate(value, document | part["content"]["application/json"]["schema"])
            return reply.json()

        for name, (body, decision) in expected.items():
            found, wanted = post(f"/v1/{name}", body), decision.to_dict()
            assert found["provenance"] == wanted["provenance"]
            [(answer, right)] = zip(found["answers"].values(), wanted["answers"].values(), strict=True)
            assert answer["probabilities"] == pytest.approx(right["probabilities"], abs=1e-5)
            assert (answer["reason"], answer["evidence"]) == (right["reason"], right["evidence"])

        jev = post("/v1/systemone", {"model": "jev-1.14.0", "state": {"k": "a b"}, "questions": LATE})
        native = expected["ask"][1].answers["late"]
        assert jev["answers"] == {
            "late": {"type": "noul", "noul": pytest.approx(native.probabilities["true"])}
        }
        assert (jev["x_statuses"]["late"]["status"], jev["x_statuses"]["late"]["reason"]) == (
            native.status,
            native.reason,
        )
        windows = post("/v1/systemone", {"state": LONG_TEXT, "questions": TEAM})["x_statuses"]["team"]
        assert 0 < windows["coverage"]["read"] < windows["coverage"]["characters"] == len(LONG_TEXT)
        too_long = post("/v1/classify", {"source": LONG_TEXT, "claim": "c d"})["answers"]["relation"]
        assert (too_long["reason"], too_long["probabilities"]) == ("input_too_long", None)
        assert "set `long` to true" in too_long["detail"]
        assert "passages" in document["components"]["schemas"]["Ask"]["properties"]["long"]["description"]

        body = json.dumps({"state": {"k": "a b"}, "questions": LATE}).encode()
        for encoding, compress in (
            ("gzip", gzip.compress),
            ("X-Gzip", gzip.compress),
            ("zstd", zstd.compress),
        ):
            reply = server.client.post(
                "/v1/systemone", content=compress(body), headers={"content-encoding": encoding}
            )
            assert reply.json()["answers"] == jev["answers"]
            assert reply.headers["x-typesafe-request-id"] == reply.json()["x_id"]

        metrics = server.client.get("/metrics").text
        assert 'synapse_requests_total{route="/v1/systemone",status="200"} 5.0' in metrics
        assert 'synapse_answers_total{alias="tiny",outcome="input_too_long"} 1.0' in metrics
    assert [path.name for path in home.iterdir()] == ["compiled"]


def test_what_was_not_judged_is_an_error_on_jevs_wire(configure, tiny_entry):
    configure({"tiny": tiny_entry}, serving={"aliases": ["tiny", "rules"]})
    with start_server() as server:

        def failure(**body):
            reply = server.client.post("/v1/systemone", json={"state": "a b", "questions": LATE} | body)
            assert "answers" not in reply.json()
            return reply.status_code, reply.json()["detail"]["error_type"]

        wordy = {"type": "noul", "instructions": "the parcel " * 400}
        assert failure(questions=LATE | {"wordy": wordy}) == (413, "max_tokens_exceeded")
        assert failure(model="rules")[0] == 400
        assert failure(model="local") == failure(model="nothing") == (400, "api_usage_error")


def test_the_cache_is_in_memory_and_off_unless_asked_for(tiny, home):
    for options, cached in (((), False), (("--cache",), True)):
        with start_server(*options) as server:
            first, second = (
                server.client.post("/v1/ask", json={"state": "a b", "questions": TEAM}).json()["answers"][
                    "team"
                ]
                for _ in range(2)
            )
        assert (first["cached"], second["cached"]) == (False, cached)
        assert first["probabilities"] == pytest.approx(second["probabilities"])
    assert [path.name for path in home.iterdir()] == ["compiled"]


def test_a_fit_applies_to_its_own_question_alone(tiny, cli, tmp_path):
    labelled, fit = tmp_path / "labelled.jsonl", tmp_path / "fit.json"
    rows = ({"state": f"a b {n}", "label": ["billing", "bugs"][n % 2]} for n in range(60))
    labelled.write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "team.json").write_text(json.dumps(TEAM))
    cli("calibrate", labelled, "--questions", tmp_path / "team.json", "--risk", 0.9, "--output", fit)
    with start_server("--calibration", fit) as server:
        for questions in (TEAM, LATE, TEAM | LATE):
            reply = server.client.post("/v1/systemone", json={"state": "a b", "questions": questions}).json()
            fitted = {name for name, one in reply["x_statuses"].items() if one["calibration"] == "fitted"}
            assert fitted == set(questions) & set(TEAM)
        reply = server.client.post("/v1/systemone", json={"state": LONG_TEXT, "questions": TEAM})
        assert (reply.status_code, "short states only" in reply.text) == (413, True)
        reply = server.client.post("/v1/ask", json={"state": "a b", "questions": TEAM, "long": True})
        assert (reply.status_code, "made without `long`" in reply.text) == (409, True)


def test_verify_does_without_a_fit_for_short_sources_and_says_so(tiny, tmp_path):
    fit = write_foreign_fit(tmp_path / "fit.json", Relation("any claim"))
    with start_server("--calibration", fit) as server:
        assert server.client.post("/v1/classify", json={"source": "a b", "claim": "c d"}).status_code == 409
        reply = server.client.post("/v1/verify", json={"sources": {"x": "a b"}, "claim": "c d"})
    assert "short sources only" in reply.json()["answers"]["relation"]["notes"][0]
