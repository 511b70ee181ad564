"""Checking RAG answers in a test suite, such as pytest's."""

from typing import Any

from synapse_decisions.core.answers import Answer, Decision
from synapse_decisions.core.evidence import Evidence
from synapse_decisions.core.sources import Chunks, Sources
from synapse_decisions.port.api import DecisionPort


def assert_supported(
    port: DecisionPort, claim: str, sources: Chunks | Sources, *, allow_declined: bool = False, **options: Any
) -> Decision:
    """Fail unless the sources support all of the claim. `options` are those of `port.verify`.

    With `allow_declined`, an answer that only declines passes too.
    """
    __tracebackhide__ = True
    decision = port.verify(claim, sources, **options)
    answer = decision.answers["relation"]
    only_declines = answer.declined and answer.reason == "no_claim"
    if not decision.judged or not (answer.value == "supports" or (allow_declined and only_declines)):
        raise AssertionError(explanation(claim, answer))
    return decision


def explanation(claim: str, answer: Answer) -> str:
    """The outcome, then each unsupported sentence with its nearest evidence. It quotes the texts."""
    lines = [
        f"The answer is {answer.value or f'not accepted ({answer.reason})'}. {answer.detail or ''}".strip()
    ]
    for sentence in (one for one in answer.sentences if one.unsupported):
        lines.append(f"- {sentence.value or sentence.reason}: {claim[sentence.start : sentence.end]!r}")
        lines += map(_quoted, sentence.evidence)
    if not answer.sentences:
        lines += [f"- {claim!r}", *map(_quoted, answer.evidence)]
    unread = answer.coverage.unread if answer.coverage else ()
    return "\n".join([*lines, *(f"Not read: {one.source!r}. {one.detail}" for one in unread)])


def _quoted(evidence: Evidence) -> str:
    return f"    {evidence.role}, in source {evidence.source!r}: {evidence.quote!r}"
