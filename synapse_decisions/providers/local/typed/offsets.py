"""Learning from a question's examples how far the model leans to each answer."""

from collections.abc import Mapping, Sequence

from synapse_decisions.core.probability import softmax

MOST_ANSWERS = 10
"""With more options than this, a few examples of each say too little about its offset."""
PRIOR = 1.0
"""The pull of each offset towards 0."""
_STEPS = 200


def fit_offsets(examples: Sequence[tuple[str, Mapping[str, float]]]) -> dict[str, float]:
    """The numbers to add to the logits that make the examples' own answers likeliest.

    Each example is its answer and its logits. Examples are picked, not sampled, so each answer weighs alike.
    """
    answers = [answer for answer, _ in examples]
    weights = {answer: len(answers) / len(set(answers)) / answers.count(answer) for answer in answers}
    offsets = dict.fromkeys(examples[0][1], 0.0)
    # The loss curves by at most this much, so a step of its inverse never overshoots.
    curvature = len(examples) / 2 + PRIOR
    for _ in range(_STEPS):
        gradient = {key: PRIOR * offset for key, offset in offsets.items()}
        for answer, logits in examples:
            for key, p in softmax({key: logits[key] + offsets[key] for key in offsets}).items():
                gradient[key] += weights[answer] * (p - (key == answer))
        offsets = {key: offset - gradient[key] / curvature for key, offset in offsets.items()}
    return offsets
