"""The ASGI application: every request passes the same checks, in the same order."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from synapse_decisions.core.errors import SynapseError
from synapse_decisions.serving.http import jev, native, status
from synapse_decisions.serving.http.access import Right
from synapse_decisions.serving.http.page import files, patterns, reviews, runs, uploads
from synapse_decisions.serving.http.replies import Refusal, error_reply, json_reply
from synapse_decisions.serving.http.routes import HttpRoute, openapi
from synapse_decisions.serving.http.service import Service
from synapse_decisions.serving.wording import logged_failure

CLIENT_LEFT = 499
# The routes under /page/ serve the page alone, so the OpenAPI document leaves them out.
_PAGE_ROUTES = [
    HttpRoute("GET", "/", files.asset, Right.NONE),
    HttpRoute("GET", "/docs", files.asset, Right.NONE),
    HttpRoute("GET", "/static/{name:path}", files.asset, Right.NONE),
    HttpRoute("POST", "/page/document", uploads.document, Right.DECIDE, uploads.File, takes_files=True),
    HttpRoute("POST", "/page/questions", uploads.questions, Right.DECIDE, uploads.File, takes_files=True),
    HttpRoute(
        "POST",
        "/page/verify",
        uploads.verify,
        Right.DECIDE,
        uploads.VerifyFiles,
        prepare=uploads.VerifyFiles.asked,
        takes_files=True,
    ),
    HttpRoute("POST", "/page/patterns", patterns.catalogue, Right.DECIDE, patterns.Everything),
    HttpRoute("POST", "/page/patterns/show", patterns.show, Right.DECIDE, patterns.Named),
    HttpRoute("POST", "/page/patterns/run", patterns.run, Right.DECIDE, patterns.PackRun),
    HttpRoute("POST", "/page/runs", runs.latest, Right.OWN, runs.RunQuery),
    HttpRoute("POST", "/page/runs/rows", runs.rows, Right.OWN, runs.Slice),
    HttpRoute("POST", "/page/runs/export", runs.export, Right.OWN, runs.Download),
    HttpRoute("POST", "/page/reviews", reviews.find, Right.OWN, reviews.ReviewQuery),
    HttpRoute("POST", "/page/reviews/resolve", reviews.resolve, Right.OWN, reviews.RulingBody),
]


def build_app(service: Service) -> Starlette:
    routes = [*native.ROUTES, *jev.ROUTES, *status.ROUTES, *_PAGE_ROUTES]
    document = cache(lambda: openapi(routes))

    async def describe(service: Service, http: Request, body: None) -> dict[str, Any]:
        return document()

    async def no_route(http: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return error_reply(error)

    routes.append(HttpRoute("GET", "/openapi.json", describe, Right.NONE))
    app = Starlette(
        routes=[routing.Route(r.path, _endpoint(service, r), methods=[r.method]) for r in routes],
        exception_handlers={HTTPException: no_route},
    )
    app.router.redirect_slashes = False  # A redirect would be built from a Host that is not yet checked.
    return app


def _endpoint(service: Service, route: HttpRoute) -> Callable[[Request], Awaitable[Response]]:
    def prepare(body: Any) -> Any:
        return route.prepare(body, service.exposed)

    async def endpoint(http: Request) -> Response:
        started = time.monotonic()
        try:
            service.access.check_site(http)
            service.access.require(http, route.right)
            reader = service.uploads if route.takes_files else service.bodies
            body = await reader.read(http, route.body, prepare) if route.body else None
            result = await route.handler(service, http, body)
            reply = result if isinstance(result, Response) else json_reply(result)
        except (Refusal, SynapseError) as error:
            reply = error_reply(error)
        except ClientDisconnect:
            reply = Response(status_code=CLIENT_LEFT)
        except asyncio.CancelledError:  # Only a forced stop cancels this task, which ends with the reply.
            reply = error_reply(
                Refusal(503, "unavailable", "The server was stopped. Try again once it is back.")
            )
        except Exception as error:  # noqa: BLE001 - uvicorn would log its words, which may quote the text
            reply = error_reply(Refusal(500, "internal_error", logged_failure(route.path, error)))
        if request_id := getattr(http.state, "request_id", None):
            reply.headers["x-typesafe-request-id"] = request_id
        service.metrics.count_reply(route.path, reply.status_code, time.monotonic() - started)
        return reply

    return endpoint
