"""Appending to the log. The database itself refuses to change or delete an entry."""

from collections.abc import Sequence

import sqlalchemy as sa
from msgspec import structs

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.store.database import Database, insert_many, now
from synapse_decisions.store.entries import MAX_PROSE, Entry, LogContext, Outcome, check_label
from synapse_decisions.store.history import NO_OUTCOME
from synapse_decisions.store.privacy import Key, decision_without_text
from synapse_decisions.store.schema import decisions, outcomes


def append_decisions(connection: sa.Connection, sealed: Sequence[Decision], log_context: LogContext) -> None:
    shared = structs.asdict(log_context) | {"recorded_at": now()}
    rows = [shared | {"id": each.id, "decision": decision_without_text(each).to_json()} for each in sealed]
    if rows:
        insert_many(connection, decisions.insert(), rows)


def append_unrecorded(
    connection: sa.Connection, given: Sequence[Decision], key: Key, log_context: LogContext
) -> None:
    """Append the decisions that the log lacks, with their input hashes keyed."""
    by_id = {decision.id: decision for decision in given}
    known = set(connection.scalars(sa.select(decisions.c.id).where(decisions.c.id.in_(by_id))))
    append_decisions(
        connection, [key.seal(one) for one in by_id.values() if one.id not in known], log_context
    )


def append_outcome(database: Database, entry: Entry, given: Outcome) -> Outcome:
    check_label(given.outcome, "The outcome")
    check_label(given.origin, "The origin")
    check_label(given.note, "The note", MAX_PROSE)
    check_label(given.actual, "The actual answer", MAX_PROSE)
    name, question, answers = given.outcome.strip().lower(), given.question, entry.decision.answers
    if name == NO_OUTCOME:
        raise InputError(
            f"{NO_OUTCOME!r} stands for having no outcome. Use a word such as correct or incorrect."
        )
    if question is None and len(answers) == 1:
        [question] = answers
    if (question is not None or given.actual is not None) and question not in answers:
        raise InputError(f"Name one of the decision's questions: {', '.join(map(repr, answers))}.")
    actual = given.actual
    if actual is not None and (keys := answers[str(question)].probabilities) and actual not in keys:
        levels = answers[str(question)].legend or {}
        names = [*((key, key) for key in keys), *((str(level), key) for key, level in levels.items())]
        actual = next((key for text, key in names if text.casefold() == actual.strip().casefold()), None)
        if actual is None:
            raise InputError(f"The actual answer must be one of: {', '.join(map(repr, keys))}.")
    outcome = structs.replace(given, outcome=name, question=question, actual=actual)
    with database.write() as connection:
        connection.execute(outcomes.insert(), structs.asdict(outcome) | {"question": outcome.question or ""})
    return outcome
