"""Whether a source bears out the numbers, dates and units of a claim."""

import math
import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from synapse_decisions.judging.details.placement import figure_of, misplaced_figure
from synapse_decisions.text.language import FUNCTION_WORDS, known_language
from synapse_decisions.text.quantities import Quantity, find_quantities, in_digits, is_moment, value_as
from synapse_decisions.text.units import changes_unit
from synapse_decisions.text.words import fold

CONVERSION_ERROR = 0.015
"""How far apart two equal amounts may be in different units, as 30 days and a month are."""
ABOUT = 0.1
"""How far "about 100" reaches."""
_DOTTED = re.compile(r"(?:(?<!\S)(\S+) )?(?<![\w.,$€£¥₹])(\d+\.\d+)(?![\w%]|[.,]\d)")
_NUMBERING = re.compile(
    r"\b(?:vers[ai]\w+|releas\w+|upgrad\w+|downgrad\w+|updat\w+|install\w*|build|firmware|patch\w*|"
    r"section|clause|chapter|article|figure|table|secao|clausula)\b|§"
)
_MARKER = re.compile(
    r"\[\^?\d{1,2}(?:[,-] ?\d{1,2})*\]|[\[(](?:source|doc|document|passage)[ :#]{0,2}\d{1,2}[\])]|"
    r"^\d{1,2}[.)] ",
    re.IGNORECASE,
)
"""A citation's or a list item's number, which claims nothing."""


def figures(source: str, claim: str) -> tuple[Sequence[Quantity], set[Quantity]]:
    """The source's quantities and the claim's."""
    language = known_language(f"{claim} {source}")
    return find_quantities(source, language), _claimed(claim, language)


def _claimed(claim: str, language: str) -> set[Quantity]:
    """Most claims have none, and the source, which takes far longer to search, then need not be."""
    return set(find_quantities(_MARKER.sub("", claim), language))


@lru_cache(maxsize=8)
def unstated_figure(source: str, claim: str) -> str | None:
    """What is wrong with the claim's figures, if the source does not state one of them."""
    language = known_language(f"{claim} {source}")
    if not (claimed := _claimed(claim, language)):
        return None
    stated, claim = set(find_quantities(source, language)), _MARKER.sub("", claim)
    if not all(_is_borne_out(quantity, stated) for quantity in claimed) or _renumbered(source, claim):
        return "the claim has a number or date that the source does not state"
    if changes_unit(in_digits(source, language), in_digits(claim, language)):
        return "the claim gives one of the source's figures in another unit"
    if _has_rivals(claimed, stated) and misplaced_figure(source, claim, language):
        return "the source seems to give one of the claim's figures for something else"
    return None


def replaces_figure(source: str, claim: str) -> bool:
    """Whether the claim has a figure for which the source has only others of the same unit."""
    language = known_language(f"{claim} {source}")
    if not (claimed := _claimed(claim, language)):
        return False
    stated = find_quantities(source, language)
    units = {(quantity.kind, quantity.unit) for quantity in stated}
    return any(
        (one.kind, one.unit) in units and not any(same_figure(one, other) for other in stated)
        for one in claimed
    )


def _has_rivals(claimed: Collection[Quantity], stated: Collection[Quantity]) -> bool:
    """Whether the source has another figure of a sort that the claim repeats."""
    figures = set(map(figure_of, stated))
    sorts = [figure[:2] for figure in figures]
    return any(sorts.count(figure[:2]) > 1 for figure in figures.intersection(map(figure_of, claimed)))


def _renumbered(source: str, claim: str) -> bool:
    """Whether the claim has 3.1 for the source's 3.10, or the reverse, where they are not amounts."""
    claimed = _DOTTED.findall(claim)
    stated = _DOTTED.findall(source) if claimed else []
    written = {number for _, number in stated}
    return any(
        (before[:1].isupper() and before.isalnum() and fold(before) not in FUNCTION_WORDS)
        or _NUMBERING.search(fold(f"{source} {claim}"))
        for word, number in claimed
        if number not in written
        for other_word, other in stated
        if float(other) == float(number)
        for before in (word, other_word)
    )


