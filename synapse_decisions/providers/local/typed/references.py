"""Backticked names, which point at a part of the state or of structured instructions."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.core.projection import lookup
from synapse_decisions.core.questions import Choice, Noul, Score
from synapse_decisions.core.values import Content, is_blank, texts_in
from synapse_decisions.text.state import Renderer, as_words

MAX_NAME = 200
NAME = re.compile(rf"`([^`\n]{{1,{MAX_NAME}}})`")
_MENTION = re.compile(rf"(\b(?:the|this) )?{NAME.pattern}( field\b)?", re.I)
_SUPPORT = (
    re.compile(
        r"does (?:the )?`(?P<source>[^`]+)` (?:support|entail|imply|confirm) (?:the )?`(?P<claim>[^`]+)`",
        re.I,
    ),
    re.compile(
        r"(?:is|does) (?:the )?`(?P<claim>[^`]+)` (?:fully )?(?:(?:supported|entailed|implied|backed) by|"
        r"grounded in|faithful to|follow from|true,? (?:given|according to)) (?:the )?`(?P<source>[^`]+)`",
        re.I,
    ),
)
_MISSING = object()
SURELY_TOO_LONG = 2 * MAX_TEXT_BYTES
"""With this many characters, no pair can hold a premise, even without its fields' names."""
MIN_PROSE_WORDS = 4
"""A value with fewer words means little without its field's name, as in "status: shipped"."""


@dataclass(frozen=True, slots=True)
class Focus:
    """The part of the state that a question is about."""

    premise: str
    names: tuple[tuple[str, str], ...] = ()
    """What to write in place of each backticked name that was found."""
    notes: tuple[str, ...] = ()


def find(value: object, name: str) -> Any:
    """The value at a path such as `order.items[0].name`, or `_MISSING`."""
    if len(name) > MAX_NAME:
        return _MISSING
    path = re.sub(r"\[[\"']?([^]\"']*)[\"']?]", r".\1", name.strip()).lstrip("$.")
    for field in (name, path, path.removeprefix("state.")):
        if (found := lookup(value, field, _MISSING)) is not _MISSING:
            return found
    return _MISSING


def mentions_in(question: Noul | Choice | Score) -> Counter[str]:
    texts = texts_in([question.instructions, question.criteria, question.hypotheses])
    return Counter(name for text in texts for name in NAME.findall(text))


def named_in(state: Content, question: Noul | Choice | Score) -> dict[str, Any]:
    """The parts of the state that `focus` would select."""
    own = question.instructions if isinstance(question.instructions, Mapping) else None
    found = {name: find(state, name) for name in mentions_in(question) if find(own, name) is _MISSING}
    return {name: value for name, value in found.items() if value is not _MISSING}


def focus(
    state: Content, instructions: Content | None, mentions: Mapping[str, int], render: Renderer, room: int
) -> Focus:
    """Resolve each name: in the instructions first, since their fields are the question's own.

    Written out at every mention, those fields may add `room` characters to the question.
    """
    parts: dict[str, Any] = {}
    texts: list[str] = []
    wording: dict[str, str] = {}
    notes, size = [], 0
    for name in sorted(mentions):
        if isinstance(instructions, Mapping) and (value := find(instructions, name)) is not _MISSING:
            wording[name] = render(value).rstrip(".")
            if (room := room - len(wording[name]) * mentions[name]) < 0:
                raise InputError(
                    "A question grows too long when its backticked names are written out. "
                    "Shorten the fields that they name, or mention them less often."
                )
        elif (value := find(state, name)) is not _MISSING:
            parts[name] = value
            texts.append(text := render(value, _label(name)))
            if (size := size + len(text)) > SURELY_TOO_LONG:
                return Focus(text if len(text) > SURELY_TOO_LONG else "\n".join(texts))
            notes += [f"`{name}` is empty."] * is_blank(value)
        else:
            notes.append(
                f"`{name}` names nothing in the state or the instructions, so it was read as plain text."
            )
    if len(parts) == 1 and _is_prose(only := next(iter(parts.values()))):
        [name] = parts
        wording[name] = "this text"
        return Focus(only, tuple(wording.items()), tuple(notes))
    wording |= {name: f"the {_label(name)}" for name in parts}
    return Focus("\n".join(texts) or render(state), tuple(wording.items()), tuple(notes))


def substitute(text: str, names: Mapping[str, str]) -> str:
    """Put words in place of backticked names. One that named nothing just loses its backticks."""

    def words(match: re.Match[str]) -> str:
        found = names.get(match[2])
        if found and found.startswith(("the ", "this ")):
            return found
        return f"{match[1] or ''}{found or match[2]}{match[3] or ''}"

    return _MENTION.sub(words, text)


def claim_and_source(state: Content, wording: str, render: Renderer) -> tuple[str, str, str] | None:
    """For "Is `answer` supported by `context`?": the claim's name, the claim and the source."""
    for pattern in _SUPPORT:
        if match := pattern.fullmatch(wording.strip(" ?.")):
            claim, source = find(state, match["claim"]), find(state, match["source"])
            if (
                isinstance(claim, str)
                and source is not _MISSING
                and all(len(render(part)) > SURELY_TOO_LONG or not is_blank(part) for part in (claim, source))
            ):
                return match["claim"], claim, render(source)
    return None


def _label(name: str) -> str:
    return " ".join(as_words(part) for part in re.findall(r"[\w-]+", name) if not part.isdecimal()) or "item"


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and len(value.split(maxsplit=MIN_PROSE_WORDS)) >= MIN_PROSE_WORDS
