"""A workbook's number or date as its cell displays it, by Excel's format codes, with English separators."""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

from openpyxl.styles.numbers import BUILTIN_FORMATS

Moment = datetime.datetime | datetime.date | datetime.time | datetime.timedelta
_TOKEN = re.compile(
    r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*)\]")
_FRACTION = re.compile(r"([#0?]+ +)?[#0?]+/(\d*[1-9]\d*|[#0?]+)(.*)")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "<>": ne}
_HALVES = frozenset({"am/pm", "a/p"})
_DIGITS = ("0", "#", "?")
_BY_LOCALE = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
"""Excel shows these two in the reader's own order of day and month. ISO's order cannot be misread."""
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
MAX_CODE = 255


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    if code == BUILTIN_FORMATS[44] and ";" not in code:  # openpyxl's copy of Accounting lacks its semicolons.
        code = code.replace(")_(", ");_(")
    for token in _TOKEN.findall(code if len(code) <= MAX_CODE else "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    """Padding and colours show nothing. `[$€-407]` is a currency with its locale."""
    if len(token) < 2:
        return token
    by_opening = {'"': token[1:-1], "\\": token[1:], "_": " ", "*": ""}
    if token[0] == "[":
        return token[2:-1].partition("-")[0] * (token[1] == "$")
    return by_opening.get(token[0], token)


def shown_number(value: float, code: str) -> str:
    tokens, is_signed = _section(value, _sections(code))
    number, sign = (
        Decimal(f"{abs(value):.15g}" if isinstance(value, float) else abs(value)),
        "-" * (value < 0 and is_signed),
    )
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not number and places and all(tokens[index] == "?" for index in places):
        text = "".join(_literal(token) for token in tokens if token != "?")  # Accounts show zero as a dash.
    elif not places:
        general = (
            f"{number.normalize():f}"
            if isinstance(value, float) and -10 < number.adjusted() < 21
            else str(number)
        )
        text = "".join(general if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    else:
        first = places[0] - (tokens[places[0] - 1 : places[0]] == ["."])
        last = next(
            (n for n in range(places[-1] + 1, len(tokens)) if tokens[n] not in (",", ".")), len(tokens)
        )
        if fraction := _FRACTION.match("".join(map(_literal, tokens[first:]))):
            shown = _fraction(number, fraction[2], mixed=bool(fraction[1]))
            return sign + "".join(map(_literal, tokens[:first])) + shown + fraction[3]
        with localcontext(prec=700):
            digits = _digits(number * 100 ** tokens.count("%"), tokens[first:last])
        text = "".join([*map(_literal, tokens[:first]), digits, *map(_literal, tokens[last:])])
    return sign * any(one in text for one in "123456789") + " ".join(text.split())


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """The section that applies, and whether a minus sign goes before it."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, one)), None) for one in sections]
    if any(conditions):
        fitting = (
            one
            for one, test in zip(sections, conditions, strict=True)
            if not test or _COMPARISONS[test[1]](value, float(test[2]))
        )
        return next(fitting, ["General"]), True
    index = 1 if value < 0 else 2 if value == 0 else 0
    if index >= len(sections) or sections[index] == ["@"]:
        return sections[0], True
    # A loss that only its colour marks would read as a gain.
    return sections[index], not any(mark in _literal(token) for token in sections[index] for mark in "-−(")


def _digits(number: Decimal, tokens: list[str]) -> str:
    if exponent := next((n for n, token in enumerate(tokens) if token.lower() in ("e+", "e-")), 0):
        places = len("".join(tokens[:exponent]).partition(".")[2])
        return f"{float(number):.{places}E}"
    while tokens[-1] == ",":  # Each one at the end divides by a thousand.
        number, tokens = number / 1000, tokens[:-1]
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = tokens[:point], [token for token in tokens[point:] if token in _DIGITS]
    whole, _, decimals = f"{number.quantize(Decimal(10) ** -len(after), ROUND_HALF_UP):f}".partition(".")
    decimals = decimals.rstrip("0").ljust(after.count("0"), "0")
    whole = whole.lstrip("0").zfill(max(before.count("0"), not decimals))
    if "," in before:
        return (f"{int(whole):,}" if whole else "") + f".{decimals}" * bool(decimals)
    # Digits fill their places from the right, around any dashes and spaces, as in a phone number.
    pieces, first = [], next((n for n, token in enumerate(before) if token in _DIGITS), 0)
    for index in range(len(before) - 1, first, -1):
        is_digit = before[index] in _DIGITS
        pieces.append(whole[-1:] if is_digit else _literal(before[index]))
        whole = whole[:-1] if is_digit else whole
    return whole + "".join(reversed(pieces)) + f".{decimals}" * bool(decimals)


def _fraction(number: Decimal, denominator: str, *, mixed: bool) -> str:
    nearest = Fraction(number).limit_denominator(10 ** len(denominator) - 1)
    below = int(denominator) if denominator.isdecimal() and int(denominator) else nearest.denominator
    whole, above = divmod(round(number * below), below) if mixed else (0, round(number * below))
    return f"{whole or ''} {above}/{below}".strip() if above else str(whole)


def shown_date(value: Moment, code: str) -> str:
    code = _BY_LOCALE.get(code, code)
    start = datetime.datetime(1899, 12, 31)
    if isinstance(value, datetime.timedelta):
        moment = start + value
    elif isinstance(value, datetime.time):
        moment = datetime.datetime.combine(start, value)
    else:
        moment = datetime.datetime.fromisoformat(value.isoformat()).replace(tzinfo=None)
    tokens = _sections(code)[0]
    parts = [token.lower().strip("[]") for token in tokens]
    units = [(n, part[0]) for n, part in enumerate(parts) if re.fullmatch("y+|m+|d+|h+|s+", part)]
    if not units:
        return str(value)
    hour = (moment.hour - 1) % 12 + 1 if _HALVES.intersection(parts) else moment.hour
    numbers = {"y": moment.year, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    names = {"m": _MONTHS.split()[moment.month - 1], "d": _DAYS.split()[moment.weekday()]}
    shown = [
        ("AM", "PM")[moment.hour > 11] if token.lower() in _HALVES else _literal(token) for token in tokens
    ]
    for place, (index, unit) in enumerate(units):
        width, neighbours = (
            len(parts[index]),
            ("".join(u for _, u in units[:place][-1:]), "".join(u for _, u in units[place + 1 :][:1])),
        )
        if tokens[index][0] == "[":  # Time elapsed.
            shown[index] = str(
                int((moment - start).total_seconds() // {"h": 3600, "m": 60}.get(unit, 1))
            ).zfill(width)
        elif unit in names and width > 2:
            shown[index] = names[unit] if width == 4 else names[unit][: 3 if width == 3 else 1]
        elif unit == "m" and (neighbours[0] == "h" or neighbours[1] == "s"):
            shown[index] = str(moment.minute).zfill(width)
        else:
            shown[index] = str(numbers[unit] % 100 if unit == "y" and width < 3 else numbers[unit]).zfill(
                min(width, 2)
            )
    text = "".join(shown).strip()
    if zeros := re.search(r"s\.(0{1,3})$", code, re.IGNORECASE):
        return text.removesuffix(zeros[1]) + f"{moment.microsecond:06}"[: len(zeros[1])]
    return text
