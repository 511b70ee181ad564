"""Reaching the store from a request, a page of items at a time."""

from collections.abc import Awaitable, Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

from msgspec import Meta, Struct
from starlette.requests import Request

from synapse_decisions.serving.http.service import Service, ThreadLane

if TYPE_CHECKING:
    from synapse_decisions.store.api import Store

T = TypeVar("T")
PAGE = 20
ListOffset = Annotated[int, Meta(ge=0, le=10_000)]
"""The offset is bounded because the store can read these lists only from their start."""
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


def with_store(work: Callable[["Store", Any], T]) -> Callable[[Service, Request, Any], Awaitable[T]]:
    """Make a route's handler from a function of the store and the request's body."""

    def opened(home: Path, body: Any) -> T:
        from synapse_decisions.store.api import Store, sqlite_file

        # Where there is no store yet, an empty one in memory stands in, so that looking creates nothing.
        file = sqlite_file(home)
        with Store.in_memory() if file and not file.exists() else Store.open() as store:
            return work(store, body)

    async def handler(service: Service, http: Request, body: Any) -> T:
        return await _LANE.run(service, http, lambda: opened(service.exposed.environment.home, body))

    return handler
