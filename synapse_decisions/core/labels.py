"""Labels as people type them, turned into the keys of a question's answers."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.values import as_key

if TYPE_CHECKING:
    from synapse_decisions.core.questions import Question

NOT_SUPPORTED = "not_supported"
"""The label that stands for both `contradicts` and `insufficient` in a binary evidence file."""

_YES, _NO = ("yes", "y", "true", "t", "1"), ("no", "n", "false", "f", "0")
_NOUL = {"true": _YES, "false": _NO}
_RELATION = {
    "supports": ("support", "supported", "entails", "entailment", *_YES),
    "contradicts": ("contradict", "contradicted", "contradiction", "refutes", "refuted"),
    "insufficient": ("neutral", "not enough info", "nei"),
    NOT_SUPPORTED: ("unsupported", "not entailment", *_NO),
}
_LISTED = 12


def cell_text(value: object) -> str:
    """A cell as it would be typed, whatever type the file gave it."""
    return as_key(int(value) if isinstance(value, float) and value.is_integer() else value)


class LabelReader:
    """Exact keys come first. Other spellings count only where they can mean just one label."""

    def __init__(self, question: "Question") -> None:
        names: dict[str, Iterable[str]] = {}
        levels = getattr(question, "criteria", ()) if question.type == "score" else ()
        if question.type == "relation":
            names |= _RELATION
        elif question.type == "noul":
            names |= _NOUL
        names |= {str(index): [level] for index, level in enumerate(levels) if isinstance(level, str)}
        self._keys = dict.fromkeys([*question.keys, *names])
        self._meanings: dict[str, set[str]] = {}
        for key in self._keys:
            for spelling in (key, *names.get(key, ())):
                self._meanings.setdefault(_folded(spelling), set()).add(key)
        self._expected = ", ".join(list(self._keys)[:_LISTED]) + ", ..." * (len(self._keys) > _LISTED)
        if levels:
            self._expected += " (levels count from 0), or a level's name"
            # On a scale whose levels are named "1" to "5", a label means the name, not the index.
            if all(isinstance(level, str) and _folded(level).isdecimal() for level in levels):
                self._keys = {}
                self._meanings = {_folded(str(level)): {key} for key, [level] in names.items()}
                self._expected = ", ".join(self._meanings)

    def spelling(self, key: str) -> str:
        """A label that `read` takes for this key."""
        return (
            key if key in self._keys else next(name for name, keys in self._meanings.items() if keys == {key})
        )

    def read(self, label: object) -> str:
        text = cell_text(label)
        if text in self._keys:
            return text
        meanings = self._meanings.get(_folded(text), set())
        if len(meanings) == 1:
            return next(iter(meanings))
        if meanings:
            raise InputError(f"The label {text!r} could be any of {sorted(meanings)}. Type it exactly.")
        raise InputError(f"The label {text[:40]!r} is not known. Use one of: {self._expected}.")


def _folded(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    return re.sub(r"(?<=\d)[.,]0+$", "", re.sub(r"(?<=\S)[\s_-]+", " ", folded))
