"""Packs: folders of data that hold a ruleset, its bindings, its fixtures and what to do when it fails."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from synapse_decisions.config.schema import HostedEntry, StrictRecord
from synapse_decisions.core.errors import InputError, input_errors_at
from synapse_decisions.core.values import convert
from synapse_decisions.inputs.questions import load_document
from synapse_decisions.rulesets.artifacts import (
    Artifact,
    Attempts,
    Binding,
    Milliseconds,
    Pointer,
    Projection,
    Reference,
    Route,
    Slug,
    Target,
    Value,
)
from synapse_decisions.rulesets.egress import origin_of
from synapse_decisions.rulesets.invocation import Invocation
from synapse_decisions.rulesets.pins import Pinned, beside, follow
from synapse_decisions.rulesets.results import RulesetResult
from synapse_decisions.rulesets.workflow import Workflow

SHIPPED = Path(__file__).parent / "packs"
PREFIX = "pattern:"
SCOPE = "synthetic"
Mode = Literal["recorded", "local", "live"]
Prose = Annotated[str, Meta(min_length=1)]


class LiveLimits(StrictRecord, frozen=True, kw_only=True):
    max_calls: Attempts
    max_tokens: Annotated[int, Meta(ge=1)]
    max_usd: Annotated[float, Meta(ge=0)]
    max_attempts: Annotated[int, Meta(ge=1, le=8)]
    """The most attempts for each question."""
    deadline_ms: Milliseconds


class Smoke(StrictRecord, frozen=True, kw_only=True):
    """The fixture that the smoke script sends, and the calls that it may take."""

    fixture: Slug
    calls: Attempts


class Bindings(StrictRecord, frozen=True, kw_only=True):
    recorded: Reference
    local: Reference
    live: Reference


class PackManifest(Artifact, frozen=True, kw_only=True):
    schema: Literal["synapse.pattern/1"]
    status: Literal["stable", "experimental", "unavailable"]
    primitive: Literal["noul", "choice", "score", "mixed"]
    privacy_class: Literal["public", "internal", "confidential"]
    """The class of the data that such a workflow usually meets. The fixtures are always synthetic."""
    ruleset: Reference
    bindings: Bindings
    fixtures: Reference
    egress_fields: Annotated[tuple[Pointer, ...], Meta(min_length=1)]
    candidate_policy: Prose
    live_limits: LiveLimits
    smoke: Smoke
    limitations: Annotated[tuple[Prose, ...], Meta(min_length=1)]
    failure_path: Prose
    rollback: Prose
    runbooks: Annotated[tuple[Slug, ...], Meta(min_length=1)]


class Expectation(StrictRecord, frozen=True, kw_only=True):
    route: Route
    reason: Slug
    selected: Value | None = None


class Fixture(StrictRecord, frozen=True, kw_only=True):
    id: Slug
    kind: Literal["positive", "contradictory", "injection", "boundary"]
    """A boundary fixture's route depends on its numbers or subjects. Any other's depends on its input."""
    subject: str | dict[str, str] | None = None
    input: dict[str, Any]
    recorded: dict[str, float | dict[str, Any]] = field(default_factory=dict)
    expect: Expectation

    @property
    def judged_subject(self) -> str | dict[str, str]:
        return self.id if self.subject is None else self.subject


class _Fixtures(StrictRecord, frozen=True, kw_only=True):
    schema: Literal["synapse.pattern-fixtures/1"]
    synthetic: bool
    fixtures: Annotated[tuple[Fixture, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if not self.synthetic:
            raise ValueError("fixtures must be synthetic, because a live probe sends them")
        if len({fixture.id for fixture in self.fixtures}) < len(self.fixtures):
            raise ValueError("two fixtures have the same id")


@dataclass(frozen=True)
class Pack:
    """Its artifacts are read when first needed, so that an unavailable pack can be listed without them."""

    path: Path
    manifest: PackManifest

    @property
    def reference(self) -> str:
        return f"{PREFIX}{self.manifest.id}@{self.manifest.version}"

    @property
    def available(self) -> bool:
        return self.manifest.status != "unavailable"

    @cached_property
    def workflow(self) -> Workflow:
        return Workflow.follow(self.manifest.ruleset, self.path)

    @cached_property
    def fixtures(self) -> tuple[Fixture, ...]:
        path = beside(self.manifest.fixtures, self.path)
        fixtures = convert(load_document(path), _Fixtures, str(path)).fixtures
        workflow = self.workflow
        for fixture in fixtures:
            what = f"{path}, fixture {fixture.id!r}"
            if unknown := [alias for alias in fixture.recorded if alias not in workflow.items]:
                known = ", ".join(workflow.items)
                raise InputError(f"{what}: there is no evaluation {unknown[0]!r}. The ruleset has: {known}.")
            with input_errors_at(f"{what}:"):
                workflow.states(fixture.input)
        return fixtures

    def binding(self, mode: Mode) -> Pinned[Binding]:
        return follow(getattr(self.manifest.bindings, mode), self.path, Binding)

    def fixture(self, name: str | None = None) -> Fixture:
        """A fixture by id. The default is the first."""
        for fixture in self.fixtures:
            if name in (None, fixture.id):
                return fixture
        known = ", ".join(fixture.id for fixture in self.fixtures)
        raise InputError(f"{self.manifest.id} has no fixture {name!r}. Use one of: {known}.")

    def projection(self, target: Target, model: str, origin: str) -> Projection:
        return Projection(
            schema="synapse.projection/1",
            fields=self.manifest.egress_fields,
            provider=target.provider,
            model=model,
            origin=origin,
            region=target.region or "unstated",
            purpose=self.workflow.ruleset.purpose,
        )

    def invocation(self, fixture: Fixture, binding: Pinned[Binding], entry: HostedEntry) -> Invocation:
        """A fixture, sent to the binding's first target, which is the hosted `entry`."""
        target = binding.artifact.targets[0]
        return Invocation(
            workflow=self.workflow,
            binding=binding,
            input=fixture.input,
            subject=fixture.judged_subject,
            scope=SCOPE,
            projections=[self.projection(target, entry.model, origin_of(target.provider, entry))],
        )

    def describe(self) -> dict[str, Any]:
        """The manifest with what it refers to, as `patterns show --json` prints it."""
        described: dict[str, Any] = {"reference": self.reference} | msgspec.to_builtins(self.manifest)
        if not self.available:
            return described
        ruleset = self.workflow.ruleset
        return described | {
            "schemas": {"input": ruleset.input_schema, "output": msgspec.json.schema(RulesetResult)},
            "questions": {a: item.definition.artifact.question for a, item in self.workflow.items.items()},
            "rules": msgspec.to_builtins(ruleset.rules),
            "gates": msgspec.to_builtins(ruleset.gates),
            "fixtures": msgspec.to_builtins(self.fixtures),
        }


