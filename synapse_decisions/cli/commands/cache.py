"""`cache`."""

import click

from synapse_decisions.cli.options import json_option
from synapse_decisions.cli.views.terminal import plain, show
from synapse_decisions.retrieval.cache import IndexCache
from synapse_decisions.store.api import Store


@click.group("cache")
def command() -> None:
    """Inspect or empty the cache: raw model output from `map`, and indexes from `verify`."""


@command.command()
@json_option
def info(as_json: bool) -> None:
    """Say where the cache is, and how many answers it holds."""
    with Store.open(read_only=True) as store:
        where, count = plain(store.database.name), store.cache_size()
    indexes = IndexCache.open()
    files = sum(1 for _ in indexes.entries())
    text = f"{count:,} cached answers in {where}\n{files:,} indexes of files in {plain(indexes.folder)}"
    show({"store": where, "answers": count, "indexes": files}, text, as_json)


@command.command()
@json_option
def clear(as_json: bool) -> None:
    """Empty the cache. Runs and the log keep their answers."""
    with Store.open() as store:
        count = store.clear_cache()
    files = IndexCache.open().clear()
    text = f"Removed {count:,} cached answers, and {files:,} indexes of files."
    show({"removed": count, "indexes": files}, text, as_json)
