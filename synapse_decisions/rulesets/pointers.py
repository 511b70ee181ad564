"""JSON pointers into an invocation's input."""

from typing import Annotated

from msgspec import Meta

Pointer = Annotated[str, Meta(pattern=r"^(/([^/~]|~[01])+)+\Z", max_length=500)]


def pointer_to(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")


def within(pointer: str, outer: str) -> bool:
    return pointer == outer or pointer.startswith(outer + "/")
