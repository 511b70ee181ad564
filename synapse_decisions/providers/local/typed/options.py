"""A choice's options and a score's levels, as hypotheses."""

import re
from collections.abc import Mapping

from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.providers.local.typed.conditions import unread_notes
from synapse_decisions.providers.local.typed.frames import Frame, to_frame
from synapse_decisions.providers.local.typed.hypotheses import Alternatives, Option
from synapse_decisions.providers.local.typed.statements import (
    sentences,
    tidy,
    to_statement,
    uncapitalised,
)
from synapse_decisions.text.state import as_words

# Names that mean "none of these", in order of preference where a choice has several.
_CATCH_ALLS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"others?(?: (?:topic|issue|request|reason|intent|categor|question|type)\w*)?|(?:some|any|"
        r"every)thing else",
        r"none(?: of (?:the above|these|them|the others))?|neither|no match|not listed|n/?a|not applicable",
        r"out[ -]of[ -](?:scope|domain)|oos|off[ -]topic|unrelated|irrelevant|misc(?:ellaneous)?|fallback",
        r"unknown|unclear|unsure|uncategori[sz]ed|not (?:stated|mentioned|specified|sure)|can(?:not|'t) tell",
        r"outr[oa]s?|nenhuma?|otr[oa]s?|ningun[oa]|autres?|aucune?|andere[sr]?|sonstiges?|keine?s?|"
        r"altro|nessuno",
    )
]
_FITS_NOTHING = re.compile(
    r"\b(?:none of the (?:above|other)|none of these|(?:any|every)thing else|no other \w+ (?:fits|applies))",
    re.I,
)
_OPAQUE = re.compile(
    r"(?:(?:option|opt|choice|class|label|category|cat|level|tier|[a-z]) ?)?(?:\d+|\b[a-z])", re.I
)
_NUMBERED = re.compile(r"(?:level )?\d+(?: stars?)? ?(?:[:=)]|[.–—-] |$) *", re.I)
_YES, _NO = ("yes", "true", "sim", "sí", "oui", "ja"), ("no", "false", "não", "non", "nein")


def yes_and_no(instructions: str, described: Mapping[str, str], *, ordered: bool) -> tuple[str, str] | None:
    """The keys for yes and for no, if those are the only answers."""
    names = {(text if ordered else key).strip().lower(): key for key, text in described.items()}
    yes, no = ([key for name, key in names.items() if name in side] for side in (_YES, _NO))
    return (yes[0], no[0]) if instructions and len(described) == 2 and yes and no else None


def to_options(instructions: str, described: Mapping[str, str], own: Mapping[str, str]) -> Alternatives:
    asked, notes = _question(instructions)
    frame = to_frame(asked)
    catch_all = _catch_all({key: text for key, text in described.items() if key not in own})
    answers = {key.lower() for key in described if key != catch_all}
    polar = asked and len(answers) == 2 and answers.intersection(_YES) and answers.intersection(_NO)
    options = []
    for key in sorted(described.keys() - {catch_all}):
        if key in own:
            options.append(Option(key, (own[key],), own[key]))
        elif polar:
            statement = to_statement(asked)
            holds = (key.lower() in _YES) != statement.reversed
            text = statement.text if holds else f"It is false that {uncapitalised(statement.text)}"
            options.append(Option(key, (text,), statement.text))
        else:
            options.append(_option(frame, key, tidy(described[key])))
    return Alternatives(options=tuple(options), catch_all=catch_all, notes=notes)


def to_levels(instructions: str, described: Mapping[str, str], own: Mapping[str, str]) -> Alternatives:
    asked, notes = _question(instructions)
    frame = to_frame(asked, ordered=True)
    levels = []
    for index, (key, text) in enumerate(described.items()):
        name = tidy(text)
        name = name[numbered.end() :] if (numbered := _NUMBERED.match(name)) else name
        parts = [part for part in re.split(r": | [-–—] | \(|\)$", name, maxsplit=2) if part.strip()]
        if key in own:
            hypotheses: tuple[str, ...] = (own[key],)
        else:
            hypotheses = tuple(frame.fill(as_words(part)) for part in parts)
        levels.append(Option(key, hypotheses or (frame.graded(index / (len(described) - 1)),), name))
    return Alternatives(options=tuple(levels), ordered=True, notes=notes)


def _question(instructions: str) -> tuple[str, tuple[str, ...]]:
    parts = sentences(instructions)
    main = min(parts, key=lambda text: (not text.endswith("?"), text.lower().startswith("you ")), default="")
    return main, unread_notes([text for text in parts if text != main])


def _catch_all(described: Mapping[str, str]) -> str | None:
    keys = sorted(described)
    found = [key for pattern in _CATCH_ALLS for key in keys if pattern.fullmatch(as_words(key))]
    found += [
        key for key in keys if _FITS_NOTHING.search(described[key]) or described[key].lower() == "other"
    ]
    return next(iter(found), None)


def _option(frame: Frame, key: str, description: str) -> Option:
    name = as_words(key)
    if not description:
        return Option(key, (frame.fill(name),), name)
    too_long, lowered = len(description) > MAX_TEXT_BYTES, description.lower()
    if too_long or _OPAQUE.fullmatch(name) or all(word in lowered for word in set(name.lower().split())):
        return Option(key, (frame.fill(description),), description)
    return Option(key, (frame.fill(name), frame.fill(description)), f"{name}: {description}")
