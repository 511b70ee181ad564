"""States, options and examples as Python programs hold them."""

import datetime
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

import pytest
from pydantic import BaseModel

from synapse_decisions import Choice, InputError, Noul, Request, Score, load_questions
from synapse_decisions.core.question_format import parse_question, to_mapping
from synapse_decisions.core.questions import examples_by_key
from synapse_decisions.inputs.records import read_records

Team = Enum("Team", {"BILLING": "billing", "TECH": "technical"})
Level = Enum("Level", ["LOW", "HIGH"])


class Order(BaseModel):
    total: Decimal
    team: Team


@dataclass
class Ticket:
    order: Order
    level: Level
    due: datetime.date


TICKET = Ticket(Order(total=Decimal("10.50"), team=Team.TECH), Level.HIGH, datetime.date(2026, 3, 1))
PLAIN = {"order": {"total": "10.50", "team": "technical"}, "level": "HIGH", "due": "2026-03-01"}


@pytest.mark.parametrize(
    ("state", "plain"),
    [
        (TICKET, PLAIN),
        ([TICKET], [PLAIN]),
        (Team.TECH, "technical"),
        (Decimal("1.10"), "1.10"),
        (TICKET.due, "2026-03-01"),
    ],
)
def test_a_state_is_read_as_its_plain_form(state, plain):
    assert Request.ask(state, {"q": Noul("Is it?")}).checked().state == plain


def test_records_may_be_dataclasses():
    assert [record.values for record in read_records([TICKET])] == [PLAIN]


def test_an_enum_gives_a_choice_its_options():
    assert Choice("Which?", Team, examples={Team.TECH: [TICKET]}) == Choice(
        "Which?", ["billing", "technical"], examples={"technical": [PLAIN]}
    )
    assert Choice("Which?", Level).keys == ("LOW", "HIGH")


def test_examples_are_keyed_as_labels_are(tmp_path):
    (path := tmp_path / "q.yaml").write_text(
        "type: noul\ninstructions: Late?\nexamples: {yes: [007], no: [no]}"
    )
    [question] = load_questions(path).values()
    assert question.examples == {"true": ["007"], "false": ["no"]}
    assert parse_question(to_mapping(question), "It") == question
    assert Score("How?", ["Calm", "Angry"], examples={"angry": ["Grr"], 0: ["Hi"]}).examples == {
        "1": ["Grr"],
        "0": ["Hi"],
    }


def test_levels_named_by_numbers_keep_their_examples_when_stored():
    question = Score("Stars?", [1, 2, 3], examples={1: ["Awful"], 3: ["Fine"]})
    stored = parse_question(to_mapping(question), "It")
    assert examples_by_key(stored) == examples_by_key(question) == {"0": ["Awful"], "2": ["Fine"]}


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ({"maybe": ["a"]}, "not known"),
        ({True: "a"}, "to a list"),
        ({True: [" "]}, "blank"),
        ({True: ["a"] * 17}, "calibrate"),
    ],
)
def test_bad_examples_are_refused(examples, message):
    with pytest.raises(InputError, match=message):
        Noul("Late?", examples=examples)
