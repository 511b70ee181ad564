"""From a raw reading to an answer: default calibration, then a fit, then guards, then acceptance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import UNSET, structs

from synapse_decisions.core.answers import Answer, Calibration, Reading, Reason, Step
from synapse_decisions.core.errors import ConfigError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Question, Relation
from synapse_decisions.core.values import Content, texts_in
from synapse_decisions.judging.acceptance import Acceptance, accept
from synapse_decisions.judging.calibration import with_support
from synapse_decisions.judging.features import features_of
from synapse_decisions.judging.fit import QuestionFit, model_key
from synapse_decisions.judging.guards import GUARDS_VERSION, objection
from synapse_decisions.judging.shipped import answer_judge, shipped_calibrations, shipped_for
from synapse_decisions.retrieval import PASSAGES_VERSION


@dataclass(frozen=True, slots=True)
class Criteria:
    """What one question's readings from one provider are judged by."""

    step: Step
    threshold: float | None = None
    """The provider's."""
    fit: QuestionFit | None = None
    vector: Sequence[float] | None = None
    """The state's embedding, where the fit has a head."""
    several: bool = False
    """Whether the claim has several statements. Those have a shipped threshold of their own."""

    def for_statements(self) -> "Criteria":
        """Those for each of several statements. A fit's blend is for their combined probabilities."""
        return replace(self, several=True, fit=self.fit and structs.replace(self.fit, blend=None))


def judged_step(step: Step, question: Question, *, long: bool = False) -> Step:
    """A provider's step, with the pins of all that is applied to its readings before any fit."""
    shipped = shipped_calibrations().get((step.manifest_sha256, question.type))
    sha256 = shipped[1] if shipped else None
    if (
        long
        and isinstance(question, Relation)
        and (answers := shipped_calibrations().get((step.manifest_sha256, "answer")))
    ):
        sha256 = digest([sha256, answers[1]])
    return structs.replace(
        step,
        calibration_sha256=sha256,
        guards_version=GUARDS_VERSION if isinstance(question, Relation) else UNSET,
        passages_version=PASSAGES_VERSION if long else UNSET,
    )


def check_fit(fit: QuestionFit, step: Step) -> None:
    """Refuse a fit that was made under other pins than those of this judged step."""
    if fit.model_sha256 != model_key(step):
        same = fit.model == (step.model or step.kind)
        now = "another version of it, or judges by other rules" if same else step.model or step.kind
        raise ConfigError(
            f"The calibration was made for {fit.model}, but {step.provider!r} runs {now}. "
            "Use the provider that it was made with, or run `calibrate` again."
        )


def judge(
    question: Question,
    state: Content,
    reading: Reading,
    criteria: Criteria,
    *,
    searched: str | None = None,
    statement: Callable[[Mapping[str, float]], float] | None = None,
) -> Answer:
    """`searched` is all the text behind a reading that was combined from the passages of a search.

    For a statement of an assistant's answer, `statement` gives its chance from the default probabilities.
    """
    fit, vector = criteria.fit, criteria.vector
    default = shipped_for(criteria.step, question.type)
    calibration: Calibration = "none"
    premise = (
        ""
        if not isinstance(question, Relation)
        else state
        if isinstance(state, str)
        else "\n".join(texts_in(state))
    )
    if (probabilities := reading.probabilities) is not None:
        if default:
            features = features_of(question, searched or premise, reading, searched=searched is not None)
            calibration, probabilities = "default", default.apply(question, probabilities, features)
        if statement:
            probabilities = with_support(probabilities, statement(probabilities))
        if fit:
            calibration = "fitted"
            if fit.blend:
                head = fit.head.probabilities(vector) if fit.head and vector else None
                probabilities = fit.blend.apply(probabilities, head)
            if fit.overrules_doubts and not reading.unread:
                reading = structs.replace(reading, reason=None, detail=None)
        reading = structs.replace(reading, probabilities=probabilities)
    if fit and fit.guarantee and question.threshold is not None:
        note = "The question's own threshold replaces the calibration's, so its guarantee does not apply."
        reading = structs.replace(reading, notes=(*reading.notes, note))
    acceptance = acceptance_of(question, criteria)
    return accept(question, _guarded(question, premise, reading), acceptance, calibration=calibration)


def acceptance_of(question: Question, criteria: Criteria) -> Acceptance:
    kind = "answer" if criteria.several and answer_judge(criteria.step) else question.type
    default = shipped_for(criteria.step, kind)
    fitted, shipped = criteria.fit.threshold if criteria.fit else None, default.threshold if default else None
    return Acceptance.of(question, fitted, criteria.threshold, shipped)


def _guarded(question: Question, source: str, reading: Reading) -> Reading:
    if not isinstance(question, Relation) or reading.reason:
        return reading
    key = likeliest(reading.probabilities) if reading.probabilities else reading.key
    if key and (why := objection(key, source, question.claim)):
        return structs.replace(reading, reason="low_confidence", detail=f"It leans to {key!r}, but {why}")
    return reading


def abstaining(answer: Answer, reason: Reason, detail: str) -> Answer:
    """The answer, withdrawn. No threshold would bring it back."""
    vetoed = answer.probabilities is not None
    return structs.replace(
        answer, status="abstained", value=None, reason=reason, detail=detail, vetoed=vetoed
    )


def at_zero_threshold(answer: Answer) -> str:
    """The value, or the reason to abstain, that a threshold of 0 would give."""
    probabilities = answer.probabilities
    if probabilities and not answer.vetoed and not Acceptance().shortfall(probabilities):
        return likeliest(probabilities)
    return str(answer.reason or answer.value)
