"""`serve`."""

from functools import partial
from typing import Any

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    port_options,
    timeout_option,
)
from synapse_decisions.cli.views.terminal import plain
from synapse_decisions.core.errors import require_extra


@click.command("serve", cls=StrictCommand)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    show_default=True,
    help="Any but a loopback address needs a key in SYNAPSE_DECISION_SERVER_KEY.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="A name that a proxy or client uses. Repeatable.",
)
@click.option(
    "--provider", metavar="ALIAS", help="The default alias. Default: the provider file's, else local."
)
@timeout_option(3600, default=180, show_default=True, help="The time for one request, its wait included.")
@click.option("--cache", is_flag=True, help="Remember model output in memory, for repeated questions.")
@port_options
def command(
    *,
    port: int,
    host: str,
    names: tuple[str, ...],
    provider: str | None,
    timeout: float,
    cache: bool,
    **opening: Any,
) -> None:
    """Serve Jev's HTTP API, native routes for classify, verify and ask, and a web page."""
    require_extra("server", "`serve`", "cachetools", "httptools", "prometheus_client", "starlette", "uvicorn")
    from synapse_decisions.config.environment import SERVER_KEY_VARIABLE, read_secret
    from synapse_decisions.serving.exposed import Exposed
    from synapse_decisions.serving.http.access import Access
    from synapse_decisions.serving.http.listener import listen
    from synapse_decisions.serving.http.replies import TERMS
    from synapse_decisions.serving.http.running import serve
    from synapse_decisions.serving.http.service import MemoryCache, Service

    access = Access(host, read_secret(SERVER_KEY_VARIABLE), names)
    exposed = Exposed(provider, terms=TERMS, cache=MemoryCache if cache else None, **opening)
    with exposed, listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        greeting = (
            f"Serving {plain(', '.join(exposed.aliases))} at {url}\n"
            f"The page, with your runs and reviews: {url}/#token={access.token}"
        )
        serve(Service(exposed, access, timeout), listener, greeting, partial(click.echo, err=True))
