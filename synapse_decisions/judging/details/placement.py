"""Noticing that a claim has the source's figures, but gives one to the thing that another belongs to."""

import re
from collections import defaultdict
from itertools import product
from typing import TypeAlias

from synapse_decisions.text.language import FUNCTION_WORDS
from synapse_decisions.text.quantities import Quantity, find_quantities, in_digits, is_calendar_word
from synapse_decisions.text.words import WORD, fold, stem

Figure: TypeAlias = tuple[str, str, float]
"""A quantity's kind, measure and value."""

_CLAUSE_END = re.compile(r"[,;.!?]\s|\n|[()]|\s(?:and|but|while|whereas|plus|versus|vs|e|mas|y|et|und)\s")
_END_OF_RANGE = re.compile(r"\b(from|to|until)\s")
_LETTER = re.compile(r"(?<=\w )[A-HJ-Z]\b")  # As in "plan A".


def misplaced_figure(source: str, claim: str, language: str) -> bool:
    """Whether two figures change places, or one comes with just the words that the source has for another."""
    stated, claimed = _contexts(source, language), _contexts(claim, language)
    known = set().union(*stated.values())

    def strays(figure: Figure, rival: Figure) -> bool:
        own, other = stated[figure] - stated[rival], stated[rival] - stated[figure]
        words = claimed.get(figure, set())
        return bool(own and words & other) and not words & own

    return any(
        strays(rival, figure) or stated[rival] - stated[figure] <= claimed[figure] <= known
        for figure, rival in product(claimed.keys() & stated.keys(), stated)
        if figure[:2] == rival[:2] and strays(figure, rival)
    )


def figure_of(quantity: Quantity) -> Figure:
    return quantity.kind, quantity.unit if quantity.unit.isupper() else "", quantity.value


def _contexts(text: str, language: str) -> dict[Figure, set[str]]:
    """For each figure, the words of its clause, and which end of a range it is."""
    contexts: dict[Figure, set[str]] = defaultdict(set)
    for clause in _CLAUSE_END.split(in_digits(text, language)):
        first, *rest = _END_OF_RANGE.split(clause)
        parts = [("", first), *zip(rest[::2], rest[1::2], strict=True)]
        found = [(end, quantity) for end, part in parts for quantity in find_quantities(part, language)]
        words = _labels(clause) if found else set()
        is_range = len({end for end, _ in found} - {""}) > 1
        for end, quantity in found:
            contexts[figure_of(quantity)] |= words - {f"{quantity.value:g}"}
            if is_range and end:
                contexts[figure_of(quantity)].add("<from" if end == "from" else "<to")
    return dict(contexts)


def _labels(clause: str) -> set[str]:
    """The words that may say what a figure is of. A year may; other numbers do not."""
    return set(_LETTER.findall(clause)) | {
        stem(word)
        for word in WORD.findall(fold(clause))
        if word not in FUNCTION_WORDS and not is_calendar_word(word)
        if not word[0].isdigit() or (len(word) == 4 and word.isdigit())
    }
