"""The bounds on a Word or Excel file, which is a zip archive of XML."""

import zipfile
from typing import IO

from synapse_decisions.core.errors import InputError

ALWAYS_UNPACKED_BYTES = 32 << 20
MAX_RATIO = 100
"""Real documents unpack to a few tens of times their size."""


def check_archive(file: IO[bytes], what: str, max_bytes: int) -> None:
    """Go by the sizes that the archive states, since `zipfile` reads no further than those."""
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    packed = file.seek(0, 2)
    if unpacked > max_bytes:
        raise InputError(f"{what} unpacks to over {max_bytes >> 20:,} MiB. Split it.")
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_RATIO * packed):
        raise InputError(
            f"{what} unpacks to over {MAX_RATIO} times its size. Check it for huge cells or texts."
        )
