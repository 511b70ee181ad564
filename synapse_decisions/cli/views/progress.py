"""The progress bar."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from synapse_decisions.core.evidence import StageProgress

if TYPE_CHECKING:
    from synapse_decisions.runs.runner import Progress


class Bar:
    """One line on a terminal's stderr, wiped before each result."""

    WIDTH = 30

    def __init__(self) -> None:
        self._on_terminal, self._shown = sys.stderr.isatty(), ""
        self._started = time.monotonic()

    def show(self, progress: StageProgress) -> None:
        self._write(f"{progress.stage:9}{self._bar(min(1, progress.done / progress.total))}")

    def show_run(self, progress: "Progress") -> None:
        line, share = f"{progress.rows:,} rows", progress.fraction
        if share:
            left_s = (time.monotonic() - self._started) * (1 - share) / share
            line = f"{self._bar(share)} {line}, {timedelta(seconds=round(left_s))} left"
        self._write(line)

    def _bar(self, share: float) -> str:
        return f"{'█' * round(share * self.WIDTH):░<{self.WIDTH}} {share:4.0%}"

    def clear(self) -> None:
        self._write("")

    def _write(self, line: str) -> None:
        if self._on_terminal and line != self._shown:
            self._shown = line
            click.echo(f"\r\x1b[K{line}", nl=False, err=True)


@contextmanager
def progress_bar() -> Iterator[Bar]:
    bar = Bar()
    try:
        yield bar
    finally:
        bar.clear()
