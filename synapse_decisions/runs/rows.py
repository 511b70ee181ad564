"""The one result row: a decision, its place in the input, and its verdict."""

from collections.abc import Mapping
from typing import Any, Self

from msgspec import Struct, structs

from synapse_decisions.core.answers import Answer, Decision, Provenance, Reading, Usage
from synapse_decisions.core.errors import InputError, SynapseError
from synapse_decisions.core.policy import Verdict
from synapse_decisions.core.questions import Question
from synapse_decisions.core.values import convert, json_fields
from synapse_decisions.judging.acceptance import Acceptance, accept
from synapse_decisions.judging.verdicts import worst
from synapse_decisions.store.run_records import Status, StoredRow


class Row(Struct, frozen=True, kw_only=True):
    index: int
    record_id: Any
    status: Status
    """`abstained` if any answer abstained, `error` if the row was unreadable, `skipped` if not asked."""
    line: int = 0
    verdicts: dict[str, Verdict] = {}
    """Empty for a saved line that was written without any."""
    error: str | None = None
    decision: Decision
    text: dict[str, Any] | None = None
    """The fields that were judged, if the run kept them."""

    @classmethod
    def read(cls, line: Mapping[str, Any], what: str, error: type[SynapseError] = InputError) -> Self:
        """The inverse of `flat`. Only the decision and its `index` have to be there."""
        decision = convert(line, Decision, what, error)
        own = {name: line[name] for name in cls.__struct_fields__ if name in line}
        given = {"record_id": None, "status": status_of(decision), **own, "decision": decision}
        return convert(given, cls, what, error)

    @property
    def answers(self) -> dict[str, Answer]:
        return self.decision.answers

    @property
    def verdict(self) -> Verdict:
        return worst(self.verdicts.values() or ["REVIEW"])

    def flat(self) -> dict[str, Any]:
        """One line of an export: the row's own fields, then the decision's."""
        fields = structs.asdict(self)
        del fields["decision"], fields["text"]
        first = {"index": self.index, "record_id": self.record_id, "verdict": self.verdict}
        fields = first | fields if self.verdicts else {"index": self.index, "record_id": self.record_id}
        return fields | structs.asdict(self.decision) | ({} if self.text is None else {"text": self.text})

    def to_dict(self) -> dict[str, Any]:
        return json_fields(self.flat())


def status_of(decision: Decision) -> Status:
    return "abstained" if any(answer.reason for answer in decision.answers.values()) else "answered"


def unasked_decision(stored: StoredRow, run_id: str, questions: Mapping[str, Question]) -> Decision:
    """Abstentions in the usual shape, so that a reader needs no special case for a row with no decision."""
    reading = Reading(
        reason="skipped" if stored.status == "skipped" else "invalid_input", detail=stored.error
    )
    answers = {name: accept(question, reading, Acceptance()) for name, question in questions.items()}
    return Decision(
        id=f"{run_id}-{stored.index}", answers=answers, provenance=Provenance("", ()), usage=Usage()
    )