def same_figure(claimed: Quantity, stated: Quantity) -> bool:
    if claimed.kind == stated.kind == "time":
        return (claimed.value - stated.value) % (1440 if claimed.unit and stated.unit else 720) == 0
    if {claimed.kind, stated.kind} == {"time", "number"}:  # "At six" and "18:00".
        time, number = (claimed, stated) if claimed.kind == "time" else (stated, claimed)
        return number.value <= 24 and (time.value - number.value * 60) % 720 == 0
    if "code" in (claimed.kind, stated.kind):  # Version 2.4.1 is a version 2.4.
        return bool(start := _as_code(claimed)) and f"{_as_code(stated)}.".startswith(f"{start}.")
    return (claimed.kind, claimed.value) == (stated.kind, stated.value) and _comparable(claimed, stated)


def _as_code(quantity: Quantity) -> str:
    """A code's text, or that of a number which could be a version: "Python 3.10" does not say that it is."""
    if quantity.kind == "number" and quantity.step < 1 and not (quantity.unit.isupper() or quantity.bound):
        return f"{quantity.value:.{round(-math.log10(quantity.step))}f}"
    return quantity.unit if quantity.kind == "code" else ""


def _comparable(claimed: Quantity, stated: Quantity) -> bool:
    return not (
        (claimed.unit.isupper() and stated.unit.isupper() and claimed.unit != stated.unit)
        or (claimed.per and stated.per and claimed.per != stated.per)
        or {claimed.bound, stated.bound} == {"over", "under"}
    )


def _rounds(claimed: Quantity, stated: Quantity) -> bool:
    """Whether the claim gives the figure as "8.3 million", or the year as "the 1950s"."""
    if claimed.unit == "s" and claimed.value >= 1000:
        return 0 <= stated.value - claimed.value < 10
    rough = 1000 <= claimed.step <= claimed.value / 10 and stated.step < claimed.step and not claimed.bound
    return rough and abs(stated.value - claimed.value) < claimed.step / 2 and _comparable(claimed, stated)


def within_bound(claimed: Quantity, stated: Quantity) -> bool:
    if claimed.bound == "about":
        return abs(stated.value - claimed.value) <= ABOUT * abs(claimed.value)
    return stated.value > claimed.value if claimed.bound == "over" else stated.value < claimed.value


def _is_borne_out(claimed: Quantity, stated: Collection[Quantity]) -> bool:
    if claimed in stated:
        return True
    same = [quantity for quantity in stated if same_figure(claimed, quantity) or _rounds(claimed, quantity)]
    rivals = [quantity for quantity in stated if claimed.unit and quantity.unit == claimed.unit]
    if same:  # Unless the number counts something else there, and the thing counted here has another.
        return not rivals or any(quantity.unit in ("", claimed.unit) for quantity in same)
    if any(_converts(claimed, quantity) for quantity in stated):
        return True
    # "One" is as often an article or a pronoun.
    if (claimed.kind, claimed.value) == ("number", 1) and not claimed.unit.isupper() and not rivals:
        return True
    candidates = rivals or [quantity for quantity in stated if quantity.kind == claimed.kind]
    if not rivals:  # The figures of about its size are the likeliest to be meant.
        near = [q for q in candidates if claimed.value / 10 < q.value < claimed.value * 10]
        candidates = [q for q in near if not is_moment(q)] or candidates
    return bool(claimed.bound and candidates) and all(
        within_bound(claimed, q) and _comparable(claimed, q) for q in candidates
    )


def _converts(claimed: Quantity, stated: Quantity) -> bool:
    """Whether the claim gives the figure in another unit, as "one year" for "12 months"."""
    if (
        claimed.unit == stated.unit
        or claimed.per != stated.per
        or {claimed.bound, stated.bound} == {"over", "under"}
    ):
        return False
    value = value_as(stated, claimed)
    return value is not None and math.isclose(value, claimed.value, rel_tol=CONVERSION_ERROR)
