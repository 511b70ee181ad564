"""Comparing and converting units of measure, with Pint. It takes 0.2 s to load, so it is loaded on need."""

import math
import re
from functools import cache, lru_cache
from typing import Any

from synapse_decisions.text.language import FUNCTION_WORDS

_PER = re.compile(r" ?/ ?| (?:per|an?|each|every) ")
_NAME = r"°?[^\W\d_]+(?:-(?:hour|metre|meter)s?)?[²³23]?\b"
_DEGREES = re.compile(r"(?:° |degrees? )(?=[CFcf])(.)(?:elsius|ahrenheit)?\b")
_MEASURE = re.compile(
    rf"(?<![\w.,])(\d[\d.,]*)[ -]?({_NAME})(?: of \w+)?"
    rf"((?:(?:{_PER.pattern}){_NAME}){{0,3}})(?: (hourly|daily|weekly|monthly|yearly|annually))?"
)
_PRODUCTS = {"Nm": "newton-metre"}
_NOT_UNITS = FUNCTION_WORDS | {"pm"}


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    # Pint would read these as the barn and as a number of baud.
    for definition in ("@alias bit = b", "bits_per_second = bit / second = bps", "Bps = byte / second"):
        registry.define(definition)
    return registry


@lru_cache(maxsize=1024)
def _unit(name: str) -> Any:
    try:
        return _registry().Unit("*".join(map(_registry().get_name, _PRODUCTS.get(name, name).split("-"))))
    except Exception:  # noqa: BLE001 - Pint raises errors of many kinds for a word that is no unit
        return None


def converted(value: float, unit: str, to: str) -> float | None:
    """The value in another unit, or None if either is unknown or they measure different things."""
    first, second = _unit(unit), _unit(to)
    if first is None or second is None or first.dimensionality != second.dimensionality:
        return None
    return float(_registry().Quantity(value, first).to(second).magnitude)


def changes_unit(source: str, claim: str) -> bool:
    """Whether the claim repeats a number of the source in another unit, as with MB for Mb or mg for mg/kg."""
    claimed = _measures(claim)
    stated = _measures(source) if claimed else {}
    return any(
        (unit := _compound(written)) is not None
        and all(other is not None and not _is_same(other, unit) for other in map(_compound, stated[number]))
        for number in claimed.keys() & stated.keys()
        for written in claimed[number] - stated[number]
    )


def _measures(text: str) -> dict[str, set[str]]:
    """By number, the words that follow it and may be a unit."""
    found: dict[str, set[str]] = {}
    for number, name, per, rate in _MEASURE.findall(_DEGREES.sub(lambda one: f"°{one[1].upper()}", text)):
        period = rate and f"/{period_of(rate)}"
        found.setdefault(number.replace(",", ""), set()).add(name + _PER.sub("/", per) + period)
    return found


def period_of(adverb: str) -> str:
    """Such as "week" for "weekly"."""
    return {"daily": "day", "annually": "year"}.get(adverb, adverb.removesuffix("ly"))


def _compound(written: str) -> Any:
    """The unit up to its first denominator that is no unit, such as "person", or None if it is not a unit."""
    first, *denominators = written.split("/")
    unit = None if first.lower() in _NOT_UNITS else _unit(first)
    for name in denominators:
        if unit is None or (denominator := _unit(name)) is None:
            break
        unit /= denominator
    return unit


def _is_same(first: Any, second: Any) -> bool:
    if first.dimensionality != second.dimensionality:
        return False
    return math.isclose(_registry().Quantity(1, first).to(second).magnitude, 1)
