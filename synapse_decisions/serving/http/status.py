"""The routes that an operator's tools poll."""

import asyncio

from msgspec import Struct
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import Response

from synapse_decisions.core.errors import SynapseError
from synapse_decisions.providers.base import CallFailed
from synapse_decisions.serving.http.access import Right
from synapse_decisions.serving.http.replies import Refusal
from synapse_decisions.serving.http.routes import HttpRoute
from synapse_decisions.serving.http.service import Service

READY_WITHIN_S = 0.5


class Health(Struct, frozen=True):
    status: str = "ok"


async def health(service: Service, http: Request, body: None) -> Health:
    """The process is up."""
    return Health()


async def ready(service: Service, http: Request, body: None) -> Health:
    """The default alias's models are loaded in a live worker. Otherwise, 503."""
    try:
        await asyncio.wait_for(asyncio.wrap_future(service.exposed.port().warm()), READY_WITHIN_S)
    except TimeoutError:
        raise Refusal(503, "unavailable", "The models are loading.", {"retry-after": "1"}) from None
    except (SynapseError, CallFailed):  # Their messages name server files, and this route needs no key.
        raise Refusal(503, "unavailable", "The models cannot be loaded. Run `config check`.") from None
    return Health()


async def metrics(service: Service, http: Request, body: None) -> Response:
    """Prometheus metrics."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


ROUTES = [
    HttpRoute("GET", "/health", health, Right.NONE, reply=Health),
    HttpRoute("GET", "/ready", ready, Right.NONE, reply=Health),
    HttpRoute("GET", "/metrics", metrics, Right.DECIDE, reply=str),
]
