"""One bounded POST.

It uses httpx's transport without its client, so there are no redirects, cookies, proxy variables or .netrc.
What a server says in a failure can echo the caller's text or key, so it never reaches a detail.
"""

import asyncio
import math
import re
import ssl
import time
import zlib
from email.utils import parsedate_to_datetime
from weakref import WeakKeyDictionary

import httpx

from synapse_decisions.core.errors import ConfigError
from synapse_decisions.providers.base import REJECTED, CallFailed

MAX_REQUEST_BYTES = 1024 * 1024
MAX_RESPONSE_BYTES = 4 * 1024 * 1024
"""The limit applies on the wire, and again once the body is decompressed."""

_TOO_LONG = re.compile(
    rb'"(?:error_type|code|type)"\s*:\s*'
    rb'"(?:max_tokens_exceeded|context_length_exceeded|exceed_context_size_error)"'
    rb"|maximum context length|exceeds the (?:available )?context|Request too large for"
)
"""As Jev, OpenAI, llama.cpp, vLLM, OpenRouter and Ollama put it. The last comes with OpenAI's 429."""
_SAMPLING_REFUSED = re.compile(rb'"param"\s*:\s*"(?:temperature|logprobs|top_logprobs|max_tokens)"')
_NO_QUOTA = re.compile(rb'"(?:code|type)"\s*:\s*"insufficient_quota"')
"""OpenAI sends this with a 429, though no wait will help."""
_PROXY_ADVICE = "Check the entry's proxy, and the login in the variable that proxy_auth_env names."
_ADVICE = {
    400: "If it rejects every request, check the entry's model.",
    401: "Check the key in the variable that key_env names.",
    402: "The account is out of credit.",
    403: "Check the key in the variable that key_env names.",
    404: "Check the entry's base_url and model.",
    407: _PROXY_ADVICE,
    429: "Its rate limit or quota is used up. Try later.",
}
_REJECTIONS = (400, 403, 409, 422)
"""A request's own content can earn these: OpenRouter's moderation answers 403."""
_POOLS: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[object, httpx.AsyncHTTPTransport]] = (
    WeakKeyDictionary()
)


def shared_pool(proxy: httpx.URL | None, login: tuple[str, str] | None) -> httpx.AsyncBaseTransport:
    """The connections that a port's hosted providers share. Each port has an event loop of its own."""
    pools = _POOLS.setdefault(asyncio.get_running_loop(), {})
    if (proxy, login) not in pools:
        # Each provider limits its own calls, and so the connections.
        try:
            pools[proxy, login] = httpx.AsyncHTTPTransport(
                limits=httpx.Limits(keepalive_expiry=4), proxy=proxy and httpx.Proxy(proxy, auth=login)
            )
        except OSError:
            raise ConfigError(
                "Cannot load the trusted certificates. Correct or unset SSL_CERT_FILE."
            ) from None
    return pools[proxy, login]


async def close_shared_pool() -> None:
    for pool in _POOLS.pop(asyncio.get_running_loop(), {}).values():
        await pool.aclose()


async def post(
    transport: httpx.AsyncBaseTransport,
    url: httpx.URL,
    body: bytes,
    key: str | None,
    proxy: httpx.URL | None = None,
) -> bytes:
    """The body of a 200 reply, or `CallFailed`. The caller sets the deadline."""
    headers = {
        **({"Authorization": f"Bearer {key}"} if key else {}),
        "Content-Type": "application/json",
        "Accept": "application/json",
        "Accept-Encoding": "gzip",
        "User-Agent": "synapse-decisions",
    }
    try:
        response = await transport.handle_async_request(
            httpx.Request("POST", url, headers=headers, content=body)
        )
        try:
            data = await _read(response)
        finally:
            await response.aclose()
    except (httpx.TransportError, OSError) as error:
        raise _lost(error, url, proxy) from None
    if response.status_code != 200:
        raise _failure(response, data or b"")
    if data is None:
        raise CallFailed(
            "provider_error",
            f"The reply is larger than {MAX_RESPONSE_BYTES >> 20} MiB, or is neither plain nor valid gzip.",
        )
    return data


async def _read(response: httpx.Response) -> bytes | None:
    # Read the raw stream, because httpx would inflate a whole chunk before its size could be checked.
    assert isinstance(response.stream, httpx.AsyncByteStream)
    data = bytearray()
    async for chunk in response.stream:
        data += chunk
        if len(data) > MAX_RESPONSE_BYTES:
            return None
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    if encoding != "gzip":
        return bytes(data) if encoding == "identity" else None
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        inflated = inflater.decompress(data, MAX_RESPONSE_BYTES)
    except zlib.error:
        return None
    return inflated if inflater.eof and not inflater.unused_data else None


def _lost(error: BaseException, url: httpx.URL, proxy: httpx.URL | None) -> CallFailed:
    """A lost connection is worth another try, unless a certificate or the proxy's own rules are the cause."""
    failed = f"The connection to {url.host}{f' through the proxy {proxy.host}' if proxy else ''} failed"
    if isinstance(error, httpx.ProxyError) and (refusal := re.match(r"4\d\d", str(error))):
        return CallFailed(
            "provider_error", f"{failed}: the proxy answered HTTP {refusal[0]}. {_PROXY_ADVICE}"
        )
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        advice = "Check the entry's base_url, or name your own trusted roots in SSL_CERT_FILE."
        return CallFailed("provider_error", f"{failed}: a certificate is not trusted. {advice}")
    advice = f"Check the network and the entry's base_url{' and proxy' if proxy else ''}."
    return CallFailed("provider_error", f"{failed} ({type(error).__name__}). {advice}", retry_after_s=0)


def _failure(response: httpx.Response, body: bytes) -> CallFailed:
    status = response.status_code
    if status == 413 or (status in (400, 429) and _TOO_LONG.search(body)):
        return CallFailed(
            "input_too_long", f"The provider found the request too large (HTTP {status}). Send less at once."
        )
    if status in (400, 403) and _SAMPLING_REFUSED.search(body):
        return CallFailed(
            "provider_error",
            f'The model refuses a sampling setting (HTTP {status}). Set "fixed_sampling": true in its entry.',
        )
    if status == 429 and _NO_QUOTA.search(body):
        return CallFailed("provider_error", f"The provider answered HTTP 429. {_ADVICE[402]}")
    advice = "Redirects are not followed: check the entry's base_url." if 300 <= status < 400 else ""
    wait_s = _retry_after_s(response.headers) if status in (408, 429) or status >= 500 else None
    parts = [
        f"{REJECTED} (HTTP {status})." if status in _REJECTIONS else f"The provider answered HTTP {status}.",
        f"It asked for a wait of {wait_s:g} s." if wait_s else "",
        _ADVICE.get(status, advice),
    ]
    detail = " ".join(filter(None, parts))
    return CallFailed("provider_error", detail, retry_after_s=wait_s, rate_limited=status == 429)


def _retry_after_s(headers: httpx.Headers) -> float:
    """The wait that the server asked for, or 0."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            wait_s = float(headers.get(name, "")) / per_second
        except ValueError:
            continue
        if math.isfinite(wait_s) and wait_s >= 0:
            return wait_s
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0.0
