"""JSON pointers into an invocation's input."""

from typing import Annotated, Any

from msgspec import Meta

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.projection import select

Pointer = Annotated[str, Meta(pattern=r"^(/([^/~]|~[01])+)+\Z", max_length=500)]


def lookup(record: object, pointer: str) -> Any:
    """The value there, or None. A null counts as absent."""
    try:
        return select(record, pointer)
    except InputError:
        return None


def pointer_to(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")


def within(pointer: str, outer: str) -> bool:
    return pointer == outer or pointer.startswith(outer + "/")
