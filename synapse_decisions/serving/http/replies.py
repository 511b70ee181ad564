"""JSON replies, and every error in one of Jev's two shapes."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.responses import Response

from synapse_decisions.core.errors import ConfigError, ConsentError, InputError, SynapseError
from synapse_decisions.core.messages import Terms
from synapse_decisions.serving.exposed import UnknownAlias
from synapse_decisions.serving.wording import OPERATORS_REMEDIES

_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
TERMS = Terms(
    remedies=OPERATORS_REMEDIES | {"no_fields": "Give `fields`, which on Jev's wire is `x_fields`."}
)


class Cause(Struct, frozen=True, omit_defaults=True):
    error_type: str
    message: str
    code: str | None = None


class Failure(Struct, frozen=True):
    """Any error but a 422."""

    detail: Cause


class Fault(Struct, frozen=True):
    loc: tuple[str, ...]
    msg: str
    type: Literal["value_error"] = "value_error"
    code: str | None = None


class Invalid(Struct, frozen=True):
    """A 422: the request is malformed."""

    detail: list[Fault]


class Refusal(Exception):
    """Ends a request with this status. The message holds no key and no judged text."""

    def __init__(
        self, status: int, kind: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.kind, self.headers = status, kind, headers


def busy(what: str) -> Refusal:
    message = f"The server is {what}. Try again shortly, or send fewer requests at once."
    return Refusal(429, "rate_limit_error", message, {"retry-after": "1"})


def json_reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, _HEADERS | dict(headers or {}), "application/json")


def error_reply(error: Refusal | HTTPException | SynapseError) -> Response:
    message, code = (
        (error.worded(TERMS), error.code) if isinstance(error, SynapseError) else (str(error), None)
    )
    headers = None
    match error:
        case Refusal():
            status, kind, headers = error.status, error.kind, error.headers
        case HTTPException():
            status, kind, headers = error.status_code, "api_usage_error", error.headers
            message = f"{error.detail}. /docs lists the routes; a Jev client's base URL has no /v1."
        case UnknownAlias():
            status, kind = 400, "api_usage_error"
        case InputError():
            return json_reply(Invalid([Fault(("body",), message, code=code)]), 422)
        case ConsentError():
            status, kind = 403, "permission_error"
        case ConfigError():
            status, kind = 409, "configuration_error"
        case _:
            status, kind = 503, "unavailable"
    return json_reply(Failure(Cause(kind, message, code)), status, headers)
