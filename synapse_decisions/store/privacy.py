"""What keeps source text out of the store: keyed hashes, and records with their text taken out."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from msgspec import NODEFAULT, Struct, structs

from synapse_decisions.config.files import check_private, read_bounded, write_file
from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import StoreError

T = TypeVar("T", bound=Struct)
KEY_BYTES = 32
TEXT_FIELDS = frozenset({"heading", "hypotheses", "quote", "sha256", "text"})
"""The fields of a reading, an answer or a piece of evidence that hold judged text, or its plain hash."""
_PARTS = ("evidence", "sentences")


class Key:
    """Hashes under a secret that is not in the database, so that a dump cannot confirm a guessed text."""

    def __init__(self, secret: bytes | None = None) -> None:
        self._secret = secret or os.urandom(KEY_BYTES)

    @classmethod
    def load(cls, path: Path) -> "Key":
        if not path.exists():
            with FileLock(path.with_name("lock"), mode=0o600):
                if not path.exists():
                    write_file(path, os.urandom(KEY_BYTES))
        secret, status = read_bounded(path, KEY_BYTES, StoreError)
        check_private(path, status, StoreError)
        if len(secret) != KEY_BYTES:
            raise StoreError(
                f"{path} is not a key of {KEY_BYTES} bytes. Restore it, or delete it for a new one."
            )
        return cls(secret)

    def hash(self, data: bytes) -> bytes:
        return hashlib.blake2b(data, key=self._secret, digest_size=32).digest()

    @property
    def id(self) -> str:
        return self.hash(b"").hex()[:16]

    def seal(self, decision: Decision) -> Decision:
        """The decision with a keyed hash of its input in place of the plain one."""
        keyed = self.hash(decision.provenance.input_sha256.encode()).hex()
        return structs.replace(decision, provenance=structs.replace(decision.provenance, input_sha256=keyed))


def decision_without_text(decision: Decision) -> Decision:
    return structs.replace(decision, answers={name: without_text(a) for name, a in decision.answers.items()})


@cache
def _blanks(kind: type[Struct]) -> dict[str, Any]:
    """The fields that may hold text, each with the value that it is cleared to."""
    fields = (field for field in structs.fields(kind) if field.name in TEXT_FIELDS or field.name in _PARTS)
    return {field.name: "" if field.default is NODEFAULT else field.default for field in fields}


def without_text(record: T) -> T:
    """A reading, an answer or a piece of evidence, less its `TEXT_FIELDS`. Offsets and numbers stay."""
    changes = {
        name: tuple(map(without_text, value)) if name in _PARTS else blank
        for name, blank in _blanks(type(record)).items()
        if (value := getattr(record, name))
    }
    return structs.replace(record, **changes) if changes else record
