"""The readable view of quoted evidence, and of how much text was read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import click

from synapse_decisions.cli.views.terminal import one_line
from synapse_decisions.core.answers import Answer
from synapse_decisions.core.evidence import Coverage, Evidence, Omission

if TYPE_CHECKING:
    from synapse_decisions.evaluation.recall import Recall

COLOURS = {"supports": "green", "contradicts": "red", "insufficient": "yellow"}
MOST_SKIPPED = 5


def evidence_lines(answer: Answer, texts: Mapping[str, str]) -> Iterator[str]:
    """`texts` holds the sources by id, where the caller has them, to show what surrounds a quote."""
    for number, sentence in enumerate(answer.sentences, 1):
        verdict = sentence.value or f"{sentence.status} ({sentence.reason})"
        styled = click.style(verdict, fg=COLOURS.get(verdict, "magenta"), bold=True)
        if sentence.status == "skipped":
            yield click.style(f"{number}. {verdict}: {one_line(sentence.text)}", dim=True)
            continue
        chance = f" [supports {sentence.probabilities['supports']:.2f}]" if sentence.probabilities else ""
        yield f"{number}. {styled}: {one_line(sentence.text)}{click.style(chance, dim=True)}"
        yield from (f"   {line}" for line in _quotes(sentence.evidence, texts))
    if not answer.sentences:
        yield from _quotes(answer.evidence, texts)
    if answer.declined:
        yield "The answer declines, in whole or in part."
    if answer.coverage:
        yield from _coverage(answer.coverage)


def _place(evidence: Evidence) -> str:
    if evidence.page:
        return f"{evidence.source}, page {evidence.page}"
    if evidence.source.isdigit():  # A chunk is named by its position, and "0:1" would read as a range.
        return f"source {evidence.source}, line {evidence.line}"
    return f"{evidence.source}:{evidence.line}"


def _quotes(evidence: Sequence[Evidence], texts: Mapping[str, str]) -> Iterator[str]:
    for one in evidence:
        under = f", under “{one.heading}”" if one.heading else ""
        yield one_line(f"{one.role}: {_place(one)}, characters {one.start}-{one.end}{under}")
        text = texts.get(one.source, "")
        before = text[max(0, one.start - 40) : one.start].rpartition("\n")[2]
        after = text[one.end : one.end + 40].partition("\n")[0]
        parts = (
            _dim("…{} ", before),
            click.style(f"«{one_line(one.quote)}»", fg=COLOURS.get(one.role, "cyan"), bold=True),
            _dim(" {}…", after),
        )
        yield f"│ {''.join(parts)}"


def _dim(frame: str, text: str) -> str:
    return click.style(frame.format(one_line(text)), dim=True) if any(map(str.isalnum, text)) else ""


def _coverage(coverage: Coverage) -> Iterator[str]:
    line = f"The model read {coverage.read:,} of {coverage.characters:,} characters"
    line += f" in {coverage.sources:,} sources" if coverage.sources > 1 else ""
    how = ", by words alone" if coverage.search == "words" else ""
    yield line + (f"; {coverage.only_searched:,} were only searched{how}." if coverage.only_searched else ".")
    yield from (click.style(_omitted("Not read", one), fg="red") for one in coverage.unread)
    yield from (click.style(_omitted("Skipped", one), dim=True) for one in coverage.skipped[:MOST_SKIPPED])
    if len(coverage.skipped) > MOST_SKIPPED:
        yield click.style(f"and {len(coverage.skipped) - MOST_SKIPPED:,} more skipped, in --json", dim=True)


def echo_recall(recall: "Recall") -> None:
    click.secho(one_line(f"{recall.provider}: candidate recall {recall.candidate_recall:.3f}"), bold=True)
    click.echo(
        f"{recall.claims:,} claims on {recall.files:,} files. A claim's candidates are "
        f"{recall.share_selected:.1%} of the text, on average."
    )
    if recall.missed_lines:
        click.echo(f"Missed on line(s) {', '.join(map(str, recall.missed_lines))}.")
    click.echo(recall.note)


def _omitted(label: str, omission: Omission) -> str:
    return one_line(f"{label}: {omission.source}. {omission.detail}")
