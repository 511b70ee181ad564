"""Gathering labels from wherever the user has them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.questions import Question, Relation
from synapse_decisions.evaluation.fitting.api import labels_of
from synapse_decisions.evaluation.fitting.outcomes import calibrate_outcomes
from synapse_decisions.evaluation.fitting.question import Labels
from synapse_decisions.evaluation.fitting.report import Calibrated, RiskTarget
from synapse_decisions.evaluation.fitting.sample import is_sample, read_sample
from synapse_decisions.evaluation.labelled import Labelled
from synapse_decisions.inputs.questions import load_questions
from synapse_decisions.runs.api import Runs


def from_files(
    runs: Runs,
    sample: Path | None,
    examples: Path | None,
    load: Callable[[Path], Labelled],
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
            labels = labels_of(None, load(path)) if picked else labels_of(load(path), None)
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
