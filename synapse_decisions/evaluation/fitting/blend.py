"""Choosing how far to move from zero-shot: a step is taken only if cross-validation shows a gain."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from synapse_decisions.core.probability import likeliest, log_of
from synapse_decisions.judging.fit import Blend

STANDARD_ERRORS = 2.0
"""A gain in log-likelihood must exceed this many standard errors."""
ROWS_PER_BIAS = 15
PRIOR = 0.5
"""The pull towards a plain sum with no bias, which keeps a fit finite when every row is right."""


class Example(NamedTuple):
    zero_shot: Mapping[str, float]
    head: Mapping[str, float] | None
    """The probabilities from a head that was not trained on this row."""
    right: Collection[str]
    fold: int


class BlendChoice(NamedTuple):
    blend: Blend | None
    zero_shot_accuracy: float
    accuracy: float
    predicted: list[Mapping[str, float]]
    """For each example, from a blend that was fitted without it."""


def choose_blend(examples: Sequence[Example], *, representative: bool) -> BlendChoice:
    """Try a temperature, then a bias for each answer, then the head.

    A bias learns how common each answer is, so it needs rows that are `representative` of real use.
    """
    keys = list(examples[0].zero_shot)
    forms = [(False, False)]
    if (
        representative
        and len(examples) >= ROWS_PER_BIAS * len(keys)
        and min(examples[0].zero_shot.values()) > 0
    ):
        forms.append((False, True))
    if examples[0].head:
        forms.append((True, False))
    chosen, first = None, _score([(example.zero_shot, example) for example in examples])
    best, predicted = first, [example.zero_shot for example in examples]
    for with_head, with_bias in forms:
        blends = {
            fold: _fit([e for e in examples if e.fold != fold], with_head, with_bias)
            for fold in {example.fold for example in examples}
        }
        blended = [blends[e.fold].apply(e.zero_shot, e.head if with_head else None) for e in examples]
        scores = _score(list(zip(blended, examples, strict=True)))
        gains = scores[0] - best[0]
        clear = gains.mean() > STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
        if clear and scores[1] >= best[1]:
            chosen, best, predicted = (with_head, with_bias), scores, [*blended]
    return BlendChoice(_fit(examples, *chosen) if chosen else None, first[1], best[1], predicted)


def _score(predicted: Sequence[tuple[Mapping[str, float], Example]]) -> tuple[Any, float]:
    """Each row's log-likelihood, and the accuracy."""
    likelihoods = [log_of(sum(p[key] for key in example.right)) for p, example in predicted]
    return np.array(likelihoods), float(np.mean([likeliest(p) in example.right for p, example in predicted]))


def _fit(examples: Sequence[Example], with_head: bool, with_bias: bool) -> Blend:
    from scipy.optimize import minimize  # Slow to import, and a small sample fits nothing.

    keys = list((examples[0].head if with_head else None) or examples[0].zero_shot)
    rows = [example for example in examples if any(key in example.right for key in keys)]
    shape = (len(rows), len(keys))
    zero_shot = np.reshape([[log_of(e.zero_shot[key]) for key in keys] for e in rows], shape)
    head = np.reshape(
        [[log_of(e.head[key]) if with_head and e.head else 0 for key in keys] for e in rows], shape
    )
    right = np.reshape([[key in e.right for key in keys] for e in rows], shape)
    start = np.array([*((0.25, 1) if with_head else (1, 0)), *[0] * (len(keys) * with_bias)], float)

    def loss(parameters: Any) -> float:
        logits = parameters[0] * zero_shot + parameters[1] * head + (parameters[2:] if with_bias else 0)
        surprise = logsumexp(logits, axis=1) - logsumexp(logits, axis=1, b=right)
        return float(surprise.sum() + PRIOR * ((parameters - start) ** 2).sum())

    # A temperature alone must never reverse the order of the answers, or flatten them to a tie.
    bounds = [(0 if with_head else 0.02, None), (0, None), *[(None, None)] * (len(start) - 2)]
    found = minimize(loss, start, bounds=bounds).x.round(4).tolist()
    return Blend(
        zero_shot=found[0],
        head=found[1] if with_head else 0.0,
        bias=dict(zip(keys, found[2:], strict=True)) if with_bias else {},
    )
