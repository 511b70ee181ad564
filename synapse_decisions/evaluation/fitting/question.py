"""Fitting one question through the port, and certifying it on rows that the fit did not see."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, structs

from synapse_decisions.core.answers import Answer, Step
from synapse_decisions.core.errors import InputError, ModelError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.labels import NOT_SUPPORTED
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import RELATIONS, Relation
from synapse_decisions.evaluation.fitting.blend import Example, choose_blend
from synapse_decisions.evaluation.fitting.head import folds_of, learn_head
from synapse_decisions.evaluation.fitting.report import QuestionReport, RiskTarget, certify
from synapse_decisions.evaluation.labelled import LabelledRow
from synapse_decisions.evaluation.metrics import Prediction, by_answer
from synapse_decisions.judging.acceptance import Acceptance
from synapse_decisions.judging.fit import Fit, Head, QuestionFit, model_key, question_key, row_key
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.providers.local.typed.wording import prepare
from synapse_decisions.runs.layer import RunLayer
from synapse_decisions.runs.rows import Row
from synapse_decisions.runs.runner import Prepared

FEWEST_TO_SPLIT = 400
"""With fewer labelled families than this, all of them are needed for the guarantee."""
FEWEST_TO_FIT = 8
MOST_BLENDED = 120
"""A blend has few parameters, so the slow model need read only this many of the examples."""
MISUNDERSTOOD = 0.2
"""The share of examples that zero-shot may rule out before the head overrules it."""


class Labels(Struct, frozen=True):
    """One question's labelled rows."""

    sample: Sequence[LabelledRow] = ()
    """A random sample of real use. Only these can back a guarantee."""
    examples: Sequence[LabelledRow] = ()
    """Rows that someone picked."""
    notes: tuple[str, ...] = ()


class QuestionFitter:
    def __init__(self, port: DecisionPort, layer: RunLayer, name: str, labels: Labels) -> None:
        self._port, self._layer, self._name, self._labels = port, layer, name, labels
        self._everything = [*labels.examples, *labels.sample]
        if len({question_key(row.question) for row in self._everything}) > 1:
            raise InputError(
                "The rows ask different questions, and a calibration is for one. Split the file."
            )
        fitting, self._certifying = _split(labels)
        self._fitting = fitting if len({row.family for row in fitting}) >= FEWEST_TO_FIT else []
        self._blended = self._fitting[:MOST_BLENDED] if labels.examples else self._fitting
        self.requests = [row.request for row in [*self._blended, *self._certifying] or self._everything[:1]]
        """What the model has to read. One row is enough to tell which model it is."""

    def run(self, prepared: Prepared, target: RiskTarget) -> tuple[QuestionFit, QuestionReport]:
        labels, everything, certifying = self._labels, self._everything, self._certifying
        answers, step = self._answers(prepared)
        fit = QuestionFit(
            question_sha256=question_key(everything[0].question),
            model=step.model or step.kind,
            model_sha256=model_key(step),
            long=everything[0].request.long,
            rows=sorted({row_key(row.request.checked()) for row in everything}),
        )
        report = QuestionReport(notes=(*labels.notes, *_remarks(labels, certifying)))
        if self._fitting:
            fit, report = self._learn(fit, report, answers[: len(self._blended)])
        answers = answers[len(self._blended) :]
        if certifying:
            if fit.blend:  # These readings are cached by now, so the model does not run again.
                fitted = self._port.using(calibration=Fit.of({self._name: fit}))
                answers, _ = self._answers(
                    *self._layer.prepare((fitted, [row.request for row in certifying]))
                )
            right = (
                bool(a.probabilities and likeliest(a.probabilities) in _right(row))
                for a, row in zip(answers, certifying, strict=True)
            )
            report = certify(report, list(zip(answers, right, strict=True)), target)
            acceptance = Acceptance(report.threshold) if report.guarantee else None
            predictions = [
                _prediction(
                    row,
                    a.probabilities,
                    not (a.vetoed or acceptance.shortfall(a.probabilities))
                    if acceptance
                    else a.status == "answered",
                )
                for a, row in zip(answers, certifying, strict=True)
                if a.probabilities
            ]
            report = structs.replace(report, by_answer=by_answer(predictions))
        return fit, report

    def _answers(self, prepared: Prepared) -> tuple[list[Answer], Step]:
        def check(row: Row) -> None:
            [answer] = row.answers.values()
            if row.status == "error":
                raise InputError(f"A labelled row could not be judged: {row.error}")
            if answer.judged and answer.probabilities is None and not row.decision.provenance.steps[0].model:
                raise InputError(
                    f"{self._port.alias!r} gives no probabilities, so there is nothing to calibrate."
                )

        rows = self._layer.execute(prepared, on_row=check)
        answers = [answer for row in rows for answer in row.answers.values()]
        for answer in answers:
            if not answer.judged and answer.reason not in ("input_too_long", "refused"):
                # Such failures say nothing of real use, and would skew the coverage.
                raise ModelError(
                    f"A labelled row could not be judged: {answer.detail} Run `calibrate` again."
                )
        return answers, rows[0].decision.provenance.steps[answers[0].step]

    def _learn(
        self, fit: QuestionFit, report: QuestionReport, answers: Sequence[Answer]
    ) -> tuple[QuestionFit, QuestionReport]:
        rows, representative = self._fitting, not self._labels.examples
        folds = folds_of([row.family for row in rows], [row.gold for row in rows])
        head, left_out = self._head(rows, folds)
        examples = [
            Example(
                answer.probabilities, left_out[index] if head else None, _right(rows[index]), folds[index]
            )
            for index, answer in enumerate(answers)
            if answer.probabilities
        ]
        if len(examples) < FEWEST_TO_FIT or len({example.fold for example in examples}) < 2:
            return fit, report
        blend, before, after, predicted = choose_blend(examples, representative=representative)
        read = [row for row, answer in zip(rows, answers, strict=False) if answer.probabilities]
        predictions = [
            _prediction(row, one, not Acceptance.of(row.question).shortfall(one))
            for row, one in zip(read, predicted, strict=True)
        ]
        head = head if blend and blend.head else None
        misunderstood = sum(answer.vetoed for answer in answers) > MISUNDERSTOOD * len(answers)
        learned = (
            "head" if head else "bias" if blend and blend.bias else "temperature" if blend else "nothing"
        )
        return (
            structs.replace(fit, blend=blend, head=head, overrules_doubts=bool(head and misunderstood)),
            structs.replace(
                report,
                learned=learned,
                fitted_rows=len(rows),
                zero_shot_accuracy=round(before, 4),
                cross_validated_accuracy=round(after, 4),
                by_answer=by_answer(predictions),
            ),
        )

    def _head(
        self, rows: Sequence[LabelledRow], folds: list[int]
    ) -> tuple[Head | None, list[dict[str, float]]]:
        question = rows[0].question
        # A source's embedding says nothing of a claim, and one vector cannot stand for a long text.
        if isinstance(question, Relation) or rows[0].request.long:
            return None, []
        try:
            embeddings = self._port.embed([row.request.checked().content for row in rows])
        except InputError as error:
            raise InputError(f"A labelled row is too long to learn from. {error}") from None
        tested = prepare(rows[0].request.checked().content, question).tested
        learned = embeddings and learn_head(
            embeddings.vectors,
            [row.gold for row in rows],
            folds,
            embedder_sha256=embeddings.model_sha256,
            catch_all=tested.fallback if tested.gists else None,
        )
        return learned or (None, [])