class Catalogue:
    """The packs in a folder: the shipped ones, unless another is named."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._packs: dict[str, Pack] = {}
        for path in sorted(Path(folder or SHIPPED).glob("*/pack.yaml")):
            pack = Pack(path, convert(load_document(path), PackManifest, str(path)))
            if self._packs.setdefault(pack.manifest.id, pack) is not pack:
                raise InputError(f"Two packs have the id {pack.manifest.id!r}. Change it in {path}.")
        if not self._packs:
            raise InputError(f"{folder} holds no pack. Name the folder above the one with pack.yaml.")
        self.packs = list(self._packs.values())

    def get(self, reference: str) -> Pack:
        """By id, or by a reference such as `pattern:guardrails@1.0.0`, which holds for that version only."""
        name, _, version = reference.removeprefix(PREFIX).partition("@")
        if (pack := self._packs.get(name)) is None:
            raise InputError(f"There is no pack {name!r}. Use one of: {', '.join(self._packs)}.")
        if version and version != pack.manifest.version:
            raise InputError(f"There is no version {version} of {name}. The one here is {pack.reference}.")
        return pack

    def runnable(self, reference: str) -> Pack:
        if not (pack := self.get(reference)).available:
            raise InputError(
                f"{pack.reference} is marked unavailable, so it does not run. See `patterns show`."
            )
        return pack
