"""Which elements a page's own style sheets hide or strike out."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import cssselect2
import tinycss2

MAX_NESTING = 8
_UNSEEN = {
    "display": re.compile("none"),
    "visibility": re.compile("hidden|collapse"),
    "content-visibility": re.compile("hidden"),
    "text-decoration": re.compile(".*line-through.*"),
    "opacity": re.compile(r"0*\.?0+%?"),
    "font-size": re.compile(r"0*\.?0+[a-z%]*"),
    "left": re.compile(r"-\d{4,}[a-z]+"),
    "text-indent": re.compile(r"-\d{4,}[a-z]+"),
}
_NOT_A_WIDE_SCREEN = re.compile(r"print|speech|max-(?:device-)?width|width ?<|prefers-|forced-|portrait|not ")
Declaration = tuple[str, bool, bool]
"""A property, whether it is important, and whether its value keeps the text from a reader."""


class StyleSheets:
    def __init__(self, sheets: Iterable[str]) -> None:
        self._matcher, self._has_rules = cssselect2.Matcher(), False
        for sheet in sheets:
            for rule in _rules(tinycss2.parse_stylesheet(sheet, True, True), 0):
                # A browser too passes over a rule whose selector it does not know.
                with suppress(cssselect2.SelectorError, RecursionError):
                    declared = _declarations(rule.content)
                    for selector in cssselect2.compile_selector_list(rule.prelude) if declared else ():
                        if selector.pseudo_element is None:
                            self._matcher.add_selector(selector, declared)
                            self._has_rules = True

    def settled(self, element: cssselect2.ElementWrapper) -> dict[str, bool]:
        """For each property that the cascade gives this element, whether it keeps the text from a reader."""
        matches = self._matcher.match(element) if self._has_rules else ()
        declared = [one for *_, declarations in matches for one in declarations]
        if style := element.etree_element.get("style"):
            declared += _declarations(style)
        return {name: hides for name, _, hides in sorted(declared, key=lambda one: one[1])}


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
        (
            name,
            one.important,
            bool(_UNSEEN[name].fullmatch(" ".join(tinycss2.serialize(one.value).lower().split()))),
        )
        for one in tinycss2.parse_blocks_contents(block, True, True)
        if one.type == "declaration" and (name := one.lower_name.removesuffix("-line")) in _UNSEEN
    ]
