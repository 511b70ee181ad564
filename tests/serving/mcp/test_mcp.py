"""What the tools answer and refuse, through the SDK's client."""

import csv
import hashlib
import json
import os
import re

import pytest
from agent import LATE, TEAM
from hosted_server import SCOPE
from mcp_site import CANARY, ROWS, agent, site  # noqa: F401

from synapse_decisions import DecisionPort, Job, Noul, Policy, Runs
from synapse_decisions.runs.setup import RunOptions

# ruff: noqa: F811


@pytest.fixture
def owner(site, monkeypatch):
    """The owner's own Python, on the server's store."""
    for name, value in site.environment.items():
        monkeypatch.setenv(name, value)
    with Runs.open() as runs, DecisionPort.open("rules") as port:

        def run_as_owner(source, project=(), **options):
            job = Job(questions={"late": Noul("Was the delivery late?")}, project=project)
            return runs.map(port, source, job, RunOptions(**options), policy=Policy(bad="true"))

        yield run_as_owner


@pytest.fixture(scope="module")
def run(site):
    """Every row is 0.95 late and 0.95 billing."""
    asked = {"file": "tickets.csv", "questions": LATE | TEAM, "project": ["body"], "provider": "hosted"}
    return site.agent.call("decision_map", **asked)["summary"]


def test_classify_gives_the_same_decision_as_the_port(agent, site, owner):
    reply = agent.call("classify", source="The parcel came late.", claim="It was late.", threshold=None)
    with DecisionPort.open("tiny") as port:
        expected = port.classify("The parcel came late.", "It was late.").to_dict()
    assert reply["answers"] == expected["answers"]
    assert reply["provenance"] == expected["provenance"]
    assert not site.hosted.requests


@pytest.mark.parametrize("state", ["null", "123", '{"a":1}', "[1]", "true"])
def test_a_state_that_looks_like_json_stays_text(agent, site, state):
    agent.call("decision", state=state, questions=LATE, provider="hosted")
    assert [request.body["state"] for request in site.hosted.requests] == [state]


def test_a_decision_has_a_verdict_under_the_policy(agent, site):
    asked = {"state": {"body": "Late.", "card": "4242"}, "questions": LATE, "provider": "hosted"}
    assert "`project`" in agent.refused("decision", **asked)
    unstated = agent.call("decision", project=["body"], **asked)
    assert (unstated["verdict"], unstated["answers"]["late"]["value"]) == ("FAIL", True)
    turned = json.loads(re.findall(r"`policy`: (\{.*?\}\}\})", unstated["warnings"][0])[1])
    stated = agent.call("decision", project=["body"], policy=turned, **asked)
    assert (stated["verdicts"], stated["warnings"]) == ({"late": "PASS"}, [])
    assert [request.body["state"] for request in site.hosted.requests] == ["Late."] * 2


def test_the_operators_fit_applies_to_its_question_on_the_default_alias(agent):
    fitted = {"questions": {"any": {"type": "noul", "instructions": "Is it fitted?"}}}
    assert "calibration was made for another," in agent.refused("decision", state="It is.", **fitted)
    message = agent.refused("decision_map", file="tickets.csv", project=["body"], **fitted)
    assert "calibration was made for another," in message
    assert agent.call("decision", state="It is.", provider="hosted", **fitted)["answers"]["any"]["value"]


def test_the_text_of_a_file_does_not_come_back(agent, site):
    (site.second / "long.txt").write_text(f"The {CANARY} came late. " * 400)
    (site.root / "pair.json").write_text(json.dumps({"answer": CANARY, "context": f"A {CANARY} sang."}))
    asked = {"claim": "It came late.", "source_file": str(site.second / "long.txt")}
    short = agent.call("classify", **asked)["answers"]["relation"]
    assert short["reason"] == "input_too_long"
    assert "pass `long` to" in short["detail"]
    long = agent.call("classify", long=True, **asked)
    assert long["answers"]["relation"]["coverage"]["read"] > 0
    grounded = {"type": "noul", "instructions": "Is `answer` supported by `context`?"}
    pair = agent.call("decision", state_file="pair.json", questions=grounded)
    assert pair["answers"]["answer"]["probabilities"]
    assert CANARY not in json.dumps([short, long, pair])


