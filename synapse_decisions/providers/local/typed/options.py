"""A choice's options and a score's levels, as hypotheses."""

import re
from collections.abc import Mapping

from synapse_decisions.providers.local.typed.hypotheses import HypothesisSet
from synapse_decisions.providers.local.typed.instructions import Instructions, as_sentence, tidy
from synapse_decisions.text.state import as_words

# Names that mean "none of these", in order of preference where a choice has several.
# An abbreviation is never one: NA may be North America, and OOS out of stock.
_CATCH_ALLS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"others?(?: (?:topic|issue|request|reason|intent|categor|question|type)\w*)?|(?:some|any|"
        r"every)thing else",
        r"none(?: of (?:the above|these|them|the others))?|neither|no match|not listed|n/a|not applicable",
        r"out[ -]of[ -](?:scope|domain)|off[ -]topic|unrelated|irrelevant|misc(?:ellaneous)?|fallback",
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
_YES, _NO = ("yes", "true", "sim", "sí", "oui", "ja"), ("no", "false", "não", "non", "nein")


def yes_and_no(instructions: str, described: Mapping[str, str], *, ordered: bool) -> tuple[str, str] | None:
    """The keys for yes and for no, if those are the only answers."""
    names = {(text if ordered else key).strip().lower(): key for key, text in described.items()}
    yes, no = ([key for name, key in names.items() if name in side] for side in (_YES, _NO))
    return (yes[0], no[0]) if instructions and len(described) == 2 and yes and no else None


def to_options(
    text: str, described: Mapping[str, str], own: Mapping[str, str], *, tuned: bool
) -> HypothesisSet:
    instructions = Instructions.of(text, tuned=tuned)
    catch_all = _catch_all({key: one for key, one in described.items() if key not in own})
    # A catch-all with a description is tested too, as "none: No symptoms" may be an option like any other.
    gists = {
        key: own.get(key) or _gist(key, tidy(described[key]))
        for key in sorted(described)
        if key != catch_all or described[key]
    }
    lead = (tuned and instructions.text) or "This text is about"
    return HypothesisSet(
        by_key={key: (own.get(key) or as_sentence(f"{lead} {gist}"),) for key, gist in gists.items()},
        fallback=catch_all,
        gists=gists,
        has_rule=len(instructions.sentences) > 1,
        doubt=instructions.doubt,
    )


def to_levels(
    text: str, described: Mapping[str, str], own: Mapping[str, str], *, tuned: bool
) -> HypothesisSet:
    instructions = Instructions.of(text, tuned=tuned)
    lead, by_key = instructions.text or "This is", {}
    for place, (key, level) in enumerate(described.items(), 1):
        # A level is tested alone, so its place tells the model what "Medium" or "3" is worth.
        name = tidy(level).rstrip(".") + f" ({place} of {len(described)})" * tuned
        by_key[key] = (own.get(key) or as_sentence(f"{lead} {name}"),)
    return HypothesisSet(by_key=by_key, doubt=instructions.doubt)


def _catch_all(described: Mapping[str, str]) -> str | None:
    keys = sorted(described)
    found = [key for pattern in _CATCH_ALLS for key in keys if pattern.fullmatch(as_words(key))]
    found += [
        key for key in keys if _FITS_NOTHING.search(described[key]) or described[key].lower() == "other"
    ]
    return next(iter(found), None)


def _gist(key: str, description: str) -> str:
    name = as_words(key)
    if not description:
        return name
    lowered = description.lower()
    repeats = all(word in lowered for word in set(name.lower().split()))
    return description if repeats or _OPAQUE.fullmatch(name) else f"{name}: {description}"
