"""A report as rows of text, for the terminal and the HTML page alike."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, structs

from synapse_decisions.core.values import as_text
from synapse_decisions.evaluation.metrics import AnswerMetrics, Figure, Metrics
from synapse_decisions.evaluation.report import Report, Result

MOST_LABELS = 10
"""With more labels than this, the commonest mistakes stand in for the confusion matrix."""
NO_LEANING = "(no leaning)"


class Table(Struct, frozen=True):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str | int | Figure]]


def summary(report: Report, *, held_out: bool = False) -> Table:
    """A column for each provider, and a row for each figure that any of them has."""
    columns = [(result.held_out if held_out else None) or result.overall for result in report.results]
    rows: list[list[str | int | Figure]] = [
        [title, *(getattr(metrics, name) for metrics in columns)]
        for name, title in _titles(report).items()
        if any(getattr(metrics, name).value is not None for metrics in columns)
    ]
    rows.append(["Rows not judged", *(metrics.rows - metrics.judged for metrics in columns)])
    title = f"{'Held-out families' if held_out else 'All rows'}: {columns[0].rows:,} rows"
    return Table(title, ["", *(result.name for result in report.results)], rows)


def _titles(report: Report) -> dict[str, str]:
    return {
        "accuracy": "Accuracy",
        "balanced_accuracy": "Balanced accuracy",
        "macro_f1": "Macro-F1",
        "positive_f1": f"F1 of {report.data.positive}",
        "coverage": "Coverage",
        "accepted_accuracy": "Accepted accuracy",
        "false_support": "False support" if report.data.type == "relation" else "False yes",
        "ece": "ECE",
        "brier": "Brier",
    }


def slices(report: Report) -> Iterator[Table]:
    """By language and by variant, where there is more than one."""
    names = ["accuracy", "coverage", "accepted_accuracy", *["false_support"] * bool(report.data.positive)]
    headers = ["Provider", "Rows", "Not judged", *(_titles(report)[name] for name in names)]
    for field in ("language", "variant"):
        groups: dict[str, dict[str, Metrics]] = {r.name: getattr(r, f"by_{field}") for r in report.results}
        values = list(next(iter(groups.values())))
        rows: list[list[str | int | Figure]] = [
            [value, name, m.rows, m.rows - m.judged, *(getattr(m, figure) for figure in names)]
            for value in values
            for name, m in ((name, group[value]) for name, group in groups.items())
        ]
        if len(values) > 1:
            yield Table(f"By {field}", [field.capitalize(), *headers], rows)


def answers(title: str, by_answer: Mapping[str, AnswerMetrics]) -> Table:
    """Of many answers, only those with the lowest recall."""
    shown = list(by_answer)
    if len(shown) > MOST_LABELS:
        shown = sorted(
            (one for one in shown if by_answer[one].rows), key=lambda one: by_answer[one].recall or 0
        )
        shown, title = shown[:MOST_LABELS], f"{title} (the {MOST_LABELS} least often found)"
    rows: list[list[str | int | Figure]] = [
        [label, by_answer[label].rows, *map(Figure, structs.astuple(by_answer[label])[1:])] for label in shown
    ]
    return Table(
        title, ["Answer", "Rows", "Recall", "Precision", "Accepted recall", "Accepted precision"], rows
    )


def confusion(report: Report, result: Result) -> Table:
    labels = list(report.data.labels)
    if len(labels) > MOST_LABELS:
        mistakes = [(gold, said or NO_LEANING, n) for gold, said, n in result.confusion if gold != said]
        title = f"Commonest mistakes of {result.name}"
        return Table(title, ["Label", "Predicted", "Rows"], mistakes[:MOST_LABELS])
    counts = {(gold, said): n for gold, said, n in result.confusion}
    columns: list[str | None] = [*labels, *[None] * any(said is None for _, said in counts)]
    return Table(
        f"Confusion of {result.name}",
        ["Label ↓ predicted →", *(said or NO_LEANING for said in columns)],
        [[gold, *(counts.get((gold, said), 0) for said in columns)] for gold in labels],
    )


def question(report: Report) -> str:
    """The question that was asked, in one line."""
    data = report.data
    if data.type == "relation":
        return "Does the source support the claim?"
    if data.question is None:
        return f"Each row has a {data.type} question of its own."
    wording = (
        data.question.get("instructions") or data.question.get("hypotheses") or data.question["criteria"]
    )
    return f"{data.question_id}: {as_text(wording)}"


def mistakes(report: Report, result: Result) -> Table:
    levels = (report.data.question or {}).get("criteria") if report.data.type == "score" else None

    def named(label: str) -> str:
        return as_text(levels[int(label)]) if levels else label

    rows: list[list[str | int | Figure]] = [
        [
            f"line {one.line}" if one.id is None else one.id,
            named(one.label),
            named(one.predicted),
            Figure(one.probability),
            "accepted" if one.accepted else "abstained",
        ]
        for one in result.mistakes
    ]
    return Table(
        f"Surest mistakes of {result.name}", ["Row", "Label", "Predicted", "Probability", "Answer"], rows
    )


def timing(report: Report) -> Table:
    def shown(value: float | None, unit: str) -> str:
        return "–" if value is None else f"{value:,.{int(value < 100)}f} {unit}"

    rows = [
        [
            result.name,
            shown(t.cold_ms, "ms"),
            shown(t.warm_median_ms, "ms"),
            shown(t.warm_max_ms, "ms"),
            shown(t.bulk_rows_per_s, "rows/s"),
        ]
        for result in report.results
        if (t := result.timing)
    ]
    return Table("Speed", ["Provider", "Cold start", "Warm median", "Warm slowest", "Batched"], rows)


def remarks(report: Report) -> Iterator[str]:
    """What a reader must know before trusting the figures."""
    if report.data.unlabelled:
        yield f"{report.data.unlabelled:,} row(s) have no label, and were not scored."
    for result in report.results:
        if missed := result.overall.not_judged:
            reasons = ", ".join(f"{n:,} {reason}" for reason, n in missed.items())
            yield (
                f"{result.name} could not judge {sum(missed.values()):,} of {report.data.rows:,} rows "
                f"({reasons}). They lower coverage, and are left out of accuracy."
            )
        yield from (f"{result.name}: {note}" for note in result.notes)


def thresholds(report: Report) -> Iterator[str]:
    for result in report.results:
        if result.threshold:
            yield f"{result.name}: {result.threshold.summary(report.target)}."
        elif result.risk_coverage:
            yield f"{result.name}: no threshold was chosen, since no training row has probabilities."
