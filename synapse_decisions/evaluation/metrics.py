"""Quality figures, from predictions and their labels. Nothing here reads a file or calls a model."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

BINS = 10
RESAMPLES = 2000
SEED = 731
_WEIGHTS_AT_ONCE = 2_000_000
_RATES = {
    "accuracy": ("hits", "gold"),
    "coverage": ("accepted", "rows"),
    "accepted_accuracy": ("accepted_right", "accepted"),
    "false_support": ("false_supports", "negatives"),
}

Array: TypeAlias = NDArray[np.float64]


class Prediction(Struct, frozen=True, kw_only=True):
    """What a provider made of one labelled row."""

    family: str
    gold: str
    label: str | None = None
    """The answer, or the likeliest label of an abstention. None if there is neither."""
    accepted: bool = False
    probabilities: dict[str, float] | None = None
    strength: float | None = None
    """What a threshold is compared with: the highest probability, before any labels were merged."""
    failure: str | None = None
    """Why the row could not be judged, if it could not."""

    @property
    def right(self) -> bool:
        return self.label == self.gold

    @property
    def confidence(self) -> float | None:
        return self.probabilities[self.label] if self.probabilities and self.label is not None else None


class Figure(Struct, frozen=True, omit_defaults=True):
    """A value, None where no row defines it, and its 95% interval."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def text(self, *, interval: bool = True) -> str:
        if self.value is None:
            return "–"
        bounds = f" ({self.low:.2f}–{self.high:.2f})" if interval and self.low is not None else ""
        return f"{self.value:.3f}{bounds}"


class Metrics(Struct, frozen=True, kw_only=True):
    rows: int
    families: int
    judged: int
    accepted: int
    not_judged: dict[str, int]
    """How many rows could not be judged, by reason."""
    accuracy: Figure
    """The accuracy of the likeliest label. This and the next three figures cover judged rows only."""
    balanced_accuracy: Figure
    macro_f1: Figure
    positive_f1: Figure
    coverage: Figure
    """Accepted answers over all rows."""
    accepted_accuracy: Figure
    false_support: Figure
    """Accepted answers of the positive label, over all rows that have another."""
    ece: Figure
    brier: Figure


class Bin(Struct, frozen=True):
    low: float
    high: float
    rows: int
    confidence: float
    accuracy: float


def measure(
    predictions: Sequence[Prediction], positive: str | None = None, *, resamples: int = RESAMPLES
) -> Metrics:
    """Every figure, with percentile intervals from resampling whole families."""
    sums = _FamilySums(predictions, positive)
    values = sums.figures(np.ones((1, sums.families)))
    draws = list(map(sums.figures, _resampled(sums.families, resamples))) if sums.families > 1 else []
    return Metrics(
        rows=len(predictions),
        families=sums.families,
        judged=sum(p.failure is None for p in predictions),
        accepted=sum(p.accepted for p in predictions),
        not_judged=dict(Counter(p.failure for p in predictions if p.failure)),
        **{
            name: _figure(value[0], [draw[name] for draw in draws], sums.trials(name))
            for name, value in values.items()
        },
    )


class AnswerMetrics(Struct, frozen=True):
    """One answer's figures, over judged rows. Each is None where no row defines it."""

    rows: int
    recall: float | None
    precision: float | None
    accepted_recall: float | None
    """Here an abstention counts as a miss, and in the next it does not count."""
    accepted_precision: float | None


def by_answer(predictions: Sequence[Prediction]) -> dict[str, AnswerMetrics]:
    """For each answer that is a label or a prediction. Accuracy alone hides a rare one that is missed."""
    judged = [p for p in predictions if p.failure is None]
    gold, groups = Counter(p.gold for p in judged), (judged, [p for p in judged if p.accepted])
    counts = [(Counter(p.label for p in some if p.right), Counter(p.label for p in some)) for some in groups]

    def figures(label: str) -> Iterator[float | None]:
        for hits, said in counts:
            yield from (hits[label] / whole if whole else None for whole in (gold[label], said[label]))

    labels = sorted({*gold, *(p.label for p in judged if p.label is not None)})
    return {label: AnswerMetrics(gold[label], *figures(label)) for label in labels}


def confusion(predictions: Sequence[Prediction]) -> list[tuple[str, str | None, int]]:
    """(label, prediction, rows) for judged rows, commonest first."""
    counts = Counter((p.gold, p.label) for p in predictions if p.failure is None)
    return [(gold, label, rows) for (gold, label), rows in counts.most_common()]


def reliability(predictions: Sequence[Prediction]) -> list[Bin]:
    """Stated confidence beside observed accuracy, in equal-width bins. Empty bins are left out."""
    bins: dict[int, list[tuple[float, bool]]] = {}
    for p in predictions:
        if p.confidence is not None:
            bins.setdefault(_bin(p.confidence), []).append((p.confidence, p.right))
    return [
        Bin(index / BINS, (index + 1) / BINS, len(members), *np.mean(members, axis=0).tolist())
        for index, members in sorted(bins.items())
    ]


