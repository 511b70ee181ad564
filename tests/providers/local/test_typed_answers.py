"""What the real models answer to ordinary questions."""

import json
from collections import Counter

import pytest
from places import ROOT
from tiny import local_entry

from synapse_decisions import Choice, DecisionPort, Noul, Request, Score
from synapse_decisions.config.environment import Environment
from synapse_decisions.core.question_format import parse_question
from synapse_decisions.setup.pulling import pull_model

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
        "lost": None,
        "lost_asked": None,
        "cooking": None,
        "cooking_or_other": "other",
        "team": "billing",
    }
    stars = Score(
        "How positive is it?", ["Very negative", "Negative", "Neutral", "Positive", "Very positive"]
    )
    assert port.ask("The worst film ever made. Utterly dreadful.", {"q": stars}).answers["q"].mean < 1


def test_each_kind_of_hard_case_is_seldom_accepted_wrongly_and_its_twins_are_answered(port):
    tasks = map(json.loads, (ROOT / "fixtures/tasks/held-out.jsonl").read_text("utf-8").splitlines())
    cases = [(task, number, *row) for task in tasks for number, row in enumerate(task["rows"])]
    requests = (
        Request(state, {"q": parse_question(task["question"], "A task")}) for task, *_, state in cases
    )
    wrong, twins = Counter(), Counter()
    for (task, number, label, _), decision in zip(cases, port.decide_many(requests), strict=True):
        kind, value = task["family"].partition("__")[0], decision.answers["q"].value
        wrong[kind] += value not in (None, label)
        twins[kind] += number > 1 and value == label
    assert max(wrong.values()) <= 4, wrong
    # The weakest kind answers 14 of 20, and another processor's rounding can move a row across the threshold.
    assert min(twins.values()) >= 13, twins


def test_a_region_named_na_does_not_win_on_a_greeting(port):
    region = Choice("Which region is the sender in?", ["NA", "EU", "APAC"])
    assert port.ask("Hello there.", {"q": region}).answers["q"].value is None


def test_a_long_quoted_thread_does_not_outvote_the_new_message(port):
    thread = "> URGENT! Every payment is failing, and we lose money each minute. Fix it now.\n" * 40
    urgency = Score("How urgent is this ticket?", ["Low", "Medium", "High"])
    decision = port.ask(
        f"All working now, thanks. You can close this.\n\n{thread}", {"q": urgency}, long=True
    )
    assert decision.answers["q"].value in (0, None)


def test_examples_move_the_bar_and_name_opaque_options(port):
    examples = {
        "yes": [
            "The app crashed once.",
            "One page loads slowly.",
            "A label is misspelt.",
            "An icon is blurry.",
        ],
        "no": ["Thanks for the demo.", "What does it cost?", "Please send the invoice.", "Good morning."],
    }
    desks = {
        "A": ["My invoice is wrong.", "I was charged twice."],
        "B": ["My parcel is lost.", "Where is my order?"],
    }
    questions = {
        "plain": Noul("Is this a serious fault?"),
        "taught": Noul("Is this a serious fault?", examples=examples),
        "desk": Choice("Which desk?", ["A", "B"], examples=desks),
    }
    answers = port.ask("The tracking page says that my parcel never left.", questions).answers
    assert answers["taught"].probabilities["true"] > answers["plain"].probabilities["true"]
    assert answers["desk"].probabilities["B"] > 0.7


def test_the_torch_backend_applies_the_same_adapter(real_home, configure):
    model = pull_model("deberta-v3-base-zeroshot-v2.0", Environment.read()).ref
    configure({"torch": local_entry(model.folder.resolve()) | {"backend": "torch"}})
    answers = []
    for alias in ("local-fast", "torch"):
        with DecisionPort.open(alias) as port:
            answers.append(port.ask("We may look elsewhere.", {"q": Noul("Might they leave?")}).answers["q"])
    assert answers[0].calibration == "default"
    assert answers[0].probabilities == pytest.approx(answers[1].probabilities, abs=0.03)
