"""Raw scores to a distribution. The constants were chosen on training families, once for all sets."""

from statistics import fmean

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import softmax
from synapse_decisions.providers.local.typed.scoring import Scores, log_sum_exp
from synapse_decisions.providers.local.typed.statements import Statement
from synapse_decisions.providers.local.typed.trials import Condition, Options, Trial

YES_LEAN = 1.0
"""NLI models ask for more proof than a reader does."""
SIMILARITY_WEIGHT = 10.0
NOTHING_FITS = 0.0
"""The merit of "other": an option has to beat it."""
CHOICE_TEMPERATURE = 1.0
SCORE_TEMPERATURE = 1.0


def fuse(trial: Trial, scores: Scores) -> Reading:
    if isinstance(trial, Condition):
        probabilities, hypotheses, doubt = _condition(trial, scores)
    else:
        probabilities, doubt = (_levels(trial, scores), None) if trial.ordered else _choice(trial, scores)
        tested = [option for option in trial.options if option.hypotheses[0] in scores.log_odds]
        hypotheses = {option.key: " | ".join(option.hypotheses) for option in tested}
    detail = scores.unread or doubt
    return Reading(
        probabilities=probabilities,
        reason="low_confidence" if detail else None,
        detail=detail,
        hypotheses=hypotheses,
    )


def _condition(trial: Condition, scores: Scores) -> tuple[dict[str, float], dict[str, str], str | None]:
    def holds(text: str) -> float:
        first = scores.log_odds[text]
        return (first + scores.second_opinions.get(text, first)) / 2 + (0 if trial.claim_name else YES_LEAN)

    def signed(statement: Statement) -> float:
        return -holds(statement.text) if statement.reversed else holds(statement.text)

    best = max(trial.supporting, key=signed)
    odds = min(map(signed, (best, *trial.required)))
    if trial.opposing:
        against = max(map(signed, trial.opposing))
        odds -= against if trial.rivals else log_sum_exp([0, against])
    silent = odds > 0 and best.denial and holds(best.denial) < 0
    yes, no = trial.keys
    shown: dict[str, list[str]] = {}
    for statement in trial.statements:
        says_no = statement.reversed != (statement in trial.opposing)
        shown.setdefault(no if says_no else yes, []).append(statement.text)
        if statement.denial:
            shown.setdefault(yes, []).append(statement.denial)
    return (
        softmax({yes: odds, no: 0}),
        {yes: f"`{trial.claim_name}`"} if trial.claim_name else {k: " | ".join(v) for k, v in shown.items()},
        "The text says neither that this is so nor that it is not." if silent else None,
    )


def _choice(trial: Options, scores: Scores) -> tuple[dict[str, float], str | None]:
    entailed = {
        option.key: max(scores.log_odds[text] for text in option.hypotheses)
        for option in trial.options
        if all(text in scores.log_odds for text in option.hypotheses)
    }
    # An option that missed the shortlist is taken to be as little entailed as the worst one on it.
    floor = min(entailed.values())
    merits = {
        option.key: entailed.get(option.key, floor)
        + SIMILARITY_WEIGHT * scores.similarities.get(option.key, 0)
        for option in trial.options
    }
    doubt = None
    if trial.catch_all:
        merits[trial.catch_all] = NOTHING_FITS
    elif max(merits.values()) < NOTHING_FITS:
        doubt = 'No option fits the text. To get that as an answer, add an option named "other".'
    return softmax({key: merit / CHOICE_TEMPERATURE for key, merit in merits.items()}), doubt


def _levels(trial: Options, scores: Scores) -> dict[str, float]:
    merits = {level.key: fmean(scores.log_odds[text] for text in level.hypotheses) for level in trial.options}
    return softmax({key: merit / SCORE_TEMPERATURE for key, merit in merits.items()})
