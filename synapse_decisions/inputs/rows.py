"""What the readers of records share: the record, the matching of field names, and bounded lines."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.values import unknown_encoding

UNDECODABLE_ROW = (
    "The row holds bytes that are not valid in the file's encoding. Name that, or save it as UTF-8."
)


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


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Lines that end in `\\n`, whatever the file uses. Bad bytes are left for `is_undecodable` to find."""
    try:
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_INPUT_BYTES + 1), ""), 1):
                if len(line) > MAX_INPUT_BYTES:
                    raise InputError(
                        f"Line {number} of {path} is longer than the limit of {MAX_INPUT_BYTES >> 20} MiB. "
                        "Write one record a line."
                    )
                if number == 1 and ("\0" in line[:8] or is_undecodable(line[:2])):
                    raise InputError(f"{path} is not {encoding} text.", "encoding")
                yield line.removeprefix("\ufeff") if number == 1 else line
    except LookupError:
        raise unknown_encoding(encoding) from None
    except UnicodeError:
        raise InputError(f"{path} is not {encoding} text.", "encoding") from None
