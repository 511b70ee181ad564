"""What every reader of records yields, and how a field that was asked for is matched to a real one."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from synapse_decisions.core.errors import InputError


class Record(Struct, frozen=True):
    """One row. A row that cannot be read has an `error`, which quotes none of it, and no values."""

    index: int
    """Its place among the records, from 0. Empty lines, titles and the header do not count."""
    line: int
    """Where an editor or a spreadsheet shows it, from 1."""
    values: dict[str, Any]
    error: str | None = None


class Wanted(Struct, frozen=True):
    """The fields that the caller will read. They appear in each record under the caller's spelling."""

    required: Sequence[str] = ()
    optional: Sequence[str] = ()

    def spellings(self, names: Sequence[str]) -> dict[str, str]:
        """The caller's name for each real one that differs from it only in case or spacing."""
        asked = (*self.required, *self.optional)
        renamed = {}
        for field in asked:
            alike = [name for name in names if name not in asked and fold(name) == fold(field)]
            if field not in names and len(alike) == 1:
                renamed[alike[0]] = field
        return renamed


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def no_such_field(what: str, missing: Iterable[str], names: Sequence[str]) -> InputError:
    return InputError(f"{what} has no field {' or '.join(map(repr, missing))}.", "missing_field", names=names)


def is_undecodable(text: str) -> bool:
    """Whether text that was decoded with `surrogateescape` held bytes that its encoding lacks."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False