def _split(labels: Labels) -> tuple[list[LabelledRow], list[LabelledRow]]:
    """The rows to fit on, shuffled, and one row of each other family to certify on."""
    known = {row_key(row.request.checked()) for row in labels.examples}
    taken = {row.family for row in labels.examples}
    sample = [r for r in labels.sample if r.family not in taken and row_key(r.request.checked()) not in known]
    fitting = list(labels.examples)
    if not fitting and len({row.family for row in sample}) >= FEWEST_TO_SPLIT:
        fitting, sample = [r for r in sample if r.training], [r for r in sample if not r.training]
    # Keep one row a family: related rows err together, and a binomial test needs independent ones.
    return _shuffled(fitting), list({row.family: row for row in _shuffled(sample)}.values())


def _remarks(labels: Labels, certifying: Sequence[LabelledRow]) -> Iterator[str]:
    families = {row.family for row in certifying}
    if (related := sum(row.family in families for row in labels.sample)) > len(families):
        yield (
            f"Only {len(families):,} of {related:,} rows count: one of each family, which by default is a "
            "source. So any guarantee is for a typical family, however many rows it has."
        )
    if any(row.gold == NOT_SUPPORTED and isinstance(row.question, Relation) for row in certifying):
        yield "The labels are binary, so no guarantee tells `contradicts` from `insufficient`."


def _shuffled(rows: Sequence[LabelledRow]) -> list[LabelledRow]:
    return sorted(rows, key=lambda row: digest(["order", row.sha256]))


def _right(row: LabelledRow) -> tuple[str, ...]:
    return RELATIONS[1:] if row.gold == NOT_SUPPORTED and isinstance(row.question, Relation) else (row.gold,)


def _prediction(row: LabelledRow, probabilities: Mapping[str, float], accepted: bool) -> Prediction:
    label = row.gold if (key := likeliest(probabilities)) in _right(row) else key
    return Prediction(family=row.family, gold=row.gold, label=label, accepted=accepted)
