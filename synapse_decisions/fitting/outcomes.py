"""Certifying a threshold from the log alone. It holds no text, so nothing is fitted and no model runs."""

from collections.abc import Iterator, Mapping

from synapse_decisions.core.acceptance import likeliest
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.fit import QuestionFit, model_key, question_key
from synapse_decisions.core.questions import Question
from synapse_decisions.fitting.report import Calibrated, QuestionReport, Target, certify, gather
from synapse_decisions.store.api import Store
from synapse_decisions.store.entries import Entry, Outcome

RIGHT, WRONG = ("correct", "right"), ("incorrect", "wrong")
REVIEW_ORIGIN = "review"
PAGE = 1000


def calibrate_outcomes(
    store: Store,
    execution: str,
    questions: Mapping[str, Question],
    target: Target,
    *,
    random_sample: bool = False,
    long: bool = False,
) -> Calibrated:
    """Use an execution's outcomes: `correct`, `incorrect`, or any that gives the actual answer.

    People mostly look at the doubtful rows, so every decision needs an outcome, unless the caller
    states that those which have one are a `random_sample`.
    """
    entries = list(_entries(store, execution))
    if not entries:
        raise InputError(f"The log has no decisions of the execution {execution!r}. `explain` lists them.")
    return gather({n: _question(entries, n, q, target, random_sample, long) for n, q in questions.items()})


def _entries(store: Store, execution: str) -> Iterator[Entry]:
    after = 0
    while page := store.history.find(execution=execution, after=after, limit=PAGE):
        yield from page
        after = page[-1].seq


def _question(
    entries: list[Entry], name: str, question: Question, target: Target, random_sample: bool, long: bool
) -> tuple[QuestionFit, QuestionReport]:
    asked = [entry for entry in entries if name in entry.decision.answers]
    judged, steps = {}, {}
    for entry in asked:
        answer, outcome = entry.decision.answers[name], _latest(entry, name)
        if outcome is None or not answer.probabilities:
            continue
        step = entry.decision.provenance.steps[answer.step]
        if (
            outcome.origin == REVIEW_ORIGIN
            or entry.parent
            or step.provider != entry.decision.provenance.steps[0].provider
        ):
            raise InputError(
                f"Some outcomes of {name!r} are for reviewed or escalated rows. Those are the doubtful "
                "ones, and cannot back a guarantee. Label a random sample: "
                "results RUN --sample 200 --for-labelling"
            )
        if answer.calibration == "fitted" or tuple(answer.probabilities) != question.keys:
            raise InputError(
                f"{name!r} was asked with a calibration, or with other answers. Use a labelled file."
            )
        right = (
            outcome.actual == likeliest(answer.probabilities) if outcome.actual else outcome.outcome in RIGHT
        )
        judged[entry.decision.provenance.input_sha256] = (answer, right)  # A repeated input counts once.
        steps[model_key(step)] = step
    if not judged:
        raise InputError(f"No outcome says whether {name!r} was right. Record some: outcome DECISION correct")
    if len(steps) > 1:
        raise InputError(f"{name!r} was answered by several models, and a calibration is for one.")
    unlabelled = sum(bool(e.decision.answers[name].probabilities) and not _latest(e, name) for e in asked)
    if unlabelled and not random_sample:
        raise InputError(
            f"{unlabelled} of the {len(asked)} answers to {name!r} have no outcome, so the rest may be "
            "a biased sample. If they were drawn at random, say so with --random-sample."
        )
    [(model_sha256, step)] = steps.items()
    fit = QuestionFit(
        question_sha256=question_key(question),
        model=step.model or step.kind,
        model_sha256=model_sha256,
        long=long,
    )
    return fit, certify(QuestionReport(), list(judged.values()), target)


def _latest(entry: Entry, name: str) -> Outcome | None:
    """The last word on this answer. An abstention's is usable only if it gives the actual answer."""
    answered = entry.decision.answers[name].status == "answered"
    # That a whole decision was wrong does not say which of its answers was.
    about = [o for o in entry.outcomes if o.question == name or (o.question is None and o.outcome in RIGHT)]
    last = about[-1] if about else None
    return last if last and (last.actual or (answered and last.outcome in RIGHT + WRONG)) else None
