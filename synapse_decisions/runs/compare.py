"""Two runs over the same records, side by side."""

from collections import Counter
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.policy import Verdict
from synapse_decisions.runs.run import Run


class Change(Struct, frozen=True):
    index: int
    record_id: Any
    verdicts: tuple[Verdict, Verdict]
    values: dict[str, tuple[Any, Any]]
    """Before and after, for each question whose answer differs. None is an abstention."""


class Comparison(Struct, frozen=True, kw_only=True):
    runs: tuple[str, str]
    same_input_hash: bool
    """If not, the states or the questions differ too, and not just the provider or the policy."""
    rows: int
    changed: int
    verdicts: dict[str, int]
    """How many rows went from one verdict to another, as in `PASS>FAIL`."""
    answers: dict[str, int]
    """How many rows changed, for each question that both runs ask."""
    changes: tuple[Change, ...]


def compare(first: Run, second: Run, *, offset: int = 0, limit: int = 20) -> Comparison:
    for run in (first, second):
        run.require_finished("changes would be missed")
    answers = {name: 0 for name in first.questions if name in second.questions}
    moves, changes, rows, changed = Counter[str](), [], 0, 0
    for before, after in zip_longest(first.rows(), second.rows()):
        if (
            before is None
            or after is None
            or (before.index, before.record_id) != (after.index, after.record_id)
        ):
            raise InputError(
                f"The runs {first.id} and {second.id} hold different records from index {rows} on. "
                "Compare finished runs over the same rows, in the same order."
            )
        rows += 1
        pairs = {name: (before.answers[name].value, after.answers[name].value) for name in answers}
        values = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
        for name in values:
            answers[name] += 1
        if before.verdict != after.verdict:
            moves[f"{before.verdict}>{after.verdict}"] += 1
        elif not values:
            continue
        if offset <= changed < offset + limit:
            changes.append(Change(before.index, before.record_id, (before.verdict, after.verdict), values))
        changed += 1
    return Comparison(
        runs=(first.id, second.id),
        same_input_hash=first.setup.input_hash == second.setup.input_hash,
        rows=rows,
        changed=changed,
        verdicts=dict(sorted(moves.items())),
        answers=answers,
        changes=tuple(changes),
    )
