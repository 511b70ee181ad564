"""Splitting a claim into the statements that are judged, each of which can be read by itself."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from synapse_decisions.core.anaphora import opens_with_pronoun, resolved
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.sentences import ITEM, blocks, sentence_spans, trimmed
from synapse_decisions.core.words import WORD, fold, language_of

MAX_CLAIM_SENTENCES = 200
MAX_CLAIM_CHARACTERS = 100_000
_MARKUP = re.compile(r"^#{1,6} |\*\*| ?\[\^?\d{1,3}(?:, ?\d{1,3})*\](?=[.,;:\[]|$| [A-Z])")
_FRAMING = frozenset(
    """a according answer are article based below brief certainly concise core covering described document
    documents following given here in information is key main of on overview passage pieces points provided s
    solely sources summary sure text the to aqui esta resumo resposta o um do texto""".split()  # noqa: SIM905
)


class Statement(NamedTuple):
    start: int
    end: int
    text: str


def statements(claim: str) -> list[Statement]:
    """A heading or lead-in is judged with what follows it, unless it is a formula such as "Summary:"."""
    if len(claim) > MAX_CLAIM_CHARACTERS:
        raise InputError(f"The claim has over {MAX_CLAIM_CHARACTERS:,} characters. Check it in parts.")
    pieces = list(_pieces(claim))
    found: list[Statement] = []
    lead = anchor = ""
    waiting: Statement | None = None
    for number, (piece, introduces, is_item) in enumerate(pieces, 1):
        if introduces and number < len(pieces):
            if not _FRAMING.issuperset(WORD.findall(fold(piece.text))):
                lead = f"{lead if waiting else ''}{piece.text.rstrip(':')}: "
                waiting = waiting or piece
            continue
        text = piece.text
        if anchor and opens_with_pronoun(text):
            named = resolved(text, anchor)
            text, anchor = named or f"{anchor} {text}", named or anchor
        else:
            anchor = text
        lead = lead if waiting or is_item else ""
        found.append(Statement((waiting or piece).start, piece.end, lead + text))
        waiting = None
    if len(found) > MAX_CLAIM_SENTENCES:
        raise InputError(
            f"The claim has {len(found):,} sentences; the limit is {MAX_CLAIM_SENTENCES}. Check it in parts."
        )
    return found or [Statement(*trimmed(claim, 0, len(claim)), claim.strip())]


def _pieces(claim: str) -> Iterator[tuple[Statement, bool, bool]]:
    """Each sentence, whether it introduces what follows, and whether it is in a list."""
    language = language_of(claim)
    for block in blocks(claim):
        body = trimmed(claim, block.start, block.end)[0]
        item = ITEM.match(claim, body)
        # "J. Smith won" opens with an initial, and "12. Mai" with a day: a list has more than one line.
        item = item if item and (not item[0][0].isalnum() or "\n" in claim.strip()) else None
        for span in sentence_spans(claim, block._replace(start=item.end() if item else body), language):
            start, end = trimmed(claim, *span)
            text = _MARKUP.sub("", " ".join(claim[start:end].split()))
            if WORD.search(text):
                yield Statement(start, end, text), bool(block.level) or text.endswith(":"), bool(item)
