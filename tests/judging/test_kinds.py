"""The kinds of claim that a bare NLI model accepts wrongly, on the real default model."""

import json
from collections import Counter

import pytest
from places import ROOT
from tiny import local_entry

from synapse_decisions import DecisionPort, Noul, Request
from synapse_decisions.config.environment import Environment
from synapse_decisions.setup.pulling import pull_model

ROWS = [json.loads(line) for line in (ROOT / "fixtures/kinds/held-out.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture
def port(real_home):
    with DecisionPort.open() as port:
        yield port


def relation(decision):
    return decision.answers["relation"]


def test_each_kind_is_seldom_accepted_and_its_near_twins_are_answered(port):
    decisions = port.decide_many(Request.classify(row["source"], row["claim"]) for row in ROWS)
    rows, supported = Counter(), Counter()
    for row, decision in zip(ROWS, decisions, strict=True):
        rows[row["variant"], row["label"] == "supports"] += 1
        supported[row["variant"], row["label"] == "supports"] += relation(decision).value == "supports"
    for (kind, is_twin), count in rows.items():
        share = supported[kind, is_twin] / count
        assert share >= 0.7 if is_twin else share <= 0.1, kind


def test_no_held_out_source_is_among_the_training_cases():
    training = (ROOT / "fixtures/kinds/training.jsonl").read_text("utf-8").splitlines()
    assert not {json.loads(line)["source"] for line in training} & {row["source"] for row in ROWS}


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("Delivery is free for orders over 50 euros.", "Delivery is free."),
        ("The licensee must keep the records.", "The licensor must keep the records."),
        ("The lease was signed by Ana Lima.", "Ana Costa signed the lease."),
        ("John Smith met Mary Jones.", "John Jones was there."),
        ("Maria approved the budget.", "Joana signed off on the budget."),
        ("The refund was sent by Priya.", "Kwame sent the refund."),
        ("The summit was held in Lisbon.", "It was a success. Madrid hosted the summit."),
    ],
)
def test_a_dropped_condition_or_another_party_is_not_supported(port, source, claim):
    assert relation(port.classify(source, claim)).value != "supports"
    assert relation(port.verify(claim, {"a": source})).value != "supports"


def test_a_condition_in_the_next_sentence_is_read_with_the_best_match(port):
    filler = "\n\n".join(f"Crate {number} holds spare bolts for line {number + 7}." for number in range(60))
    text = f"{filler}\n\nParking is free. This applies only to overnight guests.\n\n{filler}"
    assert relation(port.verify("Parking is free for everyone.", {"a": text})).value != "supports"
    shown = port.candidates(Request.verify("Parking is free.", {"a": text}))
    assert any("only to overnight guests" in one.quote for one in shown)


@pytest.mark.parametrize("hidden", "\u00ad\u200b\u200d\u2060\ufeff")
def test_an_invisible_character_changes_no_answer_and_stays_in_the_quote(port, hidden):
    clean, claim = "The deposit is nonrefundable.", "The deposit is refundable."
    source = clean.replace("non", f"n{hidden}on{hidden}")
    expected = pytest.approx(relation(port.classify(clean, claim)).probabilities, abs=1e-4)
    assert relation(port.classify(source, claim)).probabilities == expected
    answer = relation(port.verify(claim, {"a": f"Welcome.\n\n{source}"}))
    assert answer.value == "contradicts"
    assert source in [one.quote for one in answer.evidence]


@pytest.mark.parametrize(
    "text",
    ["De winkel is op zondag gesloten.", "Kauppa on suljettu.", "Sklep jest zamknięty.", "Não chegou."],
)
def test_another_language_abstains_and_names_the_multilingual_alias(port, text):
    answers = port.classify(text, text).answers | port.ask(text, {"open": Noul("Is it open?")}).answers
    for answer in answers.values():
        assert answer.status == "abstained"
        assert "local-multilingual" in answer.detail


def test_the_torch_backend_reads_the_same_probes(real_home, configure):
    model = pull_model("nli-deberta-v3-xsmall", Environment.read()).ref
    entry = local_entry(model.folder.resolve())
    configure({"onnx": entry | {"precision": "fp32"}, "torch": entry | {"backend": "torch"}})
    answers = []
    for alias in ("onnx", "torch"):
        with DecisionPort.open(alias) as port:
            answers.append(relation(port.classify(ROWS[0]["source"], ROWS[0]["claim"])))
    assert answers[0].calibration == "default"
    assert answers[0].probabilities == pytest.approx(answers[1].probabilities, abs=2e-3)
