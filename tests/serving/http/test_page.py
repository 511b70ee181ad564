"""The page, in a real browser and against a real server. No tab may call another origin."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from browsing import new_tab
from page_site import LONG_NUMBER, MARKUP, ROWS, UNBROKEN, browser, site, tab  # noqa: F401
from playwright.sync_api import expect
from processes import workers
from servers import start_server

from synapse_decisions.core.policy import Policy, Rule
from synapse_decisions.patterns.packs import Catalogue
from synapse_decisions.runs.api import Runs
from synapse_decisions.serving.http.bodies import MAX_BODY_BYTES
from synapse_decisions.serving.http.page.stored import PAGE
from synapse_decisions.serving.http.replies import busy, error_reply
from synapse_decisions.store.reviews import Reviews

# ruff: noqa: F811

OWNED = {
    "/page/runs": {},
    "/page/runs/rows": {"run": "0"},
    "/page/runs/export": {"run": "0", "format": "csv"},
    "/page/reviews": {},
    "/page/reviews/resolve": {"item": "0", "ruling": "approve", "reviewer": "someone"},
}


def test_a_check_shows_the_servers_answer_and_marks_its_quotes_as_text(tab):
    page = tab.open("Check")
    assert tab.server.token not in page.url
    filler = "🙂 Some other words stand here. " * 60
    source = f"{filler}\n\nThe 🚚 zebra {MARKUP} came late.\n\n{filler}\n\nA quokka 🎉 paid {UNBROKEN}."
    tab.field("Source").fill(source)
    tab.field("Claim").fill(f"The zebra {MARKUP} came late. A quokka paid.")
    tab.field("Threshold").fill("1")
    decision = tab.reply("v1/verify", tab.button("Check").click)
    answer = decision["answers"]["relation"]

    expect(page.locator(".headline")).to_have_text(f"abstained{answer['reason'].replace('_', ' ')}")
    shares = [float(share) for share in page.locator(".slot > .bars .number").all_inner_texts()]
    assert shares == pytest.approx(list(answer["probabilities"].values()), abs=0.00051)
    expect(page.locator(".sentences summary > :first-child")).to_have_text(
        [f"The zebra {MARKUP} came late.", "A quokka paid."]
    )
    quotes = [quote for sentence in answer["sentences"] for quote in sentence["evidence"]]
    quoted = sorted({place for quote in quotes for place in range(quote["start"], quote["end"])})
    marked = "".join(page.locator("mark").all_text_contents())
    assert marked == "".join(source[place] for place in quoted)
    assert "zebra" in marked
    assert page.locator(".gap").count()
    while page.locator(".gap").count():
        page.locator(".gap").first.click()
    assert page.locator(".source").text_content() == source
    tab.check_view()
    expect(page.locator(".facts")).to_contain_text(decision["provenance"]["steps"][0]["manifest_sha256"])


def test_a_late_reply_never_replaces_a_newer_one_and_refusals_say_why(tab):
    page, held = tab.open("Check"), []
    tab.field("Reading").select_option("classify")
    tab.field("Source").fill("The parcel came late.")
    page.route("**/v1/classify", lambda route: held.append(route), times=1)
    tab.field("Claim").fill("the older claim")
    tab.button("Check").click()
    expect(page.locator("[aria-busy]")).to_have_count(1)
    tab.field("Claim").fill("the newer claim")
    newer = tab.reply("v1/classify", tab.button("Check").click)
    held[0].fulfill(json=newer)
    page.evaluate("fetch('health').then((reply) => reply.text())")
    assert page.locator(".claim").inner_text() == "the newer claim"

    refusal = error_reply(busy("at capacity"))
    page.route("**/v1/classify", lambda route: route.fulfill(status=429, body=refusal.body), times=1)
    tab.button("Check").click()
    expect(page.get_by_role("alert")).to_contain_text("at capacity")
    expect(page.locator(".headline")).to_have_count(0)
    tab.button("Try again").click()
    expect(page.locator(".claim")).to_have_text("the newer claim")

    tab.field("Source").fill("The parcel came late. " * 400)
    tab.button("Check").click()
    expect(page.get_by_label("Verdict")).to_contain_text("No part was judged alone.")
    assert "long" not in page.locator(".slot > .muted").inner_text()
    assert tab.reply("v1/verify", tab.button("Read it by passage").click)["answers"]["relation"]["coverage"]

    tab.field("Reading").select_option("classify")
    tab.field("Source").evaluate(
        f"(area) => {{ area.hidden = true; area.value = 'a'.repeat({MAX_BODY_BYTES}) }}"
    )
    tab.button("Check").click()
    expect(page.get_by_role("alert")).to_contain_text("over the limit")


def test_questions_of_each_type_are_built_and_answered(tab):
    page = tab.open("Questions")
    tab.field("Text").fill(f"It came late. {MARKUP}")
    tab.field("Wording").fill(f"Is it {MARKUP}?")
    for kind in ("noul", "choice", "score"):
        tab.button("Add a question").click()
        tab.field("Type").last.select_option(kind)
        tab.field("Wording").last.fill("Which?")
    tab.button("Remove question 2").click()
    tab.field("Levels").fill(f"low\n\n{MARKUP}\n")
    tab.field("Options").fill("twice: one\ntwice: another")
    tab.button("Ask").click()
    expect(tab.field("Options")).to_have_accessible_description(re.compile("“twice” is there twice"))
    tab.field("Options").fill(f"{MARKUP}: a tag\n__proto__\n{UNBROKEN}")
    answers = tab.reply("v1/ask", tab.button("Ask").click)["answers"]

    assert [answer["type"] for answer in answers.values()] == ["noul", "choice", "score"]
    noul, choice, score = (
        block.locator(".bars li > :first-child") for block in page.locator(".answer").all()
    )
    assert noul.all_inner_texts() == ["yes", "no"]
    assert set(choice.all_inner_texts()) == {MARKUP, "__proto__", UNBROKEN}
    assert score.all_inner_texts() == ["low", MARKUP]
    expect(page.locator(".answer h2").first).to_have_text(f"Is it {MARKUP}?")
    tab.check_view()


def test_a_pattern_shows_what_decided_and_runs_on_the_servers_own_worker(tab):
    page = tab.open("Patterns", token=False)
    expect(page.locator(".tiles a")).to_have_count(len(Catalogue().packs))
    tab.check_view()
    page.get_by_role("link", name="tool-risk-preflight").click()
    tab.button("Run").click()
    expect(page.locator(".decided")).to_have_text("read-onlydecidedallow")
    tab.field("Fixture").select_option("claims-approval")
    expect(page.locator(".headline")).to_have_count(0)
    tab.button("Run").click()
    expect(page.locator(".headline strong")).to_have_text("deny")
    expect(page.locator(".decided")).to_contain_text("path-denied")

    assert tab.field("Answers from").locator("option").all_inner_texts() == [
        "The recording",
        "The model: tiny",
    ]
    tab.field("Answers from").select_option("tiny")
    tab.field("Input").fill("{")
    tab.button("Run").click()
    expect(page.get_by_role("alert")).to_contain_text("The input")
    tab.field("Input").fill(json.dumps({"tool_name": "run_shell", "arguments": {}, "purpose": MARKUP}))
    receipt = tab.reply("page/patterns/run", tab.button("Run").click)["receipt"]
    assert (receipt["mode"], receipt["synthetic"]) == ("local", False)
    expect(page.locator(".decided")).to_contain_text("tool-denied")
    expect(page.locator(".provenance")).to_contain_text(receipt["actual_model"])
    assert len(workers(tab.server.process.pid)) == 1
    tab.check_view()


def test_a_pack_reaches_no_hosted_or_unexposed_alias_and_no_file(site):
    def status(**changes):
        body = {"pack": "guardrails"} | changes
        return site.server.client.post(
            "/page/patterns/run", json=body, headers=site.server.bearer
        ).status_code

    assert status() == 200
    assert [status(model=alias) for alias in ("hosted", "both", "unexposed", "")] == [403, 403, 400, 400]
    assert status(pack=str(Catalogue().packs[0].path.parent)) == status(model="tiny", input="null") == 422
    assert site.hosted.requests == []
    for name in ("%2e%2e/files.py", "..%2ffiles.py", "views", ""):
        assert site.server.client.get(f"/static/{name}").status_code == 404


def test_a_run_is_paged_filtered_and_judged_again_as_thresholds_move(tab, site):
    def expect_tallies(policy):
        verdicts = Runs(site.store).get(site.run).under(policy).summary().verdicts
        expect(page.locator(".tallies strong")).to_have_text([str(rows) for rows in verdicts.values()])
        return verdicts

    page = tab.open("Runs")
    expect(page.get_by_role("link", name=site.run)).to_be_visible()
    tab.check_view()
    page.get_by_role("link", name=site.run).click()
    assert expect_tallies(None) == {"PASS": ROWS - 1, "REVIEW": 1, "FAIL": 0}
    records = page.locator(".record")
    expect(records).to_have_text([MARKUP, str(LONG_NUMBER), UNBROKEN, *map(str, range(3, PAGE))])
    tab.button("Next").click()
    expect(records).to_have_text([str(n) for n in range(PAGE, ROWS)])
    expect(tab.button("Next")).to_be_disabled()

    tab.field("FAIL from").first.fill("0")
    assert expect_tallies(Policy(questions={"late": Rule(0, 0)}))["FAIL"] == ROWS - 1
    expect(page.locator(".records summary .row").first).to_have_text("was PASSFAIL")
    tab.field("Verdict").select_option("REVIEW")
    expect(records).to_have_text([str(ROWS - 1)])
    tab.field("Status").select_option("answered")
    expect(page.locator(".empty")).to_contain_text("No rows match")
    tab.field("Verdict").select_option("")
    page.get_by_role("checkbox", name="yes").uncheck()
    assert expect_tallies(Policy(questions={"late": Rule(0, 0, [])}))["FAIL"] == 0
    tab.reply("page/runs/rows", tab.button("Reset").click)
    expect(tab.field("FAIL from").first).to_have_value("1")
    tab.check_view()


def test_the_queue_is_worked_without_passing_over_an_item(tab, site):
    page, reviews = tab.open("Review"), Reviews(site.store)
    pending = reviews.find()
    cards = page.get_by_role("article")
    expect(cards).to_have_count(PAGE)
    card, other = cards.filter(has=page.get_by_role("heading", name=MARKUP)), cards.last
    expect(card.locator(".source")).to_have_text([MARKUP + UNBROKEN, str(LONG_NUMBER)])
    card.get_by_role("button", name="Approve").click()
    expect(tab.field("Your name")).to_be_focused()
    tab.field("Your name").fill(MARKUP)
    card.get_by_label("Note").fill(f"{MARKUP} is fine")
    tab.check_view()
    item = tab.reply("page/reviews/resolve", card.get_by_role("button", name="Approve").click)
    stored = reviews.get(item["id"])
    assert (stored.status, stored.input, stored.case.subject) == ("approved", None, MARKUP)
    assert (stored.resolution.reviewer, stored.resolution.note) == (MARKUP, f"{MARKUP} is fine")
    expect(card.locator(".badge")).to_have_text("approved")
    expect(card.locator(".source")).to_have_count(0)
    tab.check_view()

    tab.button("Next").click()
    expect(cards.locator("h2")).to_have_text([each.case.subject for each in pending[PAGE:]])
    reviews.approve(pending[-1].id, reviewer="someone else")
    other.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("already approved")
    expect(other.locator(".badge")).to_have_text("approved")
    tab.field("Status").select_option("approved")
    expect(cards.locator(".badge")).to_have_text(["approved"] * 2)


def test_the_reference_at_docs_lists_every_public_route(tab):
    reply = tab.page.goto(f"{tab.server.url}/docs")
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert reply.headers["referrer-policy"] == "same-origin"
    paths = tab.server.client.get("/openapi.json").json()["paths"]
    expect(tab.page.locator("h2.code")).to_have_text(list(paths))
    tab.check_view()
    expect(tab.page.locator("article", has_text="/v1/verify").last).to_contain_text("map of Answer")


def test_the_keyboard_alone_works_every_view(tab, site):
    page = tab.page
    keys = page.keyboard

    def visit(view):
        tab.tab_to(page.get_by_role("link", name=view, exact=True), "Shift+Tab")
        keys.press("Enter")

    def write(label, text):
        tab.tab_to(tab.field(label))
        keys.type(text)

    def follow(target):
        tab.tab_to(target)
        keys.press("Enter")

    page.goto(f"{tab.server.url}/#token={tab.server.token}")
    follow(tab.button("Skip to the content"))
    write("Source", "It came late.")
    write("Claim", "It came.")
    keys.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Verdict:")
    follow(page.get_by_text("Provenance", exact=True))
    expect(page.locator(".facts")).to_be_visible()

    visit("Questions")
    write("Text", "It came late.")
    write("Wording", "Is it late?")
    keys.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Answers:")

    visit("Patterns")
    follow(page.locator(".tiles a").first)
    follow(tab.button("Run"))
    expect(page.get_by_role("status")).to_contain_text("Route:")

    visit("Runs")
    follow(page.get_by_role("link", name=site.run))
    tab.tab_to(tab.field("FAIL from").first)
    keys.press("Home")
    expect(page.get_by_role("status")).to_contain_text(f"{ROWS - 1} FAIL")

    visit("Review")
    write("Your name", "someone")
    follow(tab.button("Reject").nth(1))
    expect(page.get_by_role("status")).to_contain_text("rejected")
    expect(page.get_by_role("article").nth(1)).to_be_focused()


def test_runs_and_reviews_need_the_token(tab, site):
    for path, body in OWNED.items():
        for headers in ({}, {"authorization": "Bearer wrong"}):
            assert site.server.client.post(path, json=body, headers=headers).status_code == 401
    page = tab.open("Review", token=False)
    expect(page.get_by_role("alert")).to_contain_text("Open the link that serve printed")
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_role("heading", name="Stored runs")).to_be_visible()
    tab.field("Key, token or link").fill(f"{site.server.url}/#token={site.server.token}")
    tab.button("Unlock").click()
    expect(page.get_by_role("link", name=site.run)).to_be_visible()
    page.reload()
    expect(page.get_by_role("link", name=site.run)).to_be_visible()
    assert page.evaluate("localStorage.length + document.cookie") == "0"


def test_a_key_decides_but_does_not_own_and_looking_creates_no_store(browser, home):
    server_key = {"SYNAPSE_DECISION_SERVER_KEY": "a-server-key"}
    with start_server("--provider", "rules", env=server_key) as server, new_tab(browser, server) as tab:
        assert server.client.post("/page/patterns", json={}).status_code == 401
        with ThreadPoolExecutor(4) as threads:
            looks = threads.map(
                lambda _: server.client.post("/page/runs", json={}, headers=server.bearer), range(4)
            )
            assert [look.status_code for look in looks] == [200] * 4
        page = tab.page
        page.goto(server.url)
        tab.field("Key, token or link").fill("a-server-key")
        tab.button("Unlock").click()
        expect(tab.field("Model")).to_have_value("rules")
        page.get_by_role("link", name="Runs").click()
        expect(page.get_by_role("alert")).to_contain_text("need the token")
        expect(tab.open("Runs").locator(".empty")).to_contain_text("There are no runs")
        expect(tab.open("Review").locator(".empty")).to_contain_text("There are no pending items")
        assert not (home / "store").exists()

        page.get_by_role("link", name="Check").click()
        server.process.terminate()
        server.process.wait()
        tab.button("Supported").click()
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
