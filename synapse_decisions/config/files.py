"""Reading and writing the small files that belong to the owner."""

import os
import shlex
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, TypeVar

from synapse_decisions.core.errors import SynapseError
from synapse_decisions.core.values import convert, parse_json

T = TypeVar("T")


@contextmanager
def open_regular(path: Path, error: type[SynapseError]) -> Iterator[BufferedReader]:
    """Open a regular file. A pipe or device in its place is refused, not waited on."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise error(f"{path} is not a regular file. Put the real file there.")
            yield file
    except OSError as cause:
        raise error(f"Cannot read {path}: {cause.strerror}. Check its path and permissions.") from None


def read_bounded(path: Path, max_bytes: int, error: type[SynapseError]) -> tuple[bytes, os.stat_result]:
    """A file's bytes, with the status of the very file that was read."""
    with open_regular(path, error) as file:
        data = file.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise error(f"{path} is larger than the limit of {max_bytes:,} bytes. Is it the right file?")
        return data, os.fstat(file.fileno())


def load_record(path: Path, kind: type[T], max_bytes: int, error: type[SynapseError]) -> T:
    data, _ = read_bounded(path, max_bytes, error)
    return convert(parse_json(data, str(path), error), kind, str(path), error)


def check_private(path: Path, status: os.stat_result, error: type[SynapseError]) -> None:
    """Accept a file that is this user's alone, or a secret that root mounted for this user's group."""
    mode, quoted = stat.S_IMODE(status.st_mode), shlex.quote(str(path))
    if status.st_uid == os.geteuid():
        if mode & 0o077:
            raise error(f"Other users can read or write {path} (mode {mode:o}). Run: chmod 600 {quoted}")
    elif status.st_uid != 0:
        raise error(f"{path} belongs to another user. Use a copy of your own, with mode 600.")
    elif mode & 0o027:
        raise error(f"{path} is root's, but is open to others (mode {mode:o}). Mount it with mode 440.")


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Write an owner-private file that appears whole or not at all."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def write_file(path: Path, data: bytes) -> None:
    with atomic_write(path) as file:
        file.write(data)
