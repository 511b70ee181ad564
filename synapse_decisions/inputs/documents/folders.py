"""Finding the files under the named paths, and nothing outside them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Omission
from synapse_decisions.inputs.documents.formats import DOCUMENTS, display_name

MAX_FILES = 20_000
MAX_ENTRIES = 200_000
"""The most folder entries of any kind, so that a walk of a whole disk is refused in seconds."""


class FileListing:
    """The files to read, each once, in a fixed order. Patterns are as in a named folder's .gitignore."""

    def __init__(
        self, paths: Sequence[Path], include: Sequence[str], exclude: Sequence[str], claims: Sequence[Path]
    ) -> None:
        for path in paths:
            if not path.exists():
                raise InputError(f"{display_name(path)} does not exist. Check the path.")
        try:
            self._include = GitIgnoreSpec.from_lines(include) if include else None
            self._exclude = GitIgnoreSpec.from_lines(exclude)
        except ValueError as error:
            raise InputError(f"{error}. Write patterns as in .gitignore, such as '*.md'.") from None
        self._roots = [path.resolve() for path in paths]
        self._claims = {_identity(path) for path in claims if path.exists()}
        self._seen: set[tuple[int, int]] = set()
        self._entries = 0
        self.files: list[Path] = []
        self.unread: list[Omission] = []
        self.skipped: list[Omission] = []
        for root in paths:
            if root.is_dir():
                for path in self._walk(root):
                    self._add(path)
            elif self._is_wanted(root):
                self._add(root)
            else:
                self.skipped.append(
                    Omission(display_name(root), "A pattern to include or exclude leaves it out.")
                )

    def _is_wanted(self, relative: Path) -> bool:
        included = self._include is None or self._include.match_file(relative)
        return included and not self._exclude.match_file(relative)

    def _is_left_out(self, relative: Path) -> bool:
        return any(part.startswith(".") for part in relative.parts) or self._exclude.match_file(relative)

    def _walk(self, root: Path) -> Iterator[Path]:
        pending = [root]
        while pending:
            folders = []
            for entry in self._entries_of(pending.pop()):
                path = Path(entry.path)
                relative, is_folder = path.relative_to(root), os.path.isdir(path)  # noqa: PTH112 - never raises
                if self._exclude.match_file(f"{relative}/") if is_folder else not self._is_wanted(relative):
                    continue
                if why := self._reason_to_skip(entry, is_folder=is_folder):
                    self.skipped.append(Omission(display_name(path), why))
                elif not is_folder:
                    yield path
                elif not entry.is_symlink():  # A linked folder inside the paths is walked by its real name.
                    folders.append(path)
            pending += reversed(folders)

    def _entries_of(self, folder: Path) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            self.unread.append(Omission(display_name(folder), f"Cannot list it: {error.strerror}."))
            return []
        self._entries += len(entries)
        if self._entries > MAX_ENTRIES:
            raise InputError(f"The folders hold over {MAX_ENTRIES:,} entries.", "too_much_text")
        return entries

    def _reason_to_skip(self, entry: os.DirEntry[str], *, is_folder: bool) -> str | None:
        if entry.is_symlink():
            target = Path(os.path.realpath(entry))
            places = [target.relative_to(root) for root in self._roots if target.is_relative_to(root)]
            if not places:
                return "It is a link that leads out of the named paths."
            if all(map(self._is_left_out, places)):
                return "It is a link to something hidden or excluded. Name it to have it read."
        if entry.name.startswith("."):
            return "It is hidden. Name it to have it read."
        if not (is_folder or self._include or Path(entry.name).suffix.lower() in DOCUMENTS):
            return "It is not a known kind of document. To read it as text, give an `include` pattern."
        return None

    def _add(self, path: Path) -> None:
        try:
            identity = _identity(path)
        except OSError as error:
            self.unread.append(Omission(display_name(path), f"Cannot read it: {error.strerror}."))
            return
        if identity in self._claims:
            self.skipped.append(Omission(display_name(path), "It holds the claim, so it is not evidence."))
        elif identity not in self._seen:
            self._seen.add(identity)
            self.files.append(path)
        if len(self.files) > MAX_FILES:
            raise InputError(f"There are over {MAX_FILES:,} files.", "too_much_text")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
