"""Check an application's answers against their sources: `pytest examples/rag/test_answers.py`."""

import pytest

from synapse_decisions import DecisionPort
from synapse_decisions.testing import assert_supported

CHUNKS = ["Refunds are paid within five days.", "The shop is closed on Sundays."]
ANSWERS = {
    "How long do refunds take?": "Refunds are paid within five days.",
    "Is the shop open on Sundays?": "The shop is closed on Sundays.",
}


def my_rag(question):
    """Your application goes here. It returns its answer, and the chunks that it retrieved."""
    return ANSWERS[question], CHUNKS


@pytest.fixture(scope="session")
def port():
    """The model is loaded once for all the tests."""
    with DecisionPort.open() as port:
        yield port


@pytest.mark.parametrize("question", ANSWERS)
def test_the_sources_support_the_answer(port, question):
    answer, chunks = my_rag(question)
    assert_supported(port, answer, chunks, question=question)
