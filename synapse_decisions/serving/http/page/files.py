"""The page's own files. A request picks one from the shipped list, and never reaches the disk itself."""

from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.messages import ADVICE, Message
from synapse_decisions.core.questions import MAX_LEVELS, MAX_OPTIONS
from synapse_decisions.core.values import to_json
from synapse_decisions.serving.http.jev import RUNS_HERE
from synapse_decisions.serving.http.replies import TERMS, Refusal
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
    files = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
    return files | {"constants.js": _constants()}


def _constants() -> bytes:
    """A module of the limits and sentences that the page shares with the library."""
    from synapse_decisions.inputs.questions import MAX_FILE_BYTES

    values = {
        "ADVICE": ADVICE | {"too_long": TERMS.word(Message("", "too_long"))},
        "MAX_DOCUMENT_BYTES": MAX_INPUT_BYTES,
        "MAX_QUESTIONS_BYTES": MAX_FILE_BYTES,
        "MAX_OPTIONS": MAX_OPTIONS,
        "MAX_LEVELS": MAX_LEVELS,
        "RUNS_HERE": RUNS_HERE,
    }
    return "".join(f"export const {name} = {to_json(value)};\n" for name, value in values.items()).encode()


async def asset(service: Service, http: Request, body: None) -> Response:
    name = http.path_params.get("name", "index.html")
    if name not in _shipped():
        raise Refusal(404, "api_usage_error", "The page has no such file. Reload it.")
    return Response(_shipped()[name], headers=_HEADERS, media_type=_MEDIA[Path(name).suffix])
