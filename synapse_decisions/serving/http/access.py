"""Who may call, judged by the request's Host, Origin and bearer token."""

import hmac
import re
import secrets
from collections.abc import Sequence
from enum import IntEnum
from urllib.parse import urlsplit

from starlette.requests import Request

from synapse_decisions.config.environment import SERVER_KEY_VARIABLE
from synapse_decisions.config.machine import is_loopback
from synapse_decisions.core.errors import ConfigError
from synapse_decisions.serving.http.replies import Refusal


class Right(IntEnum):
    """What a caller may do. Each right includes those before it."""

    NONE = 0
    """Health checks and the page's own files."""
    DECIDE = 1
    """Local aliases. Without a key, any program on this machine has it."""
    SPEND = 2
    """It adds hosted aliases."""
    OWN = 3
    """It adds stored runs and reviews."""


_NEEDS = {
    Right.DECIDE: "This server needs its key. Send it as `Authorization: Bearer KEY`.",
    Right.SPEND: "A hosted alias needs the server's key, or the token in the link that `serve` printed.",
    Right.OWN: "Stored runs and reviews need the token. Open the link that `serve` printed.",
}
_NAME = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?")


class Access:
    def __init__(self, address: str, key: str | None, names: Sequence[str] = ()) -> None:
        """`names` are what a proxy or other machines call this server."""
        if key is None and (names or not is_loopback(address)):
            raise ConfigError(
                f"Other machines could reach this server, so it needs a key. Set {SERVER_KEY_VARIABLE} "
                "to a long random string, or drop --host and --allow-host."
            )
        if key is not None and not (key.isascii() and key.isprintable() and " " not in key):
            raise ConfigError(f"{SERVER_KEY_VARIABLE} must be printable ASCII, with no spaces or line ends.")
        if not all(map(_NAME.fullmatch, names)):
            raise ConfigError(
                "--allow-host takes one name, such as judge.example: no scheme, path or wildcard."
            )
        self.token = secrets.token_urlsafe(32)
        self.needs_key = key is not None
        self._secrets = {Right.OWN: self.token} | ({Right.SPEND: key} if key else {})
        self._names = {_host_in(name) for name in names}
        # DNS rebinding gains nothing where every call needs the key, so any Host is then accepted.
        self._any_name = not names and not is_loopback(address)

    def check_site(self, request: Request) -> None:
        """Refuse a browser that is acting for another site."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = _host_in(host)
        if not (self._any_name or name in self._names or is_loopback(name)):
            message = "The Host header is not a name of this server. Use 127.0.0.1, or `serve --allow-host`."
            raise Refusal(403, "permission_error", message)
        if origin is None:
            return
        scheme, _, site = origin.lower().partition("://")
        # A proxy may rewrite Host, so listed names pass too. With names listed, every call needs the key.
        if scheme not in ("http", "https") or not (site == host.lower() or _host_in(site) in self._names):
            raise Refusal(403, "permission_error", "Pages of other sites may not call this server.")

    def right_of(self, request: Request) -> Right:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        for right, secret in self._secrets.items():
            if scheme.lower() == "bearer" and hmac.compare_digest(bearer.strip().encode(), secret.encode()):
                return right
        return Right.NONE if self.needs_key else Right.DECIDE

    def require(self, request: Request, right: Right) -> None:
        if right and self.right_of(request) < right:
            raise Refusal(401, "authentication_error", _NEEDS[right], {"www-authenticate": "Bearer"})


def _host_in(authority: str) -> str:
    try:
        return "" if "@" in authority else urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""
