"""Time `map`: at scale and on a small job.

python bench/bulk.py --data DIR [--only scale small]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from common import print_table, read_rows, write_rows

CLASSIFY = ["--source-field", "source", "--claim-field", "claim"]
QUESTIONS = [
    "It asks for money.",
    "It offers a prize.",
    "It is urgent.",
    "It is friendly.",
    "It plans a meeting.",
]
Lines = Iterator[list[str]]


def orders(count: int) -> Iterator[dict[str, Any]]:
    """Short rows, no two alike."""
    for n in range(count):
        source = f"Order {n} left the depot on Monday morning, and the driver handed it over two days later."
        yield {"id": n, "source": source, "claim": "The order was delivered to the customer."}


def command(source: Path, *arguments: object) -> tuple[float, float, dict[str, Any]]:
    """The seconds, peak MB and summary of one whole `map` process, with a store for each input."""
    line = [sys.executable, "-m", "synapse_decisions", "map", source, *arguments, "--json"]
    line += ["--output", source.with_suffix(".out.jsonl")]
    variables = os.environ | {"SYNAPSE_DECISION_STORE": str(source.with_suffix(".sqlite"))}
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, line)), stdout=subprocess.PIPE, env=variables) as process:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        assert status == 0, f"map failed on {source.name}"
        return seconds, usage.ru_maxrss / 1024, json.load(process.stdout)


def rerun(alias: str, rows: int) -> tuple[float, float]:
    """The seconds of a whole process on short rows, and the median of three more from its cache."""
    with tempfile.TemporaryDirectory() as name:
        arguments = *CLASSIFY, "--provider", alias
        command(write_rows(Path(name) / "warm.jsonl", orders(1)), *arguments)
        source = write_rows(Path(name) / "rerun.jsonl", orders(rows))
        first, *again = (command(source, *arguments) for _ in range(4))
    assert all(summary["cache_hits"] == rows for *_, summary in again)
    return first[0], median(seconds for seconds, *_ in again)


def scale(data: Path, folder: Path) -> Lines:
    small, large = (
        command(write_rows(folder / f"{count}.jsonl", orders(count)), *CLASSIFY, "--provider", "rules")
        for count in (100_000, 1_000_000)
    )
    yield ["100,000 rows on `rules`", f"{small[0]:.1f} s, {small[1]:.0f} MB"]
    ratios = f"{large[0] / small[0]:.1f}× the time, {large[1] / small[1]:.2f}× the memory"
    yield ["1,000,000 rows on `rules`", f"{large[0]:.0f} s, {large[1]:.0f} MB: {ratios}"]
    yield ["Their store", f"{(folder / '1000000.sqlite').stat().st_size / 1e6:,.0f} MB"]


def small(data: Path, folder: Path) -> Lines:
    questions = {f"q{n}": {"type": "noul", "instructions": text} for n, text in enumerate(QUESTIONS)}
    asking = ["--questions", write_rows(folder / "questions.json", [questions]), "--bad", "true"]
    rows = read_rows(data, "sms_spam")
    command(write_rows(folder / "warm.jsonl", rows[-1:]), *asking)
    seconds = command(write_rows(folder / "small.jsonl", rows[:130]), *asking)[0]
    yield ["130 text messages × 5 yes/no questions, whole process", f"{seconds:.1f} s"]


def main() -> None:
    # `scale` goes first: a child's peak memory starts from that of this process, which the others raise.
    parts = {part.__name__: part for part in (scale, small)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        chosen = [part for name, part in parts.items() if name in arguments.only]
        print_table(
            ["Measure", "Result"], [line for part in chosen for line in part(arguments.data, Path(folder))]
        )


if __name__ == "__main__":
    main()
