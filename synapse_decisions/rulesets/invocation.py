"""One use of a ruleset, and the request file that describes it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

from synapse_decisions.config.schema import Name, StrictRecord
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.values import check_json, convert, is_blank
from synapse_decisions.inputs.questions import load_document
from synapse_decisions.rulesets.artifacts import Binding, Credential, Projection, Reference
from synapse_decisions.rulesets.pins import Pinned, beside, follow
from synapse_decisions.rulesets.results import Pins
from synapse_decisions.rulesets.workflow import Workflow
from synapse_decisions.store.entries import check_label


class ReceiptSettings(StrictRecord, frozen=True, kw_only=True):
    folder: Reference
    key: Credential
    encoding: Literal["hex", "base64"] = "hex"


@dataclass(frozen=True, slots=True, kw_only=True)
class Invocation:
    workflow: Workflow
    binding: Pinned[Binding]
    input: Any = field(repr=False)
    subject: str | Mapping[str, str | None] | None
    """The host's name for what is being judged: one for all evaluations, or one for each by alias."""
    id: str = field(default_factory=lambda: os.urandom(16).hex())
    scope: str | None = None
    projections: Sequence[Projection] = ()
    receipts: ReceiptSettings | None = None
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The environment variable behind each logical reference. It is the host's, and is never stored."""

    def __post_init__(self) -> None:
        check_label(self.id, "The invocation's id")
        check_json(self.input, "The input")
        for subject in self._subjects():
            if not is_blank(subject):
                check_label(subject, "The subject")
        named = list(self.subject) if isinstance(self.subject, Mapping) else []
        targets = self.binding.artifact.targets
        named += [alias for target in targets for alias in target.evaluations or ()]
        aliases = self.workflow.items
        if unknown := [alias for alias in named if alias not in aliases]:
            raise InputError(f"There is no evaluation {unknown[0]!r}. The ruleset has: {', '.join(aliases)}.")
        if unserved := [alias for alias in aliases if not any(target.serves(alias) for target in targets)]:
            raise InputError(f"No target of the binding answers {unserved[0]!r}. Add it to one.")

    def _subjects(self) -> list[str | None]:
        if isinstance(self.subject, Mapping):
            return [self.subject.get(alias) for alias in self.workflow.items]
        return [self.subject]

    @property
    def single_subject(self) -> str | None:
        """The subject, if every evaluation names the same one and it is not blank."""
        first, *others = self._subjects()
        return None if is_blank(first) or any(other != first for other in others) else first

    @property
    def pins(self) -> Pins:
        return Pins(
            ruleset=self.workflow.pinned.pin,
            definitions={alias: item.definition.pin for alias, item in self.workflow.items.items()},
            binding=self.binding.pin,
            projections=tuple(map(digest, self.projections)),
        )

    def content_sha256(self) -> str:
        """The hash of everything that may change the outcome, except the provider itself."""
        subject = self.single_subject or self._subjects()
        return digest([self.id, self.pins, self.input, subject, self.scope])


class _RequestFile(StrictRecord, frozen=True, kw_only=True):
    schema: Literal["synapse.ruleset-request/1"]
    invocation: Name | None = None
    ruleset: Reference
    binding: Reference
    subject: str | dict[str, str | None] | None = None
    input: Any
    scope: Name | None = None
    projections: tuple[Reference | Projection, ...] = ()
    receipts: ReceiptSettings | None = None
    credentials: dict[Credential, str] = msgspec.field(default_factory=dict)


def load_projection(path: str | os.PathLike[str]) -> Projection:
    return convert(load_document(path), Projection, str(path))


def load_request(path: str | os.PathLike[str]) -> Invocation:
    """A request file in JSON or YAML. Every path in it is relative to the file."""
    path = Path(path)
    names = ("invocation", "subject", "scope")
    document = load_document(path, is_text=lambda keys: bool(keys) and keys[0] in names)
    file = convert(document, _RequestFile, str(path))
    receipts = file.receipts
    if receipts:
        if file.invocation is None:
            raise InputError(f"{path} asks for receipts, so it needs an `invocation` id to store them under.")
        receipts = msgspec.structs.replace(receipts, folder=str(beside(receipts.folder, path).absolute()))
    return Invocation(
        workflow=Workflow.follow(file.ruleset, path),
        binding=follow(file.binding, path, Binding),
        input=file.input,
        subject=file.subject,
        id=file.invocation or os.urandom(16).hex(),
        scope=file.scope,
        projections=[load_projection(beside(p, path)) if isinstance(p, str) else p for p in file.projections],
        receipts=receipts,
        credentials=file.credentials,
    )
