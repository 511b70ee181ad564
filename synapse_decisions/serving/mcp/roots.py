"""The folders that the operator opened to the agent. Every path in a call is checked here."""

import os
import stat
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

from synapse_decisions.config.environment import Environment
from synapse_decisions.core.errors import InputError

_BESIDE_A_STORE = ("", "-wal", "-shm", "-journal", ".lock")


class Roots:
    def __init__(self, folders: Sequence[Path], environment: Environment) -> None:
        self.folders = tuple(dict.fromkeys(folder.resolve() for folder in folders))
        self._environment = environment

    def require(self) -> None:
        if not self.folders:
            raise InputError(
                "This server has no root, so it opens no files and no runs. Pass the text itself to "
                "classify, verify or decision, or ask the operator to start the server with --root DIR."
            )

    def checker(self) -> Callable[[Path], bool]:
        """A test of whether a path leads into a root and not to the server's own files. It caches lookups."""
        # Compare inodes too, so that a hard link or another letter case cannot reach a private file.
        identities = set(map(_identity, self._private)) - {None}

        @cache
        def is_private(real: Path) -> bool:
            return real in self._private or _identity(real) in identities

        def allowed(path: Path) -> bool:
            real = Path(os.path.realpath(path))
            return self._holds(real) and not any(map(is_private, (real, *real.parents)))

        return allowed

    def readable(self, given: str, *, or_folder: bool = False) -> Path:
        """The real path of a regular file."""
        _, real = self._locate(given)
        try:
            kind = real.stat().st_mode
        except OSError as error:
            raise InputError(
                f"Cannot read {_shown(given)}: {error.strerror}. Give a path with no wildcard; "
                f"a relative one starts at {self.folders[0]}."
            ) from None
        if not (stat.S_ISREG(kind) or (or_folder and stat.S_ISDIR(kind))):
            raise InputError(f"{_shown(given)} is not a regular file. Name one.")
        return real

    def writable(self, given: str) -> Path:
        """The real path for an export."""
        typed, real = self._locate(given)
        for hop in (typed, *typed.parents):
            # A link above a root is the operator's own, and is allowed.
            if os.path.islink(hop) and self._holds(Path(os.path.realpath(hop.parent))):  # noqa: PTH114
                raise InputError(f"{_shown(given)} goes through a link. Choose another `output`.")
        return real

    def _locate(self, given: str) -> tuple[Path, Path]:
        """The path as typed, and with links and `..` resolved. No refusal reveals what exists elsewhere."""
        self.require()
        if not given or "\0" in given:
            raise InputError("A path is empty or holds a NUL. For the first root, use a dot.")
        typed = self.folders[0] / given
        real = Path(os.path.realpath(typed))
        if not self._holds(real):
            raise InputError(
                f"{_shown(given)} leads outside the roots: {', '.join(map(str, self.folders))}. "
                "Name a path inside them, or ask the operator to add a root."
            )
        if not self.checker()(real):
            raise InputError(f"{_shown(given)} is the server's own configuration or data. Name another path.")
        return typed, real

    def _holds(self, real: Path) -> bool:
        return any(real.is_relative_to(folder) for folder in self.folders)

    @cached_property
    def _private(self) -> set[Path]:
        from synapse_decisions.store.api import default_location, sqlite_file

        home, config = self._environment.home, self._environment.config_path
        places = [home, home / "store", home / "store" / "key", *filter(None, [config])]
        for store in filter(None, [default_location(home), sqlite_file(home)]):
            names = (str(store), os.path.realpath(store))
            places += [Path(name + suffix) for name in names for suffix in _BESIDE_A_STORE]
        return {Path(os.path.realpath(place)) for place in places}


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _shown(given: str) -> str:
    """What was typed, unless it looks like the text itself in place of its path."""
    return "The path" if len(given) > 255 or "\n" in given else repr(given)
