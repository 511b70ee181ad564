"""Keeping a decision small enough for an agent's context, and saying what that left out."""

from collections.abc import Sequence

import msgspec
from msgspec import structs

from synapse_decisions.core.answers import Answer, Decision
from synapse_decisions.core.evidence import Evidence, Omission
from synapse_decisions.serving.mcp.replies import Answered
from synapse_decisions.serving.mcp.wording import cut
from synapse_decisions.store.privacy import decision_without_text

MAX_QUOTE_CHARACTERS = 1500
MAX_EVIDENCE_BYTES = 12_000
MAX_SENTENCES = 25
MAX_OMISSIONS = 10


def brief_decision(decision: Decision, *, with_text: bool) -> Answered:
    """Without `with_text`, evidence keeps its place in the source and loses its quote."""
    decision = decision if with_text else decision_without_text(decision)
    shortener = _Shortener()
    answers = {name: shortener.answer(answer) for name, answer in decision.answers.items()}
    fields = structs.asdict(structs.replace(decision, answers=answers))
    return Answered(**fields, warnings=tuple(dict.fromkeys(shortener.warnings)))


class _Shortener:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._room = MAX_EVIDENCE_BYTES

    def answer(self, answer: Answer) -> Answer:
        doubtful_first = sorted(answer.sentences, key=lambda sentence: not sentence.unsupported)
        if len(doubtful_first) > MAX_SENTENCES:
            failing = sum(sentence.unsupported for sentence in doubtful_first)
            self.warnings.append(
                f"All {len(doubtful_first)} sentences were judged, and {failing} are not supported. Only "
                f"{MAX_SENTENCES} are listed, those first. To see them all, check the claim in parts."
            )
        evidence = self._evidence(answer.evidence)
        sentences = [
            structs.replace(one, evidence=self._evidence(one.evidence))
            for one in doubtful_first[:MAX_SENTENCES]
        ]
        if coverage := answer.coverage:
            coverage = structs.replace(
                coverage,
                unread=self._omissions(coverage.unread, "could not be read"),
                skipped=self._omissions(coverage.skipped, "were skipped"),
            )
        return structs.replace(
            answer,
            evidence=evidence,
            sentences=tuple(sorted(sentences, key=lambda sentence: sentence.start)),
            coverage=coverage,
        )

    def _evidence(self, pieces: Sequence[Evidence]) -> tuple[Evidence, ...]:
        kept = []
        for piece in pieces:
            piece = structs.replace(piece, heading=piece.heading and cut(piece.heading, 200))
            if len(piece.quote) > MAX_QUOTE_CHARACTERS:
                self.warnings.append(f"A quote shows only its first {MAX_QUOTE_CHARACTERS:,} characters.")
                end = piece.start + MAX_QUOTE_CHARACTERS
                piece = structs.replace(piece, quote=piece.quote[:MAX_QUOTE_CHARACTERS], end=end)
            if (size := len(msgspec.json.encode(piece))) > self._room:
                self.warnings.append(
                    "Some evidence is left out for length. To see it, check fewer sentences at once."
                )
            else:
                self._room -= size
                kept.append(piece)
        return tuple(kept)

    def _omissions(self, omissions: Sequence[Omission], how: str) -> tuple[Omission, ...]:
        if len(omissions) > MAX_OMISSIONS:
            self.warnings.append(f"{len(omissions):,} files {how}. Only {MAX_OMISSIONS} are listed.")
        return tuple(Omission(one.source, cut(one.detail)) for one in omissions[:MAX_OMISSIONS])
