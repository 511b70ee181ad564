"""Time `map`: against the bare worker, from the cache, at scale, and on a small job.

python bench/bulk.py --data DIR [--only throughput rerun scale small]
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from common import Pair, held_out_pairs, print_table, read_rows

CLASSIFY = ["--source-field", "source", "--claim-field", "claim"]
QUESTIONS = [
    "It asks for money.",
    "It offers a prize.",
    "It is urgent.",
    "It is friendly.",
    "It plans a meeting.",
]
Lines = Iterator[list[str]]


def write(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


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


async def bare_worker(pairs: list[Pair]) -> tuple[float, int, int]:
    """Seconds, tokens and cores, with the pairs counted, sorted and batched before the clock starts."""
    from synapse_decisions.config.environment import Environment
    from synapse_decisions.config.schema import BUILTIN_ALIASES
    from synapse_decisions.models.home import Home
    from synapse_decisions.providers.local.batching import MAX_BATCH_TOKENS
    from synapse_decisions.providers.local.supervisor import Supervisor

    entry, environment = BUILTIN_ALIASES["local"], Environment.read()
    supervisor = Supervisor("local", entry, Home(environment.home).roles(entry), environment)
    worker = (await supervisor.model(supervisor.roles.evidence)).worker
    message = {"model": supervisor.roles.evidence.manifest_sha256, "rubric": "bench"}
    sizes = [size[0] for size in await worker.send(message | {"op": "count", "pairs": pairs})]
    waiting, batches = sorted(zip(sizes, pairs, strict=True), reverse=True), []
    while waiting:
        room = max(1, MAX_BATCH_TOKENS // waiting[0][0])
        batches.append([pair for _, pair in waiting[:room]])
        del waiting[:room]

    async def score(queue: Iterator[list[Pair]]) -> None:
        for batch in queue:
            await worker.send(message | {"op": "score", "pairs": batch})

    for timed in (batches[-4:], batches):  # The first pass warms it up.
        started, queue = time.perf_counter(), iter(timed)
        await asyncio.gather(*(score(queue) for _ in range(supervisor.threads)))
    seconds = time.perf_counter() - started
    supervisor.close()
    return seconds, sum(sizes), supervisor.threads


def throughput(data: Path, folder: Path) -> Lines:
    from synapse_decisions import DecisionPort, Job, Runs

    pairs = list(dict.fromkeys(held_out_pairs(data, ["mnli", "healthver"])))[:400]
    source = write(folder / "pairs.jsonl", ({"source": text, "claim": claim} for text, claim in pairs))
    bare, tokens, cores = asyncio.run(bare_worker(pairs))
    with DecisionPort.open() as port, Runs.open(folder / "pairs.sqlite") as runs:
        job = Job(source_field="source", claim_field="claim")
        runs.map(port, orders(16), job)
        started = time.perf_counter()
        summary = runs.map(port, source, job).summary(folder / "pairs.out.jsonl")
        seconds = time.perf_counter() - started
    assert (summary.unjudged, summary.cache_hits) == (0, 0)
    yield [f"Bare worker, {len(pairs)} pairs of {tokens / len(pairs):.0f} tokens", f"{bare:.1f} s"]
    yield ["`map` on the same, warm, with its export", f"{seconds:.1f} s, {bare / seconds:.0%} of the worker"]
    yield [
        "For each core",
        f"{len(pairs) / seconds / cores:.1f} rows/s, {tokens / seconds / cores:.0f} tokens/s",
    ]


def rerun(data: Path, folder: Path) -> Lines:
    command(write(folder / "warm.jsonl", orders(1)), *CLASSIFY)
    source = write(folder / "rerun.jsonl", orders(10_000))
    first = command(source, *CLASSIFY)[0]
    with source.with_suffix(".out.jsonl").open() as lines:
        tokens = sum(json.loads(line)["usage"]["input_tokens"] for line in lines) / 10_000
    again = sorted((command(source, *CLASSIFY) for _ in range(3)), key=lambda result: result[0])[1]
    assert again[2]["cache_hits"] == 10_000
    yield [f"10,000 rows of {tokens:.0f} tokens, whole process", f"{first:.0f} s"]
    yield ["The same from the cache, median of 3", f"{again[0]:.2f} s, {first / again[0]:.0f}× faster"]


def scale(data: Path, folder: Path) -> Lines:
    small, large = (
        command(write(folder / f"{count}.jsonl", orders(count)), *CLASSIFY, "--provider", "rules")
        for count in (100_000, 1_000_000)
    )
    yield ["100,000 rows on `rules`", f"{small[0]:.1f} s, {small[1]:.0f} MB"]
    ratios = f"{large[0] / small[0]:.1f}× the time, {large[1] / small[1]:.2f}× the memory"
    yield ["1,000,000 rows on `rules`", f"{large[0]:.0f} s, {large[1]:.0f} MB: {ratios}"]
    yield ["Their store", f"{(folder / '1000000.sqlite').stat().st_size / 1e6:,.0f} MB"]


def small(data: Path, folder: Path) -> Lines:
    questions = {f"q{n}": {"type": "noul", "instructions": text} for n, text in enumerate(QUESTIONS)}
    asking = ["--questions", write(folder / "questions.json", [questions]), "--bad", "true"]
    rows = read_rows(data, "sms_spam")
    command(write(folder / "warm.jsonl", rows[-1:]), *asking)
    seconds = command(write(folder / "small.jsonl", rows[:130]), *asking)[0]
    yield ["130 text messages × 5 yes/no questions, whole process", f"{seconds:.1f} s"]


def main() -> None:
    # `scale` goes first: a child's peak memory starts from that of this process, which the others raise.
    parts = {part.__name__: part for part in (scale, throughput, rerun, small)}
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
