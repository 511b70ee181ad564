"""The review queue. As on the command line, a ruling executes nothing."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, structs

from synapse_decisions.config.schema import StrictRecord
from synapse_decisions.core.values import as_text
from synapse_decisions.serving.http.page.stored import PAGE, Page, page_of, with_store

if TYPE_CHECKING:
    from synapse_decisions.store.api import Store
    from synapse_decisions.store.reviews import Review


class ReviewQuery(StrictRecord, frozen=True, kw_only=True):
    status: Literal["pending", "approved", "rejected", "expired"] | None = "pending"
    after: str | None = None
    """The last item of the page before. An offset would shift as items are ruled on."""
    offset: Annotated[int, Meta(ge=0, lt=2**53)] = 0
    """It only numbers the items."""


class RulingBody(StrictRecord, frozen=True, kw_only=True):
    item: str
    ruling: Literal["approve", "reject"]
    reviewer: str
    note: str | None = None


@with_store
def find(store: "Store", body: ReviewQuery) -> "Page[Review]":
    from synapse_decisions.store.reviews import Reviews

    found = Reviews(store).find(body.status, limit=PAGE + 1, after=body.after)
    return page_of(map(_readable, found), body.offset)


def _readable(item: "Review") -> "Review":
    """The input's values go as text, because JavaScript would round a long number."""
    given = item.input and {pointer: as_text(value) for pointer, value in item.input.items()}
    return structs.replace(item, input=given)


@with_store
def resolve(store: "Store", body: RulingBody) -> dict[str, Any]:
    from synapse_decisions.store.reviews import Reviews

    reviews, rule = Reviews(store), Reviews.approve if body.ruling == "approve" else Reviews.reject
    if (item := reviews.get(body.item)).status != "pending":
        return structs.asdict(item) | {"is_earlier": True}
    return structs.asdict(rule(reviews, body.item, reviewer=body.reviewer, note=body.note))
