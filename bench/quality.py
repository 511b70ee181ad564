"""The table of quality figures: default settings on held-out families, beside bart-large-mnli.

python bench/quality.py --data DIR [--sets scifact mnli] [--limit N] [--estimate] [--no-peer]
"""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import msgspec
from common import Pair, cache_dir, print_table
from msgspec import structs

from synapse_decisions import Choice, DecisionPort, Noul, Score
from synapse_decisions.config.files import atomic_write
from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.probability import likeliest, softmax
from synapse_decisions.evaluation.labelled import Labelled, LabelledRow, load_labelled
from synapse_decisions.evaluation.metrics import Prediction, measure
from synapse_decisions.evaluation.predictions import predictions_of

CORPUS = Path(__file__).parents[1] / "fixtures/corpus/evidence.jsonl"
CORPUS_PARTS = {
    "corpus-plain": lambda row: row.variant == "plain" and row.language == "en",
    "corpus-adversarial": lambda row: row.variant not in ("plain", "arithmetic"),
    "corpus-arithmetic": lambda row: row.variant == "arithmetic",
    "corpus-portuguese": lambda row: row.language == "pt",
}
SETS = (
    *("scifact", "healthver", "climate_fever", "mnli", "anli", "contract_nli", "wice", "faithbench"),
    *("inferbr", "assin2", "boolq", "sms_spam", "prompt_injection", "ag_news", "emotion", "sst5"),
    *("banking77", "clinc150", *CORPUS_PARTS),
)

PEER, PEER_REVISION = "facebook/bart-large-mnli", "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce"
PEER_ROWS, PEER_ROWS_OF_MANY_OPTIONS, MANY_OPTIONS = 100, 30, 20
PEER_BATCH = 32
PEER_TOKENS_PER_S = 250
"""On two cores. It serves only the estimate."""
RELATION_OF = {"entailment": "supports", "contradiction": "contradicts", "neutral": "insufficient"}


def write_whole(path: Path, data: bytes) -> None:
    with atomic_write(path) as file:
        file.write(data)


class Readings:
    """The port's cache, in a folder. The port's keys cover every pin, and leave out thresholds."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, keys: Sequence[str]) -> dict[str, Reading]:
        found = (path for key in keys if (path := self._folder / key).exists())
        return {path.name: msgspec.json.decode(path.read_bytes(), type=Reading) for path in found}

    def put(self, readings: Mapping[str, Reading]) -> None:
        for key, reading in readings.items():
            write_whole(self._folder / key, msgspec.json.encode(reading))


class Peer:
    """The peer in fp32, used as transformers' zero-shot pipeline uses it: a long source is cut to fit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pins = [PEER, PEER_REVISION, version("transformers"), version("torch")]

    @cached_property
    def _tokenizer(self):
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(PEER, revision=PEER_REVISION)

    @cached_property
    def _model(self):
        import torch
        from transformers import AutoModelForSequenceClassification

        torch.set_num_threads(usable_cores())
        model = AutoModelForSequenceClassification.from_pretrained(PEER, revision=PEER_REVISION)
        return model.float().eval().requires_grad_(False)

    def _encode(self, pairs: Sequence[Pair]):
        sources, claims = map(list, zip(*pairs, strict=True))
        return self._tokenizer(sources, claims, truncation="only_first", padding=True, return_tensors="pt")

    def _path(self, pairs: Sequence[Pair]) -> Path:
        return self._folder / digest([self._pins, pairs])

    def tokens_left(self, row: LabelledRow) -> int:
        pairs = peer_pairs(row)
        return 0 if self._path(pairs).exists() else self._encode(pairs).input_ids.numel()

    def _logits(self, pairs: Sequence[Pair]) -> list[dict[str, float]]:
        if not (path := self._path(pairs)).exists():
            names = self._model.config.id2label
            batches = (self._encode(pairs[at : at + PEER_BATCH]) for at in range(0, len(pairs), PEER_BATCH))
            rows = [row for batch in batches for row in self._model(**batch).logits.tolist()]
            named = [{RELATION_OF[names[index]]: value for index, value in enumerate(row)} for row in rows]
            write_whole(path, json.dumps(named).encode())
        return json.loads(path.read_text())

    def probabilities(self, row: LabelledRow) -> dict[str, float]:
        logits = self._logits(peer_pairs(row))
        if isinstance(row.question, Noul):
            return softmax({"true": logits[0]["supports"], "false": logits[0]["contradicts"]})
        if isinstance(row.question, Choice | Score):
            return softmax(
                {key: each["supports"] for key, each in zip(row.question.keys, logits, strict=True)}
            )
        return softmax(logits[0])


