"""Where a hosted entry's requests go, and the key that goes with them."""

import re

import httpx

from synapse_decisions.config.environment import read_secret
from synapse_decisions.config.machine import is_loopback
from synapse_decisions.core.errors import ConfigError


def endpoint_url(alias: str, base_url: str, route: str, *, allow_plain_http: bool = False) -> httpx.URL:
    """`route` under the base URL's own version, else under /v1. No error shows a URL: it may hold a key."""
    try:
        url = httpx.URL(base_url)
        safe = url.scheme == "https" or (url.scheme == "http" and (allow_plain_http or is_loopback(url.host)))
    except (httpx.InvalidURL, ValueError):
        safe = False
    if not safe or not url.host or not 0 <= (url.port or 0) <= 65535:
        raise ConfigError(
            f"The base_url of {alias!r} must be an https:// URL, or http:// on loopback. To send text "
            'unencrypted to another machine of your own, set "allow_plain_http": true.'
        )
    if url.userinfo or url.query or url.fragment:
        raise ConfigError(
            f"The base_url of {alias!r} may hold no user, password, query or fragment. "
            "The key belongs in the variable that key_env names."
        )
    path = url.raw_path.decode().partition("?")[0].rstrip("/").removesuffix(route)
    version = "" if re.search(r"/v\d", path) else "/v1"
    return url.copy_with(path=path + version + route)


def variable_name(variable: str) -> str:
    """The variable's name, but only if it looks like one: key_env may hold the key itself by mistake."""
    return variable if variable.isupper() else "the variable that its key_env names"


def read_key(alias: str, variable: str) -> str:
    key = read_secret(variable)
    where = variable_name(variable)
    if key is None:
        raise ConfigError(f"{alias!r} has no key. Export it in {where}, or remove key_env if it needs none.")
    if not re.fullmatch(r"[!-~]{1,4096}", key):
        raise ConfigError(
            f"The key of {alias!r} holds a space, a line break or a character outside ASCII, or is too long. "
            f"Export just the key in {where}."
        )
    return key
