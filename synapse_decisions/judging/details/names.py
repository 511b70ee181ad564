"""Names, which are taken to be the words with a capital."""

import re
from difflib import SequenceMatcher

from synapse_decisions.text.words import fold

_CAPITALISED = re.compile(r"(^|[.!?:\n]\s*)?\b([A-ZÀ-Þ][^\W_]+(?:-\d+)?)")
_ADJECTIVE = ("ian", "ese", "ish", "ch")
"""Italian is not a misspelling of Italy."""
ALIKE, VERY_ALIKE = 0.65, 0.8
"""The similarity of two spellings. The second is for two words that only open sentences."""


def missing_names(text: str, other: str) -> dict[str, bool]:
    """The names of one text that the other lacks, each with whether it ever stands inside a sentence."""
    known, found = fold(other), dict[str, bool]()
    for match in _CAPITALISED.finditer(text):
        if (name := fold(match[2])) not in known:
            found[name] = found.get(name, False) or match[1] is None
    return found


def has_lookalike_name(source: str, claim: str) -> bool:
    """Whether the claim has Johanna for the source's Joanna. A model takes the two for one name."""
    claimed = missing_names(claim, source)
    return bool(claimed) and any(
        name[0] == other[0]
        and min(len(name), len(other)) > 2
        and name.endswith(_ADJECTIVE) == other.endswith(_ADJECTIVE)
        and abs(len(name) - len(other)) <= 2
        and SequenceMatcher(None, name, other).ratio() >= (ALIKE if inside or other_inside else VERY_ALIKE)
        for other, other_inside in missing_names(source, claim).items()
        for name, inside in claimed.items()
    )
