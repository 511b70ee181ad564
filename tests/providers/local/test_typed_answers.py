"""What the real models answer to ordinary questions."""

import json

import pytest
from places import ROOT

from synapse_decisions import Choice, DecisionPort, Noul, Request, Score
from synapse_decisions.providers.local.typed.fusion import fuse
from synapse_decisions.providers.local.typed.scoring import Scores
from synapse_decisions.providers.local.typed.wording import prepare

EVERYDAY = ROOT / "fixtures" / "everyday"
TEAMS = {"billing": "Payments, invoices and refunds", "technical": "Bugs, outages, errors"}


@pytest.fixture
def port(real_home):
    with DecisionPort.open() as port:
        yield port


def test_everyday_questions_are_mostly_right_and_seldom_wrong(port):
    rows = [json.loads(line) for line in (EVERYDAY / "tuning.jsonl").read_text().splitlines()]
    requests = (Request(row["state"], {"q": Noul(row["instructions"], row.get("criteria"))}) for row in rows)
    values = [decision.answers["q"].value for decision in port.decide_many(requests)]
    pairs = list(zip(values, rows, strict=True))
    assert sum(value is row["label"] for value, row in pairs) >= 0.88 * len(rows)
    assert sum(value is (not row["label"]) for value, row in pairs) <= 0.04 * len(rows)


def test_denials_silence_and_texts_that_fit_no_option(port):
    questions = {
        "close": Noul("Does the customer want to close their account?"),
        "not_close": Noul("Does the customer not want to close their account?"),
        "lost": Noul("The parcel did not arrive."),
        "lost_asked": Noul("Did the parcel not arrive?"),
        "cooking": Choice("What is the topic?", ["cooking", "football"]),
        "cooking_or_other": Choice("What is the topic?", ["cooking", "football", "other"]),
        "team": Choice("Which team should handle this?", TEAMS | {"other": None}),
    }
    answers = port.ask("Please do not close my account. I will pay the invoice today.", questions).answers
    assert {name: answer.value for name, answer in answers.items()} == {
        "close": False,
        "not_close": True,
        "lost": False,
        "lost_asked": None,
        "cooking": None,
        "cooking_or_other": "other",
        "team": "billing",
    }
    stars = Score(
        "How positive is it?", ["Very negative", "Negative", "Neutral", "Positive", "Very positive"]
    )
    assert port.ask("The worst film ever made. Utterly dreadful.", {"q": stars}).answers["q"].mean < 1


def test_a_credulous_model_must_confirm_a_yes_and_a_disagreement_is_a_doubt():
    question = Noul("O cliente quer cancelar?")
    trial = prepare("texto", question).tested
    [text] = [statement.text for statement in trial.statements]

    def yes(confirmation):
        return fuse(trial, Scores({text: 6.0}, confirmations={text: confirmation})).probabilities["true"]

    assert yes(5.5) > 0.9
    assert yes(1.0) == yes(-7.0) == 0.5

    def pairs(alias):
        with DecisionPort.open(alias) as port:
            return port.plan(Request("texto", {"q": Noul("Is this spam?")}))[0].pairs

    assert (pairs("local"), pairs("local-multilingual")) == (1, 2)
