"""Bulk runs through the Python API."""

import csv
import hashlib
import json
import threading

import pytest
from hosted_server import SCOPE, valid_reply
from msgspec import structs

from synapse_decisions import (
    Choice,
    ConsentError,
    DecisionPort,
    InputError,
    Job,
    Noul,
    Policy,
    RunOptions,
    Runs,
)
from synapse_decisions.store.api import Store

pytestmark = pytest.mark.filterwarnings("ignore:.*(has no policy|is named as bad)")
LATE = Job(questions={"late": Noul("Was the parcel late?")}, project=["body"])
CLASSIFY = Job(source_field="body", claim_field="claim")
PUBLIC = RunOptions(scope=SCOPE)


def tickets(count):
    return [
        {"id": f"{n:03}", "body": f"Parcel {n} came.", "claim": "It came.", "old": "leak"}
        for n in range(count)
    ]


@pytest.fixture
def runs():
    with Runs(Store.in_memory()) as opened:
        yield opened


@pytest.fixture
def providers(configure, hosted, tiny_entry):
    entry = hosted.entry(max_calls=1, max_concurrency=4, input_usd_per_million=10, output_usd_per_million=0)
    configure({"hosted": entry, "tiny": tiny_entry}, network_backends=True)


@pytest.fixture
def remote(providers):
    with DecisionPort.open("hosted") as port:
        yield port


def states(hosted):
    return [request.body["state"] for request in hosted.requests]


def test_every_row_has_an_output_row_in_order_with_the_answer_of_a_single_call(runs, providers):
    rows = tickets(30)
    rows[3]["body"], rows[4], rows[5]["body"], rows[6]["body"] = " ", 17, "word " * 2000, "\ud800"
    del rows[7]["claim"]
    with DecisionPort.open("tiny") as port:
        run = runs.map(port, iter(rows), CLASSIFY)
        single = port.classify(rows[20]["body"], rows[20]["claim"]).answers["relation"]
    out = list(run.rows())
    assert [row.index for row in out] == list(range(30))
    assert [row.index for row in out if row.status == "error"] == [3, 4, 6, 7]
    assert (out[3].record_id, out[5].answers["relation"].reason) == ("003", "input_too_long")
    assert {row.verdict for row in out[3:8]} == {"REVIEW"}
    assert out[20].answers["relation"].probabilities == pytest.approx(single.probabilities, abs=1e-4)
    assert (run.summary().rows, run.summary().unjudged) == (30, 5)


@pytest.mark.parametrize(
    ("changes", "state"),
    [
        ({}, "Parcel 0 came."),
        ({"project": ["id", "body"]}, {"id": "000", "body": "Parcel 0 came."}),
        (
            {"project": ["id", "body"], "context": "C"},
            {"context": "C", "id": "000", "body": "Parcel 0 came."},
        ),
        ({"project": (), "template": "{{{id}}} {BODY}", "context": "C"}, "C\n\n{000} Parcel 0 came."),
    ],
)
def test_a_provider_sees_only_the_chosen_fields(runs, remote, hosted, changes, state):
    job = structs.replace(LATE, **changes)
    runs.map(remote, tickets(1), job, PUBLIC)
    assert states(hosted) == [state]
    assert (job.input_hash == LATE.input_hash) == (not changes)


def test_the_whole_row_is_never_the_default(runs, remote, hosted):
    job = Job(questions=LATE.questions)
    with pytest.raises(InputError, match=r"`project`.*'id', 'body', 'claim', 'old'"):
        runs.map(remote, tickets(1), job, PUBLIC)
    runs.map(remote, [{"id": 1, "Text": "Hello", "old": "leak"}], job, PUBLIC)
    assert states(hosted) == ["Hello"]


def test_changing_one_question_of_five_asks_only_that_one(runs, remote, hosted):
    questions = {f"q{n}": Noul(f"Is it number {n}?") for n in range(5)}
    runs.map(remote, tickets(3), structs.replace(LATE, questions=questions), PUBLIC)
    hosted.requests.clear()
    changed = structs.replace(LATE, questions=questions | {"q2": Noul("Is it new?")})
    assert runs.map(remote, tickets(3), changed, PUBLIC).summary().cache_hits == 12
    assert [len(request.body["questions"]) for request in hosted.requests] == [1, 1, 1]


def test_a_cached_hosted_answer_still_needs_consent(runs, remote):
    runs.map(remote, tickets(2), LATE, PUBLIC)
    with pytest.raises(ConsentError):
        runs.map(remote, tickets(2), LATE, RunOptions(scope="private"))
    assert len(runs.latest()) == 1


