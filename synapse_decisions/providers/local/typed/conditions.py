"""A noul's instructions, criteria and own hypotheses, as statements for and against."""

import re
from collections.abc import Mapping
from dataclasses import replace

from synapse_decisions.core.errors import InputError
from synapse_decisions.providers.local.typed.hypotheses import Condition
from synapse_decisions.providers.local.typed.statements import (
    Statement,
    is_condition,
    sentences,
    to_statement,
)

_EMPTY = re.compile(
    r"\W*+(?:yes|no|true|false|otherwise|(?:(?:any|every)thing )?else|(?:all|any) other cases?|"
    r"it (?:is|does|has)(?: not|n't)?)?\W*",
    re.I,
)
_ECHO = re.compile(r"^(?:yes|no|true|false)(?: ?[,:] ?| [-–—] | (?=if |when ))(?=\w)", re.I)
_FOR_NO = re.compile(r"(?:\w+ ){0,3}?[\"']?(?:false|no)[\"']?,? (?:if|when)\b", re.I)
_ONLY_IF = re.compile(r"(?:\w+ ){0,3}?[\"']?(?:true|yes)[\"']? only (?:if|when)\b", re.I)
_OPEN = re.compile(
    r"(?:what|which|who|why|how)\b(?! (?:is the (?:probability|likelihood|chance)|likely is it))", re.I
)
_BACKGROUND = re.compile(r"(?:you are|you're|you will|act as|read|consider|note|ignore)\b", re.I)
SEVERAL_QUESTIONS = "The instructions ask several questions, and the local model reads one. Ask each alone."


def to_condition(instructions: str, criteria: Mapping[str, str], own: Mapping[str, str]) -> Condition:
    if len(own) == 2:
        return Condition(
            supporting=(Statement(own["true"]),), opposing=(Statement(own["false"]),), rivals=True
        )
    if own:
        [(key, text)] = own.items()
        return Condition(supporting=(Statement(text, reversed=key == "false"),))
    main, others = _main_sentence(instructions)
    supporting, required, opposing, unread = [], [], [], []
    for text in others:
        if _FOR_NO.match(text):
            opposing.append(_opposite(to_statement(text)))
        elif _ONLY_IF.match(text):
            required.append(to_statement(text))
        elif is_condition(text) and not text.endswith("?"):
            supporting.append(to_statement(text))
        else:
            unread.append(text)
    for key, side in (("true", supporting), ("false", opposing)):
        for text in sentences(criteria.get(key, "")):
            if not _EMPTY.fullmatch(text):
                side.append(to_statement(_ECHO.sub("", text)))
    if main and not (_OPEN.match(main) and (supporting or opposing)):
        supporting.insert(0, to_statement(main))
    # "No urgency is expressed" holds of almost any text, so test its opposite, which is informative.
    supporting += [_opposite(statement) for statement in opposing if statement.reversed]
    opposing = [statement for statement in opposing if not statement.reversed]
    if not supporting and opposing:
        supporting.append(_opposite(opposing.pop(0)))
    if not supporting:
        raise InputError("A yes/no question does not say what to look for. Give it instructions.")
    return Condition(
        supporting=tuple(dict.fromkeys(supporting)),
        required=tuple(required),
        opposing=tuple(opposing),
        doubt=SEVERAL_QUESTIONS if any(text.endswith("?") for text in unread) else None,
        notes=unread_notes(unread),
    )


def unread_notes(unread: list[str]) -> tuple[str, ...]:
    return (f"The local model did not read this part of the question: {' '.join(unread)}",) * bool(unread)


def _main_sentence(instructions: str) -> tuple[str, list[str]]:
    parts = sentences(instructions)
    main = min(
        parts,
        key=lambda text: (not text.endswith("?"), not is_condition(text), bool(_BACKGROUND.match(text))),
        default="",
    )
    return main, [text for text in parts if text != main]


def _opposite(statement: Statement) -> Statement:
    return replace(statement, reversed=not statement.reversed, denial=None)
