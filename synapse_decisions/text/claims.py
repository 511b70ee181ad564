"""Splitting a claim, which may be an assistant's whole answer, into the statements that are judged."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile
from typing import Literal, NamedTuple

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Skip
from synapse_decisions.text.anaphora import opens_with_pronoun
from synapse_decisions.text.citations import Citable
from synapse_decisions.text.framing import FEW_WORDS, Logits, cautious_logits, unframed
from synapse_decisions.text.language import known_language
from synapse_decisions.text.sentences import ITEM, blocks, sentence_spans, trimmed
from synapse_decisions.text.tables import RULE, named_cells
from synapse_decisions.text.words import WORD

MAX_CLAIM_SENTENCES = 200
MAX_CLAIM_CHARACTERS = 100_000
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
_YES_OR_NO = re.compile(rf"(yes|no|yep|nope|sim|não){_AFTER_REPLY}", re.IGNORECASE)
_ASSENT = re.compile(rf"(sure|of course|certainly|absolutely){_AFTER_REPLY}", re.IGNORECASE)
_POLAR = re.compile(
    r"(?:^|[.,?!] )(?:(?:can|could|will|would)(?! you)|is|are|am|was|were|"
    r"do(?! you know)|does|did|has|have|may|must|should) [^.?!]*+\??\s*$",
    re.IGNORECASE,
)
"""A yes/no question, to which "Of course!" says yes. "Can you tell me…" is a request."""


class ClaimSentence(NamedTuple):
    start: int
    end: int
    text: str
    """Its own words, with any lead-in that adds to their meaning."""
    antecedent: str = ""
    """The statement before it, where it opens with a pronoun. The two are judged together."""
    topic: str = ""
    """The question, heading or lead-in that it answers. A model reads this, but it is not checked."""
    cited: tuple[str | None, ...] = ()
    skip: Skip | None = None


class Statements(NamedTuple):
    sentences: list[ClaimSentence]
    declined: bool

    @property
    def checked(self) -> list[ClaimSentence]:
        return [one for one in self.sentences if not one.skip]


class _Piece(NamedTuple):
    start: int
    end: int
    text: str
    kind: Literal["sentence", "heading", "cell", "code"]
    indent: int | None
    """Of a list's item or a table's row."""


class _Lead(NamedTuple):
    indent: int
    """Of the item that it is, or -1."""
    text: str
    is_checked: bool
    is_heading: bool
    cited: tuple[str | None, ...]


def statements(
    claim: str,
    question: str | None = None,
    citable: Citable | None = None,
    logits_of: Logits = cautious_logits,
) -> Statements:
    if len(claim) > MAX_CLAIM_CHARACTERS:
        raise InputError(f"The claim has over {MAX_CLAIM_CHARACTERS:,} characters. Check it in parts.")
    citable = citable or Citable()
    marks, masked = list(citable.marks(claim)), list(claim)
    for mark in marks:
        masked[mark.start : mark.end] = " " * (mark.end - mark.start)
    pieces = list(_pieces(_FORMATTING.sub(lambda one: " " * len(one[0]), "".join(masked))))
    for start, end in (fenced.span() for fenced in islice(_CODE.finditer(claim), MAX_CLAIM_SENTENCES + 1)):
        pieces = [one._replace(kind="code") if start <= one.start < end else one for one in pieces]
    _check_count(max(sum(not _introduces(piece) for piece in pieces), sum(map(_introduces, pieces))))
    for number, (piece, after) in enumerate(pairwise([*pieces, *pieces[-1:]])):
        if piece.kind == "heading" and piece.indent is not None and (after.indent or 0) <= piece.indent:
            pieces[number] = piece._replace(kind="sentence")  # "2. Rye" is one item among others.
        elif _introduces(piece) and after.indent is not None:
            pieces[number] = piece._replace(
                text=_uncounted(claim, piece.text, pieces[number + 1 : number + 100])
            )
    pieces = _with_reply_apart(claim, pieces, question) if question else pieces
    reader = _Reader(question, citable, logits_of)
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        cited: list[str | None] = []
        # A mark belongs to the sentence before it, unless it opens the next one's line.
        while marks and (following is None or _precedes(claim, marks[0].start, piece, following)):
            cited += marks.pop(0).ids
        start, end = (
            piece.start - 2 * claim.endswith("**", 0, piece.start),
            piece.end + 2 * claim.startswith("**", piece.end),
        )
        reader.add(piece._replace(start=start, end=end), cited)
    return Statements(reader.finish(), reader.declined)


def _check_count(count: int) -> None:
    if count > MAX_CLAIM_SENTENCES:
        raise InputError(
            f"The claim has {count:,} sentences; the limit is {MAX_CLAIM_SENTENCES}. Check it in parts."
        )


def _with_reply_apart(claim: str, pieces: list[_Piece], question: str) -> list[_Piece]:
    """An opening "Yes" stands alone before a whole statement, which may be true while it is not."""
    for number, piece in enumerate(pieces[:3]):
        assent = _ASSENT.match(claim, piece.start, piece.end) if _POLAR.search(question) else None
        if piece.kind == "sentence" and (reply := assent or _YES_OR_NO.match(claim, piece.start, piece.end)):
            rest = piece.text[len(reply[0].strip()) :].strip()
            word = "Yes" if assent else reply[1]
            if not rest or (_is_fragment(rest) and "." not in reply[0]):
                apart = [piece._replace(text=f"{word}, {rest}" if rest else f"{word}.")]
            else:
                apart = [
                    piece._replace(end=reply.end(1), text=f"{word}."),
                    piece._replace(start=reply.end(), text=rest[0].upper() + rest[1:]),
                ]
            return [*pieces[:number], *apart, *pieces[number + 1 :]]
    return pieces


def _precedes(claim: str, mark: int, piece: _Piece, after: _Piece) -> bool:
    opens_line = "\n" in claim[piece.end : mark] and "\n" not in claim[mark : after.start]
    return mark < after.start and not opens_line


def _uncounted(claim: str, lead: str, after: list[_Piece]) -> str:
    """The lead-in less its count of the items under it, if that is right. No source need state it."""
    items = takewhile(lambda piece: piece.indent is not None, after)
    count = len({claim.rfind("\n", 0, piece.start) for piece in items if piece.indent == after[0].indent})
    if not 2 <= count < 2 + len(_COUNTS):
        return lead
    return re.sub(
        rf"(?<!\S)(?:{count}|{_COUNTS[count - 2]})(?: (?=(?:\w+ )?\w+s\b)|(?=:))", "", lead, count=1
    )


def _is_fragment(text: str) -> bool:
    return len(text.split()) <= FRAGMENT_WORDS and not _VERB.search(text)


def _introduces(piece: _Piece) -> bool:
    return piece.kind == "heading" or piece.text.endswith(":")


class _Reader:
    """Takes an answer's pieces in order, and gives each statement what it cannot be read without."""

    def __init__(self, question: str | None, citable: Citable, logits_of: Logits) -> None:
        self._citable, self._logits_of = citable, logits_of
        asked = " ".join((question or "").split())
        self._question = f"{asked}?" if asked[-1:].isalnum() else asked
        self._found: list[ClaimSentence] = []
        self._leads: list[_Lead] = []
        self._unused: list[int] = []
        """The places of lead-ins that claim something, and have no statement under them yet."""
        self._previous: _Piece | None = None
        self._anchor = ""
        self.declined = False

    def add(self, piece: _Piece, cited: list[str | None]) -> None:
        core, framing, declines = (
            (piece.text, "", False)
            if piece.kind in ("cell", "code")
            else unframed(piece.text, self._logits_of)
        )
        # Nobody cites a source for a pleasantry, or lists one.
        is_fact = bool(cited) if len(piece.text.split()) > FEW_WORDS else piece.indent is not None
        if is_fact and not (core or declines or (cited and _introduces(piece))):
            core, framing = piece.text, ""
        if self._is_signature(piece):
            core = ""
        self.declined |= declines
        core, named = self._citable.unnumbered(core)
        cited = [*cited, *named, *([] if declines else self._citable.mentioned(framing))]
        self._close_leads(piece)
        if not self._question and (reply := _YES_OR_NO.match(core)):
            core = core[reply.end() :]
        sentence = ClaimSentence(piece.start, piece.end, piece.text)
        if _introduces(piece):
            is_heading = piece.kind == "heading"
            is_checked = bool(core) and (not is_heading or any(map(str.isdigit, core)))
            text = (core or piece.text).rstrip(":.")
            indent = -1 if piece.indent is None else piece.indent
            self._leads.append(
                _Lead(indent, "" if declines else text, is_checked, is_heading and bool(core), tuple(cited))
            )
            self._unused += [len(self._found)] * bool(core)
            self._found.append(sentence._replace(skip="heading"))
        elif core:
            self._found.append(self._in_context(sentence._replace(text=core, cited=tuple(cited)), piece))
            self._unused = []
        else:
            self._found.append(sentence._replace(skip="declined" if declines else "no_claim"))
        self._previous = piece

    def _is_signature(self, piece: _Piece) -> bool:
        """Whether it is the name under "Best regards,"."""
        is_closing = (
            bool(self._found) and self._found[-1].skip == "no_claim" and self._found[-1].text.endswith(",")
        )
        return (
            is_closing
            and piece.text.istitle()
            and len(piece.text.split()) <= FEW_WORDS + 1
            and piece.text[-1].isalpha()
        )

    def finish(self) -> list[ClaimSentence]:
        self._check_unused()
        return self._found

    def _check_unused(self) -> None:
        """A heading with nothing under it is a statement itself."""
        for place in self._unused:
            self._found[place] = self._found[place]._replace(skip=None, topic=self._question)
        self._unused = []

    def _close_leads(self, piece: _Piece) -> None:
        """A lead-in holds for the items further in, or where there are none, for those beside it."""
        if self._previous is None or _introduces(self._previous):
            return
        self._check_unused()
        ends_its_level = _introduces(piece) or (piece.indent or 0) < (self._previous.indent or 0)
        self._leads = [
            lead
            for lead in self._leads
            if piece.indent is not None and lead.indent <= piece.indent - ends_its_level
        ]

    def _in_context(self, sentence: ClaimSentence, piece: _Piece) -> ClaimSentence:
        own, leads, is_first = sentence.text, self._leads, not self._anchor
        is_fragment = piece.kind != "cell" and _is_fragment(own)
        has_pronoun = opens_with_pronoun(own)
        topics = [
            one.text
            for one in leads
            if not one.is_checked
            and one.text
            and (one.is_heading or (is_fragment and piece.indent is not None))
        ]
        topic = "".join(f"{text}: " for text in topics).strip()
        is_reply = (is_first and (has_pronoun or is_fragment)) or (is_fragment and piece.indent is not None)
        if self._question and (_YES_OR_NO.match(own) or (is_reply and not leads)):
            topic = self._question
        text = "".join(f"{one.text}: " for one in leads if one.is_checked) + own
        antecedent = (
            self._anchor if has_pronoun and not (self._previous and _introduces(self._previous)) else ""
        )
        if antecedent and _YES_OR_NO.fullmatch(antecedent):
            antecedent, topic = "", self._question
        self._anchor = antecedent or text
        cited = sentence.cited or tuple(one for lead in leads for one in lead.cited)
        return sentence._replace(
            text=text, antecedent=antecedent, topic=topic, cited=tuple(dict.fromkeys(cited))
        )


def _pieces(claim: str) -> Iterator[_Piece]:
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
                yield _Piece(*trimmed(claim, body + cell.start(), body + cell.end()), _plain(text), "cell", 0)
        else:
            header = ""
            for span in sentence_spans(claim, block._replace(start=item.end() if item else body), language):
                start, end = trimmed(claim, *span)
                if WORD.search(text := _plain(claim[start:end])):
                    yield _Piece(start, end, text, "heading" if block.level else "sentence", indent)


def _plain(text: str) -> str:
    return _BEFORE_STOP.sub("", _MARKUP.sub("", " ".join(text.split())))
