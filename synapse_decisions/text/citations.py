"""An answer's citation marks, and the sources that they point to."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from synapse_decisions.text.language import FUNCTION_WORDS

_NOUN = r"(?:source|doc(?:ument)?|passage|chunk|context|excerpt|ref(?:erence)?|citation|cite|fonte)s?"
_BRACKETS = re.compile(
    r"\[\^?([^\[\]\n]{1,200})\](?:\((?:http|#)[^()\s]*\))?|\(([^()\n]{1,200})\)|【([^【】\n]{1,200})】"
)
_PREFIX = re.compile(
    rf"(?:see |(?:as )?(?:[a-z]+ed )?(?:from|in|per) )?{_NOUN}(?![a-z])[ _:#.-]{{0,2}}", re.IGNORECASE
)
_SEPARATOR = re.compile(r"\s*[,;&]\s*(?:and )?| and ")
_NUMBERS = re.compile(r"(\d{1,3})(?: ?[-–] ?(\d{1,2})|:\d{1,3})?")
_MENTION = re.compile(
    rf"\b{_NOUN} ?#?(\d{{1,2}}(?:(?:, | and |, and | & )\d{{1,2}})*)\b(?![.,]\d)", re.IGNORECASE
)
_ONLY_CITING = ("passage", "chunk", "excerpt")
_WORD_BEFORE = re.compile(r"(\w+|=) ?$")
_LAST_NUMBER = re.compile(rf"(?:{_NOUN}[ _#-]?)?(\d{{1,3}})", re.IGNORECASE)


class Mark(NamedTuple):
    start: int
    end: int
    ids: tuple[str | None, ...]
    """The sources that it cites. None stands for a number that no source has."""


class Citable:
    """The sources of one request, as an answer can name them."""

    def __init__(self, ids: Sequence[str] = (), order: Sequence[str] = ()) -> None:
        """`order` lists the ids that numbers count through. Without it, a bare number cites nothing."""
        paths = [] if order else [(PurePath(one), one) for one in ids]
        self._by_name = {part: one for path, one in paths for part in (path.stem, path.name)}
        is_list = list(order) == [str(position) for position in range(len(order))]
        if not is_list or not order:
            self._by_name |= {one: one for one in (*ids, *order)}
        own = {int(found[1]): one for one in order if (found := _LAST_NUMBER.fullmatch(one))}
        self._by_number = own if own and not is_list else dict(enumerate(order, 1))

    def marks(self, claim: str) -> Iterator[Mark]:
        """Such as [2], [doc2], (Source 2), 【2†source】 and [faq]."""
        for found in _BRACKETS.finditer(claim):
            square, curved, wide = found.groups()
            number, dagger, name = (square or curved or wide).strip().partition("†")
            if dagger and (name in self._by_name or ":" in number):  # 【4:0†…】 counts a message's searches.
                yield Mark(*found.span(), (self._by_name[name],) if name in self._by_name else ())
            elif (ids := self._ids(number, bare_numbers=not curved)) is not None and not (
                square and _is_claimed(claim, found)
            ):
                yield Mark(*found.span(), ids)

    def mentioned(self, framing: str) -> list[str | None]:
        """The sources that words such as "According to passage 1" name."""
        return [one for found in _MENTION.finditer(framing) for one in self._ids(found[1]) or ()]

    def unnumbered(self, text: str) -> tuple[str, list[str | None]]:
        """The text with "the source" for "passage 2", and what that named. "Document 2" may be a fact."""
        mentions = [one[0] for one in _MENTION.finditer(text) if one[0].lower().startswith(_ONLY_CITING)]
        for mention in mentions:
            text = text.replace(mention, "The source" if text.startswith(mention) else "the source", 1)
        return text, self.mentioned(" ".join(mentions))

    def _ids(self, inside: str, *, bare_numbers: bool = True) -> tuple[str | None, ...] | None:
        """None if this is no citation."""
        ids: list[str | None] = []
        for part in [inside] if inside in self._by_name else _SEPARATOR.split(inside):
            prefix = _PREFIX.match(part)
            rest, bare_numbers = part[prefix.end() :] if prefix else part, bare_numbers or bool(prefix)
            name = next((one for one in (part, rest) if one in self._by_name), None)
            if name is not None and (bare_numbers or not name.isdigit()):
                ids.append(self._by_name[name])
            elif bare_numbers and (numbers := _NUMBERS.fullmatch(rest)):
                cited = range(int(numbers[1]), max(int(numbers[1]), int(numbers[2] or 0)) + 1)
                ids += map(self._by_number.get, cited if self._by_number else ())
            else:
                return None
        return tuple(ids)


def _is_claimed(claim: str, brackets: re.Match[str]) -> bool:
    """Whether the brackets are part of what is said, as in "The ports are [80, 443]." or "row[2]"."""
    before = _WORD_BEFORE.search(claim, max(0, brackets.start() - 30), brackets.start())
    if not before or brackets[1].strip("0123456789, "):
        return False
    if before[1] == "=" or before[1].lower() in ("is", "are", "was", "were"):
        return True
    is_attached = not before[0].endswith(" ") and re.match(r"`| [a-z=]", claim[brackets.end() :][:2])
    return bool(is_attached) or (
        before[1].lower() in FUNCTION_WORDS and max(map(len, brackets[1].split())) > 2
    )
