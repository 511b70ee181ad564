"""Fit the probes and curves with which a model tells an answer's claims from its other clauses."""

from pathlib import Path

import framing
import numpy as np
from common import print_table
from inference import Inference
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from synapse_decisions.judging.acts import ACT_QUESTION, SURE_CLAIM
from synapse_decisions.judging.calibration import Curve
from synapse_decisions.text.framing import ACTS, MOST_CLAIM

PROBE_SCALE = 0.25


def fit_acts(inference: Inference, data: Path) -> tuple[dict[str, Curve], dict[str, np.ndarray]]:
    texts, acts = framing.clauses(data)
    _, words = framing.fit(texts, acts)
    hidden = np.array(inference.rows([(text, ACT_QUESTION.claim) for text in texts]))[
        :, len(inference.relations) :
    ]
    centre, scale = hidden.mean(axis=0), PROBE_SCALE / hidden.std(axis=0)
    inputs, model = np.hstack([words, (hidden - centre) * scale]), LogisticRegression(max_iter=1000)

    by_words = softmax(np.c_[np.zeros(len(words)), words], axis=1)
    both = cross_val_predict(model, inputs, acts, cv=framing.FOLDS, method="predict_proba")
    for title, chances in (
        ("Words", by_words),
        ("With the model", np.where(by_words[:, :1] < SURE_CLAIM, both, by_words)),
    ):
        given = np.where(chances[:, 0] >= MOST_CLAIM, 0, 1 + chances[:, 1:].argmax(axis=1))
        rows = [[act, *map(str, np.bincount(given[acts == n], minlength=3))] for n, act in enumerate(ACTS)]
        print_table([f"{title}, in cross-validation", *ACTS], rows)

    model.fit(inputs, acts)
    curves, probes = {}, {}
    for number, act in enumerate(ACTS[1:], 1):
        slopes = model.coef_[number] - model.coef_[0]
        probes[act] = (slopes[2:] * scale).astype("<f2")
        bias = model.intercept_[number] - model.intercept_[0] - centre @ probes[act]
        curves[act] = Curve(
            round(float(bias), 4),
            dict(zip(ACTS[1:], slopes[:2].round(4).tolist(), strict=True)) | {"probe": 1},
        )
    return curves, probes