def peer_pairs(row: LabelledRow) -> list[Pair]:
    """Options go into the pipeline's own template. A yes/no question is the hypothesis, as written."""
    question, state = row.question, row.request.state
    if isinstance(question, Noul):
        return [(state, question.instructions)]
    if isinstance(question, Choice):
        names = [text or name.replace("_", " ") for name, text in question.options.items()]
    elif isinstance(question, Score):
        names = question.criteria
    else:
        return [(state, question.claim)]
    return [(state, f"This example is {name.lower()}.") for name in names]


def load(name: str, arguments: argparse.Namespace) -> Labelled:
    if name in CORPUS_PARTS:
        labelled = load_labelled(CORPUS)
        labelled = structs.replace(labelled, rows=list(filter(CORPUS_PARTS[name], labelled.rows)))
    else:
        labelled = load_labelled(arguments.data / f"{name}.jsonl")
    return labelled.subset(held_out=True, limit=arguments.limit)


def shared_rows(labelled: Labelled) -> Sequence[LabelledRow]:
    return labelled.rows[: PEER_ROWS_OF_MANY_OPTIONS if len(labelled.labels) > MANY_OPTIONS else PEER_ROWS]


def peer_predictions(peer: Peer, labelled: Labelled) -> Iterator[Prediction]:
    for row in shared_rows(labelled):
        label = likeliest(labelled.merged(peer.probabilities(row)))
        yield Prediction(family=row.family, gold=row.gold, label=label)


def table_row(name: str, labelled: Labelled, cache: Readings, peer: Peer | None, provider: str) -> list[str]:
    print(f"{name}: {len(labelled.rows)} rows", file=sys.stderr)
    alias = "local-multilingual" if labelled.rows[0].language == "pt" else provider
    with DecisionPort.open(alias) as port:
        decisions = list(port.using(cache=cache).decide_many(row.request for row in labelled.rows))
    predictions = predictions_of(labelled, decisions)
    m = measure(predictions, labelled.positive)
    figures = (m.accuracy, m.coverage, m.accepted_accuracy, m.false_support, m.ece)
    cells = [name, str(m.rows), str(m.rows - m.judged), *(figure.text() for figure in figures)]
    if peer is None:
        return cells
    theirs = list(peer_predictions(peer, labelled))
    # Beside the peer, a row that we could not judge counts as wrong.
    ours = [structs.replace(p, failure=None) for p in predictions[: len(theirs)]]
    return [*cells, str(len(theirs)), measure(ours).accuracy.text(), measure(theirs).accuracy.text()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS, metavar="SET", help=" ".join(SETS))
    parser.add_argument("--limit", type=int, help="only the first N held-out rows of each set")
    parser.add_argument("--cache", type=Path, help="where both sides' model outputs are kept")
    parser.add_argument("--provider", default="local", help="for the English sets")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--estimate", action="store_true", help="print the peer's cost, and run no model")
    arguments = parser.parse_args()

    folder = arguments.cache or cache_dir("quality")
    folder.mkdir(parents=True, exist_ok=True)
    sets = {name: load(name, arguments) for name in arguments.sets}
    if arguments.estimate:
        peer = Peer(folder)
        tokens = {name: sum(map(peer.tokens_left, shared_rows(labelled))) for name, labelled in sets.items()}
        tokens["all"] = sum(tokens.values())
        rows = ([name, f"{n:,}", f"{n / PEER_TOKENS_PER_S / 60:.1f}"] for name, n in tokens.items())
        print_table(["Set", "Peer tokens", f"Minutes at {PEER_TOKENS_PER_S} tokens/s"], rows)
        return
    header = [
        "Set",
        "Rows",
        "Not judged",
        "Accuracy",
        "Coverage",
        "Accepted accuracy",
        "False support",
        "ECE",
    ]
    peer = None if arguments.no_peer else Peer(folder)
    if peer:
        header += ["Shared rows", "Accuracy on them", "bart-large-mnli"]
    print_table(
        header,
        [table_row(name, rows, Readings(folder), peer, arguments.provider) for name, rows in sets.items()],
    )


if __name__ == "__main__":
    main()
