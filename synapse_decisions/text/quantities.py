"""Finding the numbers, times and dates in a text, however they are spelt."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from synapse_decisions.text.language import FUNCTION_WORDS
from synapse_decisions.text.units import converted, period_of
from synapse_decisions.text.words import fold, stem

Bound = Literal["", "over", "under", "about"]


class Quantity(NamedTuple):
    kind: Literal["number", "time", "month", "weekday", "code"]
    value: float
    """A time is in minutes after midnight."""
    unit: str = ""
    """A known measure, in capitals, or else the stem of the thing counted. A code's own text."""
    bound: Bound = ""
    step: float = 1
    """The place value of its last written digit."""
    per: str = ""
    """The span of time, if it is a rate."""


def _index(*rows: str) -> dict[str, int]:
    return {
        name: number
        for row in rows
        for number, names in enumerate(row.split(), 1)
        for name in names.split("/")
    }


_MONTHS = _index(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sep/sept "
    "october/oct november/nov december/dec",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
)
_ONLY_MONTHS = re.compile(r"january|february|april|june|july|august|(?:septem|octo|novem|decem)ber")
_WEEK = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_WEEKDAYS = _index(
    "monday tuesday wednesday thursday friday saturday sunday",
    "segunda-feira terca/terca-feira quarta-feira quinta-feira sexta-feira sabado domingo",
    "lunes martes miercoles jueves viernes sabado domingo",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "lunedi martedi mercoledi giovedi venerdi sabato domenica",
)
_CALENDAR = frozenset({*_MONTHS, *_WEEKDAYS, *(f"{day}s" for day in _WEEKDAYS)})
_WORDED = frozenset(
    {
        "noon",
        "midday",
        "midnight",
        "once",
        "twice",
        "dozen",
        "decade",
        "fortnight",
        "minute",
        "hour",
        "day",
        "week",
        "month",
        "year",
    }
)
"""With the calendar's and the numbers' own, the only words that can make a quantity with no digit."""
_MEASURES = {
    spelling: measure
    for measure, spellings in {
        "PERCENT": "% percent percentage pct porcento",
        "DOLLAR": "$ usd dollar dolar dolare",
        "REAL": "r$ brl reai",
        "EURO": "€ eur euro",
        "POUND": "£ gbp pound lb libra",
        "YEN": "¥ jpy yen",
        "RUPEE": "₹ inr rupee",
        "CENT": "cent centavo p pence",
        "MILLISECOND": "ms millisecond",
        "SECOND": "sec second segundo",
        "MINUTE": "min minute minuto",
        "HOUR": "h hr hour hora heure stunden",
        "DAY": "day dia jour tage tagen",
        "WEEK": "week semana semaine wochen",
        "MONTH": "month mes mese moi monate",
        "YEAR": "yr year ano jahre jahren",
        "MILLIMETRE": "mm millimetre millimeter milimetro",
        "CENTIMETRE": "cm centimetre centimeter centimetro",
        "METRE": "m metre meter metro",
        "KILOMETRE": "km kph kilometre kilometer quilometro kilometro",
        "MILE": "mile milha mph",
        "FOOT": "ft foot feet",
        "INCH": "inch inche",
        "MICROGRAM": "mcg μg microgram",
        "MILLIGRAM": "mg milligram miligrama",
        "GRAM": "g gram grama",
        "KILOGRAM": "kg kilo kilogram quilo quilograma",
        "TONNE": "ton tonne tonelada",
        "MILLILITRE": "ml millilitre milliliter mililitro",
        "LITRE": "l litre liter litro",
        "KILOBYTE": "kb kilobyte",
        "MEGABYTE": "mb megabyte",
        "GIGABYTE": "gb gigabyte",
        "TERABYTE": "tb terabyte",
        "CELSIUS": "°c celsius",
        "FAHRENHEIT": "°f fahrenheit",
    }.items()
    for spelling in spellings.split()
}
DURATIONS = frozenset({"SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "YEAR"})
_BOUNDS: dict[Bound, re.Pattern[str]] = {
    "under": re.compile(
        r"(?:\b(?:not? (?:(?:more|later|longer) than|exceed)|cannot exceed|"
        r"(?<!no )(?<!not )(?:less|fewer|(?:low|young|short|small|cheap|slow|cool|cold)er) than|"
        r"under|below|at most|up to|within|"
        r"menos de|no maximo|ate)|[<≤]) ?$"
    ),
    "over": re.compile(
        r"(?:\b(?:than|over|above|at least|exceed\w*|mais de|mas de|pelo menos|acima de)|[>≥]) ?$"
    ),
    "about": re.compile(r"(?:\b(?:about|around|roughly|approximately|nearly|almost|cerca de|quase)|~) ?$"),
}
_NAME = re.compile(r"[^\W\d_]+(?:-feiras?)?")
_DIGIT = re.compile(r"[\d@]")
_ONE_SPAN = re.compile(
    r"\b(?:for|took|takes?|lasts?|lasted|within|after) an? (?=(?:minute|hour|day|week|month|year)\b)"
)
_ISO_DATE = re.compile(r"\b(\d{4})([-/])(0[1-9]|1[0-2])\2(\d\d)(?!\d)(?:T(?=\d))?")
_NUMERIC_DATE = re.compile(r"(?<![\w.])(\d{1,2})([-/.])(\d{1,2})\2(\d{4})\b")
_DAY_RANGE = re.compile(
    r"({0})(?<!\w...)\w{{0,6}}\.?(?: ?[-\u2013] ?| to | through )({0})\w{{0,6}}".format("|".join(_WEEK))
)
_CODE = re.compile(
    r"(?:\bv|\bversion |(?<![\w.,])(?=\d{1,4}\.\d{1,2}\.\d))(\d+(?:\.\d+)+)|"  # 2.10 is not 2.1.
    r"\b(\d{16,}|(?<![.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)",
    re.IGNORECASE,
)
# Each has a cue that any match holds, since looking for a string is far quicker than for a pattern.
_RESPELLINGS = [
    (cue, re.compile(pattern), plain)
    for cue, pattern, plain in (
        (".", r"\.(?<![\w.,)\]%]\.)(?=\d)", "0."),
        ("", r"[\u00a0\u2009\u202f](?<=\d.)(?=\d{3}\b)", ""),
        ("oon", r"\b(?:12 )?[Nn]oon\b", "12 pm"),
        ("idday", r"\b(?:12 )?[Mm]idday\b", "12 pm"),
        ("idnight", r"\b(?:12 )?[Mm]idnight\b", "12 am"),
        ("Q", r"\bQ([1-4])\b", r"\1 quarter"),
        ("once", r"\bonce(?= (?:an?|per|each|daily|weekly)\b)", "1 times"),
        ("twice", r"\btwice(?= (?:an?|per|each|daily|weekly)\b)", "2 times"),
        ("fortnight", r"\b(?:a|one|every) fortnight", "2 weeks"),
        ("a decade", r"\ba decade", "10 years"),
        ("a dozen", r"(?<!half )\ba dozen", "12"),
        ("half an hour", r"\bhalf an hour", "30 minutes"),
        ("alf a ", r"\b[Hh]alf a (?=[mb]illion|mile|kilo|lit[re]|met[re])", "0.5 "),
        ("quarter of a ", r"\b[Aa] quarter of a (?=[mb]illion)", "0.25 "),
        ("quarters", r"\b[Tt]hree[- ]quarters\b", "75%"),
        (" trillion", r"(?<=\d) trillion", " 1000000000000"),
        ("FY", r"\bFY(?=\d{4})", ""),
        (" day", r"(?<=\d )(?:business|working|calendar) (?=days?\b)", ""),
        ("hird", r"\b[Tt]hird[- ](?=[Pp]art[yi])", ""),
        (" march", r"\b(in|of|since|until|\d) march\b", r"\1 March"),
    )
]
_NOT_A_NUMBER = re.compile(r"(?:(?<=\bper )|(?<=/))(?:second|million|thousand)\b")
_ATTRIBUTIVE = re.compile(
    r"(?<=[a-z])-(?=(?:{})\b)".format("|".join(name for name in _MEASURES if name.isalpha()))
)
_SPOKEN_TIME = re.compile(
    r"\b(half past|(?:a )?quarter (?:past|to)) (\w+)(?: (?:in|on) the (morning|afternoon|evening))?"
)
_POWER_OF_TEN = re.compile(r"(?<![\d.,])(\d{1,9}(?:\.\d{1,9})?) ?[x\u00d7] ?10\^(-?\d{1,2})\b")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_RATE = re.compile(
    r"(?:%|[^\W\d_]+)?(?: [^\W\d_]+){0,2}?(?:(?: ?/ ?| (?:per|an?|each|every|por) )([^\W\d_]+)|"
    r" (hourly|daily|weekly|monthly|yearly|annually)\b)"
)
_DAY = r"(?<![\d.,:])(\d{1,2})(?:st|nd|rd|th|o|er|\.)?(?![\d:]|[.,]\d)"
_MONTH = r"month_(\d\d?)_"
_DAY_OF_MONTH = re.compile(rf"{_DAY}(?: (?:of|de))? {_MONTH}|{_MONTH}\.? (?:the )?{_DAY}")
_MONTH_BEFORE = re.compile(rf"{_MONTH}[;,. ]*(?:of|de)?$")
_TIME = re.compile(r"\b(\d{1,2})(?:[:h.](\d\d))? ?([ap])\.?m\b\.?|\b(\d{1,2})[:h](\d\d)(?::\d\d)?z?\b")
_NUMBER = re.compile(
    r"(?=[\d r$€£¥₹−-])(?P<currency>r\$|[$€£¥₹])? ?(?P<minus>(?<![\w)])[-−])?"
    r"(?<![\w.,])(?<![^\W\d]-)(?P<digits>\d{1,30}(?:[.,]\d{1,30}){0,10})"  # Not the tail of a name: COVID-19.
    r"(?: (?P<scale>10{2,12})\b|(?P<suffix>k|bn)\b)?(?:st|nd|rd|th)?"
    r"(?=[ -]?(?P<unit>%|[$€£]|° ?[cf]|per cent|por cento|(?:de |of )?[^\W\d_]+\b)?)"
)


def in_digits(text: str, language: str) -> str:
    from text_to_num import alpha2digit

    text = _ATTRIBUTIVE.sub(" ", text if text.isascii() else _SURROGATE.sub(" ", text))  # As in "two-year".
    text = _NOT_A_NUMBER.sub(lambda word: "sec" if word[0] == "second" else f"{word[0]}_", text)
    return str(alpha2digit(text, language, 0.0))


def _clock_time(spoken: re.Match[str]) -> str:
    """Such as 5:45 pm, for "a quarter to six in the evening"."""
    hour = in_digits(spoken[2], "en")
    if not hour.isdecimal() or len(hour) > 2:
        return spoken[0]
    minutes = int(hour) * 60 + (30 if spoken[1] == "half past" else 15 if "past" in spoken[1] else -15)
    half = {"morning": " am", None: ""}.get(spoken[3], " pm")
    return f"{minutes // 60 or 12}:{minutes % 60}{half}"


@lru_cache(maxsize=8)
def find_quantities(text: str, language: str) -> tuple[Quantity, ...]:
    words = _NAME.findall(text.lower()) if text.isascii() else list(map(fold, _NAME.findall(text)))
    dated = not _CALENDAR.isdisjoint(words) or bool(_DAY_RANGE.search(text))
    if (
        dated
        or _DIGIT.search(fold(text))
        or not _WORDED.isdisjoint(words)
        or in_digits(text, language) != text
    ):
        return _scan(text, language, dated=dated)
    return ()


def _scan(text: str, language: str, *, dated: bool) -> tuple[Quantity, ...]:
    """Take out each kind of quantity in turn, so that what is left for the plain numbers is just them."""
    found: list[Quantity] = []

    def name(match: re.Match[str]) -> str:
        word = fold(match[0])
        if day := _WEEKDAYS.get(word) or _WEEKDAYS.get(word.removesuffix("s")):
            found.append(Quantity("weekday", day))
            return ";"
        # In English, "may" and "march" are months only with a capital.
        unmistakable = _ONLY_MONTHS.fullmatch(word) if language == "en" else len(word) > 3
        if word in _MONTHS and (match[0][0].isupper() or unmistakable):
            return f"month_{_MONTHS[word]}_"
        return match[0]

    def day_of_month(match: re.Match[str]) -> str:
        month = int(match[2] or match[3])
        found.append(Quantity("number", int(match[1] or match[4]), f"OF MONTH {month}"))
        return f"month_{month}_;"

    def time(match: re.Match[str]) -> str:
        hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[3] else int(match[4])
        exact = match[3] or hour > 12 or match[4].startswith("0")  # 6:00 may be either six.
        found.append(Quantity("time", hour * 60 + int(match[2] or match[5] or 0), "CLOCK" if exact else ""))
        return ";"

    def day_range(match: re.Match[str]) -> str:
        first, last = _WEEK.index(match[1]), _WEEK.index(match[2])
        found.extend(Quantity("weekday", (first + n) % 7 + 1) for n in range((last - first) % 7 + 1))
        return ";"

    def numeric_date(match: re.Match[str]) -> str:
        first, second = int(match[1]), int(match[3])
        if first != second and max(first, second) <= 12 and language == "en":  # Either may be the month.
            found.append(Quantity("code", 0, f"{first}/{second}"))
            return f";{match[4]}"
        day, month = (second, first) if second > 12 else (first, second)
        return f"{day} month_{month}_ {match[4]}"

    def code(match: re.Match[str]) -> str:
        found.append(Quantity("code", 0, (match[1] or match[2]).lower()))
        return ";"

    for cue, pattern, plain in _RESPELLINGS:
        if cue in text:
            text = pattern.sub(plain, text)
    text = _POWER_OF_TEN.sub(lambda power: f"{Decimal(power[1]).scaleb(int(power[2])):f}", text)
    text = _SPOKEN_TIME.sub(_clock_time, text) if "half past" in text or "quarter " in text else text
    text = _ISO_DATE.sub(lambda date: f"{date[4]} month_{int(date[3])}_ {date[1]} ", text)
    text = _CODE.sub(code, _NUMERIC_DATE.sub(numeric_date, text))
    if dated:
        text = _NAME.sub(name, _DAY_RANGE.sub(day_range, text))
    text = fold(in_digits(_ONE_SPAN.sub("1 ", text), language))
    text = _TIME.sub(time, _DAY_OF_MONTH.sub(day_of_month, text) if "month_" in text else text)
    found += [Quantity("month", int(month)) for month in re.findall(_MONTH, text)]
    return (*found, *_numbers(text, "," if language == "en" else "."))


def _numbers(text: str, grouping: str) -> Iterator[Quantity]:
    for match in _NUMBER.finditer(text):
        before = text[max(0, match.start() - 20) : match.start()].rstrip().removesuffix(" a")
        bound: Bound = next((bound for bound, pattern in _BOUNDS.items() if pattern.search(before)), "")
        word = re.sub("^(?:de|of) | ", "", match["currency"] or match["unit"] or "")
        scale = int(match["scale"] or 1) * {"k": 1e3, "bn": 1e9}.get(match["suffix"], 1)
        if match["currency"]:
            scale = {"m": 1e6, "mn": 1e6, "b": 1e9, "t": 1e12, "tn": 1e12}.get(match["unit"], scale)
        unit = _MEASURES.get(word) or _MEASURES.get(word.removesuffix("s"))
        # In "of 240 patients, 109 recovered", the thing counted is left unsaid.
        unit = unit or ("" if word in FUNCTION_WORDS or (word.endswith("ed") and word[4:]) else stem(word))
        if len(match["digits"]) == 4 and not unit.isupper() and (month := _MONTH_BEFORE.search(before)):
            unit = f"year of month {month[1]}"
        per = _per(text[match.end() : match.end() + 60])
        for whole, fraction in _readings(match["digits"], grouping):
            value = float(f"{whole}.{fraction}") * scale * (-1 if match["minus"] else 1)
            yield Quantity("number", round(value, 9), unit, bound, scale / 10 ** len(fraction), per)


def _per(after: str) -> str:
    rate = _RATE.match(after)
    word = rate[1] or period_of(rate[2]) if rate else ""
    return _MEASURES[word] if _MEASURES.get(word) in DURATIONS else ""


def _readings(digits: str, grouping: str) -> list[tuple[str, str]]:
    """The whole and fractional digits. A version or a dotted date is several numbers."""
    if digits.isdecimal():
        return [(digits, "")]
    for separator in (grouping, *",."):
        group = re.escape(separator)
        grouped = re.fullmatch(rf"([1-9]\d{{0,2}}(?:{group}\d{{3}})+)(?:(?!{group})[.,](\d+))?", digits)
        if grouped and (separator == grouping or len(re.findall("[.,]", digits)) > 1):
            return [(grouped[1].replace(separator, ""), grouped[2] or "")]
    parts = re.split("[.,]", digits)
    return [(parts[0], parts[1])] if len(parts) == 2 else [(part, "") for part in parts]


def is_calendar_word(folded: str) -> bool:
    return folded in _CALENDAR


def is_moment(quantity: Quantity) -> bool:
    year = quantity.value.is_integer() if isinstance(quantity.value, float) else False
    year = year and 1500 <= quantity.value <= 2200 and not quantity.unit.isupper()
    return quantity.kind not in ("number", "code") or quantity.unit.startswith("OF MONTH") or year


def value_as(quantity: Quantity, other: Quantity) -> float | None:
    """One quantity's value in the other's unit of measure, if both are known measures of one kind."""
    if not (quantity.unit.isupper() and other.unit.isupper()) or is_moment(quantity) or is_moment(other):
        return None
    if quantity.unit == other.unit:
        return quantity.value
    if {quantity.unit, other.unit} - {"DOLLAR", "EURO", "POUND", "REAL"} == {"CENT"}:
        return quantity.value * (100 if other.unit == "CENT" else 0.01)
    return converted(quantity.value, quantity.unit.lower(), other.unit.lower())