def test_no_cache_replaces_the_cached_answer_and_earlier_runs_keep_theirs(runs, remote, hosted):
    first = runs.map(remote, tickets(2), LATE, PUBLIC)
    hosted.top = 0.05
    second = runs.map(remote, tickets(2), LATE, RunOptions(scope=SCOPE, no_cache=True))
    third = runs.map(remote, tickets(2), LATE, PUBLIC)
    assert [next(run.rows()).answers["late"].value for run in (first, second, third)] == [True, False, False]
    assert len(hosted.requests) == 4
    comparison = runs.compare(first.id, third.id, limit=1)
    assert (comparison.verdicts, comparison.answers, len(comparison.changes)) == (
        {"FAIL>PASS": 2},
        {"late": 2},
        1,
    )


def test_abstentions_never_stop_a_run(runs, remote, hosted):
    hosted.top = 0.55
    summary = runs.map(remote, tickets(20), LATE, PUBLIC).summary()
    assert (summary.statuses["abstained"], summary.unjudged, summary.verdicts["REVIEW"]) == (20, 0, 20)


def test_the_ceilings_hold_across_resumes(runs, remote, hosted):
    run = runs.map(remote, tickets(20), LATE, RunOptions(scope=SCOPE, max_calls=5))
    assert [row.answers["late"].reason for row in run.rows()] == [None] * 5 + ["budget_exhausted"] * 15
    runs.map(remote, tickets(20), resume=run.id)
    assert len(hosted.requests) == 5
    summary = runs.map(remote, tickets(20), options=RunOptions(max_calls=8), resume=run.id).summary()
    assert (len(hosted.requests), summary.calls, summary.cost_usd) == (8, 8, pytest.approx(8 * 0.003))
    runs.map(remote, tickets(20), options=RunOptions(max_calls=99, max_usd=0.024), resume=run.id)
    assert len(hosted.requests) == 8


def test_only_doubtful_answers_go_to_the_second_provider(runs, rules, remote, hosted):
    questions = {"late": Noul("The parcel was late."), "kind": Choice("Kind?", ["parcel", "letter"])}
    rows = [{"body": "The parcel was late."}, {"body": "A parcel, nice."}, {"body": ""}]
    first = runs.map(rules, rows, structs.replace(LATE, questions=questions), PUBLIC)
    second = runs.map(remote, rows, options=RunOptions(from_run=first.id))
    assert states(hosted) == ["A parcel, nice."]
    assert len(hosted.requests[0].body["questions"]) == 1
    kept, asked, bad = second.rows()
    assert (kept, bad.status) == (next(first.rows()), "error")
    steps = asked.decision.provenance.steps
    assert {name: steps[a.step].provider for name, a in asked.answers.items()} == {
        "late": "hosted",
        "kind": "rules",
    }
    assert runs.store.history.get(asked.decision.id).parent == first.id
    runs.delete(first.id)
    assert (second.summary().carried, next(second.rows())) == (2, kept)


def test_verdicts_are_derived_again_filtered_and_paged_with_no_call(runs, remote, hosted):
    hosted.respond = lambda request: valid_reply(request, 0.9 if "1" in request.body["state"] else 0.1)
    run = runs.map(remote, tickets(13), LATE, PUBLIC)
    assert [row.index for row in run.rows(verdict="fail", offset=1, limit=2)] == [10, 11]
    assert run.under(Policy(fail_at=0.95)).summary().verdicts == {"PASS": 9, "REVIEW": 4, "FAIL": 0}
    assert run.under(Policy(bad="false")).summary().verdicts == {"PASS": 4, "REVIEW": 0, "FAIL": 9}
    assert list(run.rows(status="abstained")) == []
    assert len(hosted.requests) == 13


def test_a_run_stopped_from_another_thread_resumes_and_notices_other_records(runs, rules):
    rows = tickets(3000)
    runner = runs.prepare(rules, rows, CLASSIFY).start()
    thread = threading.Thread(target=runner.execute, args=[lambda progress: runner.stop()])
    thread.start()
    thread.join()
    stopped = runs.get(runner.id)
    assert (stopped.state, 0 < stopped.count() < 3000) == ("unfinished", True)
    with pytest.raises(InputError, match="unfinished"):
        stopped.export("never.csv")
    for other, message in ((rows[::-1], "record 0 .* differs"), ([], "record 0 is gone")):
        with pytest.raises(InputError, match=message):
            runs.map(rules, other, resume=runner.id)
    with pytest.raises(InputError, match="differ from those of the run"):
        runs.map(rules, rows, LATE, resume=runner.id)
    assert [row.record_id for row in runs.map(rules, rows, resume=runner.id).rows()] == [
        r["id"] for r in rows
    ]


