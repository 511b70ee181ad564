"""Cutting a claim, which may be Markdown, into its sentences, headings, table cells and lines of code."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile
from typing import Literal, NamedTuple

from synapse_decisions.core.errors import InputError
from synapse_decisions.text.language import known_language
from synapse_decisions.text.sentences import ITEM, blocks, sentence_spans, trimmed
from synapse_decisions.text.tables import RULE, named_cells
from synapse_decisions.text.words import WORD

MAX_CLAIM_SENTENCES = 200
FRAGMENT_WORDS = 6
"""A statement of no more words than this may mean little without its lead-in or the question."""
_MARKUP = re.compile(r"^#{1,6} |^> |^[*_](?=\w.*[*_]$)|(?<=[.!?])[*_]$")
_FORMATTING = re.compile(r"(?<!\w)\*\*|\*\*(?!\w)|^ *+(?:```\w*|-{3,}|\*{3,}) *+(?=\r?$)", re.MULTILINE)
"""Bold type's marks, a code block's fences, and rules."""
_CODE = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_BEFORE_STOP = re.compile(r" (?:[,;] )*(?=[.,;:!?](?: |$))")
_VERB = re.compile(r" (?:is|are|was|were|has|have|will|must|can|may) \w")
_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_AFTER_REPLY = r"(?:[.!]?$|[.,;:!] (?!(?<=No\. )\d)| ?[—–] ?| - )"
YES_OR_NO = re.compile(rf"(yes|no|yep|nope|sim|não){_AFTER_REPLY}", re.IGNORECASE)
_ASSENT = re.compile(rf"(sure|of course|certainly|absolutely){_AFTER_REPLY}", re.IGNORECASE)
_POLAR = re.compile(
    r"(?:^|[.,?!] )(?:(?:can|could|will|would)(?! you)|is|are|am|was|were|"
    r"do(?! you know)|does|did|has|have|may|must|should) [^.?!]*+\??\s*$",
    re.IGNORECASE,
)
"""A yes/no question, to which "Of course!" says yes. "Can you tell me…" is a request."""


class Piece(NamedTuple):
    start: int
    end: int
    text: str
    kind: Literal["sentence", "heading", "cell", "code"]
    indent: int | None
    """Of a list's item or a table's row."""


def pieces_of(claim: str, masked: str, question: str | None) -> list[Piece]:
    """`masked` is the claim with spaces in place of its citation marks."""
    pieces = list(_pieces(_FORMATTING.sub(lambda one: " " * len(one[0]), masked)))
    for start, end in (fenced.span() for fenced in islice(_CODE.finditer(claim), MAX_CLAIM_SENTENCES + 1)):
        pieces = [one._replace(kind="code") if start <= one.start < end else one for one in pieces]
    _check_count(max(sum(not introduces(piece) for piece in pieces), sum(map(introduces, pieces))))
    for number, (piece, after) in enumerate(pairwise([*pieces, *pieces[-1:]])):
        if piece.kind == "heading" and piece.indent is not None and (after.indent or 0) <= piece.indent:
            pieces[number] = piece._replace(kind="sentence")  # "2. Rye" is one item among others.
        elif introduces(piece) and after.indent is not None:
            pieces[number] = piece._replace(
                text=_uncounted(claim, piece.text, pieces[number + 1 : number + 100])
            )
    return _with_reply_apart(claim, pieces, question) if question else pieces


def _check_count(count: int) -> None:
    if count > MAX_CLAIM_SENTENCES:
        raise InputError(
            f"The claim has {count:,} sentences; the limit is {MAX_CLAIM_SENTENCES}. Check it in parts."
        )


def _with_reply_apart(claim: str, pieces: list[Piece], question: str) -> list[Piece]:
    """An opening "Yes" stands alone before a whole statement, which may be true while it is not."""
    for number, piece in enumerate(pieces[:3]):
        assent = _ASSENT.match(claim, piece.start, piece.end) if _POLAR.search(question) else None
        if piece.kind == "sentence" and (reply := assent or YES_OR_NO.match(claim, piece.start, piece.end)):
            rest = piece.text[len(reply[0].strip()) :].strip()
            word = "Yes" if assent else reply[1]
            if not rest or (is_fragment(rest) and "." not in reply[0]):
                apart = [piece._replace(text=f"{word}, {rest}" if rest else f"{word}.")]
            else:
                apart = [
                    piece._replace(end=reply.end(1), text=f"{word}."),
                    piece._replace(start=reply.end(), text=rest[0].upper() + rest[1:]),
                ]
            return [*pieces[:number], *apart, *pieces[number + 1 :]]
    return pieces


def _uncounted(claim: str, lead: str, after: list[Piece]) -> str:
    """The lead-in less its count of the items under it, if that is right. No source need state it."""
    items = takewhile(lambda piece: piece.indent is not None, after)
    count = len({claim.rfind("\n", 0, piece.start) for piece in items if piece.indent == after[0].indent})
    if not 2 <= count < 2 + len(_COUNTS):
        return lead
    return re.sub(
        rf"(?<!\S)(?:{count}|{_COUNTS[count - 2]})(?: (?=(?:\w+ )?\w+s\b)|(?=:))", "", lead, count=1
    )


def is_fragment(text: str) -> bool:
    return len(text.split()) <= FRAGMENT_WORDS and not _VERB.search(text)


def introduces(piece: Piece) -> bool:
    return piece.kind == "heading" or piece.text.endswith(":")


def _pieces(claim: str) -> Iterator[Piece]:
    language, has_lines, header = known_language(claim), "\n" in claim.strip(), ""
    for block in blocks(claim):
        body, stop = trimmed(claim, block.start, block.end)
        item = ITEM.match(claim, body)
        # "J. Smith won" opens with an initial, and "12. Mai" with a day: a list has more than one line.
        item = item if item and (not item[0][0].isalnum() or has_lines) else None
        is_row = claim.startswith("|", body)
        indent = body - claim.rfind("\n", 0, body) - 1 if item or is_row else None
        if (
            is_row
            and (rule := RULE.match(claim, stop))
            and claim[rule.end() : rule.end() + 80].lstrip().startswith("|")
        ):
            header = claim[body:stop]
        elif is_row and header:
            for cell, text in named_cells(claim[body:stop], header):
                yield Piece(*trimmed(claim, body + cell.start(), body + cell.end()), _plain(text), "cell", 0)
        else:
            header = ""
            for span in sentence_spans(claim, block._replace(start=item.end() if item else body), language):
                start, end = trimmed(claim, *span)
                if WORD.search(text := _plain(claim[start:end])):
                    yield Piece(start, end, text, "heading" if block.level else "sentence", indent)


def _plain(text: str) -> str:
    return _BEFORE_STOP.sub("", _MARKUP.sub("", " ".join(text.split())))
