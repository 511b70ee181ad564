"""How long `verify` takes: beside a CrossEncoder, on a folder seen before, and on ten times the text."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from common import DEFAULT_MODEL, print_table, read_rows
from peers import BASELINE, peers

from synapse_decisions import DecisionPort
from synapse_decisions.config.environment import HOME_VARIABLE, Environment
from synapse_decisions.core.sources import Source
from synapse_decisions.models.home import Home
from synapse_decisions.retrieval.index import Index
from synapse_decisions.retrieval.passages import room_beside, windows
from synapse_decisions.retrieval.search import Corpus

FILES, WORDS_PER_FILE = 1000, 300
Comparison = tuple[str, float, str, float]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def texts(data: Path, words: int) -> Iterator[tuple[str, str]]:
    """Runs of WiCE's web pages, each with the claim about its first page. No two share a line."""
    lines: list[str] = []
    seen, count, claim = set(), 0, ""
    for row in read_rows(data, "wice"):
        for line in row["source"].splitlines():
            if line not in seen:
                seen.add(line)
                lines.append(line)
                count, claim = count + len(line.split()), claim or row["claim"]
            if count >= words:
                yield "\n".join(lines), claim
                lines, count, claim = [], 0, ""


def _verify_s(data: Path, words: int, runs: int) -> list[float]:
    """On a warm port, with texts that it has not seen."""
    with DecisionPort.open("local") as port:
        port.verify("It is warm.", {"text": "The port is warm."})
        chosen = zip(range(runs), texts(data, words), strict=False)
        return [seconds(partial(port.verify, claim, {"text": text})) for _, (text, claim) in chosen]


def document(data: Path) -> Comparison:
    """The peer's windows are as large as fit and do not overlap, which is the least that it could score."""
    text, claim = next(texts(data, 10_000))
    ours = median(_verify_s(data, 10_000, 1)[0] for _ in range(3))
    corpus = Corpus([Source("text", text)], [Index.of(text)])
    pairs = [(" ".join(map(corpus.text, run)), claim) for run in windows(corpus, room_beside(claim))]
    score = peers()[BASELINE](Home(Environment.read().home).folder(DEFAULT_MODEL), Path())
    score(pairs[:1])
    return f"10,000 words: {BASELINE} on {len(pairs)} windows", seconds(lambda: score(pairs)), "verify", ours


def growth(data: Path) -> Comparison:
    """The small texts are the first three tenths of the large one."""
    return "100,000 words", _verify_s(data, 100_000, 1)[0], "10,000 words", median(_verify_s(data, 10_000, 3))


def folder(data: Path) -> Comparison:
    """Whole commands, from start to exit, in a home that has the models and no index."""
    with tempfile.TemporaryDirectory() as name:
        root, claims = Path(name), []
        for part in ("home", "files"):
            (root / part).mkdir(mode=0o700)
        for part in ("models", "compiled"):
            (root / "home" / part).symlink_to(Environment.read().home / part)
        for number, (text, claim) in zip(range(FILES), texts(data, WORDS_PER_FILE), strict=False):
            (root / "files" / f"{number}.txt").write_text(text, encoding="utf-8")
            claims.append(claim)
        distinct = list(dict.fromkeys(claims))

        def verify(claim: str) -> float:
            command = [sys.executable, "-m", "synapse_decisions", "verify", "--claim", claim, root / "files"]
            variables = os.environ | {HOME_VARIABLE: str(root / "home")}
            return seconds(lambda: subprocess.run(command, env=variables, check=True, capture_output=True))

        first = verify(distinct[0])
        return (
            f"{len(claims):,} files: first claim",
            first,
            "a later claim",
            median(map(verify, distinct[1:4])),
        )


def speed(data: Path, names: Sequence[str]) -> None:
    timings = {"document": document, "growth": growth, "folder": folder}
    results = (timings[name](data) for name in names or timings)
    rows = [[slow, f"{a:.2f}", quick, f"{b:.2f}", f"{a / b:.1f}"] for slow, a, quick, b in results]
    print_table(["", "seconds", "against", "seconds", "ratio"], rows)
