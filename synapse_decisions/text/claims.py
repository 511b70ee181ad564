"""Splitting a claim, which may be an assistant's whole answer, into the statements that are judged."""

from typing import NamedTuple

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Skip
from synapse_decisions.text.anaphora import opens_with_pronoun
from synapse_decisions.text.citations import Citable
from synapse_decisions.text.framing import FEW_WORDS, Logits, cautious_logits, unframed
from synapse_decisions.text.pieces import YES_OR_NO, Piece, introduces, is_fragment, pieces_of

MAX_CLAIM_CHARACTERS = 100_000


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
    pieces = pieces_of(claim, "".join(masked), question)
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


def _precedes(claim: str, mark: int, piece: Piece, after: Piece) -> bool:
    opens_line = "\n" in claim[piece.end : mark] and "\n" not in claim[mark : after.start]
    return mark < after.start and not opens_line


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
        self._previous: Piece | None = None
        self._anchor = ""
        self.declined = False

    def add(self, piece: Piece, cited: list[str | None]) -> None:
        core, framing, declines = (
            (piece.text, "", False)
            if piece.kind in ("cell", "code")
            else unframed(piece.text, self._logits_of)
        )
        # Nobody cites a source for a pleasantry, or lists one.
        is_fact = bool(cited) if len(piece.text.split()) > FEW_WORDS else piece.indent is not None
        if is_fact and not (core or declines or (cited and introduces(piece))):
            core, framing = piece.text, ""
        if self._is_signature(piece):
            core = ""
        self.declined |= declines
        core, named = self._citable.unnumbered(core)
        cited = [*cited, *named, *([] if declines else self._citable.mentioned(framing))]
        self._close_leads(piece)
        if not self._question and (reply := YES_OR_NO.match(core)):
            core = core[reply.end() :]
        sentence = ClaimSentence(piece.start, piece.end, piece.text)
        if introduces(piece):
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

    def _is_signature(self, piece: Piece) -> bool:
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

    def _close_leads(self, piece: Piece) -> None:
        """A lead-in holds for the items further in, or where there are none, for those beside it."""
        if self._previous is None or introduces(self._previous):
            return
        self._check_unused()
        ends_its_level = introduces(piece) or (piece.indent or 0) < (self._previous.indent or 0)
        self._leads = [
            lead
            for lead in self._leads
            if piece.indent is not None and lead.indent <= piece.indent - ends_its_level
        ]

    def _in_context(self, sentence: ClaimSentence, piece: Piece) -> ClaimSentence:
        own, leads, is_first = sentence.text, self._leads, not self._anchor
        is_short = piece.kind != "cell" and is_fragment(own)
        has_pronoun = opens_with_pronoun(own)
        topics = [
            one.text
            for one in leads
            if not one.is_checked and one.text and (one.is_heading or (is_short and piece.indent is not None))
        ]
        topic = "".join(f"{text}: " for text in topics).strip()
        is_reply = (is_first and (has_pronoun or is_short)) or (is_short and piece.indent is not None)
        if self._question and (YES_OR_NO.match(own) or (is_reply and not leads)):
            topic = self._question
        text = "".join(f"{one.text}: " for one in leads if one.is_checked) + own
        antecedent = (
            self._anchor if has_pronoun and not (self._previous and introduces(self._previous)) else ""
        )
        if antecedent and YES_OR_NO.fullmatch(antecedent):
            antecedent, topic = "", self._question
        self._anchor = antecedent or text
        cited = sentence.cited or tuple(one for lead in leads for one in lead.cited)
        return sentence._replace(
            text=text, antecedent=antecedent, topic=topic, cited=tuple(dict.fromkeys(cited))
        )
