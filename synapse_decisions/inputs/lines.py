"""Reading a text file one bounded line at a time."""

from collections.abc import Iterator
from pathlib import Path

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.inputs.rows import is_undecodable

UNDECODABLE_ROW = (
    "The row holds bytes that are not valid in the file's encoding. Name that, or save it as UTF-8."
)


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
        raise InputError(f"There is no text encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError:
        raise InputError(f"{path} is not {encoding} text.", "encoding") from None
