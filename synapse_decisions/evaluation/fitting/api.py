"""`calibrate`: labels in, a fit and a bounded risk out."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.questions import Question, Relation
from synapse_decisions.evaluation.fitting.outcomes import calibrate_outcomes
from synapse_decisions.evaluation.fitting.question import Labels, QuestionFitter
from synapse_decisions.evaluation.fitting.report import Calibrated, RiskTarget, gather
from synapse_decisions.evaluation.fitting.sample import is_sample, read_sample
from synapse_decisions.evaluation.labelled import Labelled
from synapse_decisions.inputs.questions import load_questions
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs.api import Runs
from synapse_decisions.runs.layer import RunLayer
from synapse_decisions.runs.setup import RunOptions


def calibrate(
    port: DecisionPort,
    sample: Labelled | Sequence[Labelled] | None = None,
    *,
    examples: Labelled | Sequence[Labelled] | None = None,
    risk: float = 0.05,
    confidence: float = 0.95,
    options: RunOptions | None = None,
) -> Calibrated:
    """Fit each question. `sample` is a random sample of real use; `examples` are rows that someone picked."""
    given = ([one] if isinstance(one, Labelled) else one or () for one in (sample, examples))
    labels, target = _labels_of(*given), RiskTarget(risk, confidence)
    with RunLayer(options, origin="calibrate") as layer:
        return calibrate_questions(port, layer, labels, target)


def _labels_of(samples: Sequence[Labelled], examples: Sequence[Labelled]) -> dict[str, Labels]:
    if not samples and not examples:
        raise InputError("Give labels: a random sample of real rows, examples of each answer, or both.")
    labels = {one.question_id: Labels(examples=one.rows) for one in examples}
    for sample in samples:
        note = f"{sample.unlabelled} rows have no label. Any guarantee is for rows like the labelled ones."
        picked = labels.get(sample.question_id, Labels()).examples
        labels[sample.question_id] = Labels(sample.rows, picked, (note,) * bool(sample.unlabelled))
    return labels


def calibrate_questions(
    port: DecisionPort, layer: RunLayer, labels: Mapping[str, Labels], target: RiskTarget
) -> Calibrated:
    if port.calibration:
        raise InputError("This port already applies a calibration. Open one without it.")
    if port.is_cascade:
        raise InputError(
            f"{port.alias!r} is a cascade. Calibrate its first step: the fit then applies to that."
        )
    fitters = {name: QuestionFitter(port, layer, name, rows) for name, rows in labels.items()}
    prepared = layer.prepare(*((port, fitter.requests) for fitter in fitters.values()))
    return gather(
        {name: one.run(run, target) for (name, one), run in zip(fitters.items(), prepared, strict=True)}
    )


def from_files(
    runs: Runs,
    sample: Path | None,
    examples: Path | None,
    load: Callable[[Path], Sequence[Labelled]],
    context: str | None,
    **reading: Any,
) -> tuple[str | None, dict[str, Labels]]:
    """Each question's labels, and the provider of the run that they were sampled from, if they were."""
    provider, merged = None, dict[str, Labels]()
    for path, picked in ((examples, True), (sample, False)):
        if path is None:
            continue
        if is_sample(path, **reading):
            run, found = read_sample(runs, path, context=context, **reading)
            provider = run.setup.provider
            labels = {
                name: Labels((), rows, (bias,) if bias else ()) if picked or bias else Labels(rows)
                for name, (rows, bias) in found.items()
            }
        else:
            labels = _labels_of((), load(path)) if picked else _labels_of(load(path), ())
        for name, more in labels.items():
            had = merged.get(name, Labels())
            merged[name] = structs.replace(more, examples=[*had.examples, *more.examples])
    return provider, merged


def from_outcomes(
    runs: Runs,
    name: str,
    questions: Path | None,
    target: RiskTarget,
    *,
    random_sample: bool,
    long: bool = False,
    question_id: str | None = None,
) -> Calibrated:
    """`name` is a run, which knows its questions, or an execution of single calls, which does not."""
    asked: dict[str, Question]
    own = None
    try:
        run = runs.get(name)
    except InputError:
        asked = load_questions(questions) if questions else {"relation": Relation("any claim")}
    else:
        name, asked, long = run.setup.options.execution or run.id, run.questions, run.job.long
        own = {row.decision.id for row in run.rows()}  # Other runs may share its execution.
    if question_id is not None:
        if question_id not in asked:
            raise InputError("The run has no such question.", "unknown_question", ids=", ".join(asked))
        asked = {question_id: asked[question_id]}
    return calibrate_outcomes(
        runs.store, name, asked, target, random_sample=random_sample, long=long, only=own
    )