def test_verify_quotes_files_in_the_roots_and_nothing_else(agent, site):
    reply = agent.call(
        "verify",
        claim="Refunds take five days.",
        paths=["."],
        include=["*.md", "notes.txt"],
        provider="hosted",
    )
    answer = reply["answers"]["relation"]
    assert (answer["value"], answer["coverage"]["sources"]) == ("supports", 1)
    [evidence] = [piece for piece in answer["evidence"] if "five days" in piece["quote"]]
    assert evidence["source"] == str(site.root / "docs" / "policy.md")
    assert str(site.root / "docs" / "leads-out.md") in [
        one["source"] for one in answer["coverage"]["skipped"]
    ]
    assert CANARY not in json.dumps([reply, *(request.body for request in site.hosted.requests)])
    assert str(site.home / "compiled") not in json.dumps(reply)
    assert "server's own" in answer["coverage"]["skipped"][0]["detail"]
    assert not (site.home / "indexes").exists()


def test_a_reply_from_verify_is_bounded_and_says_so(agent, site):
    folder = site.second / "many"
    folder.mkdir()
    sentences = [f"Parcel {n} went to the depot by {'a very long road ' * 12}and back." for n in range(60)]
    (folder / "log.txt").write_text(text := "\n\n".join(sentences))
    for number in range(40):
        (folder / f"{number}.png").touch()
    claim = " ".join(f"Parcel {n} went to the depot." for n in range(60))
    reply = agent.call("verify", claim=claim, paths=[str(folder)], provider="hosted")
    answer = reply["answers"]["relation"]
    assert len(json.dumps(reply)) < 30_000
    assert answer["evidence"]
    assert all(piece["quote"] == text[piece["start"] : piece["end"]] for piece in answer["evidence"])
    assert "`include`" in answer["coverage"]["skipped"][0]["detail"]
    for said in ("All 60 sentences were judged", "evidence is left out", "40 files were skipped"):
        assert said in " ".join(reply["warnings"])


def test_paths_that_leave_the_roots_or_reach_the_servers_own_files_are_refused(agent, site, run):
    os.mkfifo(site.second / "pipe.csv")
    os.link(site.config, site.second / "copy.json")
    (site.second / "loop.csv").symlink_to("loop.csv")
    causes = {
        "outside the roots": [
            "../outside/rows.csv",
            "../outside/missing.csv",
            "docs/leads-out.md",
            "elsewhere/rows.csv",
            "elsewhere/../owner/providers.json",
            site.config,
        ],
        "server's own": [
            "data",
            "data/store/key",
            "docs/into-data.md",
            "store.csv",
            "store.csv-wal",
            site.second / "copy.json",
        ],
        "not a regular file": [site.second / "pipe.csv"],
        "Cannot read": ["docs/*.md", site.second / "loop.csv", "x" * 300],
        "empty": ["", "a\0b"],
    }
    for cause, paths in causes.items():
        for path in map(str, paths):
            assert cause in agent.refused("classify", claim="Any.", source_file=path)
            assert cause in agent.refused("decision", questions=LATE, state_file=path)
            assert cause in agent.refused("verify", claim="Any.", paths=[path])
            assert cause in agent.refused("decision_map", questions=LATE, file=path)


def test_bad_arguments_name_their_cause_and_quote_no_text(agent, site):
    (site.second / "bare.csv").write_text(f"The {CANARY} came late again.\nSo did this.\n")
    bare, pair = str(site.second / "bare.csv"), {"source": CANARY, "claim": "Any."}
    for cause, tool, arguments in [
        ("unknown field `scope`", "classify", pair | {"scope": SCOPE}),
        ("one of: tiny, rules, hosted.", "classify", pair | {"provider": "unlisted"}),
        ("exactly one of `source` and `source_file`", "classify", {"claim": "Any."}),
        ("blank", "classify", pair | {"source": " "}),
        ("`threshold` must be a number", "classify", pair | {"threshold": CANARY}),
        ("unknown type", "decision", {"state": CANARY, "questions": {"a": {"type": "bool"}}}),
        (
            "review_at",
            "decision",
            {"state": "x", "questions": LATE, "policy": {"fail_at": 0, "review_at": 1}},
        ),
        ("'body', 'stars'", "decision_map", {"file": "tickets.csv", "questions": LATE}),
        ("`source_field`", "decision_map", {"file": "tickets.csv"}),
        ("could be a row", "decision_map", {"file": bare, "questions": LATE}),
        ("no field 'text'", "decision_map", {"file": bare, "questions": LATE, "project": ["text"]}),
        ("Name the `run`", "decision_results", {"verdict": ["FAIL"]}),
        ("`limit` must be a whole number", "decision_results", {"limit": 10_000}),
    ]:
        message = agent.refused(tool, **arguments)
        assert cause in message
        assert CANARY not in message
    assert not site.hosted.requests


