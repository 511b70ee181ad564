"""Checks on what models are known to get confidently wrong.

A guard can only turn an answer into an abstention. Its messages never quote the text, because answers
are stored and logged.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from synapse_decisions.judging.hedges import hedge
from synapse_decisions.judging.names import conflicting_name
from synapse_decisions.judging.placement import figure_of, misplaced_figure
from synapse_decisions.text.quantities import DURATIONS, Quantity, find_quantities
from synapse_decisions.text.words import FUNCTION_WORDS, fold, language_of

GUARDS_VERSION = 1
"""Raise it with any change to what a guard stops. Fits of the relation then lapse."""
ABOUT = 0.1
"""How far "about 100" reaches."""
MOST_TERMS = 12
"""With more numbers than this, nearly any other can be made from them."""
_CONVERSIONS = (7, 12, 24, 30, 52, 60, 100, 365, 1000, 1024)
_CALCULATION = re.compile(
    r"\b(?:total\w*|altogether|combined|in all|average|remaining|remainder|half|halved|twice|"
    r"doubled?|tripled?|quadrupled?|\w+fold|dozens?|majority|minority|most (?:of|\w+s)|exceed\w*|"
    r"equal\w*|\w+ times|a (?:third|quarter|fifth|tenth)|"
    r"em media|media de|metade|dobr\w+|tripl\w+|duzias?|maioria|maior parte|rest(?:am|aram|ante))\b"
)
_COMPARISON = re.compile(
    r"\b(?:than|(?:cheap|larg|bigg|small|high|low|long|short|old|young|fast|slow)est|"
    r"do que|(?:mais|menos|mas) \w+ que|maior\w*|menor\w*)\b"
)
_ORDER = re.compile(r"\b(?:before|after|prior to|antes de|depois de|apos)\b")
_MARKER = re.compile(
    r"\[\^?\d{1,2}(?:[,-] ?\d{1,2})*\]|[\[(](?:source|doc|document|passage)[ :#]{0,2}\d{1,2}[\])]|"
    r"^\d{1,2}[.)] ",
    re.IGNORECASE,
)
"""A citation's or a list item's number, which claims nothing."""
_DOTTED = re.compile(r"(?:(?<!\S)(\S+) )?(?<![\w.,$€£¥₹])(\d+\.\d+)(?![\w%]|[.,]\d)")
_NUMBERING = re.compile(
    r"\b(?:vers[ai]\w+|releas\w+|upgrad\w+|downgrad\w+|updat\w+|install\w*|build|firmware|patch\w*|"
    r"section|clause|chapter|article|figure|table|secao|clausula)\b|§"
)


def objection(key: str, source: str, claim: str) -> str | None:
    """Why this relation must not be accepted for this pair, if it must not."""
    if key == "insufficient":
        return None
    language, claim = language_of(source), _MARKER.sub("", claim)
    claim_language = language_of(claim) if language == "en" else language
    claimed = set(find_quantities(claim, claim_language))
    if key == "contradicts":
        numeric = claimed or _CALCULATION.search(fold(claim)) or _COMPARISON.search(fold(claim))
        if numeric and _needs_arithmetic(claimed, find_quantities(source, language), source, claim):
            return "settling it takes arithmetic, which models get wrong. Check the figures yourself."
        return None
    if claimed:
        stated = set(find_quantities(source, language))
        if not all(_is_borne_out(quantity, stated) for quantity in claimed) or _renumbered(source, claim):
            return "the claim has a number or date that the source does not state. Check that detail."
        if _has_rivals(claimed, stated) and misplaced_figure(source, claim, language, claim_language):
            return (
                "the source seems to give one of the claim's figures for something else. Check that detail."
            )
    if conflicting_name(source, claim):
        return "the claim has a name that the source does not. Check that detail."
    if how := hedge(source, claim):
        return f"the source seems to give this as {how}, not as fact. Look for a firmer source."
    return None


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


def _same(claimed: Quantity, stated: Quantity) -> bool:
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


def _within(claimed: Quantity, stated: Quantity) -> bool:
    if claimed.bound == "about":
        return abs(stated.value - claimed.value) <= ABOUT * abs(claimed.value)
    return stated.value > claimed.value if claimed.bound == "over" else stated.value < claimed.value


def _is_borne_out(claimed: Quantity, stated: Collection[Quantity]) -> bool:
    if claimed in stated:
        return True
    same = [quantity for quantity in stated if _same(claimed, quantity) or _rounds(claimed, quantity)]
    rivals = [quantity for quantity in stated if claimed.unit and quantity.unit == claimed.unit]
    if same:  # Unless the number counts something else there, and the thing counted here has another.
        return not rivals or any(quantity.unit in ("", claimed.unit) for quantity in same)
    if claimed.bound:
        candidates = rivals or [quantity for quantity in stated if quantity.kind == claimed.kind]
        if not rivals:  # The figures of about its size are the likeliest to be meant.
            near = [q for q in candidates if claimed.value / 10 < q.value < claimed.value * 10]
            candidates = [q for q in near if not _is_moment(q)] or candidates
        return bool(candidates) and all(_within(claimed, q) and _comparable(claimed, q) for q in candidates)
    # "One" is as often an article or a pronoun.
    return (claimed.kind, claimed.value) == ("number", 1) and not claimed.unit.isupper() and not rivals


def _repeats(claimed: Quantity, stated: Quantity) -> bool:
    """Stricter than `_same`: a figure that matches only by chance, or at another scale, was worked out."""
    if claimed.kind != "number" or _is_moment(claimed):
        return _same(claimed, stated)
    alike = claimed.unit == stated.unit or not (claimed.unit.isupper() or (claimed.unit and stated.unit))
    return alike and _same(claimed, stated) and max(claimed.step, 1) == max(stated.step, 1)


def _needs_arithmetic(
    claimed: Collection[Quantity], stated: Sequence[Quantity], source: str, claim: str
) -> bool:
    numbers = [quantity for quantity in stated if quantity.kind in ("number", "time")]
    new = [quantity for quantity in set(claimed) - set(stated) if quantity.kind != "code"]
    new = [quantity for quantity in new if not any(_repeats(quantity, other) for other in stated)]
    for pattern in (_CALCULATION, _COMPARISON):
        # The claim draws a conclusion from figures, where the source only lists them.
        if pattern.search(fold(claim)) and not pattern.search(fold(source)) and len(numbers) > 1:
            return True
    if any(map(_is_moment, new)) and any(map(_is_moment, stated)) and _ORDER.search(fold(claim)):
        return True
    if not numbers:
        return False
    spans = any(quantity.unit in DURATIONS for quantity in stated) or bool(_CALCULATION.search(fold(source)))
    moments = sum(map(_is_moment, stated))
    values = sorted({quantity.value for quantity in numbers})
    measures = {quantity.unit for quantity in stated if quantity.unit.isupper() and not _is_moment(quantity)}
    for quantity in new:
        if _is_moment(quantity):
            if moments and spans:
                return True
        elif (
            (quantity.bound and any(_within(quantity, other) for other in numbers))
            or (quantity.unit in DURATIONS and moments > 1)
            or (quantity.unit.isupper() and quantity.unit not in measures)
            or _CALCULATION.search(fold(source))
            or (quantity.unit == "PERCENT" and 100 - quantity.value in values)
            or len(values) > MOST_TERMS
            or any(abs(result - quantity.value) <= quantity.step / 2 for result in _results(values))
        ):
            return True
    return False


def _is_moment(quantity: Quantity) -> bool:
    year = quantity.value.is_integer() if isinstance(quantity.value, float) else False
    year = year and 1500 <= quantity.value <= 2200 and not quantity.unit.isupper()
    return quantity.kind not in ("number", "code") or quantity.unit.startswith("OF MONTH") or year


def _results(values: Sequence[float]) -> Iterator[float]:
    """What a step or two of everyday arithmetic can make of these numbers."""
    yield from (*values, sum(values), sum(values) / len(values))
    for value in values:
        yield from (result for factor in _CONVERSIONS for result in (value * factor, value / factor))
    for a, b in combinations(values, 2):
        yield from (a + b, b - a, a * b, a * b / 100)
        for x, y in ((a, b), (b, a)):
            yield from (x * (1 + y / 100), x * (1 - y / 100))
            if y:
                yield from (x / y, 100 * x / y, 100 * abs(x - y) / y)
    for a, b, c in combinations(values, 3):
        yield from (a + b + c, c - a - b, c + b - a, c + a - b, a * b + c, a * c + b, b * c + a, a * b * c)
