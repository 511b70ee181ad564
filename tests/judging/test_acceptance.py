"""Acceptance, projection and the ledger: the pure rules that every provider shares."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions import Choice, InputError, Ledger, Noul, Score
from synapse_decisions.core.answers import Reading, Usage
from synapse_decisions.core.projection import project
from synapse_decisions.judging.acceptance import Acceptance, accept


def judge(question, *probabilities):
    reading = Reading(probabilities=dict(zip(question.keys, probabilities, strict=True)))
    return accept(question, reading, Acceptance.of(question))


@pytest.mark.parametrize(("p", "value"), [(0.8, True), (0.79, None), (0.5, None), (0.21, None), (0.2, False)])
def test_a_noul_needs_four_fifths_either_way(p, value):
    answer = judge(Noul("Late?"), p, 1 - p)
    assert answer.value is value
    assert answer.probabilities["true"] == p


def test_a_tie_is_never_an_answer():
    assert judge(Noul("Late?", threshold=0.5), 0.5, 0.5).reason == "low_confidence"


def test_a_score_keeps_its_levels_mean_and_dispersion():
    question = Score("How bad?", ["low", "medium", "high"])
    answer = judge(question, 0.0, 0.1, 0.9)
    assert (answer.value, answer.legend["2"]) == (2, "high")
    assert (answer.mean, answer.dispersion) == pytest.approx((1.9, 0.15))
    split = judge(question, 0.49, 0.0, 0.51)
    assert (split.reason, split.value) == ("low_confidence", None)
    assert judge(Score("How bad?", question.criteria, max_dispersion=0.7), 0.2, 0.6, 0.2).value == 1


@given(st.lists(st.floats(0.001, 1), min_size=2, max_size=10), st.floats(0, 1))
def test_an_accepted_choice_is_the_likeliest_and_reaches_its_threshold(weights, threshold):
    question = Choice("Which?", [f"o{i}" for i in range(len(weights))], threshold=threshold)
    answer = judge(question, *(weight / sum(weights) for weight in weights))
    top = max(answer.probabilities.values())
    if answer.status == "answered":
        assert answer.probabilities[answer.value] == top >= threshold - 1e-9
    else:
        assert top < threshold or list(answer.probabilities.values()).count(top) > 1


def test_projection_keeps_only_the_named_fields():
    record = {"a": {"b": 1, "secret": 2}, "c.d": "text", "list": ["x", "secret"], "secret": 3}
    assert project(record, ["c.d"]) == "text"
    assert project(record, ["a.b", "/list/0"]) == {"a": {"b": 1}, "list": {"0": "x"}}
    with pytest.raises(InputError, match="'list'"):
        project(record, ["lsit"])


def test_a_ledger_admits_no_call_past_a_ceiling_or_of_unknown_cost():
    ledger, call = Ledger(max_usd=0.25), Usage(calls=1, cost_usd=0.1)
    assert [ledger.reserve(call) is None for _ in range(3)] == [True, True, False]
    ledger.settle(call, Usage(calls=1, cost_usd=0.3))
    assert ledger.breach == "$0.25"
    assert "unknown" in Ledger(max_usd=1).reserve(Usage(calls=1, cost_usd=None))