def test_map_gives_tallies_then_cache_hits_and_no_text(agent, site, run):
    assert run["verdicts"] == {"PASS": 0, "REVIEW": 0, "FAIL": ROWS}
    assert run["answers"] == {"late": {"true": ROWS}, "team": {"billing": ROWS}}
    assert (run["state"], run["calls"], run["cache_hits"]) == ("finished", ROWS, 0)
    assert run["cost_usd"] > 0
    site.hosted.requests.clear()
    asked = {"file": "tickets.csv", "questions": LATE | TEAM, "project": ["body"], "provider": "hosted"}
    estimate = agent.call("decision_map", dry_run=True, **asked)
    assert (estimate["estimate"]["to_ask"], "summary" in estimate) == (ROWS, False)
    reports = []
    again = agent.call("decision_map", output="again.jsonl", on_progress=reports.append, **asked)
    assert (again["summary"]["cache_hits"], again["summary"]["cost_usd"]) == (2 * ROWS, 0)
    assert not site.hosted.requests
    written = (site.root / "again.jsonl").read_bytes()
    assert again["export"]["sha256"] == hashlib.sha256(written).hexdigest()
    assert [json.loads(line)["record_id"] for line in written.splitlines()] == [f"t{n}" for n in range(ROWS)]
    assert reports[-1] == (ROWS, ROWS, f"Run {again['summary']['run']}: {ROWS} rows")
    assert CANARY not in json.dumps([run, again, estimate, reports]) + written.decode()


def test_a_local_runs_doubtful_rows_can_go_to_a_hosted_alias(agent, site):
    asked = {"file": "tickets.csv", "source_field": "body", "claim_field": "stars"}
    local = agent.call("decision_map", threshold=0.9, **asked)["summary"]
    assert (local["provider"], local["statuses"]["abstained"], site.hosted.requests) == ("tiny", ROWS, [])
    merged = agent.call("decision_map", from_run=local["run"], provider="hosted")["summary"]
    assert (merged["rows"], merged["calls"], len(site.hosted.requests)) == (ROWS, ROWS, ROWS)


def test_results_are_paged_filtered_and_judged_again(agent, site, run):
    site.hosted.requests.clear()
    first = agent.call("decision_results", run=run["run"][:8])
    second = agent.call("decision_results", run=run["run"], offset=first["next_offset"])
    assert first["summary"] == run
    assert [row["record_id"] for row in first["rows"] + second["rows"]] == [f"t{n}" for n in range(ROWS)]
    assert "next_offset" not in second
    assert CANARY not in json.dumps([first, second])

    def count(**filters):
        return len(agent.call("decision_results", run=run["run"], limit=200, **filters)["rows"])

    assert (count(verdict=["REVIEW"]), count(verdict=["REVIEW"], policy={"fail_at": 0.99})) == (0, ROWS)
    assert (count(where={"team": "billing", "late": True}), count(where={"team": "shipping"})) == (ROWS, 0)
    assert (count(status=["abstained"]), count(where={"late": True}, offset=25)) == (0, ROWS - 25)
    assert "billing, shipping" in agent.refused("decision_results", run=run["run"], where={"team": "legal"})
    assert not site.hosted.requests


