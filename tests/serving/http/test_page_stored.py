"""Runs and Review, on SQLite and on PostgreSQL, and the report of `eval`."""

import csv
import json
from types import SimpleNamespace

import pytest
from browsing import new_tab
from hosted_server import SCOPE, valid_reply
from page_site import MARKUP, browser, queue_items  # noqa: F401
from playwright.sync_api import expect
from servers import start_server
from stores import location, postgres, postgres_url  # noqa: F401
from workflows import closed

from synapse_decisions import Choice, Job, Noul, Policy, Reviews, Runs, Store
from synapse_decisions.core.policy import Rule
from synapse_decisions.runs import runner
from synapse_decisions.serving.http.page.stored import PAGE

# ruff: noqa: F811

JOB = Job(questions={"late": Noul("The parcel was late."), "team": Choice(criteria=["parcel", "invoice"])})
POLICY = Policy(fail_at=0.9, declined="FAIL", questions={"late": Rule(bad="false"), "team": Rule(bad=[])})
ROWS = ["The parcel was late.", "The parcel was not late.", "The invoice is wrong."]


@pytest.fixture
def desk(browser, location, monkeypatch):
    monkeypatch.setenv("SYNAPSE_DECISION_STORE", str(location))
    with (
        Store.open() as store,
        start_server("--provider", "rules") as server,
        new_tab(browser, server) as tab,
    ):
        yield SimpleNamespace(tab=tab, page=tab.page, server=server, store=store)


def test_a_refused_ruling_is_never_sent_by_itself_and_its_note_outlasts_the_list(desk):
    queue_items(desk.store)
    tab, page, reviews = desk.tab, desk.tab.open("Review"), Reviews(desk.store)
    card = page.get_by_role("article").first
    tab.field("Your name").fill("ops")
    card.get_by_label("Note").fill("Seen twice.")
    link = f"{desk.server.url}/#token={desk.server.token}"
    for unlock in ("in the form", "in the address bar"):
        page.evaluate("sessionStorage.setItem('synapse-decisions.bearer', 'stale')")
        card.get_by_role("button", name="Approve").click()
        expect(page.get_by_role("alert")).to_contain_text("need the token")
        if unlock == "in the form":
            tab.field("Key, token or link").fill(link)
            tab.button("Unlock").click()
            expect(card).to_contain_text("Nothing was done.")
        else:
            tab.reply("page/reviews", lambda: page.goto(link))
        assert reviews.find("approved") == []
    assert sum(url.endswith("/resolve") for url in tab.requests) == 2

    tab.reply("page/reviews", lambda: tab.field("Status").select_option(""))
    expect(card.get_by_label("Note")).to_have_value("Seen twice.")
    tab.reply("page/reviews/resolve", card.get_by_role("button", name="Approve").click)
    assert [item.resolution.note for item in reviews.find("approved")] == ["Seen twice."]


def test_next_passes_over_no_item_when_others_were_ruled_on_elsewhere(desk):
    queue_items(desk.store)
    page, reviews = desk.tab.open("Review"), Reviews(desk.store)
    pending, subjects = reviews.find(), page.get_by_role("article").locator("h2")
    expect(subjects).to_have_count(PAGE)
    for item in (*pending[:5], pending[PAGE - 1]):
        reviews.reject(item.id, reviewer="someone else")
    desk.tab.button("Next").click()
    expect(subjects).to_have_text([item.case.subject for item in pending[PAGE:]])
    desk.tab.button("Previous").click()
    expect(subjects).to_have_text([item.case.subject for item in reviews.find()])


def test_a_card_shows_the_question_and_the_arguments_until_the_ruling(desk, make_request, hosted, cli):
    hosted.top = 0.5
    gate = {"kind": "arguments", "input": "/account", "name": "/note", "reason": "bad-arguments"}
    ruleset = {"gates": [gate | {"route": "review", "schemas": {"canary-note": closed()}}]}
    cli("rulesets", "run", make_request(ruleset=ruleset))
    cli("rulesets", "run", make_request(ruleset={"action_inputs": ["/account"]}, invocation="run-2"))
    page = desk.tab.open("Review")
    first, second = (page.get_by_role("article").nth(n) for n in range(2))
    expect(first).to_contain_text("Was it late?")
    expect(first).not_to_contain_text("calibrate")
    expect(first.get_by_label("Arguments").locator(".source")).to_have_text(["canary-note", "canary-account"])
    expect(second.get_by_label("Arguments").locator(".source")).to_have_text(["canary-account"])
    desk.tab.check_view()
    desk.tab.field("Your name").fill("ops")
    item = desk.tab.reply("page/reviews/resolve", first.get_by_role("button", name="Approve").click)
    assert "canary-account" not in repr(Reviews(desk.store).get(item["id"]))


