"""`cache`."""

import click

from synapse_decisions.cli.options import json_option
from synapse_decisions.cli.views.terminal import echo_json, plain
from synapse_decisions.retrieval.cache import IndexCache
from synapse_decisions.store.api import Store


@click.group("cache")
def command() -> None:
    """Inspect or empty the cache: raw model output from `map`, and indexes from `verify`."""


@command.command()
@json_option
def info(as_json: bool) -> int:
    """Say where the cache is, and how many answers it holds."""
    with Store.open(read_only=True) as store:
        where, count = plain(store.database.name), store.cache_size()
    indexes = IndexCache.open()
    files = sum(1 for _ in indexes.entries())
    if as_json:
        echo_json({"store": where, "answers": count, "indexes": files})
    else:
        click.echo(f"{count:,} cached answers in {where}")
        click.echo(f"{files:,} indexes of files in {plain(indexes.folder)}")
    return 0


@command.command()
@json_option
def clear(as_json: bool) -> int:
    """Empty the cache. Runs and the log keep their answers."""
    with Store.open() as store:
        count = store.clear_cache()
    files = IndexCache.open().clear()
    if as_json:
        echo_json({"removed": count, "indexes": files})
    else:
        click.echo(f"Removed {count:,} cached answers, and {files:,} indexes of files.")
    return 0
