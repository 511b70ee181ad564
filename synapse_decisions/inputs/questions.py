"""Questions files, in JSON or YAML."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.question_format import parse_questions
from synapse_decisions.core.questions import Question
from synapse_decisions.core.values import parse_json

MAX_FILE_BYTES = 1024 * 1024
_TEXT_FIELDS = ("instructions", "criteria", "hypotheses", "claim")


def load_questions(path: str | os.PathLike[str]) -> dict[str, Question]:
    """The questions in a file, by id. Keys and option names are the strings as typed: `yes`, `007`."""
    return parse_questions(load_document(path, is_text=_is_wording), str(path))


def questions_in(name: str, data: bytes) -> dict[str, Question]:
    """The same for a file's bytes."""
    return parse_questions(_parse(name, data, _is_wording), name)


def load_document(
    path: str | os.PathLike[str], *, is_text: Callable[[tuple[str, ...]], bool] = lambda _: False
) -> Any:
    """A JSON or YAML file as JSON values. `is_text` names, by their keys, YAML values to keep as typed."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return _parse(str(path), data, is_text)


def _parse(path: str, data: bytes, is_text: Callable[[tuple[str, ...]], bool]) -> Any:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
    suffix = Path(path).suffix.lower()
    if suffix == ".json" or (suffix not in (".yaml", ".yml") and re.match(rb'\s*\{\s*"', data)):
        return parse_json(data, path)
    from synapse_decisions.inputs.strict_yaml import parse_yaml

    return parse_yaml(data, path, is_text)


def _is_wording(keys: tuple[str, ...]) -> bool:
    """Whether the value is a question's own wording, rather than a setting or data nested inside it."""
    if keys[-1:] in (("threshold",), ("max_dispersion",), ("with_confidence",)) and len(keys) <= 2:
        return False
    return any(key in _TEXT_FIELDS for key in keys[-2:]) or keys[-3:-2] == ("examples",)
