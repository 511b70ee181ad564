"""`calibrate`: labels in, a fit and a bounded risk out."""

from collections.abc import Mapping

from synapse_decisions.core.errors import InputError
from synapse_decisions.evaluation.fitting.question import Labels, QuestionFitter
from synapse_decisions.evaluation.fitting.report import Calibrated, RiskTarget, gather
from synapse_decisions.evaluation.labelled import Labelled
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs.layer import RunLayer
from synapse_decisions.runs.setup import RunOptions


def calibrate(
    port: DecisionPort,
    sample: Labelled | None = None,
    *,
    examples: Labelled | None = None,
    risk: float = 0.05,
    confidence: float = 0.95,
    options: RunOptions | None = None,
) -> Calibrated:
    """Fit one question. `sample` is a random sample of real use; `examples` are rows that someone picked."""
    labels, target = labels_of(sample, examples), RiskTarget(risk, confidence)
    with RunLayer(options, origin="calibrate") as layer:
        return calibrate_questions(port, layer, labels, target)


def labels_of(sample: Labelled | None, examples: Labelled | None) -> dict[str, Labels]:
    given = sample or examples
    if given is None:
        raise InputError("Give labels: a random sample of real rows, examples of each answer, or both.")
    notes: tuple[str, ...] = ()
    if sample and sample.unlabelled:
        notes = (
            f"{sample.unlabelled} rows have no label. Any guarantee is for rows like the labelled ones.",
        )
    return {
        given.question_id: Labels(sample.rows if sample else (), examples.rows if examples else (), notes)
    }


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
