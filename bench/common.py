"""What the benchmarks share: labelled rows, a cache outside the repository, and tables."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import platformdirs

Pair = tuple[str, str]

DEFAULT_MODEL = "deberta-v3-large-mnli-fever-anli-ling-wanli"


def read_rows(data: Path, name: str) -> list[dict[str, Any]]:
    with (data / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def held_out(row: dict[str, Any]) -> bool:
    """Families that start with 0 to 7 are for tuning, and the rest for reporting."""
    return row["family"][0] not in "01234567"


def held_out_pairs(data: Path, names: Iterable[str]) -> list[Pair]:
    """Pairs from each set in turn, so that any first few are an even mix."""
    sets = [[(r["source"], r["claim"]) for r in read_rows(data, name) if held_out(r)] for name in names]
    return [pair for pair in chain.from_iterable(zip_longest(*sets)) if pair]


def cache_dir(name: str) -> Path:
    folder = platformdirs.user_cache_path("synapse-decisions-bench") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, ready for the docs."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in [header, ["-" * width for width in widths], *lines[1:]]:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")
    print()


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path
