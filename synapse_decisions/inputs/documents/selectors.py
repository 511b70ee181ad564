"""Matching CSS selectors in one pass down a page.

The library searches back through ancestors and siblings, which takes exponential time on a deep page. Here it
tests one element at a time, and each element hands on how far every selector has got.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import cssselect2
import tinycss2

T = TypeVar("T")
_COMBINATORS = (">", "+", "~")
_SEARCHING = ("has", "lang", "nth-last-of-type")
"""These pseudo-classes search the page again for each element, so their rules are passed over."""


@dataclass(slots=True)
class Context:
    """The steps that were matched around an element's children, by the combinator that reaches them."""

    reached: dict[str, set[int]] = field(default_factory=lambda: {one: set() for one in (" ", *_COMBINATORS)})


class Selectors(Generic[T]):
    def __init__(self) -> None:
        self._matcher = cssselect2.Matcher()
        self._steps: list[tuple[str | None, tuple[Any, T] | None]] = []
        """For each compound selector, the combinator before it and, for a last one, the rank and payload."""

    def add(self, tokens: Sequence[Any], payload: T) -> None:
        """As in a browser, a selector that cannot be read matches nothing."""
        for parts in _split(tokens):
            try:
                compiled = [cssselect2.compile_selector_list(compound)[0] for _, compound in parts]
            except (cssselect2.SelectorError, SyntaxError, RecursionError):
                continue
            if any(one.pseudo_element or one.never_matches for one in compiled):
                continue
            rank = (
                [sum(column) for column in zip(*(one.specificity for one in compiled), strict=True)],
                len(self._steps),
            )
            for (combinator, _), one in zip(parts, compiled, strict=True):
                self._matcher.add_selector(one, len(self._steps))
                self._steps.append((combinator, (rank, payload) if one is compiled[-1] else None))

    def match(self, element: cssselect2.ElementWrapper, context: Context) -> tuple[list[T], Context]:
        """The payloads from the weakest to the strongest, and the context of the element's own children.

        Siblings must be matched in order, with their parent's one context.
        """
        if not self._steps:
            return [], context
        reached = context.reached
        here = {
            step
            for *_, step in self._matcher.match(element)
            if (combinator := self._steps[step][0]) is None or step - 1 in reached[combinator]
        }
        reached["+"] = here
        reached["~"] |= here
        above = reached[" "] if here <= reached[" "] else reached[" "] | here
        found = sorted((end for step in here if (end := self._steps[step][1])), key=lambda end: end[0])
        return [payload for _, payload in found], Context({" ": above, ">": here, "+": set(), "~": set()})


def _split(tokens: Sequence[Any]) -> Iterator[list[tuple[str | None, list[Any]]]]:
    """Each selector of a list, as its compound selectors with the combinator before each."""
    parts: list[tuple[str | None, list[Any]]] = []
    pending: str | None = None
    token: Any
    for token in (*tokens, ","):
        if token == ",":
            if parts and not any(_searches(one) for _, compound in parts for one in compound):
                yield parts
            parts, pending = [], None
        elif token.type == "whitespace" or token in _COMBINATORS:
            pending = (pending or " ") if token.type == "whitespace" else token.value
        elif pending or not parts:
            parts.append((pending if parts else None, [token]))
            pending = None
        else:
            parts[-1][1].append(token)


def _searches(token: Any) -> bool:
    if token.type != "function":
        return False
    inner = tinycss2.serialize(token.arguments).split(",")
    has_combinator = not token.lower_name.startswith("nth") and any(
        set(" >+~") & set(one.strip()) for one in inner
    )
    return token.lower_name in _SEARCHING or has_combinator
