"""Default calibrations, and the guarantee's statistics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions import DecisionPort
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import likeliest, softmax
from synapse_decisions.core.questions import RELATIONS, Relation
from synapse_decisions.evaluation.fitting.guarantee import candidates, choose, risk_bound, rows_needed
from synapse_decisions.judging.features import features_of
from synapse_decisions.judging.fit import Blend
from synapse_decisions.judging.shipped import shipped_calibrations
from synapse_decisions.models.catalogue import catalogue


def test_every_catalogue_classifier_ships_a_calibration():
    for model in catalogue().values():
        assert ((model.manifest.sha256, "relation") in shipped_calibrations()) == (model.task == "nli")


@given(
    st.lists(st.floats(-12, 12), min_size=3, max_size=3, unique=True),
    st.text("ab 中3", min_size=1).filter(str.strip),
    st.floats(-30, 30),
    st.booleans(),
)
def test_a_shipped_judge_totals_one_and_never_makes_another_answer_acceptable(logits, claim, probe, searched):
    raw, question = softmax(dict(zip(RELATIONS, logits, strict=True))), Relation(claim)
    reading = Reading(probabilities=raw, probes=dict.fromkeys(RELATIONS, probe))
    features = features_of(question, "a 4 b", reading, searched=searched)
    for (_, kind), (calibration, _) in shipped_calibrations().items():
        if kind == "relation" and len(calibration.curves) == 3:
            calibrated = calibration.apply(question, raw, features)
            assert sum(calibrated.values()) == pytest.approx(1)
            assert all(p < calibration.threshold for key, p in calibrated.items() if key != likeliest(raw))
            assert calibration.curves[likeliest(raw)].weights.keys() == features.keys()


def test_the_default_model_is_calibrated_and_guarded(real_home):
    with DecisionPort.open() as port:
        decision = port.classify("The fee is forty dollars.", "The fee is $40.")
        hearsay = port.classify(
            "There is a rumour that the plant has closed.", "The plant has closed.", threshold=0
        )
    answer = decision.answers["relation"]
    assert (answer.value, answer.calibration) == ("supports", "default")
    assert len(decision.provenance.steps[0].calibration_sha256) == 64
    assert hearsay.answers["relation"].value != "supports"


def test_answers_without_examples_keep_their_zero_shot_probability():
    blended = Blend(zero_shot=0, head=1).apply({"a": 0.05, "b": 0.05, "new": 0.9}, {"a": 0.8, "b": 0.2})
    assert blended == pytest.approx({"a": 0.08, "b": 0.02, "new": 0.9})


def test_59_right_answers_certify_five_percent_and_58_do_not():
    def best(rows):
        return choose(candidates([0.9] * rows, [True] * rows, risk=0.05, confidence=0.95), 0.05)

    assert best(59).bound <= 0.05 < best(58).bound
    assert risk_bound(5, 100, 0.05) == pytest.approx(0.1023, abs=1e-4)
    found = candidates([0.9] * 30, [True] * 30, risk=0.05, confidence=0.95)
    assert 59 <= rows_needed(found, 30, risk=0.05, confidence=0.95) <= 61
    hopeless = candidates([0.9] * 100, [True, False] * 50, risk=0.05, confidence=0.95)
    assert rows_needed(hopeless, 100, risk=0.05, confidence=0.95) is None


@pytest.mark.parametrize("decimals", [2, 12])
def test_the_promised_risk_is_kept_as_often_as_promised(decimals):
    """A row of strength s is wrong with probability 1 - s, so every threshold's true risk is known."""
    rng = np.random.default_rng(731)
    population = rng.uniform(0.7, 1, 200_000).round(decimals)
    broken, coverages = 0, []
    for _ in range(300):
        strengths = rng.choice(population, 2000)
        best = choose(candidates(strengths, rng.random(2000) < strengths, risk=0.05, confidence=0.9), 0.05)
        if best.bound <= 0.05:
            taken = population[population >= best.threshold]
            broken += (1 - taken).mean() > 0.05
            coverages.append(len(taken) / len(population))
    assert broken <= 0.1 * 300
    assert len(coverages) > 100
