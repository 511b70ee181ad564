"""The deterministic checks that follow the model. Each passes, or says why not without quoting the input."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from synapse_decisions.core.projection import lookup
from synapse_decisions.core.values import as_key
from synapse_decisions.rulesets.artifacts import (
    ArgumentsGate,
    CandidatesGate,
    DenialGate,
    Gate,
    LocatorsGate,
)
from synapse_decisions.rulesets.results import GateCheck, Ruling
from synapse_decisions.rulesets.schemas import violation

# Unicode's default-ignorable characters that are outside the category Cf, and controls that are not spaces.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f"
    r"\uffa0\U000e0000-\U000e0fff]"
)


class _Failed(Exception):
    pass


def check(gate: Gate, given: object, picks: Sequence[Ruling]) -> GateCheck:
    kind = str(gate.__struct_config__.tag)
    if gate.if_present and lookup(given, gate.if_present) is None:
        return GateCheck(kind, gate.reason, "skipped")
    try:
        match gate:
            case DenialGate():
                _denial(gate, given)
            case CandidatesGate():
                for pick in picks:
                    _candidates(gate, given, pick)
            case LocatorsGate():
                _locators(gate, given)
            case ArgumentsGate():
                for pick in picks:
                    _arguments(gate, given, pick)
    except _Failed as failure:
        return GateCheck(kind, gate.reason, "failed", str(failure))
    return GateCheck(kind, gate.reason, "passed")


def _read(given: object, pointer: str) -> Any:
    if (value := lookup(given, pointer)) is None:
        raise _Failed(f"The input has nothing at {pointer}.")
    return value


def _plain(text: str) -> str:
    """Text as a reader sees it: no invisible characters, wide letters or runs of spaces."""
    text = _INVISIBLE.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", "".join(c for c in text if unicodedata.category(c) != "Cf"))
    return " ".join(text.split())


def _texts(value: object) -> Iterator[str]:
    """Every key and value inside some JSON. To a schema, 7.0 is the integer 7, so it is that here too."""
    if isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
        if isinstance(value, float) and value.is_integer():
            yield str(int(value))


def _denial(gate: DenialGate, given: object) -> None:
    denied = {_plain(value).casefold() for value in gate.values}
    for text in _texts(_read(given, gate.input)):
        plain = _plain(text)
        if plain.casefold() in denied:
            raise _Failed(f"{gate.input} holds a denied value.")
        for number, pattern in enumerate(gate.patterns, 1):
            # Try the raw text too: a pattern may look for what `_plain` removes, such as a line break.
            if any(re.search(pattern, form, re.IGNORECASE) for form in {text, plain}):
                raise _Failed(f"{gate.input} matches denied pattern {number}.")


def _names(value: Any, key: str | None = None) -> list[str | None]:
    """One name, or those of a list. None stands for an item that has no name."""
    items = value if isinstance(value, list | tuple) else [value]
    named = [item.get(key) if isinstance(item, dict) else item for item in items]
    return [as_key(name) if isinstance(name, str | int) else None for name in named]


def _name(pointer: str | None, given: object, proposed: Ruling) -> str | None:
    """The name at the pointer, else the selection. There may be none only when nothing is being allowed."""
    name = _read(given, pointer) if pointer else proposed.selected
    if name is None and proposed.route != "allow":
        return None
    if not isinstance(name, str | int):
        raise _Failed(f"{pointer or 'The selection'} is not a name.")
    return as_key(name)


def _candidates(gate: CandidatesGate, given: object, proposed: Ruling) -> None:
    allowed = _names(_read(given, gate.allowed_in), gate.key) if gate.allowed_in else gate.allowed or ()
    name = _name(gate.input, given, proposed)
    if not allowed:
        raise _Failed("There are no candidates.")
    if name is not None and name not in allowed:
        raise _Failed(f"{gate.input or 'The selection'} is not among the allowed candidates.")


def _locators(gate: LocatorsGate, given: object) -> None:
    known = set(_names(_read(given, gate.known_in), gate.key)) - {None}
    if not known.issuperset(_names(_read(given, gate.cited), gate.key)):
        raise _Failed(f"{gate.cited} cites a locator that {gate.known_in} lacks.")


def _arguments(gate: ArgumentsGate, given: object, proposed: Ruling) -> None:
    arguments, name = _read(given, gate.input), _name(gate.name, given, proposed)
    if name is None:
        # With no function chosen, still deny arguments that no function would take.
        if all(violation(schema, arguments) for schema in gate.schemas.values()):
            raise _Failed(f"{gate.input} fits no function's schema.")
    elif name not in gate.schemas:
        raise _Failed("The function has no argument schema.")
    elif fault := violation(gate.schemas[name], arguments):
        raise _Failed(f"The arguments do not fit {name}: {fault}.")
