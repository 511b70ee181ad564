"""Candidate recall: how often the search puts the text that settles a claim before the model."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Evidence
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Source
from synapse_decisions.core.values import convert
from synapse_decisions.inputs.documents.api import read_files
from synapse_decisions.inputs.records import read_strictly
from synapse_decisions.port.api import DecisionPort

SCOPE_NOTE = "This holds for this folder and these claims. It is not a claim about any other corpus."


class _Row(Struct, frozen=True):
    claim: str
    file: str | None = None
    quotes: str | list[str] = ""
    """A table's cell holds one quote."""


class Recall(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.candidate-recall/1"] = "synapse.candidate-recall/1"
    provider: str
    files: int
    characters: int
    claims: int
    """How many claims name their evidence."""
    candidate_recall: float
    """The share of those claims whose every quote lay wholly within the selected passages."""
    share_selected: float
    """The mean share of the folder's text that was selected. Recall is cheap when this is high."""
    missed_lines: tuple[int, ...]
    note: str = SCOPE_NOTE


def candidate_recall(
    port: DecisionPort,
    claims: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    scope: str | None = None,
) -> Recall:
    """Each row has a `claim`, a `file` within the folder and `quotes` from it. Nothing is judged."""
    collection = read_files(folder, claim_files=claims, cache=False)
    sources = {Path(source.id): source for source in collection.sources}
    count, selected, missed = 0, 0, []
    for place, record in read_strictly(claims, ["claim", "file", "quotes"]):
        row = convert(record.values, _Row, place)
        if not row.file:
            continue
        source = sources.get(Path(folder, row.file))
        quotes = [row.quotes] if isinstance(row.quotes, str) else row.quotes
        if source is None or not quotes or not all(quote and quote in source.text for quote in quotes):
            raise InputError(f"{place}: name a readable file in {folder}, and quote its text exactly.")
        candidates = port.candidates(Request.verify(row.claim, collection, scope=scope))
        count += 1
        selected += sum(candidate.end - candidate.start for candidate in candidates)
        if not all(_is_among(quote, source, candidates) for quote in quotes):
            missed.append(record.line)
    if not count:
        raise InputError(f"No row of {claims} names its evidence. Fill in `file` and `quotes`.")
    return Recall(
        provider=port.alias,
        files=len(sources),
        characters=collection.characters,
        claims=count,
        candidate_recall=1 - len(missed) / count,
        share_selected=selected / count / collection.characters,
        missed_lines=tuple(missed),
    )


def _is_among(quote: str, source: Source, candidates: Sequence[Evidence]) -> bool:
    return any(candidate.source == source.id and quote in candidate.quote for candidate in candidates)
