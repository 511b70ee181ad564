"""The one result shape, and the raw readings that it is made from."""

import os
from itertools import count
from typing import Any, Literal, NoReturn, TypeAlias

from msgspec import UNSET, Struct, UnsetType

from synapse_decisions.core.evidence import Coverage, Evidence, SentenceVerdict
from synapse_decisions.core.questions import QuestionType
from synapse_decisions.core.values import json_fields, to_json

Reason: TypeAlias = Literal[
    "low_confidence",
    "no_probabilities",
    "conflicting_evidence",
    "no_claim",
    "wrong_citation",
    "input_too_long",
    "timeout",
    "provider_error",
    "budget_exhausted",
    "overloaded",
    "refused",
    "invalid_input",
    "skipped",
]
Execution: TypeAlias = Literal["local", "hosted"]
Calibration: TypeAlias = Literal["none", "default", "fitted"]

JUDGED_REASONS: frozenset[Reason] = frozenset(
    {"low_confidence", "no_probabilities", "conflicting_evidence", "no_claim", "wrong_citation"}
)
"""Abstentions that come from reading the text. Any other means that it could not be judged."""
_ID_BURST = 1024
_ids_made = count(os.urandom(1)[0] * _ID_BURST)


class Reading(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a provider made of one question, before calibration and acceptance. Caches hold these."""

    probabilities: dict[str, float] | None = None
    key: str | None = None
    """The provider's pick, where it gives no probabilities and the owner accepts that."""
    confidence: float | None = None
    reason: Reason | None = None
    """Set when the provider already knows that this must not be accepted."""
    detail: str | None = None
    probes: dict[str, float] | None = None
    """For each relation, a catalogue model's linear probe of whether it is right to give that one."""
    unread: bool = False
    """The tokenizer could not read the text, so nothing may lift the abstention."""
    hypotheses: dict[str, str] | None = None
    notes: tuple[str, ...] = ()
    """Like `detail`, they are stored, so they may quote the question but never the state or a claim."""

    @property
    def failed(self) -> bool:
        return self.reason is not None and self.reason not in JUDGED_REASONS


class Answer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A value or an abstention. Fields with a default appear in JSON only when they are set."""

    type: QuestionType
    status: Literal["answered", "abstained"]
    value: bool | int | str | None
    reason: Reason | None
    probabilities: dict[str, float] | None
    calibration: Calibration
    confidence: float | None
    confidence_source: Literal["provider_claimed"] | None
    evidence: tuple[Evidence, ...]
    cached: bool
    step: int
    """The index in `provenance.steps` of the provider and model that gave this."""
    detail: str | None = None
    """Why it abstained, and what would help."""
    vetoed: bool = False
    """True if a guard blocked it: it has probabilities, but no threshold would accept it."""
    mean: float | None = None
    dispersion: float | None = None
    legend: dict[str, Any] | None = None
    hypotheses: dict[str, str] | None = None
    notes: tuple[str, ...] = ()
    sentences: tuple[SentenceVerdict, ...] = ()
    """Each sentence's verdict, when a claim was read in passages and is more than one plain sentence."""
    declined: bool = False
    """Whether the claim, or a part of it, is a refusal or says that its writer does not know."""
    coverage: Coverage | None = None

    def __bool__(self) -> NoReturn:
        raise TypeError('An answer may be an abstention. Check `status == "answered"`, then read `value`.')

    @property
    def judged(self) -> bool:
        return self.reason is None or self.reason in JUDGED_REASONS


class Step(Struct, frozen=True):
    """Everything that pins a provider and its model."""

    provider: str
    kind: str
    execution: Execution
    model: str | None = None
    revision: str | None = None
    manifest_sha256: str | None = None
    graph_sha256: str | None = None
    python_sha256: str | None = None
    rubric_sha256: str | None = None
    calibration_sha256: str | None = None
    precision: str | None = None
    runtime: str | None = None
    """What ran the model: a library and its version, or a hosted origin."""
    guards_version: int | UnsetType = UNSET
    """Set for a relation, since the guards decide what is accepted."""
    passages_version: int | UnsetType = UNSET
    """Set for a long request, since the choice of passages decides what the model reads."""


class Skipped(Struct, frozen=True):
    """A step of a cascade that was not asked."""

    provider: str
    detail: str


class Provenance(Struct, frozen=True, omit_defaults=True):
    input_sha256: str
    steps: tuple[Step, ...]
    skipped: tuple[Skipped, ...] = ()


class Usage(Struct, frozen=True):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0
    """None when a hosted call's price is unknown."""
    cost_source: Literal["reported", "estimated"] | None = None
    latency_ms: float = 0
    known_usd: float | UnsetType = UNSET
    """In an estimate of unknown cost: the cost of the input alone, where that has a price."""

    def __add__(self, other: "Usage") -> "Usage":
        sources = (self.cost_source, other.cost_source)
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
            "estimated" if "estimated" in sources else self.cost_source or other.cost_source,
            self.latency_ms + other.latency_ms,
        )


class Decision(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.decision/1"] = "synapse.decision/1"
    id: str
    answers: dict[str, Answer]
    provenance: Provenance
    usage: Usage

    def __bool__(self) -> NoReturn:
        raise TypeError("A decision is not true or false. Read `answers[id].status` and `.value`.")

    @property
    def judged(self) -> bool:
        """Whether every file was read and every question judged. Low confidence counts as judged."""
        return all(a.judged and not (a.coverage and a.coverage.unread) for a in self.answers.values())

    def to_json(self) -> str:
        return to_json(self)

    def to_dict(self) -> dict[str, Any]:
        return json_fields(self)


def key_of(answer: Answer) -> str | None:
    """The key of the chosen value in `probabilities`."""
    if answer.value is None:
        return None
    return str(answer.value).lower() if answer.type == "noul" else str(answer.value)


def new_decision_id() -> str:
    """32 hexadecimal digits, all random but the first two.

    Those stay the same for a burst of decisions, which then land on a few pages of the log's index. Wholly
    random ids would touch a page each, and a large run would slow down as it went.
    """
    return f"{next(_ids_made) // _ID_BURST % 256:02x}{os.urandom(15).hex()}"
