"""Whether a claim's figure could have been worked out from the source's. Models cannot check such sums."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, permutations, product

from synapse_decisions.judging.details.figures import figures, same_figure, within_bound
from synapse_decisions.text.quantities import DURATIONS, Quantity, is_moment, value_as
from synapse_decisions.text.words import fold

MOST_TERMS = 12
"""With more figures of one kind than this, nearly any other can be made from them."""
_PERIODS = (7, 12, 24, 30, 52, 60, 365)
_FACTOR = re.compile(
    r"\b(?:half|halved|twice|doubled?|tripl\w+|quadrupled?|\w+fold|\w+ times|metade|dobr\w+|"
    r"(?:a|two|three)[- ](?:third|quarter|fifth|tenth)s?)\b"
)
_CALCULATION = re.compile(
    r"\b(?:total\w*|altogether|combined|in all|average|remaining|remainder|dozens?|majority|minority|"
    r"most (?:of|\w+s)|exceed\w*|equal\w*|em media|media de|duzias?|maioria|maior parte|"
    rf"rest(?:am|aram|ante))\b|{_FACTOR.pattern}"
)
_COMPARISON = re.compile(
    r"\b(?:than|(?:cheap|larg|bigg|small|high|low|long|short|old|young|fast|slow)est|"
    r"do que|(?:mais|menos|mas) \w+ que|maior\w*|menor\w*)\b"
)
_ORDER = re.compile(r"\b(?:before|after|prior to|antes de|depois de|apos)\b")


def needs_arithmetic(source: str, claim: str) -> bool:
    stated, claimed = figures(source, claim)
    numbers = [quantity for quantity in stated if quantity.kind in ("number", "time")]
    for pattern in (_CALCULATION, _COMPARISON):
        # The claim draws a conclusion from figures, where the source only lists them.
        if len(numbers) > 1 and pattern.search(fold(claim)) and not pattern.search(fold(source)):
            return True
    new = [one for one in claimed if one.kind != "code" and not any(_repeats(one, other) for other in stated)]
    if any(one.unit.startswith("OF MONTH") for one in claimed):  # The day says more than its month does.
        new = [one for one in new if one.kind != "month"]
    moments = [quantity for quantity in stated if is_moment(quantity)]
    amounts = [quantity for quantity in set(numbers) if not is_moment(quantity)]
    if moments and any(map(is_moment, new)) and _ORDER.search(fold(claim)):
        return True
    if _FACTOR.search(fold(source)):
        amounts += [Quantity("number", factor) for factor in (2, 3)]
    return any((_is_reachable if is_moment(one) else _follows)(one, moments, amounts) for one in new)


def _repeats(claimed: Quantity, stated: Quantity) -> bool:
    """Whether the source has this very figure, whatever it counts. At another scale, it was worked out."""
    if claimed.kind != "number" or is_moment(claimed):
        return same_figure(claimed, stated)
    if claimed.value == 1:  # "One" is as often an article or a pronoun.
        return not claimed.unit.isupper() or (stated.value, stated.unit) == (1, claimed.unit)
    return (claimed.value, max(claimed.step, 1)) == (stated.value, max(stated.step, 1))


def _is_reachable(claimed: Quantity, moments: Collection[Quantity], amounts: Collection[Quantity]) -> bool:
    """Whether a time or date lies a stated span of time away from a stated one."""
    spans = [one for one in amounts if one.unit in DURATIONS]
    unit, value, cycle, slack = _on_its_scale(claimed)
    starts = [other[1] for other in map(_on_its_scale, moments) if other[0] == unit]
    lengths = [value_as(span, Quantity("number", 0, unit)) or 0 for span in spans]
    return bool(spans) and any(
        min(gap := (start + sign * length - value) % cycle, cycle - gap) <= slack
        for start, length, sign in product(starts, [*lengths, sum(lengths)], (1, -1))
    )


def _on_its_scale(moment: Quantity) -> tuple[str, float, float, float]:
    """Its unit of time, its place in that unit, the length of its cycle, and how exact that is."""
    if moment.unit.startswith("OF MONTH"):
        return "DAY", int(moment.unit.split()[-1]) * 365 / 12 + moment.value, 365, 2.5
    scales = {"time": ("MINUTE", 720, 0.5), "month": ("MONTH", 12, 0.9), "number": ("YEAR", 10**4, 1)}
    if moment.kind == "weekday":
        return "HOUR", moment.value * 24, 168, 23
    unit, cycle, slack = scales[moment.kind]
    return unit, moment.value, cycle, slack


def _follows(claimed: Quantity, moments: Collection[Quantity], amounts: Sequence[Quantity]) -> bool:
    if claimed.unit.isupper():
        like = [value for one in amounts if (value := value_as(one, claimed)) is not None]
    else:  # Things that are counted may be added up under another name, as nurses and doctors are people.
        like = [one.value for one in amounts if not one.unit.isupper()]
    if claimed.unit in DURATIONS and len(moments) > 1 and not like:
        return True
    has_own_bound = any((one.bound, one.unit) == (claimed.bound, claimed.unit) for one in amounts)
    if (
        claimed.bound
        and not has_own_bound
        and any(within_bound(claimed, claimed._replace(value=v)) for v in like)
    ):
        return True
    if len(like) > MOST_TERMS:
        return True
    # A share or a conversion is usually rounded. A sum in one unit is not.
    is_exact = (
        claimed.unit != "PERCENT" and not claimed.bound and any(one.unit == claimed.unit for one in amounts)
    )
    slack = claimed.step / (100 if is_exact and claimed.step <= 1 else 2)
    results = _results(claimed, like, amounts[: 4 * MOST_TERMS])
    return any(abs(result - claimed.value) <= slack for result in results)


def _results(claimed: Quantity, like: Sequence[float], amounts: Sequence[Quantity]) -> Iterator[float]:
    """What a step or two of everyday arithmetic can make, in the claimed unit."""
    percents = [one.value for one in amounts if one.unit == "PERCENT"]
    # An amount is multiplied by a count, or by a measure of another kind if one of the two is a rate.
    has_rate = bool(claimed.per) or any(one.per for one in amounts) or claimed.unit not in DURATIONS
    factors = [
        one.value
        for one in amounts
        if one.value and one.unit != "PERCENT" and (has_rate or not one.unit.isupper())
    ]
    factors += _PERIODS if any(one.per and one.per != claimed.per for one in amounts) or claimed.per else ()
    if claimed.unit == "PERCENT":
        yield from (100 - value for value in like)
        for part, whole in permutations(amounts, 2):
            if whole.value and (part.unit == whole.unit or not (part.unit.isupper() or whole.unit.isupper())):
                yield from (100 * part.value / whole.value, 100 * abs(part.value / whole.value - 1))
        factors = []
    yield from (*like, sum(like))
    for value, factor in product(like, factors):
        yield from (value * factor, value / factor)
    for value, percent in product(like, percents):
        yield from (value * share / 100 for share in (percent, 100 + percent, 100 - percent))
    for a, b in combinations(like, 2):
        yield from (a + b, abs(a - b))
    yield from map(sum, combinations(like, 3))
