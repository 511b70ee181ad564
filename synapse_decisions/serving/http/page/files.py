"""The page's own files. A request picks one from the shipped list, and never reaches the disk itself."""

from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from synapse_decisions.serving.http.replies import Refusal
from synapse_decisions.serving.http.service import Service

STATIC = Path(__file__).parent / "static"
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # These two make the browser refuse to turn any string into markup, whatever a script asks.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "referrer-policy": "same-origin",  # Under no-referrer, some browsers post with `Origin: null`.
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


@cache
def _shipped() -> dict[str, bytes]:
    paths = (path for path in STATIC.rglob("*") if path.suffix in _MEDIA)
    return {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}


async def asset(service: Service, http: Request, body: None) -> Response:
    name = http.path_params.get("name", "index.html")
    if name not in _shipped():
        raise Refusal(404, "api_usage_error", "The page has no such file. Reload it.")
    return Response(_shipped()[name], headers=_HEADERS, media_type=_MEDIA[Path(name).suffix])
