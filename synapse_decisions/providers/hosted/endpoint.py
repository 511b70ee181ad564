"""Where a hosted entry's requests go, by which proxy, and the key that goes with them."""

import re

import httpx

from synapse_decisions.config.environment import read_secret
from synapse_decisions.config.machine import is_loopback
from synapse_decisions.config.schema import HostedEntry
from synapse_decisions.core.errors import ConfigError


def _http_url(text: str) -> httpx.URL | None:
    """None unless it is an http:// or https:// URL with a host and a possible port."""
    try:
        url = httpx.URL(text)
        is_valid = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= 65535
    except (httpx.InvalidURL, ValueError):
        return None
    return url if is_valid else None


def endpoint_url(alias: str, base_url: str, route: str, *, allow_plain_http: bool = False) -> httpx.URL:
    """`route` under the base URL's own version, else under /v1. No error shows a URL: it may hold a key."""
    url = _http_url(base_url)
    if url is None or not (url.scheme == "https" or allow_plain_http or is_loopback(url.host)):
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


def proxy_url(alias: str, entry: HostedEntry, target: httpx.URL) -> httpx.URL | None:
    """An https:// target is reached through a tunnel. Any other request can be read by the proxy."""
    if entry.proxy is None:
        return None
    url = _http_url(entry.proxy)
    if url is None or url.raw_path != b"/" or url.fragment:
        raise ConfigError(f"The proxy of {alias!r} must be http://HOST:PORT or https://HOST:PORT.")
    if url.userinfo:
        raise ConfigError(
            f"The proxy of {alias!r} may hold no user or password. "
            "Export USER:PASSWORD in a variable, and name that in proxy_auth_env."
        )
    if target.scheme == "http" and not (entry.allow_plain_http or is_loopback(url.host)):
        raise ConfigError(
            f"The base_url of {alias!r} is http://, so its proxy could read the text and the key. "
            'Remove the proxy, or set "allow_plain_http": true.'
        )
    return url


def read_proxy_login(alias: str, variable: str) -> tuple[str, str]:
    login = read_secret(variable) or ""
    user, colon, password = login.partition(":")
    if not colon or not login.isprintable():
        raise ConfigError(
            f"The proxy of {alias!r} has no login. "
            f"Export USER:PASSWORD in {variable_name(variable, 'proxy_auth_env')}."
        )
    return user, password


def variable_name(variable: str, setting: str = "key_env") -> str:
    """The variable's name, but only if it looks like one: the setting may hold the key itself by mistake."""
    return variable if variable.isupper() else f"the variable that its {setting} names"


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
