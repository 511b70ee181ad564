"""The portable artifacts, as they are written: definition, ruleset, binding and projection policy."""

import re
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct, field

from synapse_decisions.config.schema import Name, StrictRecord
from synapse_decisions.judging.acceptance import Acceptance
from synapse_decisions.rulesets.schemas import Schema

Route: TypeAlias = Literal["allow", "review", "deny"]
Strict: TypeAlias = Literal["review", "deny"]
Slug = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_-]{0,62}\Z")]
Credential = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9._-]{0,39}\Z")]
"""A logical name. It is too short to be a receipt key, and lower case, so that it is no variable's name."""
Version = Annotated[str, Meta(pattern=r"^\d+\.\d+\.\d+\Z")]
Reference = Annotated[str, Meta(min_length=1, max_length=1000)]
"""`PATH@sha256:DIGEST`, with the path relative to the file that holds the reference."""
Value: TypeAlias = bool | int | str
Conditions: TypeAlias = dict[Slug, Value | Annotated[tuple[Value, ...], Meta(min_length=1)]]
"""Each evaluation named must have been accepted, with that value or one of those."""
Pointer = Annotated[str, Meta(pattern=r"^(/([^/~]|~[01])+)+\Z", max_length=500)]
"""A JSON pointer into an invocation's input."""
Attempts = Annotated[int, Meta(ge=1, le=64)]
Milliseconds = Annotated[int, Meta(ge=1, le=600_000)]


class Artifact(StrictRecord, frozen=True, kw_only=True):
    id: Slug
    version: Version
    description: str | None = None


class Definition(Artifact, frozen=True, kw_only=True):
    schema: Literal["synapse.definition/1"]
    question: dict[str, Any]
    input_schema: Schema


class Evaluation(StrictRecord, frozen=True, kw_only=True):
    alias: Slug
    definition: Reference
    acceptance: Acceptance = Acceptance()
    inputs: dict[str, Pointer] = field(default_factory=dict)
    """Where a field of the definition is found in the input, if not at the top under its own name."""
    when: Conditions = field(default_factory=dict)
    """Earlier answers that it depends on. If they say otherwise, it is not asked."""
    if_present: Pointer | None = None


class Selection(StrictRecord, frozen=True, kw_only=True):
    """What a rule picks: an evaluation's value, a name in the input, or a constant."""

    answer: Slug | None = None
    input: Pointer | None = None
    value: Name | None = None

    def __post_init__(self) -> None:
        if sum(source is not None for source in (self.answer, self.input, self.value)) != 1:
            raise ValueError("`select` takes one of `answer`, `input` and `value`")


class RoutingRule(StrictRecord, frozen=True, kw_only=True):
    when: Annotated[Conditions, Meta(min_length=1)]
    route: Route
    reason: Slug
    select: Selection | None = None


class Fallback(StrictRecord, frozen=True, kw_only=True):
    route: Strict = "review"
    reason: Slug = "no-rule-matched"


class _Gate(StrictRecord, frozen=True, kw_only=True, tag_field="kind"):
    reason: Slug
    route: Strict = "deny"
    if_present: Pointer | None = None
    """Without this, a gate fails when a field that it reads is absent."""


class DenialGate(_Gate, frozen=True, kw_only=True, tag="denial"):
    """Fails when any text under `input` is one of `values` or holds one of `patterns`, in any letter case."""

    input: Pointer
    values: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.values or self.patterns):
            raise ValueError("a denial needs `values` or `patterns`")
        try:
            for pattern in self.patterns:
                re.compile(pattern)
        except (re.error, OverflowError) as error:
            raise ValueError(f"a pattern is not a regular expression: {error}") from None


class CandidatesGate(_Gate, frozen=True, kw_only=True, tag="candidates"):
    """Fails unless the name (`input`, else the selection) is in `allowed`, or in the list at `allowed_in`."""

    input: Pointer | None = None
    allowed: tuple[str, ...] | None = None
    allowed_in: Pointer | None = None
    key: str | None = None
    """The field that names an item, in a list of objects."""

    def __post_init__(self) -> None:
        if (self.allowed is None) == (self.allowed_in is None):
            raise ValueError("candidates take one of `allowed` and `allowed_in`")


class LocatorsGate(_Gate, frozen=True, kw_only=True, tag="locators"):
    """Fails unless each locator at `cited` is among those at `known_in`."""

    cited: Pointer
    known_in: Pointer
    key: str | None = None


class ArgumentsGate(_Gate, frozen=True, kw_only=True, tag="arguments"):
    """Fails unless `input` fits the schema of the function: the one at `name`, else the selection."""

    input: Pointer
    name: Pointer | None = None
    schemas: Annotated[dict[str, Schema], Meta(min_length=1)]


Gate: TypeAlias = DenialGate | CandidatesGate | LocatorsGate | ArgumentsGate


class Ruleset(Artifact, frozen=True, kw_only=True):
    schema: Literal["synapse.ruleset/1"]
    purpose: Name
    input_schema: Schema
    evaluations: Annotated[tuple[Evaluation, ...], Meta(min_length=1, max_length=32)]
    rules: Annotated[tuple[RoutingRule, ...], Meta(min_length=1, max_length=256)]
    otherwise: Fallback = Fallback()
    gates: tuple[Gate, ...] = ()
    action: Slug | None = None
    """The host's name for what it may do next. Nothing here does it."""
    action_inputs: tuple[Pointer, ...] = ()
    """What a reviewer must see of the input to approve the action, beyond what an arguments gate checks."""
    review_expires_s: Annotated[int, Meta(ge=1, le=10**9)] | None = None


class Limits(StrictRecord, frozen=True, kw_only=True):
    max_attempts: Attempts
    timeout_ms: Milliseconds


class Target(Limits, frozen=True, kw_only=True):
    provider: Name
    evaluations: tuple[Slug, ...] | None = None
    """The evaluations that it may answer. None means all."""
    credential: Credential | None = None
    region: Name | None = None
    """Where the operator says that a hosted provider runs. Nothing verifies it."""

    def serves(self, alias: str) -> bool:
        return self.evaluations is None or alias in self.evaluations


class Binding(Artifact, frozen=True, kw_only=True):
    schema: Literal["synapse.binding/1"]
    targets: Annotated[tuple[Target, ...], Meta(min_length=1, max_length=8)]
    """In order. A later one is asked only what an earlier one could not judge."""
    total: Limits


class Projection(StrictRecord, frozen=True, kw_only=True):
    """The fields that may leave for one destination. They go as state, never as instructions."""

    schema: Literal["synapse.projection/1"]
    fields: Annotated[tuple[Pointer, ...], Meta(min_length=1)]
    trust: Literal["untrusted"] = "untrusted"
    provider: Name
    model: Name
    origin: Name
    region: Name
    purpose: Name


class Pin(Struct, frozen=True):
    id: str
    version: str
    sha256: str


def pointer_to(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")


def within(pointer: str, outer: str) -> bool:
    return pointer == outer or pointer.startswith(outer + "/")
