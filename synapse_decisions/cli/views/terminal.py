"""Writing to a terminal. Text from a user, a file or a provider is escaped, so it cannot control it."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click

from synapse_decisions.core.values import to_json

T = TypeVar("T")
# Control characters, and those that reorder the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def one_line(text: object) -> str:
    return plain(" ".join(str(text).split()))


def note_file_names(option: str, texts: Iterable[str]) -> None:
    for text in texts:
        if os.path.isfile(text):  # noqa: PTH113 - Path raises on a long text
            click.echo(
                f"Note: {option} is text, and {one_line(text)} was not opened. See {option}-file.", err=True
            )


def echo_json(value: object) -> None:
    """One line of JSON on stdout."""
    click.echo(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", to_json(value)).encode())


def show(value: T, view: str | Callable[[T], None], as_json: bool) -> None:
    """Print the value as JSON, or else its view: a text, or a function that prints the value."""
    if as_json:
        echo_json(value)
    elif isinstance(view, str):
        click.echo(view)
    else:
        view(value)


def echo_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(plain(name)), overflow="fold") for name in headers), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("" if cell is None else plain(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 400  # A pipe gets whole lines, which grep can read.
    with console.capture() as shown:
        console.print(table)
    click.echo(re.sub(r" +$", "", shown.get(), flags=re.MULTILINE), nl=False)


def show_list(
    items: Iterable[object], headers: Sequence[str], rows: Sequence[Any], as_json: bool, empty: str = ""
) -> None:
    """Print each item as JSON, or else the rows as a table. `empty` is printed if there are none."""
    if as_json:
        for item in items:
            echo_json(item)
    elif rows:
        echo_table(headers, rows)
    else:
        click.echo(empty)
