"""Reaching the store from a request, a page of items at a time."""

from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

from msgspec import Meta, Struct
from starlette.requests import Request

from synapse_decisions.serving.http.page.lanes import ThreadLane
from synapse_decisions.serving.http.service import Service

if TYPE_CHECKING:
    from synapse_decisions.store.api import Store

T = TypeVar("T")
PAGE = 20
ListOffset = Annotated[int, Meta(ge=0, le=10_000)]
"""For the lists that the store can only read from their start."""
_LANE = ThreadLane("store")


class Page(Struct, Generic[T], frozen=True):
    items: list[T]
    offset: int
    more: bool
    size: int = PAGE


def page_of(items: Iterable[T], offset: int) -> Page[T]:
    """`items` start at the offset."""
    taken = list(islice(items, PAGE + 1))
    return Page(taken[:PAGE], offset, len(taken) > PAGE)


async def with_store(service: Service, http: Request, work: Callable[["Store"], T]) -> T:
    def opened() -> T:
        with _open(service.exposed.environment.home) as store:
            return work(store)

    return await _LANE.run(service, http, opened)


def _open(home: Path) -> "Store":
    """Where there is no store yet, an empty one in memory stands in, so that looking creates nothing."""
    from synapse_decisions.store.api import Store, sqlite_file

    file = sqlite_file(home)
    return Store.in_memory() if file and not file.exists() else Store.open()
