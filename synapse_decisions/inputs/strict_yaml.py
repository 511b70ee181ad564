"""YAML read as JSON values, without YAML's guesses: `yes`, `007` and `12:30` stay text."""

import json
import re
from collections.abc import Callable
from typing import Any, NoReturn

import yaml

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.values import MAX_DEPTH, check_json

MAX_EXPANDED = 4 * 1024 * 1024
"""Roughly the characters that a document may come to once its aliases are written out."""
_NODE_COST = 16
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]+)?|(?P<bare>\.[0-9]+)")
_HASH, _COLON = re.compile(r"\s+#\w"), re.compile(r"\s*:")
_MERGE, _NULL = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:null"


def parse_yaml(data: bytes, what: str, is_text: Callable[[tuple[str, ...]], bool]) -> Any:
    """Duplicate keys, custom tags, and aliases that loop or expand past a limit are errors."""
    try:
        _check_depth(data, what)
        root = yaml.compose(data, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{what} is not valid YAML{line}: {error.problem}. "
            "Indent with spaces, and quote text that holds `: ` or starts with a backtick."
        ) from None
    except (yaml.YAMLError, UnicodeDecodeError):
        raise InputError(f"{what} is not UTF-8 text. Save it as UTF-8.") from None
    value = None if root is None else _Builder(data, what, is_text).build(root, (), 0)
    check_json(value, what)
    return value


def _check_depth(data: bytes, what: str) -> None:
    """Check the depth first: PyYAML's composer recurses in C, where an overflow ends the process."""
    depth = 0
    for event in yaml.parse(data, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{what} is nested more than {MAX_DEPTH} levels deep. Flatten it.")


class _Builder:
    def __init__(self, data: bytes, what: str, is_text: Callable[[tuple[str, ...]], bool]) -> None:
        self._lines = data.decode(json.detect_encoding(data), "replace").splitlines()
        self._what, self._is_text = what, is_text
        self._room = MAX_EXPANDED

    def build(self, node: yaml.Node, keys: tuple[str, ...], depth: int, *, listed: bool = False) -> Any:
        self._spend(node)
        if depth > MAX_DEPTH:
            self._refuse(node, f"it is nested more than {MAX_DEPTH} levels deep, or an alias holds itself")
        if not node.tag.startswith("tag:yaml.org,2002:") or ":python/" in node.tag:
            self._refuse(node, "tags are not supported. Quote text that starts with `!`")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, keys, depth + 1, listed=True) for item in node.value]
        text: str = node.value
        as_typed = self._is_text(keys)
        if node.tag == _NULL and not (listed and as_typed):
            return None
        if getattr(node, "style", None):
            return text
        if as_typed:
            if self._followed_by(node, _HASH):
                self._refuse(
                    node, "`#` would cut this text short. Quote it, or put a space after a comment's `#`"
                )
            return text
        if number := _NUMBER.fullmatch(text):
            return float(text) if number["bare"] else json.loads(text)
        return {"true": True, "false": False}.get(text.lower(), text)

    def _mapping(self, node: yaml.MappingNode, keys: tuple[str, ...], depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        after_text = False
        for key, value in node.value:
            self._spend(key)
            if not isinstance(key, yaml.ScalarNode):
                self._refuse(key, "a key must be plain text")
            if node.flow_style and after_text and not self._followed_by(key, _COLON):
                self._refuse(
                    key,
                    "inside `{ }`, a comma ends the text before it. Quote that text, or add `:` to the key",
                )
            after_text = isinstance(value, yaml.ScalarNode) and bool(value.value) and not value.style
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        self._refuse(key, "`<<` must name a mapping")
                    merged = self.build(source, keys, depth + 1) | merged
            elif key.value in own:
                self._refuse(key, f"the key {key.value[:80]!r} appears more than once")
            else:
                own[key.value] = self.build(value, (*keys, key.value), depth + 1)
        return merged | own

    def _followed_by(self, node: yaml.Node, pattern: re.Pattern[str]) -> bool:
        mark = node.end_mark
        return mark.line < len(self._lines) and bool(pattern.match(self._lines[mark.line], mark.column))

    def _spend(self, node: yaml.Node) -> None:
        self._room -= _NODE_COST + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if self._room < 0:
            self._refuse(node, f"with its aliases written out, it is larger than {MAX_EXPANDED >> 20} MiB")

    def _refuse(self, node: yaml.Node, problem: str) -> NoReturn:
        raise InputError(f"{self._what}, line {node.start_mark.line + 1}: {problem}.")
