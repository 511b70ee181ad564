"""The records of the log."""

from typing import Any

from msgspec import Struct, structs

from synapse_decisions.core.answers import Decision, key_of
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.values import check_text

MAX_NAME, MAX_PROSE = 200, 4000


def check_label(text: str | None, what: str, limit: int = MAX_NAME) -> None:
    if text is not None:
        check_text(text, what)
        if len(text) > limit or "\0" in text:
            raise InputError(f"{what} may have up to {limit} characters, and no NUL. Shorten it.")


class LogContext(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the caller says about a decision. None of it reaches a provider, or changes a choice."""

    origin: str = "python"
    """What asked: a command, a service, an agent."""
    execution: str | None = None
    """The caller's name for the job, workflow or conversation that the decision belongs to."""
    parent: str | None = None
    """The execution that this one was forked from."""
    rationale: str | None = None

    def __post_init__(self) -> None:
        check_label(self.origin, "The origin")
        check_label(self.execution, "The execution")
        check_label(self.parent, "The parent execution")
        check_label(self.rationale, "The rationale", MAX_PROSE)
        if self.parent is not None and self.parent == self.execution:
            raise InputError("An execution cannot be its own parent. Give the fork a name of its own.")


class Outcome(Struct, frozen=True, kw_only=True):
    decision: str
    outcome: str
    question: str | None
    """None if the outcome is about the decision as a whole."""
    actual: str | None
    """The answer that would have been right."""
    note: str | None
    origin: str
    recorded_at: str


class Entry(Struct, frozen=True, kw_only=True):
    """A recorded decision, with its outcomes from first to last."""

    seq: int
    recorded_at: str
    origin: str
    execution: str | None
    parent: str | None
    rationale: str | None
    decision: Decision
    outcomes: tuple[Outcome, ...]

    @property
    def id(self) -> str:
        return self.decision.id

    @property
    def choice(self) -> dict[str, bool | int | str | None]:
        return {name: answer.value for name, answer in self.decision.answers.items()}

    @property
    def confidence(self) -> dict[str, float | None]:
        """The probability of each choice. None for an abstention, or where the provider gave none."""
        return {
            name: (answer.probabilities or {}).get(key_of(answer) or "")
            for name, answer in self.decision.answers.items()
        }

    @property
    def alternatives(self) -> dict[str, dict[str, float]]:
        """What was not chosen, with its probability."""
        return {
            name: {key: p for key, p in (answer.probabilities or {}).items() if key != key_of(answer)}
            for name, answer in self.decision.answers.items()
        }

    def flat(self) -> dict[str, Any]:
        """The fields and what follows from them, as `explain --json` prints them."""
        usage = self.decision.usage
        return {
            "id": self.id,
            "choice": self.choice,
            "alternatives": self.alternatives,
            "confidence": self.confidence,
            "cost_usd": usage.cost_usd,
            "latency_ms": usage.latency_ms,
        } | structs.asdict(self)
