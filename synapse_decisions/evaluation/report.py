"""The report: each provider's figures on one labelled file, with everything that pins them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from heapq import nlargest
from importlib.metadata import version
from typing import Any, Literal, TypeVar

from msgspec import Struct, structs

from synapse_decisions.core.answers import Step, Usage
from synapse_decisions.core.questions import QuestionType
from synapse_decisions.evaluation import metrics
from synapse_decisions.evaluation.labelled import Labelled, LabelledRow
from synapse_decisions.evaluation.metrics import Bin, Metrics, Prediction, measure
from synapse_decisions.evaluation.predictions import majority, predictions_of
from synapse_decisions.evaluation.running import Decided, Timing
from synapse_decisions.evaluation.thresholds import (
    DISABLED,
    FEWEST_ACCEPTED,
    Cut,
    at_threshold,
    choose_threshold,
    risk_coverage,
)

DEFAULT_TARGET = 0.95
CURVE_POINTS = 200
MOST_MISTAKES = 10
K = TypeVar("K", bound=Hashable)


class Data(Struct, frozen=True, kw_only=True):
    name: str
    sha256: str
    """The hash of the rows scored: their texts, questions, labels and families."""
    question_id: str
    type: QuestionType
    question: dict[str, Any] | None
    """The question as it was asked, less its examples, or None if it differs from row to row."""
    labels: dict[str, int]
    positive: str | None
    rows: int
    families: int
    training_rows: int
    held_out_rows: int
    unlabelled: int


class Threshold(Struct, frozen=True, kw_only=True):
    """A threshold chosen on training families, and how it does on the held-out ones."""

    value: float
    disabled: bool
    training_rows: int
    held_out: Metrics | None

    def summary(self, target: float) -> str:
        if self.disabled:
            return (
                f"predictions are disabled (threshold {DISABLED}): no threshold accepts {FEWEST_ACCEPTED} "
                f"or more of the {self.training_rows:,} training rows with {target * 100:g}% of them right"
            )
        if self.held_out is None:
            return f"threshold {self.value:.6g}, untested: there are no held-out rows"
        reached = self.held_out.accepted_accuracy.value
        verdict = ", which misses the target" if reached is not None and reached < target else ""
        return (
            f"threshold {self.value:.6g}; on held-out rows, coverage {self.held_out.coverage.text()} "
            f"and accepted accuracy {self.held_out.accepted_accuracy.text()}{verdict}"
        )


class Mistake(Struct, frozen=True, kw_only=True):
    """A row whose likeliest answer was not its label."""

    id: str | None
    line: int
    label: str
    predicted: str
    probability: float | None
    accepted: bool


class Result(Struct, frozen=True, kw_only=True):
    name: str
    baseline: bool
    overall: Metrics
    held_out: Metrics | None
    by_answer: dict[str, metrics.AnswerMetrics]
    by_language: dict[str, Metrics]
    by_variant: dict[str, Metrics]
    confusion: list[tuple[str, str | None, int]]
    """Each entry is a label, a prediction and their number of rows."""
    mistakes: list[Mistake]
    """The surest, accepted ones first."""
    reliability: list[Bin]
    risk_coverage: list[Cut]
    threshold: Threshold | None
    """None without probabilities, or without training rows."""
    steps: tuple[Step, ...] = ()
    usage: Usage | None = None
    timing: Timing | None = None
    notes: tuple[str, ...] = ()


class Report(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.evaluation/1"] = "synapse.evaluation/1"
    version: str
    resamples: int = metrics.RESAMPLES
    seed: int = metrics.SEED
    target: float
    data: Data
    results: list[Result]

    @property
    def judged(self) -> bool:
        """Whether every provider judged every row."""
        return not any(result.overall.not_judged for result in self.results if not result.baseline)


def build_report(
    labelled: Labelled,
    runs: Sequence[Decided],
    baselines: Sequence[Decided] = (),
    *,
    target: float = DEFAULT_TARGET,
) -> Report:
    results = [_score_run(labelled, run, target, baseline=False) for run in runs]
    results += [_score_run(labelled, run, target, baseline=True) for run in baselines]
    results.append(_score("majority", labelled, majority(labelled), target, baseline=True))
    return Report(
        version=version("synapse-decisions"), target=target, data=_describe(labelled), results=results
    )


def _describe(labelled: Labelled) -> Data:
    rows = labelled.rows
    counts = Counter(row.gold for row in rows)
    training = sum(row.training for row in rows)
    question = rows[0].question
    wording = {name: part for name, part in question.as_asked().items() if name != "examples"}
    return Data(
        name=labelled.name,
        sha256=labelled.sha256,
        question_id=labelled.question_id,
        type=question.type,
        question=wording if all(row.question == question for row in rows) else None,
        labels={label: counts[label] for label in labelled.labels},
        positive=labelled.positive,
        rows=len(rows),
        families=len({row.family for row in rows}),
        training_rows=training,
        held_out_rows=len(rows) - training,
        unlabelled=labelled.unlabelled,
    )


def _score_run(labelled: Labelled, run: Decided, target: float, *, baseline: bool) -> Result:
    decisions = [decision for decision in run.decisions if decision is not None]
    return structs.replace(
        _score(run.name, labelled, predictions_of(labelled, run.decisions), target, baseline=baseline),
        steps=tuple(dict.fromkeys(step for decision in decisions for step in decision.provenance.steps)),
        usage=sum((decision.usage for decision in decisions), Usage()),
        timing=run.timing,
        notes=run.notes,
    )


def _score(
    name: str, labelled: Labelled, predictions: list[Prediction], target: float, *, baseline: bool
) -> Result:
    overall = measure(predictions, labelled.positive)

    def grouped(key: Callable[[LabelledRow], K]) -> dict[K, list[Prediction]]:
        groups: dict[K, list[Prediction]] = {}
        for row, prediction in zip(labelled.rows, predictions, strict=True):
            groups.setdefault(key(row), []).append(prediction)
        return groups

    def measured(part: list[Prediction]) -> Metrics:
        return overall if len(part) == len(predictions) else measure(part, labelled.positive)

    def slices(key: Callable[[LabelledRow], str | None]) -> dict[str, Metrics]:
        groups = grouped(key)
        return {} if list(groups) == [None] else {k or "unknown": measured(p) for k, p in groups.items()}

    split = grouped(lambda row: row.training)
    training, held_out = split.get(True, []), split.get(False, [])
    return Result(
        name=name,
        baseline=baseline,
        overall=overall,
        held_out=measured(held_out) if held_out else None,
        by_answer=metrics.by_answer(predictions),
        by_language=slices(lambda row: row.language),
        by_variant=slices(lambda row: row.variant),
        confusion=metrics.confusion(predictions),
        mistakes=_surest_mistakes(labelled, predictions),
        reliability=metrics.reliability(predictions),
        risk_coverage=_thinned(risk_coverage(predictions)),
        threshold=_threshold(training, held_out, labelled.positive, target),
    )


def _surest_mistakes(labelled: Labelled, predictions: list[Prediction]) -> list[Mistake]:
    mistakes = (
        Mistake(
            id=row.id,
            line=row.line,
            label=p.gold,
            predicted=p.label,
            probability=p.confidence,
            accepted=p.accepted,
        )
        for row, p in zip(labelled.rows, predictions, strict=True)
        if p.label is not None and not p.right
    )
    return nlargest(MOST_MISTAKES, mistakes, key=lambda one: (one.accepted, one.probability or 0))


def _threshold(
    training: list[Prediction], held_out: list[Prediction], positive: str | None, target: float
) -> Threshold | None:
    if all(p.strength is None for p in training):
        return None
    value = choose_threshold(training, target)
    return Threshold(
        value=value,
        disabled=value == DISABLED,
        training_rows=len(training),
        held_out=measure(at_threshold(held_out, value), positive) if held_out else None,
    )


def _thinned(cuts: list[Cut]) -> list[Cut]:
    """Evenly spaced points of a curve, always including its last."""
    return cuts[:: -(1 + len(cuts) // CURVE_POINTS)][::-1]
