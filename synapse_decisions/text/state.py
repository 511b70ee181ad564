"""Structured values as text that a model can read."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

MAX_REPEATED_LABEL = 60
"""A longer name becomes a heading, so that the text grows no faster than the value."""
_SPEAKERS = ("role", "speaker", "author", "from")
_SPEECH = ("content", "text", "message")


def as_words(name: str) -> str:
    """`card_not_working`, `cardNotWorking` and `CARD-NOT-WORKING` all read "card not working"."""
    if " " not in name.strip():
        if "_" in name or len(name) > 4:
            name = name.lower() if name.isupper() else name
        name = re.sub(r"(?<=[a-z]{2})[A-Z](?=[a-z])", lambda match: " " + match[0].lower(), name)
        name = re.sub(r"(?<=[^\W\d])[-.:](?=[^\W\d]{2})", " ", name)
    return " ".join(name.replace("_", " ").split()) or name


def render(value: Any, label: str = "") -> str:
    """One "name: value" line for each field, sorted, so that key order never matters. Nothing is left out."""
    if isinstance(value, str) and not label:
        return value
    return "\n".join(_lines(value, label))


class Renderer:
    """Renders each part of one request once, however many of its questions read that part."""

    def __init__(self) -> None:
        self._texts: dict[tuple[int, str], tuple[object, str]] = {}

    def __call__(self, value: Any, label: str = "") -> str:
        key = id(value), label
        if key not in self._texts:
            self._texts[key] = value, render(value, label)  # Holding the value keeps its id its own.
        return self._texts[key][1]


def _lines(value: Any, label: str) -> Iterator[str]:
    if len(label) > MAX_REPEATED_LABEL and isinstance(value, Mapping | list | tuple):
        yield f"{label}:"
        label = ""
    if isinstance(value, Mapping) and value:
        speaker = next((key for key in _SPEAKERS if isinstance(value.get(key), str)), None)
        speech = next((key for key in _SPEECH if isinstance(value.get(key), str)), None)
        if speaker and speech and len(value) == 2:
            yield f"{value[speaker]}: {value[speech]}"
            return
        for key in sorted(value):
            yield from _lines(value[key], f"{label} {as_words(key)}".strip())
    elif isinstance(value, list | tuple) and not all(map(_is_brief, value)):
        for item in value:
            yield from _lines(item, label)
    else:
        text = ", ".join(map(_scalar, value)) if isinstance(value, list | tuple) and value else _scalar(value)
        yield f"{label}: {text}" if label else text


def _is_brief(value: Any) -> bool:
    return value.count(" ") < 3 if isinstance(value, str) else not isinstance(value, Mapping | list | tuple)


def _scalar(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if value or value == 0 else "none"
