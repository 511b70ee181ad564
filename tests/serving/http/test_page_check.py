"""The views that ask: Check, Questions and Patterns, and the API's examples."""

import io
import json
import os
import re
import subprocess

import docx
import pytest
from browsing import new_tab
from hosted_server import Response
from page_site import MARKUP, browser, site, tab  # noqa: F401
from playwright.sync_api import expect
from reportlab.pdfgen.canvas import Canvas
from servers import start_server

from synapse_decisions import DecisionPort, verify
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.inputs.questions import load_questions

# ruff: noqa: F811

DROP = """(zone, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
QUESTIONS = """
2:
  type: noul
  instructions: Was it late?
  threshold: 0.99
  examples: {true: [It came late.], false: [It came early.]}
1:
  type: choice
  criteria: {"a: b": "two\\nlines", c: null}
mood:
  type: score
  instructions: How does the writer feel?
  criteria: [Calm, Angry]
  hypotheses: {1: The writer is angry.}
"""


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    """A server on the rules, whose answers are known, and whose home and temporary folder start empty."""
    folder = tmp_path_factory.mktemp("untouched")
    variables = {"SYNAPSE_DECISION_HOME": folder / "home", "SYNAPSE_DECISION_CONFIG": "", "TMPDIR": folder}
    with start_server("--provider", "rules", env=variables) as server:
        server.folder = folder
        yield server


@pytest.fixture
def ruled(browser, baseline):
    with new_tab(browser, baseline) as opened:
        yield opened


def open_with_two_sources(tab):
    page = tab.open("Check")
    tab.field("Source").fill("Otters juggle small stones.")
    tab.button("Add a source").click()
    tab.field("Source 2").fill("Herons stalk shallow ponds.")
    return page


def documents(folder):
    canvas = Canvas(pdf := io.BytesIO())
    for line in ("The cover has a title.", "Quokkas sleep until noon."):
        canvas.drawString(72, 720, line)
        canvas.showPage()
    canvas.save()
    (word := docx.Document()).add_paragraph("Zebras graze beside rivers.")
    word.save(folder / "notes.docx")
    (folder / "guide.pdf").write_bytes(pdf.getvalue())
    (folder / "faq.html").write_text("<h1>Help</h1>\n\n<p>Otters juggle small stones.</p>")
    (folder / "mail.eml").write_text("Subject: News\n\nBadgers dig deep tunnels.\n")
    (folder / "long.txt").write_text(
        "Some other words stand here.\n" * 50_000 + "Herons stalk shallow ponds."
    )
    (folder / "old.doc").write_bytes(b"binary")
    (folder / "latin.txt").write_bytes("Café".encode("cp1252"))
    (folder / "huge.txt").write_bytes(b" " * (MAX_INPUT_BYTES + 100))
    return sorted(folder.iterdir())


def test_files_of_every_kind_are_checked_as_verify_checks_them_and_nothing_is_kept(ruled, baseline, tmp_path):
    page, files = ruled.open("Check"), documents(tmp_path)
    claim = (
        "Quokkas sleep until noon. Zebras graze beside rivers. Otters juggle small stones. "
        "Badgers dig deep tunnels. Herons stalk shallow ponds. Wombats knit scarves."
    )
    ruled.field("Claim").fill(claim)
    ruled.field("Choose files").set_input_files(files)
    answer = ruled.reply("page/verify", ruled.button("Check").click)["answers"]["relation"]
    with DecisionPort.open("rules") as port:
        expected = verify(claim, files, port=port, cache=False).to_dict()["answers"]["relation"]

    assert (
        answer["sentences"][:5]
        == json.loads(json.dumps(expected["sentences"]).replace(f"{tmp_path}/", ""))[:5]
    )
    assert [one["value"] for one in answer["sentences"]] == [*["supports"] * 5, None]
    unread = page.locator(".files li", has=page.locator(".fault"))
    expect(unread).to_contain_text(["limit of 32 MiB", "Save it as UTF-8.", ".doc file cannot be read"])
    expect(page.get_by_label("Verdict").locator(".notice strong:visible")).to_have_text(
        [f"Not read: {name}." for name in ("huge.txt", "latin.txt", "old.doc")]
    )
    ruled.check_view()
    expect(page.locator("figcaption")).to_contain_text(
        ["guide.pdf, page 2", "faq.html, line 3", "long.txt, line 50001"]
    )
    assert list(baseline.folder.iterdir()) == []


def test_a_one_sentence_claim_quotes_a_dropped_file_with_its_line(ruled):
    page = ruled.open("Check")
    for text in ("Nothing of note.", "Title\n\nOtters juggle small stones."):
        page.locator("form").evaluate(DROP, [MARKUP, text])
    ruled.field("Claim").fill("Otters juggle small stones.")
    ruled.button("Check").click()
    expect(page.locator(".quote q")).to_have_text("Otters juggle small stones.")
    expect(page.locator(".quote figcaption")).to_have_text(f"{MARKUP} (2), line 3 · supports")
    ruled.check_view()
    ruled.button(f"Remove {MARKUP} (2)").click()
    expect(page.get_by_text("Out of date.", exact=True)).to_be_visible()


def test_an_answer_is_marked_in_place_against_its_question_and_chunks(ruled):
    page = open_with_two_sources(ruled)
    ruled.field("Question (optional)").fill("What do they do?")
    claim = (
        "Hello there! 🙂 Herons stalk shallow ponds [2].\n\nWombats knit scarves. Otters juggle small stones."
    )
    ruled.field("Claim").fill(claim)
    expect(ruled.field("Reading")).to_be_disabled()
    with page.expect_request("**/v1/verify") as sent:
        ruled.button("Check").click()
    assert sent.value.post_data_json["question"] == "What do they do?"
    expect(page.locator(".claim .unsupported")).to_have_text(["Wombats knit scarves."])
    expect(page.locator(".claim .skipped")).to_contain_text(["Hello there!"])
    assert page.locator(".claim").text_content() == claim
    ruled.check_view()
    expect(page.locator(".sentences li").first).to_contain_text("It claims nothing, so it was not checked.")
    expect(page.locator("figcaption").first).to_contain_text("Source 2, line 1")


@pytest.mark.parametrize(
    ("view", "ask", "label"),
    [
        ("Check", "Supported", "Claim"),
        ("Questions", "A product review", "Text"),
        ("Patterns", "Run", "Input"),
    ],
)
def test_an_edit_marks_the_result_as_out_of_date_until_it_is_undone_or_asked(tab, view, ask, label):
    page = tab.open(view)
    if view == "Patterns":
        page.locator(".tiles a").first.click()
        tab.field("Answers from").select_option("tiny")
    else:
        expect(tab.field("Model")).to_have_value("tiny")
    tab.button(ask).click()
    expect(page.locator(".headline").first).to_be_visible()
    warning, typed = page.get_by_text("Out of date.", exact=True), tab.field(label).input_value()
    for text, is_outdated in ((typed + " ", True), (typed, False), (typed + " ", True)):
        tab.field(label).fill(text)
        expect(warning).to_be_visible(visible=is_outdated)
    page.keyboard.press("Control+Enter")
    expect(warning).to_be_hidden()


@pytest.mark.parametrize(
    ("view", "label", "examples"),
    [("Check", "Source", ["Supported", "A RAG answer"]), ("Questions", "Text", ["A support ticket"] * 2)],
)
def test_examples_leave_a_way_back_to_what_was_typed(tab, view, label, examples):
    tab.open(view)
    back = tab.button("↩ Back to my text")
    tab.field(label).fill("My own text.")
    for example in examples:
        tab.button(example).click()
    back.click()
    expect(tab.field(label)).to_have_value("My own text.")
    expect(back).to_be_hidden()


def test_another_fixture_leaves_a_way_back_to_an_edited_input(tab):
    tab.open("Patterns").locator(".tiles a").first.click()
    tab.field("Answers from").select_option("tiny")
    tab.field("Input").fill('{"mine": 1}')
    tab.field("Answers from").select_option("")
    tab.button("↩ Back to my text").click()
    expect(tab.field("Input")).to_have_value('{"mine": 1}')
    expect(tab.field("Input")).to_be_editable()


@pytest.mark.parametrize("exposed", [["tiny"], ["tiny", "local-multilingual"]])
def test_an_abstention_advises_only_what_this_server_offers(browser, configure, tiny_entry, exposed):
    configure({"tiny": tiny_entry}, serving={"aliases": exposed})
    with start_server() as server, new_tab(browser, server) as tab:
        page = tab.open("Check")
        expect(tab.field("Model")).to_have_value("tiny")
        advice = page.get_by_label("Verdict").locator(".slot > .muted")
        tab.field("Reading").select_option("classify")
        tab.field("Source").fill("The parcel came late.")
        tab.field("Claim").fill("It came.")
        tab.field("Threshold").fill("1")
        tab.button("Check").click()
        expect(advice).to_have_text(
            re.compile(r"threshold of 1\. A shorter claim with one fact in it may help\.$")
        )
        tab.field("Source").fill("包裹迟到了。")
        detail = tab.reply("v1/classify", tab.button("Check").click)["answers"]["relation"]["detail"]
        assert "local-multilingual" in detail
        expect(advice).not_to_contain_text("local-multilingual")
        expect(tab.button("Ask local-multilingual")).to_have_count(len(exposed) - 1)
        if len(exposed) > 1:
            page.route("**/v1/classify", lambda route: route.abort())  # The model need not be installed.
            with page.expect_request("**/v1/classify") as sent:
                tab.button("Ask local-multilingual").click()
            assert sent.value.post_data_json["model"] == "local-multilingual"


def test_a_hosted_alias_needs_the_token_and_is_never_asked_unbidden(tab, site):
    site.hosted.requests.clear()
    page = tab.open("Check", token=False)
    tab.field("Model").select_option("hosted")
    expect(tab.field("Model")).to_have_accessible_description("Sends text to a hosted model.")
    tab.field("Source").fill("The parcel came late.")
    tab.field("Claim").fill("The parcel came late.")
    tab.button("Check").click()
    tab.field("Key, token or link").fill(site.server.token)
    tab.button("Unlock").click()
    expect(page.get_by_text("Nothing was done.")).to_be_visible()
    assert site.hosted.requests == []

    site.hosted.script.append(Response(status=401))
    tab.button("Check").click()
    expect(page.get_by_label("Verdict")).to_contain_text("For whoever runs this server")
    expect(tab.button("Ask tiny")).to_be_visible()
    tab.button("Try again").click()
    expect(page.locator(".headline")).to_have_text("supports")
    expect(page.locator(".provenance")).to_contain_text("hosted · $")
    assert [sent.body["state"] for sent in site.hosted.requests] == ["The parcel came late."] * 2


def test_a_questions_file_loads_and_downloads_whole_and_a_result_is_copied(tab, tmp_path):
    (file := tmp_path / "questions.yaml").write_text(QUESTIONS)
    page = tab.open("Questions")
    tab.field("Text").fill("It came late.")
    tab.field("Load a questions file").set_input_files(file)
    expect(tab.field("Name").first).to_have_value("2")
    page.get_by_text("As a questions file").click()
    tab.download("Download questions.json").save_as(saved := tmp_path / "saved.json")
    assert load_questions(saved) == load_questions(file)
    assert tab.copied("Copy questions.json") == saved.read_text().strip()

    decision = tab.reply("v1/ask", tab.button("Ask").click)
    expect(page.locator(".answer").last.locator(".bars li > :first-child")).to_have_text(["Calm", "Angry"])
    expect(page.locator(".answer").last).not_to_contain_text(re.compile(r"level \d|\d · "))
    page.get_by_text("JSON", exact=True).click()
    assert json.loads(tab.download("Download result.json").path().read_text()) == decision
    assert json.loads(tab.copied("Copy result.json")) == decision
    tab.check_view()

    tab.field("Options").fill(tab.field("Options").input_value() + "\nd: new")
    edited = json.loads(tab.copied("Copy questions.json"))["1"]["criteria"]
    assert edited == {"a: b": "two\nlines", "c": None, "d": "new"}

    file.write_text("late: {type: boolean}")
    tab.field("Load a questions file").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("unknown type 'boolean'")
    expect(tab.field("Name")).to_have_count(3)


def test_each_mistake_is_named_beside_its_field_before_anything_is_sent(tab):
    page = tab.open("Questions")
    tab.field("Text").fill("  ")
    tab.button("Add a question").click()
    tab.field("Name").last.fill("q1")
    tab.field("Type").last.select_option("score")
    tab.field("Levels").fill("only one")
    tab.button("Ask").click()
    for label, fault in {
        "Text": "Write or paste the text",
        "Name": "Another question has this name",
        "Wording": "Write the question",
        "Levels": "at least two levels",
    }.items():
        expect(tab.field(label).first).to_have_accessible_description(re.compile(fault))
    expect(tab.field("Text")).to_be_focused()
    tab.field("Levels").fill("\n".join("abcdefghijk"))
    tab.button("Ask").click()
    expect(page.get_by_text("There are 11 levels. Keep at most 10.")).to_be_visible()
    assert not [url for url in tab.requests if url.endswith("v1/ask")]


def test_a_mistake_that_only_the_server_finds_is_named_beside_its_question(tab, tmp_path):
    (file := tmp_path / "q.yaml").write_text(
        "team: {type: choice, criteria: [a, b], examples: {b: [It is b.]}}"
    )
    page = tab.open("Questions")
    tab.field("Text").fill("It came late.")
    tab.field("Load a questions file").set_input_files(file)
    tab.field("Options").fill("a\nc")
    tab.button("Ask").click()
    expect(page.get_by_role("group", name="Question 1").locator(".fault:visible")).to_contain_text("examples")


def test_every_curl_example_works_as_shown_with_a_key_and_without(browser, site, tiny):
    with start_server(env={"SYNAPSE_DECISION_SERVER_KEY": "k"}) as keyed:
        for server, variables in ((site.server, {}), (keyed, {"KEY": "k"})):
            with new_tab(browser, server) as opened:
                examples = opened.open("API").locator("pre")
                expect(examples).to_contain_text(
                    ["/v1/verify", "/v1/classify", "/v1/ask", "/v1/systemone", "/v1/models"]
                )
                assert opened.copied("Copy the example") == examples.first.text_content()
                for example in examples.all_text_contents():
                    command = ["sh", "-c", f"{example} --silent --fail"]
                    reply = subprocess.check_output(command, env={"PATH": os.environ["PATH"], **variables})
                    assert json.loads(reply).keys() & {"answers", "models"}


def test_a_file_beside_pasted_sources_leaves_their_citations_checked(ruled):
    page = open_with_two_sources(ruled)
    ruled.field("Claim").fill("Herons stalk shallow ponds [1].")
    page.locator("form").evaluate(DROP, ["a.txt", "Nothing of note."])
    assert (
        ruled.reply("page/verify", ruled.button("Check").click)["answers"]["relation"]["reason"]
        == "wrong_citation"
    )


def test_a_check_that_waits_for_a_file_sends_once_and_only_what_was_submitted(ruled):
    page, held = ruled.open("Check"), []
    page.route("**/page/document", lambda route: held.append(route))
    ruled.field("Claim").fill("Otters juggle stones.")
    with page.expect_request("**/page/document"):
        page.locator("form").evaluate(DROP, ["a.txt", "Otters juggle stones."])
    for _ in range(2):
        ruled.button("Check").click()
    expect(page.locator("[aria-busy]")).to_have_count(1)
    ruled.field("Claim").fill("Half a new cl")
    held[0].continue_()
    expect(page.locator(".claim")).to_have_text("Otters juggle stones.")
    assert sum(url.endswith("page/verify") for url in ruled.requests) == 1
    ruled.field("Claim").fill("Otters juggle stones.")
    expect(page.get_by_text("Out of date.", exact=True)).to_be_hidden()


def test_going_back_keeps_what_was_typed_meanwhile(ruled):
    ruled.open("Check")
    ruled.field("Source").fill("first")
    ruled.button("Supported").click()
    ruled.field("Source").fill("second")
    for text in ("first", "second", "first"):
        ruled.button("↩ Back to my text").click()
        expect(ruled.field("Source")).to_have_value(text)
