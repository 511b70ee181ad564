"""Asking another provider about the doubtful rows of an earlier run."""

from collections.abc import Collection

from msgspec import structs

from synapse_decisions.core.answers import Decision, Provenance
from synapse_decisions.runs.rows import Row
from synapse_decisions.runs.setup import Selector


def doubtful_questions(row: Row, only: Collection[Selector]) -> list[str]:
    """The questions to ask again. With none, the row is taken over as it stands."""
    if row.status in ("error", "skipped"):
        return list(row.answers) if row.status in only or row.verdict.lower() in only else []
    return [
        name
        for name, answer in row.answers.items()
        if answer.status in only or row.verdicts[name].lower() in only
    ]


def merged(earlier: Decision, later: Decision) -> Decision:
    """The later answers over the earlier ones, as a cascade would give them. The cost is the later one's."""
    steps = tuple(dict.fromkeys((*earlier.provenance.steps, *later.provenance.steps)))
    answers = {name: structs.replace(answer, cached=False) for name, answer in earlier.answers.items()} | {
        name: structs.replace(answer, step=steps.index(later.provenance.steps[answer.step]))
        for name, answer in later.answers.items()
    }
    provenance = Provenance(earlier.provenance.input_sha256, steps, later.provenance.skipped)
    return structs.replace(later, answers=answers, provenance=provenance)
