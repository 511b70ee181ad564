"""`verify`: a claim and some files, folders or passages in, a decision with quoted evidence out."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TypeAlias

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Omission, Progress
from synapse_decisions.core.values import is_blank
from synapse_decisions.documents.cache import IndexCache
from synapse_decisions.documents.folders import Listing
from synapse_decisions.documents.formats import display_name, read_with_gaps
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.port.collection import Collection, check_size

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
    on_progress: Callable[[Progress], object] = lambda progress: None,
) -> Collection:
    """Read files and folders once, for any number of `port.verify` calls."""
    patterns = ([given] if isinstance(given, str) else given for given in (include, exclude))
    listing = Listing(_paths(paths), next(patterns), next(patterns), _paths(claim_files))
    sources, unread, characters = [], listing.unread, 0
    for done, path in enumerate(listing.files, 1):
        try:
            source, gap = read_with_gaps(path)
        except InputError as error:
            source, gap = None, str(error)
        if gap:
            unread.append(Omission(display_name(path), gap))
        if source and not is_blank(source.text):
            sources.append(source)
            check_size(characters := characters + len(source.text))
        elif not gap:
            listing.skipped.append(Omission(display_name(path), "It shows no text."))
        on_progress(Progress("reading", done, len(listing.files)))
    if not sources:
        reasons = [f" {one.source}: {one.detail}" for one in (*unread, *listing.skipped)[:MOST_NAMED]]
        raise InputError(
            "No matching file has any text." + ("".join(reasons) or " Check the paths and the filters.")
        )
    return Collection(
        sources,
        unread=unread,
        skipped=listing.skipped,
        cache=IndexCache.open() if cache else None,
        on_progress=on_progress,
    )


def verify(
    claim: str,
    paths: Paths | None = None,
    *,
    sources: Mapping[str, str] | None = None,
    port: DecisionPort | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    cache: bool = True,
    scope: str | None = None,
    claim_scope: str | None = None,
    threshold: float | None = None,
    timeout_ms: int | None = None,
) -> Decision:
    """Check a claim against `paths`, or against `sources` in memory, of which nothing is written.

    Without a `port`, the default provider is started for this one call.
    """
    if paths is not None and sources is None:
        given: Collection | Mapping[str, str] = read_files(
            paths, include=include, exclude=exclude, cache=cache
        )
    elif paths is None and sources is not None:
        given = sources
    else:
        raise InputError('Give either paths, or sources such as {"faq": "Refunds take five days."}.')
    with nullcontext(port) if port else DecisionPort.open() as opened:
        return opened.verify(
            claim, given, scope=scope, claim_scope=claim_scope, threshold=threshold, timeout_ms=timeout_ms
        )


def _is_prose(path: str) -> bool:
    """Such a "path" must not be repeated in an error."""
    sentence = "\n" in path or len(path) > LONGEST_PATH_SHOWN or (" " in path and path[-1] in ".!?")
    return sentence and not os.path.exists(path)  # noqa: PTH110 - never raises


def _paths(paths: Paths) -> list[Path]:
    if isinstance(paths, Mapping):
        raise InputError("Pass passages by name, as in verify(claim, sources={id: text}).")
    given = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError('Give a path or a list of paths, such as ["docs", "contract.pdf"].')
    if any(_is_prose(str(path)) for path in given):
        raise InputError(
            "A path looks like the text itself. Name a file, or in Python pass sources={id: text}."
        )
    if "" in given:
        raise InputError("A path is empty. For the current folder, use a dot.")
    return [Path(path) for path in given]
