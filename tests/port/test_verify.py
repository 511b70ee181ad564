"""`verify` and --long, through Python and the command line."""

import hashlib
import json
import random
from pathlib import Path

import pytest
from hosted_server import SCOPE, valid_reply
from places import ROOT, USER_HOME

from synapse_decisions import (
    Choice,
    ConsentError,
    DecisionPort,
    InputError,
    Noul,
    Request,
    Score,
    read_document,
    read_files,
    verify,
)
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Relation
from synapse_decisions.evaluation.recall import candidate_recall
from synapse_decisions.inputs.documents.claims import load_claims
from synapse_decisions.judging.fit import Blend, Fit, QuestionFit, model_key, question_key
from synapse_decisions.providers.local.provider import LocalProvider

FOLDER = ROOT / "fixtures" / "folder"
FACT, CLAIM = "The Harbour museum opened in 1987.", "The Harbour museum was opened in 1987."
LONG = "".join(f"Crate {n} left by barge.\n\n" for n in range(100, 500)) + FACT


def pdf_of(*pages):
    """A page holds its text, or an image where that is None."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for text in pages:
        stream = f"BT /F 12 Tf 20 700 Td ({text}) Tj ET" if text else "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
        resources = "/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects)} 0 R>>")
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def relation(decision):
    return decision.answers["relation"]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.txt", f"\ufeffOlá 😀 東京.\r\n\r\n{FACT}\r\n".encode(), (3, None)),
        ("a.md", f"# Sights\n\nA pier.\n\n{FACT}".encode(), (5, None)),
        ("a.HTML", f"<h1>Sights</h1>\n<p>A pier.</p>\n\n<p>{FACT}</p>".encode(), (4, None)),
        ("a.pdf", pdf_of("A pier is here.", FACT), (None, 2)),
    ],
)
def test_each_format_is_quoted_with_its_place(tmp_path, rules, name, content, place):
    (path := tmp_path / name).write_bytes(content)
    answer = relation(verify(FACT, tmp_path, port=rules))
    [found] = answer.evidence
    assert (answer.value, found.source, (found.line, found.page)) == ("supports", str(path), place)
    assert found.quote == read_document(path).text[found.start : found.end] == FACT
    assert found.sha256 == hashlib.sha256(content).hexdigest()
    assert answer.coverage.read + answer.coverage.only_searched == answer.coverage.characters


def test_a_folder_is_read_within_its_bounds_and_the_rest_is_reported(tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (tmp_path / "secret.txt").write_text(FACT)
    files = {
        "a.md": b"A pier.",
        "draft.md": b"No.",
        ".env": b"KEY=1",
        "logo.png": b"x",
        "old.txt": b"caf\xe9",
    }
    files |= {"bad.pdf": b"%PDF-", "scan.pdf": pdf_of("A pier.", None), "memo.docx": b"PK"}
    for name, content in files.items():
        (docs / name).write_bytes(content)
    for name, target in {"out.txt": "../secret.txt", "up": "..", "same.md": "a.md", "loop": "."}.items():
        (docs / name).symlink_to(target)

    found = read_files(docs, exclude=["draft*"])

    assert [Path(one.id).name for one in found.sources] == ["a.md", "scan.pdf"]
    assert [Path(one.source).name for one in found.unread] == ["bad.pdf", "memo.docx", "old.txt", "scan.pdf"]
    assert [Path(one.source).name for one in found.skipped] == [".env", "logo.png", "out.txt", "up"]
    with pytest.raises(InputError, match="No matching file"):
        read_files(docs, include=["*.rst"])


def test_an_unread_file_or_a_deadline_is_never_insufficient(tmp_path, open_hosted, hosted, tiny):
    timed_out = relation(verify(CLAIM, sources={"long": LONG}, timeout_ms=1))
    assert (timed_out.reason, timed_out.coverage.read) == ("timeout", 0)

    port = open_hosted()
    hosted.respond = lambda request: answer_with(request, "insufficient")
    (tmp_path / "a.txt").write_text("A pier.")
    assert relation(verify(CLAIM, tmp_path, port=port, scope=SCOPE)).value == "insufficient"
    (tmp_path / "b.txt").write_bytes(b"\xff")
    decision = verify(CLAIM, tmp_path, port=port, scope=SCOPE)
    assert (relation(decision).reason, decision.judged) == ("invalid_input", False)


def answer_with(request, key):
    reply = valid_reply(request)
    for answer in reply["answers"].values():
        answer["choice"] = key
        answer["probabilities"] = {name: 0.96 if name == key else 0.02 for name in answer["probabilities"]}
    return reply


def test_too_much_text_is_refused():
    with pytest.raises(InputError, match="20,000,000 characters"):
        verify(CLAIM, sources={"a": "x" * 20_000_001})


def test_a_file_is_embedded_once_and_memory_is_never_written(tmp_path, tiny, home, monkeypatch):
    embedded, embed = [], LocalProvider.embed

    def counting(self, states, **options):
        embedded.extend(states)
        return embed(self, states, **options)

    monkeypatch.setattr(LocalProvider, "embed", counting)
    with DecisionPort.open() as port:
        port.verify(CLAIM, {"a": "Kept in memory."})
        assert not (home / "indexes").exists()
        (tmp_path / "a.txt").write_text(FACT)
        (tmp_path / "b.txt").write_text("A pier.")
        verify(CLAIM, tmp_path, port=port)
        (tmp_path / "a.txt").rename(tmp_path / "c.txt")
        (tmp_path / "b.txt").write_text("A quay.")
        embedded.clear()
        verify(CLAIM, tmp_path, port=port)
        assert embedded == ["A quay.", CLAIM]
        for entry in (home / "indexes").iterdir():
            assert b"Harbour" not in entry.read_bytes()
            entry.write_bytes(entry.read_bytes()[:-1] + b"?")
        verify(CLAIM, tmp_path, port=port)
        assert FACT in embedded


def test_long_changes_only_what_does_not_fit(tiny):
    questions = {
        "n": Noul("Is it open?"),
        "c": Choice("Topic?", ["art", "ships"]),
        "s": Score("Joy?", ["low", "high"]),
    }
    with DecisionPort.open() as port:
        assert port.classify(FACT, CLAIM, long=True).answers == port.classify(FACT, CLAIM).answers
        assert "`long`" in relation(port.classify(LONG, CLAIM)).detail
        answers = port.classify(LONG, CLAIM, long=True).answers | port.ask(LONG, questions, long=True).answers
        uncut = relation(port.classify(LONG, "A very " + "long " * 400 + "claim.", long=True))
    assert uncut.reason == "input_too_long"
    for answer in answers.values():
        assert answer.judged
        assert 0 < answer.coverage.read < len(LONG) / 4
        assert {one.quote == LONG[one.start : one.end] for one in answer.evidence} == {True}


def test_a_hosted_provider_gets_only_the_planned_passages_and_only_with_consent(open_hosted, hosted):
    port = open_hosted()
    with pytest.raises(ConsentError):
        port.verify(CLAIM, {"a": LONG})
    with pytest.raises(ConsentError, match="list of the fields"):
        port.ask({"body": LONG}, {"open": Noul("Is it open?")}, scope=SCOPE, long=True)
    assert not hosted.requests

    request = Request.classify(LONG, CLAIM, scope=SCOPE, long=True)
    planned = [plan.body for plan in port.plan(request)]
    assert relation(port.submit(request).result()).value == "supports"
    assert [sent.body for sent in hosted.requests] == planned
    assert FACT in json.dumps(planned)
    assert "Crate" not in json.dumps(planned)


@pytest.mark.parametrize(("first", "asked"), [("rules", ["rules"]), ("unsure", ["unsure", "hosted"])])
def test_a_cascade_passes_on_only_an_answer_in_doubt(hosted, configure, tiny_entry, first, asked):
    steps = {"unsure": tiny_entry | {"threshold": 1}, "hosted": hosted.entry()}
    configure(steps | {"cascade": {"kind": "cascade", "steps": [first, "hosted"]}}, network_backends=True)
    with DecisionPort.open("cascade") as port:
        decision = port.verify(CLAIM, {"a": LONG}, scope=SCOPE)
    assert [step.provider for step in decision.provenance.steps] == asked
    assert (relation(decision).value, relation(decision).step) == ("supports", len(asked) - 1)
    assert len(hosted.requests) in (range(1, 3) if "hosted" in asked else [0])


def test_a_fit_decides_on_the_combined_answer(tiny):
    question = Choice("Topic?", ["art", "ships"])
    with DecisionPort.open() as port:
        plain = port.ask(LONG, {"q": question}, long=True)
        [step] = plain.provenance.steps
        pins = {"question_sha256": question_key(question), "model": "tiny", "model_sha256": model_key(step)}
        blend = Blend(bias={"art": 50})
        fitted = port.using(calibration=Fit.of({"q": QuestionFit(**pins, long=True, blend=blend)}))
        answer = fitted.ask(LONG, {"q": question}, long=True).answers["q"]
    assert (answer.calibration, answer.probabilities["art"]) == ("fitted", pytest.approx(1))


def test_under_a_fit_the_answer_at_threshold_0_is_accepted_if_it_reaches_the_threshold(open_hosted, hosted):
    def respond(request):
        reply, chance = valid_reply(request), random.Random(json.dumps(request.body))
        for answer in reply["answers"].values():
            weights = {key: chance.random() ** 3 for key in answer["probabilities"]}
            answer["probabilities"] = {key: weight / sum(weights.values()) for key, weight in weights.items()}
            answer["choice"] = likeliest(weights)
        return reply

    port, hosted.respond = open_hosted(), respond
    for number in range(12):
        claim = f"The pier is {number} years old. The quay is wet. The barge is red."
        plain = port.verify(claim, {"a": FACT}, scope=SCOPE, threshold=0)
        chosen, [step] = relation(plain), plain.provenance.steps
        pins = {
            "question_sha256": question_key(Relation(claim)),
            "model": "",
            "model_sha256": model_key(step),
        }
        for threshold in (0.6, None, 0.95):
            fit = Fit.of({"relation": QuestionFit(**pins, long=True, threshold=threshold)})
            answer = relation(port.using(calibration=fit).verify(claim, {"a": FACT}, scope=SCOPE))
            reaches = max(chosen.probabilities.values()) >= (threshold or 0.8)
            assert (answer.probabilities, answer.vetoed) == (chosen.probabilities, chosen.vetoed)
            assert answer.value == (chosen.value if reaches else None)


def test_windows_that_disagree_are_not_vetoed_since_a_threshold_could_accept_their_mean(open_hosted, hosted):
    def respond(request):
        reply = answer_with(request, "art" if "museum" in json.dumps(request.body) else "ships")
        for answer in reply["answers"].values():
            answer["probabilities"][answer["choice"]] = 0.98
        return reply

    port, hosted.respond = open_hosted(), respond
    question = {"q": Choice("Topic?", ["art", "ships"], threshold=0.975)}
    answer = port.ask(f"{FACT}\n\n{LONG}", question, scope=SCOPE, long=True).answers["q"]
    assert (answer.reason, answer.vetoed) == ("conflicting_evidence", False)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("The Harbour museum opened in ~~1987~~ 1992.", None),
        ("The Harbour museum opened in <del>1987</del> 1992.", None),
        (f"<!--\nOld notes.\n\n{FACT}\n\nMore.\n-->", None),
        (f"<!-- The museum page -->\n{FACT}", "supports"),
        (f"~~~\n{FACT}\n~~~", "supports"),
    ],
)
def test_text_that_is_struck_or_commented_out_supports_nothing(open_hosted, text, value):
    assert relation(open_hosted().verify(CLAIM, {"a": text}, scope=SCOPE)).value == value


def test_no_file_is_passed_over_in_silence_or_read_through_a_link(tmp_path):
    files = {"a.md": b"A pier.", ".env": b"KEY=1", "draft.md": b"No.", "app.html": b"<script>x</script>"}
    for name, content in (files | {"drawn.pdf": pdf_of(" ")}).items():
        (tmp_path / name).write_bytes(content)
    for name, target in {"env.txt": ".env", "latest.md": "draft.md"}.items():
        (tmp_path / name).symlink_to(target)

    found = read_files([tmp_path, tmp_path / "a.md"], exclude=["draft.md"])
    assert [Path(one.id).name for one in found.sources] == ["a.md"]
    assert [Path(one.source).name for one in found.unread] == ["drawn.pdf"]
    assert [Path(one.source).name for one in found.skipped] == [".env", "env.txt", "latest.md", "app.html"]
    found = read_files([tmp_path / "a.md", tmp_path / "app.html"], include=["*.md"])
    assert [Path(one.source).name for one in found.skipped] == ["app.html"]


@pytest.mark.parametrize("paths", [FACT, [LONG, "."], 5, b"docs"])
def test_what_is_not_a_path_is_refused_and_not_repeated(paths):
    with pytest.raises(InputError, match="path") as caught:
        verify(CLAIM, paths)
    assert "Harbour" not in str(caught.value)


@pytest.mark.parametrize("options", [("--require", "supports", "--dry-run"), ("--timeout", "nan")])
def test_options_that_make_no_sense_are_refused(tmp_path, cli, options):
    assert options[0] in cli("verify", tmp_path, "--claim", FACT, *options, status=2).stderr


def test_only_a_line_ending_parts_two_claims():
    claims = load_claims(Path("claims.txt"), "utf-8", lambda *_: "It is not\u2028open.\r\n\r\nIt is shut.")
    assert [claim.line for claim in claims] == [1, 3]


def test_the_command_as_a_ci_check(tmp_path, cli):
    (tmp_path / "a.md").write_text(FACT)
    (claims := tmp_path / "claims.txt").write_text(f"{FACT}\n\nThe pier is made of oak.\n")
    check = ("verify", "--provider", "rules", "--require", "supports", tmp_path)

    lines = [
        json.loads(line) for line in cli(*check, "--claims", claims, "--json", status=1).stdout.splitlines()
    ]
    assert [line["answers"]["relation"]["value"] == "supports" for line in lines] == [True, False]
    assert f"«{FACT}»" in cli(*check, "--claim", FACT, "--include", "*.md").stdout
    assert "No matching file" in cli(*check, "--claim", FACT, "--include", "*.pdf", status=2).stderr


def test_map_takes_a_list_of_passages_and_stores_none_of_it(tmp_path, cli, home):
    rows = [
        {"found": ["A pier.", f"# Sights\n{FACT}"], "answer": f"{FACT} {FACT}"},
        {"found": LONG, "answer": FACT},
    ]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    fields = ("--source-field", "found", "--claim-field", "answer", "--provider", "rules", "--long")
    cli("map", path, *fields, "--output", tmp_path / "out.jsonl")

    answers = [
        json.loads(line)["answers"]["relation"] for line in (tmp_path / "out.jsonl").read_text().splitlines()
    ]
    assert [(one["value"], one["evidence"][0]["source"]) for one in answers] == [
        ("supports", "1"),
        ("supports", "source"),
    ]
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert b"Harbour" not in stored
    assert b"Sights" not in stored


class TestWithTheRealModel:
    @pytest.fixture(scope="class")
    @classmethod
    def port(cls):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SYNAPSE_DECISION_HOME", str(USER_HOME))
            patch.delenv("SYNAPSE_DECISION_CONFIG", raising=False)
            opened = DecisionPort.open("local")
        with opened:
            yield opened

    def test_verdict_and_passage_do_not_depend_on_length_or_place(self, port):
        lines = [
            line for path in sorted(FOLDER.rglob("staff/*.md")) for line in path.read_text().splitlines()
        ]
        paragraphs = [line for line in lines if len(line) > 60]
        for count in (10, 1000):
            others = [paragraphs[n % len(paragraphs)] + f" See form {n % 150}." for n in range(count)]
            for place in (0, count // 2, count):
                text = "\n\n".join([*others[:place], FACT, *others[place:]])
                answer = relation(port.verify(CLAIM, {"text": text}))
                assert (answer.value, [one.quote for one in answer.evidence]) == ("supports", [FACT])
            assert relation(port.verify(CLAIM, {"text": "\n\n".join(others)})).value != "supports"

    def test_passages_that_disagree_are_both_quoted(self, port):
        answer = relation(port.verify(CLAIM, {"old": FACT, "new": "The Harbour museum opened in 1992."}))
        assert answer.reason == "conflicting_evidence"
        assert [(one.source, one.role) for one in answer.evidence] == [
            ("old", "supports"),
            ("new", "contradicts"),
        ]

    def test_the_weakest_sentence_decides(self, port):
        claim = (
            "The Starter plan costs 9 euros a month. It includes 20 GB of storage. API tokens never expire."
        )
        answer = relation(verify(claim, FOLDER / "documents", port=port, cache=False, threshold=0.85))
        assert [one.value for one in answer.sentences] == ["supports", "supports", "contradicts"]
        assert (answer.value, answer.evidence[0].quote) == (
            "contradicts",
            "Tokens expire after twelve hours.",
        )

    def test_candidate_recall(self, port):
        assert candidate_recall(port, FOLDER / "claims.jsonl", FOLDER / "documents").candidate_recall >= 0.95
