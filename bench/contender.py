"""One contender of a race, in its own process. It answers a line of pairs with labels and a time."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from common import Pair, write_rows

OURS = PORT, MAP = "synapse-decisions", "synapse-decisions map"


def _port(alias: str) -> Callable[[list[Pair]], list[str]]:
    from synapse_decisions import DecisionPort, Request

    port = DecisionPort.open(alias)

    def label(pairs: list[Pair]) -> list[str]:
        if len(pairs) == 1:
            decisions = [port.classify(source=pairs[0][0], claim=pairs[0][1])]
        else:
            decisions = list(port.decide_many(Request.classify(source, claim) for source, claim in pairs))
        found = [decision.answers["relation"].probabilities for decision in decisions]
        assert all(found), "A pair was not judged."
        return [max(each, key=each.__getitem__) for each in found]

    return label


def _map(alias: str, folder: Path) -> Callable[[list[Pair]], list[str]]:
    """The whole of it: reading a file, judging, storing and exporting."""
    from synapse_decisions import DecisionPort, Job, RunOptions, Runs

    port, runs = DecisionPort.open(alias), Runs.open(folder / "store.sqlite")
    job = Job(source_field="source", claim_field="claim")

    def label(pairs: list[Pair]) -> list[str]:
        source = write_rows(
            folder / "pairs.jsonl", ({"source": text, "claim": claim} for text, claim in pairs)
        )
        summary = runs.map(port, source, job, RunOptions(no_cache=True)).summary(folder / "judged.jsonl")
        assert (summary.rows, summary.unjudged, summary.cache_hits) == (len(pairs), 0, 0)
        return []

    return label


def _peer(name: str, model_dir: Path, exports: Path) -> Callable[[list[Pair]], list[str]]:
    from peers import peers

    from synapse_decisions.models.checkpoint import read_checkpoint

    score, relations = peers()[name](model_dir, exports), read_checkpoint(model_dir).relations()
    return lambda pairs: [relations[index] for index in score(pairs).argmax(axis=1)]


def main(name: str, alias: str, model_dir: str, exports: str) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    folder = TemporaryDirectory()
    if name in OURS:
        label = _port(alias) if name == PORT else _map(alias, Path(folder.name))
    else:
        label = _peer(name, Path(model_dir), Path(exports))
    for line in sys.stdin:
        pairs = [(source, claim) for source, claim in json.loads(line)]
        started = time.perf_counter()
        labels = label(pairs)
        print(json.dumps([labels, time.perf_counter() - started]), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
