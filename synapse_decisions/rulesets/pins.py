"""Digests of artifacts, and the references that pin them."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import rfc8785

from synapse_decisions.config.files import write_file
from synapse_decisions.core.errors import InputError, IntegrityError
from synapse_decisions.core.values import check_json, convert
from synapse_decisions.inputs.questions import load_document
from synapse_decisions.rulesets.artifacts import Artifact, Pin

A = TypeVar("A", bound=Artifact)
MARK = "@sha256:"
_MAX_DEPTH = 2  # A request or pack, then a ruleset, then a definition.


def portable_digest(document: Any, what: str) -> str:
    """The SHA-256 of the RFC 8785 form, so that layout, key order and JSON or YAML make no difference."""
    check_json(document, what)
    try:
        return hashlib.sha256(rfc8785.dumps(document)).hexdigest()
    except rfc8785.CanonicalizationError:
        raise InputError(f"{what} holds a number that JSON cannot carry exactly. Quote it.") from None


@dataclass(frozen=True)
class Pinned(Generic[A]):
    artifact: A
    sha256: str

    @property
    def pin(self) -> Pin:
        return Pin(self.artifact.id, self.artifact.version, self.sha256)


def pinned(document: object, kind: type[A], what: str) -> Pinned[A]:
    return Pinned(convert(document, kind, what), portable_digest(document, what))


def beside(name: str, holder: Path) -> Path:
    if "\0" in name:
        raise InputError(f"A path in {holder} holds a NUL character. Remove it.")
    return holder.parent / name


def locate(reference: str, holder: Path) -> Path:
    return beside(reference.partition(MARK)[0], holder)


def follow(reference: str, holder: Path, kind: type[A]) -> Pinned[A]:
    """The artifact that a reference in the file `holder` names, if it is still what was pinned."""
    path, expected = locate(reference, holder), reference.partition(MARK)[2]
    found = pinned(load_document(path), kind, str(path))
    if not expected:
        raise InputError(f"{holder} does not pin {path.name}. Run: synapse-decisions rulesets pin {holder}")
    if found.sha256 != expected:
        raise IntegrityError(
            f"{path} has changed since {holder} pinned it. Restore it; or raise its version, "
            f"and run: synapse-decisions rulesets pin {holder}"
        )
    return found


def pin_file(file: str | os.PathLike[str], depth: int = 0) -> list[Path]:
    """Update the digests in a request, pack or ruleset and the files it names. Return those that changed."""
    path, changed = Path(file), list[Path]()
    references = dict.fromkeys(_references(load_document(path)))
    if references and depth >= _MAX_DEPTH:
        raise InputError(f"{path} is named as a definition, but has references of its own. Check the path.")
    if not references:
        if depth == 0:
            raise InputError(f"{path} names no artifact. Pin the request or pack.yaml that leads to it.")
        return changed
    try:
        before = text = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    for reference, key in references:
        target = locate(reference, path)
        changed += pin_file(target, depth + 1)
        fresh = reference.partition(MARK)[0] + MARK + portable_digest(load_document(target), str(target))
        # The text is edited in place, so that comments and layout stay.
        pattern = rf"""\b{re.escape(key)}["']?\s*:\s*["']?(?=({re.escape(reference)})(["'\s,}}]|\Z))"""
        spans = [match.span(1) for match in re.finditer(pattern, text)]
        if not spans:
            raise InputError(f"Cannot edit {reference!r} in {path}. Write it on one line, with no escapes.")
        for start, end in reversed(spans):
            text = text[:start] + fresh + text[end:]
    if text != before:
        mode = path.stat().st_mode
        write_file(path.resolve(), text.encode())
        path.chmod(mode)
        changed.append(path)
    return changed


def _references(document: Any) -> Iterator[tuple[str, str]]:
    """Each reference, with the key that it stands under."""
    if not isinstance(document, dict):
        return
    fields = [(key, document.get(key)) for key in ("ruleset", "binding")]
    if isinstance(bindings := document.get("bindings"), dict):
        fields += bindings.items()
    if isinstance(evaluations := document.get("evaluations"), list):
        fields += [("definition", item.get("definition")) for item in evaluations if isinstance(item, dict)]
    yield from ((value, key) for key, value in fields if isinstance(value, str))
