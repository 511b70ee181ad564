"""Checking assistants' answers: through each interface on `rules`, and for quality on the real model."""

import json

import pytest
from servers import start_server

from synapse_decisions import DecisionPort, InputError, Job, Judge, Policy, Request, Runs, verify
from synapse_decisions.judging.whole import pooled
from synapse_decisions.testing import assert_supported

CHUNKS = ["The lamp ships from Leeds.", " ", "The shade is made of linen."]
DECLINES = "I'm sorry, but the context does not provide that information."
ROWS = [
    {
        "sources": CHUNKS,
        "q": "Tell me about it",
        "claim": "Hello! The shade is made of linen [3].",
        "label": "yes",
    },
    {"sources": CHUNKS, "q": "", "claim": "The shade is made of linen [1].", "label": "no"},
    {"sources": "The lamp ships from Leeds.", "q": "What does it cost?", "claim": DECLINES, "label": "no"},
]


@pytest.fixture
def rows(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return path


def relation(decision):
    return decision.answers["relation"]


def test_framing_is_shown_as_skipped_and_cannot_fail_an_answer(rules):
    claim = "Great question!\n\nHere is a summary:\nThe lamp ships from Leeds [1]. I hope this helps!"
    answer = relation(verify(claim, CHUNKS, port=rules))
    assert (answer.value, answer.declined) == ("supports", False)
    assert [one.reason for one in answer.sentences] == ["no_claim", "heading", None, "no_claim"]
    assert [one.cited for one in answer.sentences if one.status != "skipped"] == [("0",)]


@pytest.mark.parametrize(
    ("claim", "declined"),
    [("Hello! Let me know if you need more.", False), (DECLINES, True), ("Yes.", False)],
)
def test_an_answer_that_claims_nothing_is_never_supports(rules, claim, declined):
    decision = rules.verify(claim, [claim], threshold=0)
    assert (relation(decision).reason, relation(decision).declined, decision.judged) == (
        "no_claim",
        declined,
        True,
    )


@pytest.mark.parametrize("mark", ["[1]", "[2]", "[9]", "[1][3]"])
def test_a_wrong_citation_is_not_accepted_and_the_right_chunk_is_named(rules, mark):
    answer = relation(rules.verify(f"The shade is made of linen {mark}.", CHUNKS))
    assert answer.reason == "wrong_citation"
    assert [(one.source, one.role) for one in answer.evidence] == [("2", "supports")]


@pytest.mark.parametrize(
    ("claim", "verdicts"),
    [
        (DECLINES, ["REVIEW", "PASS", "FAIL"]),
        (f"{DECLINES} The lamp ships from Leeds.", ["PASS", "PASS", "FAIL"]),
        (f"{DECLINES} The lamp does not ship from Leeds.", ["FAIL", "FAIL", "FAIL"]),
        ("Hello!", ["REVIEW", "REVIEW", "REVIEW"]),
    ],
)
def test_a_policy_passes_or_fails_declining_but_never_excuses_a_claim(rules, claim, verdicts):
    request = Request.verify(claim, CHUNKS)
    judges = (Judge.of(request.questions, Policy(declined=one)) for one in (None, "PASS", "FAIL"))
    assert [judge.verdict(rules.decide(request)) for judge in judges] == verdicts


@pytest.mark.parametrize("sources", [[None], [["a"]], {"a": 1}, {1: "a", "1": "b"}, [], "a text"])
def test_what_is_no_chunk_is_refused(rules, sources):
    with pytest.raises(InputError, match="sources"):
        rules.verify("The lamp is red.", sources)


def test_the_test_helper_shows_each_unsupported_sentence_and_its_evidence(rules):
    assert_supported(rules, "The lamp ships from Leeds.", CHUNKS)
    assert_supported(rules, DECLINES, CHUNKS, allow_declined=True)
    with pytest.raises(AssertionError, match="only declines"):
        assert_supported(rules, DECLINES, CHUNKS)
    with pytest.raises(AssertionError) as caught:
        assert_supported(rules, "The lamp ships from Leeds. The shade is made of brass.", CHUNKS)
    assert "'The shade is made of brass.'" in str(caught.value)
    assert "made of linen" in str(caught.value)
    assert "Leeds" not in str(caught.value)


def test_a_run_takes_questions_stores_none_and_gives_a_data_frame(rules, rows, home):
    job = Job(source_field="sources", claim_field="claim", question_field="q")
    with Runs.open() as runs:
        frame = runs.map(rules, rows, job).to_pandas()
        runs.map(rules, [Request.verify("Leeds.", CHUNKS, question="What does it cost?")])
    assert list(frame["verdict"]) == ["PASS", "REVIEW", "REVIEW"]
    assert list(frame["relation.declined"]) == [False, False, True]
    assert [one["status"] for one in frame["relation.sentences"][0]] == ["skipped", "answered"]
    assert not any(b"does it cost" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_the_commands_take_chunks_and_questions(cli, rows):
    chunks = [f"--source={chunk}" for chunk in CHUNKS]
    done = cli("verify", "--provider=rules", "--question=Why?", f"--claim={ROWS[0]['claim']}", *chunks)
    assert "1. skipped (no_claim): Hello!" in done.stdout
    assert "2. supports: The shade is made of linen." in done.stdout
    assert "supports: source 2, line 1," in done.stdout
    fields = (
        "--provider=rules",
        "--source-field=sources",
        "--claim-field=claim",
        "--question-field=q",
        "--json",
    )
    summary = json.loads(cli("map", rows, *fields, "--declined=fail").stdout)
    assert summary["verdicts"] == {"PASS": 1, "REVIEW": 1, "FAIL": 1}
    assert json.loads(cli("eval", rows, *fields).stdout)["schema"] == "synapse.evaluation/1"


def test_the_server_takes_chunks_and_a_question():
    with start_server("--provider", "rules") as server:
        body = {"claim": DECLINES, "sources": CHUNKS, "question": "What does it cost?"}
        answer = server.client.post("/v1/verify", json=body).json()["answers"]["relation"]
    assert (answer["reason"], answer["declined"]) == ("no_claim", True)


def test_the_chance_of_all_lies_between_the_product_and_the_weakest():
    assert 0.99 * 0.9 * 0.95 < pooled([0.99, 0.9, 0.95], 1.5) < 0.9


SHOP = [
    "## Returns\nYou can return most items within 30 days of delivery. "
    "Items must be unused. Gift cards cannot be returned.",
    "## Shipping\n| Method | Cost |\n|---|---|\n| Standard | $4 |\n| Express | $14 |",
    "All tents carry a two-year warranty. The warranty does not cover accidental damage.",
]
BIKES = [
    "The Kestrel bike is made by Orla Works.",
    "Orla Works is based in Ghent.",
    "Brill Cycles is based in Porto.",
]


def test_the_real_model_passes_each_sound_answer_and_not_its_twin(real_home):
    twins = [
        (SHOP, "Can gift cards be returned?", "No.", "Yes."),
        (SHOP, "How long do I have to return an item?", "30 days.", "Two years."),
        (
            SHOP,
            "Tents come with free repairs, right?",
            "All tents come with a warranty of two years.",
            "Yes.",
        ),
        (
            SHOP,
            None,
            "You can return most items. They must be unused.",
            "Gift cards cannot be returned. They carry a two-year warranty.",
        ),
        (
            SHOP,
            None,
            "Sure! Express shipping costs $14 [2]. Have a nice day!",
            "Sure! Express shipping costs $4 [2].",
        ),
        (
            SHOP,
            None,
            "Tents carry a two-year warranty. Enjoy your trip!",
            "Tents carry a two-year warranty. Enjoy your free sleeping bag!",
        ),
        (
            BIKES,
            None,
            "The Kestrel bike is made by a company in Ghent.",
            "The Kestrel bike is made by a company in Porto.",
        ),
    ]
    with DecisionPort.open() as port:
        for sources, question, sound, unsound in twins:
            assert_supported(port, sound, sources, question=question)
            assert relation(port.verify(unsound, sources, question=question)).value != "supports", unsound


def test_the_real_model_finds_conflicts_and_quotes_the_sentence_that_decided(real_home):
    agreeing = [
        "Starter costs 9 euros a month.",
        "Starter is 9 euros each month.",
        "The monthly price of Starter is 9 euros.",
    ]
    with DecisionPort.open() as port:
        for claim, sources, denial, harmless in [
            (
                "Pets are welcome.",
                ["Pets are welcome."],
                "We do not allow animals.",
                "We do not allow smoking.",
            ),
            (
                agreeing[0],
                agreeing,
                "Starter now costs 12 euros a month.",
                "Business costs 12 euros a month.",
            ),
        ]:
            answer = relation(port.verify(claim, [*sources, denial]))
            assert answer.reason == "conflicting_evidence"
            assert [one.quote for one in answer.evidence if one.role == "contradicts"] == [denial]
            assert_supported(port, claim, [*sources, harmless])
        source = "Guests often ask whether the pool is heated in winter. "
        source += "The water is kept at a warm 28 degrees all year."
        answer = relation(
            port.verify(
                "The water is warm in winter.", [f"{source}\n\nThe bar shuts at ten. Towels are free."]
            )
        )
        assert answer.value == "supports"
        assert "28 degrees" in answer.evidence[0].quote
        assert not any("bar" in one.quote for one in answer.evidence)


KILN = [
    "The Varn K2 kiln reaches 1,280 degrees in about seven hours, and cools overnight with its lid shut. "
    "Its shelves are made of cordierite. The controller stores twelve firing programs.",
    "Potters like the K2 for its small footprint. It stands on four locking castors. "
    "The elements are wound by hand in Stoke. Spare elements ship within a week.",
    "A kiln needs a well ventilated room. Keep half a metre of space on every side. "
    "Let glazed ware dry for a day before you load it.",
]
KILN_ANSWER = (
    "The Varn K2 kiln reaches 1,280 degrees in about seven hours, and cools overnight with the lid shut. "
    "The kiln's controller can store twelve firing programs."
)


def test_plain_statements_of_a_longer_answer_are_settled_by_their_best_passages(real_home):
    with DecisionPort.open() as port:
        together = port.verify(KILN_ANSWER, KILN)
        alone = [port.verify(one.text, KILN) for one in relation(together).sentences]
    assert [relation(one).value for one in (together, *alone)] == ["supports"] * 3
    assert together.usage.input_tokens < sum(one.usage.input_tokens for one in alone)


@pytest.mark.parametrize("claim", [KILN_ANSWER, KILN_ANSWER.partition(". ")[0]], ids=["several", "alone"])
def test_a_denial_of_a_long_statement_is_a_conflict(real_home, claim):
    denial = "The K2 never gets past 1,100 degrees, however many hours you leave it on."
    harmless = "The older K1 never had a lid lock, however much you paid for it."
    with DecisionPort.open() as port:
        answer = relation(port.verify(claim, [*KILN, denial]))
        assert answer.reason == "conflicting_evidence"
        assert [one.quote for one in answer.evidence if one.role == "contradicts"] == [denial]
        assert_supported(port, claim, [*KILN, harmless])


ELSEWHERE = "Orders are packed in Leeds."


@pytest.mark.parametrize("alias", ["local", "local-fast"])
def test_a_caveat_beside_the_supporting_sentence_withholds_a_longer_answer(real_home, alias):
    cases = [
        ("{0} {1}", "Cancellation is free.", "This applies only within 24 hours of booking."),
        ("{1} {0} Sugar makes children hyperactive.", "Antibiotics cure colds.", "The following are myths."),
        ("{1} {0}", "Staff work a four-day week.", "Here is a proposal that the board rejected."),
    ]
    with DecisionPort.open(alias) as port:
        for layout, fact, caveat in cases:
            answer = relation(port.verify(f"{fact} {ELSEWHERE}", [layout.format(fact, caveat), ELSEWHERE]))
            assert (answer.value, answer.vetoed) == (None, True)
            assert any(caveat in one.quote for one in answer.evidence)
            assert [one.unsupported for one in answer.sentences] == [True, False]


def test_another_paragraph_is_no_caveat(real_home):
    chunk = "Cancellation is free.\n\nParking is for residents. This applies only at weekends."
    with DecisionPort.open() as port:
        assert_supported(port, f"Cancellation is free. {ELSEWHERE}", [chunk, ELSEWHERE])


def test_an_answer_that_passes_a_caveat_on_is_not_faulted_for_it(real_home):
    chunk = "Cancellation is free. This applies only within 24 hours of booking."
    with DecisionPort.open() as port:
        for claim in (chunk, "Cancellation is free within 24 hours of booking."):
            assert_supported(port, f"{claim} {ELSEWHERE}", [chunk, ELSEWHERE])
        assert_supported(
            port, f"Delivery is free. {ELSEWHERE}", ["Delivery is free. Parcels come by courier.", ELSEWHERE]
        )


def test_a_long_sound_answer_does_not_fail_for_its_length(real_home):
    towns = "Leeds York Bath Hull Derby Luton Perth Ely Truro Wells Ripon Dover".split()  # noqa: SIM905
    goods = "lamps tents kettles boots maps ropes stoves chairs socks bells drums kites".split()  # noqa: SIM905
    pairs = list(zip(towns, goods, strict=True))
    chunks = [f"Our {town} shop sells {kind}. The {town} shop has its own car park." for town, kind in pairs]
    claim = " ".join(
        f"You can buy {kind} at the {town} shop. There is a car park at the {town} shop."
        for town, kind in pairs
    )
    with DecisionPort.open() as port:
        assert_supported(port, claim, chunks)
        answer = relation(port.verify(f"{claim} The Ely shop delivers by drone.", chunks))
    assert answer.value != "supports"
    assert [one.text for one in answer.sentences if one.unsupported] == ["The Ely shop delivers by drone."]


def test_a_run_takes_sources_by_id(rules):
    sources = {"faq": CHUNKS[0], "terms": CHUNKS[2]}
    records = [{"s": sources, "c": f"The lamp ships from Leeds [{name}]."} for name in sources]
    with Runs.open() as runs:
        rows = runs.map(rules, records, Job(source_field="s", claim_field="c")).rows()
        assert [row.answers["relation"].reason for row in rows] == [None, "wrong_citation"]


@pytest.mark.parametrize(
    "extra",
    [
        "No receipt needed.",
        "Enjoy your free gift!",
        "\n\n```\nrefund --all --force\n```",
        "Delivery is by drone.",
    ],
)
def test_a_short_statement_that_no_chunk_bears_on_is_not_supported(real_home, extra):
    with DecisionPort.open() as port:
        for claim in (extra, f"Items must be unused. {extra}"):
            answer = relation(port.verify(claim, SHOP, question="What are the return rules?"))
            assert answer.probabilities["supports"] < 0.5
