"""Certifying a threshold from the log alone. It holds no text, so nothing is fitted and no model runs."""

from collections.abc import Container, Iterator, Mapping

from synapse_decisions.core.answers import Answer, Step
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Question
from synapse_decisions.evaluation.fitting.report import (
    Calibrated,
    QuestionReport,
    RiskTarget,
    certify,
    gather,
)
from synapse_decisions.judging.fit import QuestionFit, model_key, question_key
from synapse_decisions.store.api import Store
from synapse_decisions.store.entries import Entry

RIGHT, WRONG = ("correct", "right"), ("incorrect", "wrong")
REVIEW_ORIGIN = "review"
PAGE = 1000


def calibrate_outcomes(
    store: Store,
    execution: str,
    questions: Mapping[str, Question],
    target: RiskTarget,
    *,
    random_sample: bool = False,
    long: bool = False,
    only: Container[str] | None = None,
) -> Calibrated:
    """Use an execution's outcomes: `correct`, `incorrect`, or any that gives the actual answer.

    People mostly look at the doubtful rows, so every decision needs an outcome, unless the caller
    states that those which have one are a `random_sample`. `only` holds the ids of the decisions to use.
    """
    entries = [entry for entry in _entries(store, execution) if only is None or entry.id in only]
    if not entries:
        raise InputError(f"The log has no decisions of the execution {execution!r}. `explain` lists them.")
    return gather({n: _question(entries, n, q, target, random_sample, long) for n, q in questions.items()})


def _entries(store: Store, execution: str) -> Iterator[Entry]:
    after = 0
    while page := store.history.find(execution=execution, after=after, limit=PAGE):
        yield from page
        after = page[-1].seq


def _question(
    entries: list[Entry], name: str, question: Question, target: RiskTarget, random_sample: bool, long: bool
) -> tuple[QuestionFit, QuestionReport]:
    asked = [e for e in entries if name in e.decision.answers and e.decision.answers[name].probabilities]
    answers = {entry.id: entry.decision.answers[name] for entry in asked}
    known = {entry.id: right for entry in asked if (right := _was_right(entry, name, question)) is not None}
    floor = _floor(asked, name, known)
    covered = [entry for entry in asked if _strength(answers[entry.id]) >= floor]
    labelled = [entry for entry in covered if entry.id in known]
    if not labelled:
        raise InputError(
            f"No outcome says whether {name!r} was right. Record some with `outcome DECISION correct`, "
            "or pick another question."
        )
    steps = {model_key(step): step for step in (_step(entry, name) for entry in labelled)}
    if len(steps) > 1:
        raise InputError(f"{name!r} was answered by several models, and a calibration is for one.")
    unlabelled = sum(entry.id not in known and not answers[entry.id].vetoed for entry in covered)
    if unlabelled and not random_sample:
        raise InputError(
            f"{unlabelled} of the {len(covered)} answers to {name!r} have no outcome, so the rest may be "
            "a biased sample.",
            "not_random",
        )
    [(model_sha256, step)] = steps.items()
    fit = QuestionFit(
        question_sha256=question_key(question),
        model=step.model or step.kind,
        model_sha256=model_sha256,
        long=long or any(answer.evidence for answer in answers.values()),
    )
    # A repeated input counts once.
    judged = {e.decision.provenance.input_sha256: (answers[e.id], known[e.id]) for e in labelled}
    note = "Abstentions lack their actual answers, so no threshold may accept answers as weak as those."
    report = QuestionReport(notes=(note,) if floor else ())
    share = sum(not answers[entry.id].vetoed for entry in covered) / len(asked)
    open_rows = [row for row in judged.values() if not row[0].vetoed]
    return fit, certify(report, open_rows or list(judged.values()), target, floor=floor, share=share)


def _strength(answer: Answer) -> float:
    return max((answer.probabilities or {}).values())


def _floor(entries: list[Entry], name: str, known: Container[str]) -> float:
    """The lowest threshold allowed. Outcomes of accepted answers say nothing about weaker answers."""
    doubted = [e for e in entries if (a := e.decision.answers[name]).status == "abstained" and not a.vetoed]
    looked_at = [entry.id in known for entry in doubted if entry.outcomes]
    if not doubted or (looked_at and all(looked_at)):
        return 0.0
    return min(1.0, max(_strength(entry.decision.answers[name]) for entry in doubted) + 1e-8)


def _step(entry: Entry, name: str) -> Step:
    return entry.decision.provenance.steps[entry.decision.answers[name].step]


def _was_right(entry: Entry, name: str, question: Question) -> bool | None:
    """Judged by the answer's latest outcome. For an abstention, that must give the actual answer."""
    answer = entry.decision.answers[name]
    about = [outcome for outcome in entry.outcomes if outcome.question in (name, None)]
    if not about:
        return None
    last = about[-1]
    if last.question is None and last.outcome not in RIGHT:
        # A wrong decision counts against each of its answers that has no outcome of its own.
        last = next((outcome for outcome in reversed(about) if outcome.question), last)
    if (
        last.origin == REVIEW_ORIGIN
        or entry.parent
        or _step(entry, name).provider != entry.decision.provenance.steps[0].provider
    ):
        raise InputError(
            f"Some outcomes of {name!r} are for reviewed or escalated rows. Those are the doubtful "
            "ones, and cannot back a guarantee.",
            "biased_outcomes",
        )
    probabilities = answer.probabilities or {}
    if answer.calibration == "fitted" or tuple(probabilities) != question.keys:
        raise InputError(
            f"{name!r} was asked with a calibration, or with other answers. Use a labelled file."
        )
    if sum(one.status != "skipped" for one in answer.sentences) > 1:
        raise InputError(
            f"{name!r} has claims of several sentences, and which one decided depends on the threshold. "
            "Use a labelled file."
        )
    if last.actual:
        return last.actual == likeliest(probabilities)
    if answer.status != "answered":
        return None
    if last.outcome not in RIGHT + WRONG:  # Ignoring unknown words could drop just the mistakes.
        raise InputError(
            f"The outcome {last.outcome!r} does not say whether {name!r} was right. "
            f"Record another: outcome {entry.id} correct, or incorrect."
        )
    return last.outcome in RIGHT
