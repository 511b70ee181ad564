"""Quality figures, against values worked out by hand."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from synapse_decisions import InputError, Noul
from synapse_decisions.evaluation.metrics import Prediction, confusion, measure, reliability
from synapse_decisions.evaluation.thresholds import DISABLED, at_threshold, choose_threshold, risk_coverage


def said(p_true, gold, family="f", threshold=0.8):
    top = max(p_true, 1 - p_true)
    return Prediction(
        family=family,
        gold=gold,
        label="true" if p_true >= 0.5 else "false",
        accepted=top >= threshold,
        probabilities={"true": p_true, "false": 1 - p_true},
        strength=top,
    )


SIX = [
    said(0.95, "true"),
    said(0.95, "false"),
    said(0.65, "true"),
    said(0.15, "false"),
    said(0.25, "false"),
    Prediction(family="f", gold="false", failure="timeout"),
]
samples = st.lists(
    st.builds(said, st.floats(0, 1), st.sampled_from(["true", "false"]), st.sampled_from("abcdef")),
    min_size=1,
    max_size=60,
)


def test_each_figure_matches_its_definition():
    metrics = measure(SIX, "true")
    expected = {
        "accuracy": 4 / 5,
        "balanced_accuracy": (1 + 2 / 3) / 2,
        "macro_f1": 0.8,
        "positive_f1": 0.8,
        "coverage": 3 / 6,
        "accepted_accuracy": 2 / 3,
        "false_support": 1 / 4,
        "ece": (0.9 + 0.35 + 0.15 + 0.25) / 5,
        "brier": 2 * (0.05**2 + 0.95**2 + 0.35**2 + 0.15**2 + 0.25**2) / 5,
    }

    assert {name: getattr(metrics, name).value for name in expected} == pytest.approx(expected)
    assert (metrics.rows, metrics.judged, metrics.not_judged) == (6, 5, {"timeout": 1})
    assert set(confusion(SIX)) == {("true", "true", 2), ("false", "false", 2), ("false", "true", 1)}
    assert structs.astuple(reliability(SIX)[-1]) == (0.9, 1, 2, 0.95, 0.5)


def test_a_figure_that_no_row_defines_is_none_rather_than_zero():
    metrics = measure([Prediction(family=family, gold="true", failure="timeout") for family in "ab"], "true")

    assert metrics.coverage.value == 0
    assert {metrics.accuracy.value, metrics.accepted_accuracy.value, metrics.ece.value} == {None}


def test_an_abstention_with_no_leaning_is_judged_and_not_right():
    metrics = measure([said(0.9, "true"), Prediction(family="g", gold="true")])

    assert (metrics.judged, metrics.accuracy.value, metrics.accepted_accuracy.value) == (2, 0.5, 1)


def test_intervals_resample_families_so_copies_of_a_row_add_no_certainty():
    rows = [said(0.9, "true" if n < 70 else "false", f"family {n}") for n in range(100)]
    accuracy = measure(rows).accuracy

    assert (accuracy.low, accuracy.high) == pytest.approx((0.61, 0.79), abs=0.011)  # 0.7 ± 1.96 × 0.046
    assert measure(rows * 20).accuracy == accuracy


def test_a_flawless_small_sample_is_not_reported_as_certain():
    metrics = measure([said(0.1, "false", f"family {n}") for n in range(10)] * 3, "true")

    assert metrics.accuracy.text() == "1.000 (0.69–1.00)"
    assert metrics.false_support.text() == "0.000 (0.00–0.31)"


@given(samples)
def test_figures_and_intervals_do_not_depend_on_row_order(rows):
    before, after = (
        measure(each, "true", resamples=50) for each in (rows, random.Random(1).sample(rows, len(rows)))
    )

    assert (before.accuracy, before.macro_f1) == (after.accuracy, after.macro_f1)
    assert before.accuracy.value == pytest.approx(sum(row.right for row in rows) / len(rows))


@given(samples, st.sampled_from([0.4, 0.5, 0.6, 0.95]))
def test_a_chosen_threshold_meets_the_target_or_accepts_nothing(rows, target):
    threshold = choose_threshold(rows * 4, target)
    metrics = measure(at_threshold(rows, threshold), resamples=0)

    assert metrics.accepted == 0 if threshold == DISABLED else metrics.accepted_accuracy.value >= target


def test_the_lowest_threshold_is_chosen_and_ties_stay_together():
    rows = (
        [said(0.99, "true")] * 20 + [said(0.9, "true")] * 5 + [said(0.7, "true"), *[said(0.7, "false")] * 5]
    )

    assert [cut.accepted for cut in risk_coverage(rows)] == [20, 25, 31]
    assert choose_threshold(rows, 0.95) == 0.9


def test_too_few_rows_disable_predictions_and_that_threshold_cannot_be_deployed():
    assert choose_threshold([said(0.99, "true")] * 19, 0.95) == 1.01
    with pytest.raises(InputError, match="from 0 to 1"):
        Noul("Is it late?", threshold=DISABLED)
