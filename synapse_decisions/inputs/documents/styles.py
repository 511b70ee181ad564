"""Which elements a page's own style sheets hide or strike out."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import tinycss2
from cssselect2 import ElementWrapper

from synapse_decisions.inputs.documents.selectors import Context, Selectors

MAX_NESTING = 8
ZERO = re.compile(r"0*\.?0+[a-z%]*")
_FAR_LEFT = re.compile(r"-(?:999|\d{4,})[a-z]+")
_UNSEEN = {
    "display": re.compile("none"),
    "visibility": re.compile("hidden|collapse"),
    "content-visibility": re.compile("hidden"),
    "text-decoration": re.compile(".*line-through.*"),
    "opacity": ZERO,
    "left": _FAR_LEFT,
    "text-indent": _FAR_LEFT,
}
_READ = {*_UNSEEN, "font-size", "height", "max-height", "overflow", "color", "background-clip"}
_NOT_A_WIDE_SCREEN = re.compile(r"print|speech|max-(?:device-)?width|width ?<|prefers-|forced-|portrait|not ")
Declaration = tuple[str, bool, str]
"""A property, whether it is important, and its value."""


class StyleSheets:
    def __init__(self, sheets: Iterable[str]) -> None:
        self._selectors = Selectors[list[Declaration]]()
        for sheet in sheets:
            for rule in _rules(tinycss2.parse_stylesheet(sheet, True, True), 0):
                if declared := _declarations(rule.content):
                    self._selectors.add(rule.prelude, declared)

    def style(self, element: ElementWrapper, context: Context) -> tuple[dict[str, str], Context]:
        """The values that the cascade gives this element, and the context of its children."""
        matches, inner = self._selectors.match(element, context)
        declared = [one for declarations in matches for one in declarations]
        if style := element.etree_element.get("style"):
            declared += _declarations(style)
        return {name: value for name, _, value in sorted(declared, key=lambda one: one[1])}, inner


def hides(style: Mapping[str, str]) -> bool:
    """Whether a reader cannot see the element's text, or sees it struck out."""
    is_flat = any(ZERO.fullmatch(style.get(name, "")) for name in ("height", "max-height"))
    is_clear = style.get("color") == "transparent" and style.get("background-clip") != "text"
    return (
        is_clear
        or (is_flat and style.get("overflow") in ("hidden", "clip"))
        or any(_UNSEEN[name].fullmatch(value) for name, value in style.items() if name in _UNSEEN)
    )


def is_for_screen(media: str) -> bool:
    return not all(_NOT_A_WIDE_SCREEN.search(query) for query in media.lower().split(","))


def _rules(nodes: Iterable[Any], depth: int) -> Iterator[Any]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield node
        elif node.type == "at-rule" and node.content and depth < MAX_NESTING:
            name = node.lower_at_keyword
            if name in ("layer", "supports") or (
                name == "media" and is_for_screen(tinycss2.serialize(node.prelude))
            ):
                yield from _rules(tinycss2.parse_rule_list(node.content, True, True), depth + 1)


def _declarations(block: Any) -> list[Declaration]:
    return [
        (name, one.important, " ".join(tinycss2.serialize(one.value).lower().split()))
        for one in tinycss2.parse_blocks_contents(block, True, True)
        if one.type == "declaration"
        and (name := one.lower_name.removesuffix("-line").removeprefix("-webkit-")) in _READ
    ]
