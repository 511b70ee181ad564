"""The progress bar of long reading."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from synapse_decisions.core.evidence import Progress


class Bar:
    """One line on a terminal's stderr, wiped before each result."""

    WIDTH = 30

    def __init__(self) -> None:
        self._on_terminal, self._shown = sys.stderr.isatty(), ""

    def show(self, progress: Progress) -> None:
        share = min(1, progress.done / progress.total)
        self._write(f"{progress.stage:9}{'█' * round(share * self.WIDTH):░<{self.WIDTH}} {share:4.0%}")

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