def _bin(confidence: float) -> int:
    return min(int(confidence * BINS), BINS - 1)


class _FamilySums:
    """Each family's counts. Any resample's figures follow from a weighted sum of these."""

    def __init__(self, predictions: Sequence[Prediction], positive: str | None) -> None:
        families = _numbered({p.family for p in predictions})
        labels = _numbered({key for p in predictions for key in (p.gold, p.label) if key is not None})
        self.families = len(families)
        self._positive = None if positive is None else labels.get(positive)
        places = np.array([families[p.family] for p in predictions], dtype=np.intp)

        def total(
            amount: Callable[[Prediction], float],
            column: Callable[[Prediction], int] = lambda _: 0,
            width: int = 1,
        ) -> Array:
            table = np.zeros((len(families), width))
            columns = np.fromiter(map(column, predictions), np.intp)
            np.add.at(table, (places, columns), np.fromiter(map(amount, predictions), float))
            return table

        def negative(p: Prediction) -> bool:
            return positive is not None and p.gold != positive

        tables = {
            "rows": total(lambda _: 1),
            "accepted": total(lambda p: p.accepted),
            "accepted_right": total(lambda p: p.accepted and p.right),
            "negatives": total(negative),
            "false_supports": total(lambda p: negative(p) and p.accepted and p.label == positive),
            "scored": total(lambda p: p.confidence is not None),
            "squares": total(_squared_error),
            "gaps": total(
                lambda p: 0 if p.confidence is None else p.confidence - p.right,
                lambda p: _bin(p.confidence or 0),
                BINS,
            ),
            "gold": total(lambda p: p.failure is None, lambda p: labels[p.gold], len(labels)),
            "hits": total(lambda p: p.right, lambda p: labels[p.gold], len(labels)),
            "said": total(lambda p: p.label is not None, lambda p: labels[p.label or p.gold], len(labels)),
        }
        self._names, self._table = list(tables), np.hstack(list(tables.values()))
        self._starts = np.cumsum([table.shape[1] for table in tables.values()])[:-1]

    def trials(self, name: str) -> int:
        """How many families a rate rests on; 0 for a figure that is no rate."""
        return int(self._split(self._table)[_RATES[name][1]].any(axis=1).sum()) if name in _RATES else 0

    def _split(self, table: Array) -> dict[str, Array]:
        return dict(zip(self._names, np.hsplit(table, self._starts), strict=True))

    def figures(self, weights: Array) -> dict[str, Array]:
        """Each figure for each row of family weights; NaN where it is not defined."""
        wide = self._split(weights @ self._table)
        n = {name: table.sum(axis=1) for name, table in wide.items()}
        with np.errstate(invalid="ignore"):
            f1 = 2 * wide["hits"] / (wide["gold"] + wide["said"])
            return {name: n[part] / n[whole] for name, (part, whole) in _RATES.items()} | {
                "balanced_accuracy": _mean_of_defined(wide["hits"] / wide["gold"]),
                "macro_f1": _mean_of_defined(f1),
                "positive_f1": n["rows"] * np.nan if self._positive is None else f1[:, self._positive],
                "ece": np.abs(wide["gaps"]).sum(axis=1) / n["scored"],
                "brier": n["squares"] / n["scored"],
            }


def _numbered(names: set[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(names))}


def _squared_error(prediction: Prediction) -> float:
    return sum((p - (key == prediction.gold)) ** 2 for key, p in (prediction.probabilities or {}).items())


def _mean_of_defined(table: Array) -> Array:
    means: Array = np.nansum(table, axis=1) / np.isfinite(table).sum(axis=1)
    return means


def _resampled(families: int, resamples: int) -> Iterator[Array]:
    """How often each family is drawn, a row a resample, in blocks that bound the memory."""
    generator = np.random.default_rng(SEED)
    block = max(1, _WEIGHTS_AT_ONCE // families)
    for start in range(0, resamples, block):
        drawn = generator.integers(families, size=(min(block, resamples - start), families))
        yield np.array([np.bincount(row, minlength=families) for row in drawn], dtype=float)


def _figure(estimate: float, draws: list[Array], trials: int) -> Figure:
    if np.isnan(value := float(estimate)):
        return Figure(None)
    if draws and trials and value in (0, 1):
        # Resampling cannot show a case that it never saw, so this is the exact binomial interval.
        bound = 0.025 ** (1 / trials)
        return Figure(value, bound, 1.0) if value else Figure(value, 0.0, 1 - bound)
    low, high = np.nanpercentile(np.concatenate(draws), [2.5, 97.5]).tolist() if draws else (value, value)
    return Figure(value, low, high) if low < high else Figure(value)