def test_the_policy_file_and_the_download_give_the_verdicts_that_are_shown(desk, rules, cli, tmp_path):
    tab, runs = desk.tab, Runs(desk.store)
    run = runs.map(rules, ROWS, JOB, policy=POLICY)
    page = tab.open("Runs")
    page.get_by_role("link", name=run.id).click()
    tab.reply("page/runs/rows", page.get_by_role("checkbox", name="invoice").check)
    shown = page.locator(".records summary .badge")
    expect(shown).to_have_text(["PASS", "FAIL", "FAIL"])
    page.get_by_role("link", name="Check").click()
    tab.reply("page/runs/rows", page.go_back)
    expect(shown).to_have_text(["PASS", "FAIL", "FAIL"])
    page.get_by_text("As a policy file").click()
    tab.download("Download policy.json").save_as(policy := tmp_path / "policy.json")
    assert json.loads(tab.copied("Copy policy.json"))["questions"]["late"] == {
        "fail_at": 0.9,
        "review_at": 0.6,
        "bad": ["false"],
        "declined": "FAIL",
    }

    other = runs.map(rules, ROWS, JOB, policy=Policy(bad=["true", "parcel"]))
    listed = cli("results", other.id, "--policy", policy, "--json").stdout.splitlines()
    assert [json.loads(line)["verdict"] for line in listed] == shown.all_inner_texts()
    exported = csv.DictReader(tab.download("Download CSV").path().read_text().splitlines())
    assert [row["verdict"] for row in exported] == shown.all_inner_texts()
    cli("results", run.id, "--policy", policy, "--output", output := tmp_path / "rows.jsonl")
    assert tab.download("Download JSONL").path().read_bytes() == output.read_bytes()


def test_the_tallies_of_a_run_that_is_going_keep_step_with_its_rows(desk, rules, monkeypatch):
    monkeypatch.setattr(runner, "BATCH_ROWS", 1)
    tab, page, seen = desk.tab, desk.page, []
    going = Runs(desk.store).prepare(rules, ROWS * 3, JOB, policy=POLICY).start()

    def look(progress):
        if progress.rows == 2:
            tab.open("Runs").get_by_role("link", name=going.id).click()
        elif progress.rows == 5:
            tab.field("Verdict").select_option("")
        elif progress.rows == 8:
            tab.button("Refresh").click()
        else:
            return
        expect(page.locator(".record")).to_have_count(progress.rows)
        expect(page.get_by_text(f"{progress.rows} rows so far")).to_be_visible()
        expect(page.locator(".tallies small")).to_have_count(0)
        expect(tab.button("Download CSV")).to_be_hidden()
        seen.append([int(tally) for tally in page.locator(".tallies strong").all_inner_texts()])

    going.execute(look)
    assert seen == [[1, 0, 1], [2, 1, 2], [3, 2, 3]]
    tab.button("Refresh").click()
    expect(page.locator(".tallies strong")).to_have_text(["3"] * 3)
    expect(tab.button("Download CSV")).to_be_visible()


def test_the_report_of_eval_shows_the_question_and_the_surest_mistakes(
    browser, hosted, configure, cli, tmp_path
):
    configure({"hosted": hosted.entry()}, network_backends=True)
    hosted.respond = lambda sent: valid_reply(sent, float(sent.body["state"]))
    rows = [("right", 0.99, "true"), ("unsure", 0.6, "false"), (MARKUP, 0.97, "false"), ("sure", 0.1, "true")]
    (labels := tmp_path / "rows.jsonl").write_text(
        "".join(json.dumps({"id": name, "state": str(p), "label": label}) + "\n" for name, p, label in rows)
    )
    (questions := tmp_path / "q.json").write_text(
        json.dumps({"late": {"type": "noul", "instructions": MARKUP}})
    )
    options = ("--questions", questions, "--provider", "hosted", "--scope", SCOPE)
    printed = cli("eval", labels, *options, "--html", report := tmp_path / "report.html").stdout
    assert f"Question: late: {MARKUP}" in printed
    assert "Surest mistakes of hosted" in printed
    with browser.new_context() as context:
        (page := context.new_page()).goto(report.as_uri())
        expect(page.locator(".question")).to_have_text(f"late: {MARKUP}")
        mistakes = page.locator("h3:has-text('Surest mistakes') + div tbody tr")
        expect(mistakes.locator("th")).to_have_text([MARKUP, "sure", "unsure"])
        expect(mistakes.first.locator("td")).to_have_text(["false", "true", "0.970", "accepted"])
