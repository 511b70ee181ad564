"""A route, declared once for both serving and the OpenAPI document."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

import msgspec
from starlette.requests import Request

from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.http.access import Right
from synapse_decisions.serving.http.replies import Failure, Invalid
from synapse_decisions.serving.http.service import Service


@dataclass(frozen=True, slots=True)
class HttpRoute:
    method: Literal["GET", "POST"]
    path: str
    handler: Callable[[Service, Request, Any], Awaitable[Any]]
    """Given the parsed body, it returns a `Response`, or a value to send as JSON. Its docstring is public."""
    right: Right
    body: Any = None
    """The type of the request's body."""
    reply: Any = None
    """The type of a JSON reply, or `str` for text. Without it, the route is left out of the document."""
    prepare: Callable[[Any, Exposed], Any] = lambda body, exposed: body
    """Turns the parsed body into the value that the handler is given."""
    example: Any = None
    """A body that works as it stands."""
    takes_files: bool = False
    """Whether its body may be as large as the page's files need."""


def openapi(routes: Sequence[HttpRoute]) -> dict[str, Any]:
    public = [route for route in routes if route.reply]
    shapes = [Invalid, Failure, *(shape for route in public for shape in (route.body, route.reply) if shape)]
    schemas, components = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    for record in components.values():
        for field in record.get("properties", {}).values():
            if "title" in field:
                field["description"] = field.pop("title")
    schema_of = dict(zip(shapes, schemas, strict=True))

    def content(shape: Any, description: str) -> dict[str, Any]:
        media = "text/plain" if shape is str else "application/json"
        return {"description": description, "content": {media: {"schema": schema_of[shape]}}}

    paths: dict[str, dict[str, Any]] = {}
    for route in public:
        operation: dict[str, Any] = {
            "operationId": route.handler.__name__,
            "summary": route.handler.__doc__,
            "security": [{"bearer": []}, {}] if route.right else [],
            "responses": {"200": content(route.reply, "Done."), "default": content(Failure, "An error.")},
        }
        if route.body:
            operation["requestBody"] = content(route.body, "Plain, gzip or zstd.") | {"required": True}
            operation["requestBody"]["content"]["application/json"]["example"] = route.example
            operation["responses"]["422"] = content(Invalid, "The request is malformed.")
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "synapse-decisions", "version": version("synapse-decisions")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }
