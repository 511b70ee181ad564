"""Splitting a claim into the statements that are judged, each of which can be read by itself."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from synapse_decisions.core.errors import InputError
from synapse_decisions.text.anaphora import opens_with_pronoun, resolved
from synapse_decisions.text.language import FUNCTION_WORDS, known_language
from synapse_decisions.text.sentences import ITEM, blocks, sentence_spans, trimmed
from synapse_decisions.text.words import WORD, fold

MAX_CLAIM_SENTENCES = 200
MAX_CLAIM_CHARACTERS = 100_000
_MARKUP = re.compile(r"^#{1,6} |(?<!\w)\*\*|\*\*(?!\w)")
_CITATIONS = re.compile(r"(?:(\b\w+|=) ?| ?)(?:\[\^?\d{1,3}(?:, ?\d{1,3})*\]){1,20}(?=[.,;:]|$| [A-Z])")
_RULE = re.compile(r"\s*\|[ :]*-[-|: ]*(?:[\r\n]|$)")
_FRAMING = frozenset(
    """a according answer are article based below brief certainly concise core covering described document
    documents following given here in information is key main of on overview passage pieces points provided s
    solely sources summary sure text the to aqui esta resumo resposta o um do texto""".split()  # noqa: SIM905
)


class ClaimSentence(NamedTuple):
    start: int
    end: int
    text: str


class _Piece(NamedTuple):
    statement: ClaimSentence
    introduces: bool
    indent: int | None
    """Of a list's item or a table's row."""


def statements(claim: str) -> list[ClaimSentence]:
    """A heading or lead-in is judged with what follows it, unless it is a formula such as "Summary:"."""
    if len(claim) > MAX_CLAIM_CHARACTERS:
        raise InputError(f"The claim has over {MAX_CLAIM_CHARACTERS:,} characters. Check it in parts.")
    pieces = list(_pieces(claim))
    if (count := 1 + sum(not piece.introduces for piece in pieces[:-1])) > MAX_CLAIM_SENTENCES:
        raise InputError(
            f"The claim has {count:,} sentences; the limit is {MAX_CLAIM_SENTENCES}. Check it in parts."
        )
    found: list[ClaimSentence] = []
    anchor = ""
    leads: list[tuple[int, str]] = []  # Each with the indent of the item that it is, or -1.
    waiting: ClaimSentence | None = None
    for number, (piece, introduces, indent) in enumerate(pieces, 1):
        if not waiting:
            leads = _still_open(leads, pieces[number - 1], pieces[number - 2])
        if introduces and number < len(pieces):
            if not _FRAMING.issuperset(WORD.findall(fold(piece.text))):
                leads.append((-1 if indent is None else indent, f"{piece.text.rstrip(':')}: "))
                waiting = waiting or piece
            continue
        text = piece.text
        if anchor and opens_with_pronoun(text):
            named = resolved(text, anchor)
            text, anchor = named or f"{anchor} {text}", named or anchor
        else:
            anchor = text
        found.append(
            ClaimSentence((waiting or piece).start, piece.end, "".join(one for _, one in leads) + text)
        )
        waiting = None
    return found or [ClaimSentence(*trimmed(claim, 0, len(claim)), claim.strip())]


def _still_open(leads: list[tuple[int, str]], piece: _Piece, before: _Piece) -> list[tuple[int, str]]:
    """A lead-in holds for the items further in, or where there are none, for those beside it."""
    if piece.indent is None:
        return []
    ends_its_level = piece.introduces or piece.indent < (before.indent or 0)
    return [lead for lead in leads if lead[0] <= piece.indent - ends_its_level]


def _pieces(claim: str) -> Iterator[_Piece]:
    language, has_lines = known_language(claim), "\n" in claim.strip()
    for block in blocks(claim):
        body, stop = trimmed(claim, block.start, block.end)
        item = ITEM.match(claim, body)
        # "J. Smith won" opens with an initial, and "12. Mai" with a day: a list has more than one line.
        item = item if item and (not item[0][0].isalnum() or has_lines) else None
        is_row = claim.startswith("|", body)
        is_header = is_row and bool(_RULE.match(claim, stop))
        indent = body - claim.rfind("\n", 0, body) - 1 if item or is_row else None
        for span in sentence_spans(claim, block._replace(start=item.end() if item else body), language):
            start, end = trimmed(claim, *span)
            text = _CITATIONS.sub(_uncited, _MARKUP.sub("", " ".join(claim[start:end].split())))
            if WORD.search(text):
                introduces = bool(block.level) or is_header or text.endswith(":")
                yield _Piece(ClaimSentence(start, end, text), introduces, indent)


def _uncited(marks: re.Match[str]) -> str:
    """After a word such as "are", the brackets are what is claimed, as in "The ports are [80, 443]."."""
    before = marks[1] or ""
    return marks[0] if before == "=" or before.lower() in FUNCTION_WORDS else before