def test_a_file_that_changes_during_a_run_is_noticed(runs, rules, tmp_path):
    (path := tmp_path / "in.csv").write_text("body,claim\na,b\n")
    with pytest.raises(InputError, match="changed while"):
        runs.map(rules, path, CLASSIFY, on_progress=lambda progress: path.write_text("body,claim\na,c\n"))


def test_an_export_is_hashed_inert_and_never_over_the_input(runs, rules, tmp_path):
    ids = ["=1+1", " @x", "+a", "-5", "007", "NA"]
    (source := tmp_path / "in.jsonl").write_text(
        "".join(json.dumps({"id": i, "body": "Hi"}) + "\n" for i in ids)
    )
    run = runs.map(rules, source, structs.replace(LATE, questions={"=q": Noul("Hi")}))
    for name in ("out.csv", "out.jsonl"):
        export = run.export(tmp_path / name)
        assert (export.rows, export.sha256) == (6, hashlib.sha256((tmp_path / name).read_bytes()).hexdigest())
    table = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["record_id"] for row in table] == ["'=1+1", "' @x", "'+a", "-5", "007", "NA"]
    assert table[0]["'=q.value"] == "true"
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert lines == [row.to_dict() for row in run.rows()]
    assert [line["record_id"] for line in lines] == ids
    (link := tmp_path / "link.jsonl").symlink_to(source)
    with pytest.raises(InputError, match="never overwritten"):
        run.export(link)


def test_a_dry_run_calls_nothing_and_takes_its_time_from_an_earlier_run(runs, remote, hosted):
    rows = [*tickets(40), {"body": ""}]
    estimate = runs.prepare(remote, rows, LATE, RunOptions(scope=SCOPE, max_calls=39)).estimate()
    assert (estimate.to_ask, estimate.errors, estimate.seconds, estimate.within_ceilings) == (
        40,
        1,
        None,
        False,
    )
    assert estimate.cost_usd > 0
    assert hosted.requests == runs.latest() == []
    run = runs.map(remote, rows, LATE, PUBLIC)
    assert run.id in runs.prepare(remote, rows, LATE, PUBLIC).estimate().seconds_basis


def test_a_dry_run_takes_no_pace_from_rows_that_all_advanced_side_by_side(runs, tiny):
    rows = [
        {
            "body": [f"Lamp {n} ships from Leeds.", f"Shade {n} is linen."],
            "claim": f"Lamp {n} ships. Shade {n} is red.",
        }
        for n in range(30)
    ]
    with DecisionPort.open() as port:
        run = runs.map(port, rows, CLASSIFY)
        assert run.id not in runs.prepare(port, rows, CLASSIFY).estimate().seconds_basis


def test_a_first_row_is_never_taken_for_a_header(runs, tmp_path):
    path, job = tmp_path / "tickets.txt", Job(questions=LATE.questions)
    path.write_text("My parcel came late\nIt came on time\n")
    with DecisionPort.open("rules") as port:
        with pytest.raises(InputError, match="could be a row"):
            runs.map(port, path, job)
        path.write_text(f"Ticket body\n{path.read_text()}")
        assert runs.map(port, path, job).count() == 2


def test_a_kept_summary_is_never_stale(runs, providers, hosted):
    with DecisionPort.open("hosted") as port:
        first = runs.map(port, tickets(6), LATE, RunOptions(scope=SCOPE, max_calls=2))
        before, unread = first.summary(), runs.get(first.id)
        assert runs.get(first.id).summary() == before
        assert (before.unjudged, before.answers) == (4, {"late": {"true": 2}})
        assert unread.under(Policy(bad="false")).summary().verdicts != before.verdicts
        assert runs.get(first.id).summary() == before
        runs.map(port, tickets(6), options=RunOptions(max_calls=9), resume=first.id)
    runs.store.run_tables.keep_summary(unread._stored, before)  # As a slow reader of the first attempt would.
    assert runs.get(first.id).summary().unjudged == 0


def test_an_offset_counts_matching_rows_across_pages(runs, rules):
    records = [row | {"body": ""} if n % 3 == 0 else row for n, row in enumerate(tickets(200))]
    run = runs.map(rules, records, CLASSIFY)
    for filters in ({}, {"status": "error"}, {"verdict": "PASS"}, {"start": 7}):
        every = [row.index for row in run.rows(**filters)]
        for offset, limit in ((0, 0), (3, 60), (49, None), (10**30, 10**30)):
            assert [row.index for row in run.rows(**filters, offset=offset, limit=limit)] == every[offset:][
                :limit
            ]
