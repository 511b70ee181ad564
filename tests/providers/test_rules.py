"""The lexical baseline."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions import Choice, DecisionPort, Noul, Score

SOURCE = "The parcel arrived on Monday. It cost 1,300 euros, but the driver didn't ring."


@pytest.fixture
def port():
    with DecisionPort.open("rules") as opened:
        yield opened


@pytest.mark.parametrize(
    ("claim", "value"),
    [
        ("The PARCEL arrives on Monday", "supports"),
        ("It cost 1300 euros", "supports"),
        ("The driver did not ring", "supports"),
        ("The parcel never arrived", "contradicts"),
        ("It cost 40 euros", "contradicts"),
        ("The parcel was damaged", "insufficient"),
        ("It is", "insufficient"),
    ],
)
def test_a_claim_is_matched_by_words_numbers_and_negation(port, claim, value):
    answer = port.classify(SOURCE, claim).answers["relation"]
    assert (answer.value, answer.probabilities, answer.confidence) == (value, None, None)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        (Noul("Did the parcel arrive?"), True),
        (Noul("Did the driver ring?"), False),
        (Noul(criteria={"false": "The parcel arrived"}), False),
        (Noul("Is the buyer happy?"), None),
        (Choice("Topic?", {"parcel_arrival": None, "billing": "An invoice"}), "parcel_arrival"),
        (Choice("Topic?", ["parcel", "cost"]), None),
        (Score("When?", ["Sunday", "Monday", "Tuesday"]), 1),
    ],
)
def test_typed_questions_are_answered_or_left_for_a_model(port, question, value):
    answer = port.ask({"note": [SOURCE]}, {"q": question}).answers["q"]
    assert (answer.value, answer.reason) == (value, "low_confidence" if value is None else None)


def test_option_order_never_matters(port):
    words = st.sampled_from(["late", "lost parcel", "not late", "parcel", "refund", "no refund"])

    @given(st.lists(words, min_size=1), st.lists(words, min_size=2, unique=True))
    def check(said, options):
        questions = {"forward": Choice("?", options), "back": Choice("?", options[::-1])}
        answers = port.ask(". ".join(said), questions).answers
        assert answers["forward"].value == answers["back"].value

    check()
