"""Reading files and folders as the sources of a request."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from synapse_decisions.config.environment import Environment
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Omission, StageProgress
from synapse_decisions.core.messages import PYTHON, Terms
from synapse_decisions.core.sources import Sources, check_size
from synapse_decisions.core.values import decode_text, is_blank
from synapse_decisions.inputs.documents.folders import FileListing
from synapse_decisions.inputs.documents.formats import display_name, read_with_gaps

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
MOST_NAMED = 5
LONGEST_PATH_SHOWN = 255


def read_files(
    paths: Paths,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    claim_files: Paths = (),
    cache: bool = True,
    encoding: str = "utf-8",
    terms: Terms = PYTHON,
    on_progress: Callable[[StageProgress], object] = lambda progress: None,
) -> Sources:
    """Read files and folders once, for any number of `port.verify` calls."""
    decode_text(b" " * 4, "A space", encoding)  # An unknown encoding is one error, not one for each file.
    patterns = ([given] if isinstance(given, str) else given for given in (include, exclude))
    listing = FileListing(_paths(paths), next(patterns), next(patterns), _paths(claim_files))
    sources, unread, characters = [], listing.unread, 0
    for done, path in enumerate(listing.files, 1):
        try:
            source, gap = read_with_gaps(path, encoding)
        except InputError as error:
            source, gap = None, error.worded(terms)
        if gap:
            unread.append(Omission(display_name(path), gap))
        if source and not is_blank(source.text):
            sources.append(source)
            check_size(characters := characters + len(source.text))
        elif not gap:
            listing.skipped.append(Omission(display_name(path), "It shows no text."))
        on_progress(StageProgress("reading", done, len(listing.files)))
    if not sources:
        reasons = [f" {one.source}: {one.detail}" for one in (*unread, *listing.skipped)[:MOST_NAMED]]
        raise InputError(
            "No matching file has any text." + ("".join(reasons) or " Check the paths and the filters.")
        )
    return Sources(
        sources,
        unread=unread,
        skipped=listing.skipped,
        index_folder=Environment.read().index_folder if cache else None,
    )


def files_or_chunks(given: Any, **reading: Any) -> Sources:
    """A mapping holds chunks. So does a list with a document or prose in it, and no path that exists."""
    if isinstance(given, list | tuple):
        paths = [str(one) for one in given if isinstance(one, str | os.PathLike)]
        has_text = len(paths) < len(given) or any(map(_is_prose, paths))
        if has_text and not any(map(os.path.exists, paths)):
            return Sources.of(given)
    return Sources.of(given) if isinstance(given, Mapping | Sources) else read_files(given, **reading)


def _is_prose(path: str) -> bool:
    """Whether a "path" looks like the text itself, which an error must not repeat."""
    sentence = "\n" in path or len(path) > LONGEST_PATH_SHOWN or (" " in path and path[-1] in ".!?")
    return sentence and not os.path.exists(path)  # noqa: PTH110 - never raises


def _paths(paths: Paths) -> list[Path]:
    if isinstance(paths, Mapping):
        raise InputError("Pass passages by name, as in verify(claim, sources={id: text}).")
    given = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError('Give a path or a list of paths, such as ["docs", "contract.pdf"].')
    if any(_is_prose(str(path)) for path in given):
        raise InputError("A path looks like the text itself. Name a file, or in Python pass sources=[text].")
    if "" in given:
        raise InputError("A path is empty. For the current folder, use a dot.")
    return [Path(path) for path in given]