def test_a_page_is_bounded_in_size_and_loses_no_row(agent, site, owner):
    (path := site.second / "wide.csv").write_text(
        "id,text\n" + "".join(f"{n}{'x' * 5000},late\n" for n in range(200))
    )
    run_id, offset, seen = owner(path).id, 0, []
    while offset is not None:
        page = agent.call("decision_results", run=run_id, limit=200, offset=offset)
        assert len(json.dumps(page, separators=(",", ":"), ensure_ascii=False)) < 26_000
        seen, offset = seen + [row["index"] for row in page["rows"]], page.get("next_offset")
    assert seen == list(range(200))


def test_an_export_replaces_nothing_unasked_and_follows_no_link(agent, site, run):
    (kept := site.root / "kept.csv").write_text("mine")
    (site.root / "link.csv").symlink_to(kept)
    (site.root / "dangling.csv").symlink_to(site.outside / "new.csv")
    (site.root / "linked").symlink_to(site.second)
    os.link(site.root / "tickets.csv", site.second / "same.csv")
    before = (site.root / "tickets.csv").read_bytes()
    site.hosted.requests.clear()
    fresh = {"file": "tickets.csv", "questions": LATE, "project": ["id"], "provider": "hosted"}
    for tool, asked in [("decision_results", {"run": run["run"]}), ("decision_map", fresh)]:
        assert "`overwrite`" in agent.refused(tool, output="kept.csv", **asked)
        for output, cause in {
            "tickets.csv": "never overwritten",
            str(site.second / "same.csv"): "never overwritten",
            "link.csv": "through a link",
            "linked/new.csv": "through a link",
            "dangling.csv": "outside the roots",
            "../outside/new.csv": "outside the roots",
            "data/new.csv": "server's own",
            "store.csv": "server's own",
            "run.sh": ".jsonl or .csv",
            "missing/new.csv": "folder is missing",
        }.items():
            assert cause in agent.refused(tool, output=output, overwrite=True, **asked)
    assert (kept.read_text(), (site.root / "tickets.csv").read_bytes()) == ("mine", before)
    assert not (site.outside / "new.csv").exists()
    assert not site.hosted.requests
    policy = {"bad": ["false"]}
    agent.call("decision_results", run=run["run"], output="kept.csv", overwrite=True, policy=policy)
    assert [row["verdict"] for row in csv.DictReader(kept.read_text().splitlines())] == ["PASS"] * ROWS


def test_runs_from_outside_the_roots_are_not_there(agent, site, owner, run):
    hidden = [owner(site.outside / "rows.csv", keep_text=True).id, owner([{"text": CANARY}]).id]
    listed = [one["run"] for one in agent.call("decision_results", limit=200)["runs"]]
    assert run["run"] in listed
    assert not set(hidden) & set(listed)
    unknown = agent.refused("decision_results", run="0" * 12)
    for run_id in hidden:
        assert agent.refused("decision_results", run=run_id) == unknown
        assert agent.refused("decision_map", resume=run_id) == unknown
        assert agent.refused("decision_map", from_run=run_id, file="tickets.csv") == unknown


def test_an_owners_run_gives_up_neither_its_kept_text_nor_its_scope(agent, site, owner):
    kept = owner(site.root / "tickets.csv", ["body"], keep_text=True, scope="private")
    assert CANARY in json.dumps(next(kept.rows()).to_dict())
    page = agent.call("decision_results", run=kept.id)
    assert agent.call("decision_results", run=kept.id, output="owners.jsonl")["export"]["rows"] == ROWS
    assert CANARY not in json.dumps(page) + (site.root / "owners.jsonl").read_text()
    assert "scope" in agent.refused("decision_map", from_run=kept.id, provider="hosted")
    assert "scope" in agent.refused("decision_map", resume=kept.id)
    assert not site.hosted.requests


def test_a_sample_describes_the_fields_without_their_text(agent, site):
    reply = agent.call("decision_map", file="tickets.csv", sample=3)
    assert [(field["name"], field["filled"]) for field in reply["sample"]["fields"]] == [
        ("id", 3),
        ("body", 3),
        ("stars", 3),
    ]
    assert CANARY not in json.dumps(reply)
    assert "bodie" in agent.refused(
        "decision_map", file="tickets.csv", sample=3, questions=LATE, project=["bodie"]
    )
    agent.refused("decision_map", file=str(site.outside / "rows.csv"), sample=3)
