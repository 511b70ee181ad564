"""The providers that a server's callers may use. A caller names an alias, and nothing else."""

import asyncio
import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import Config, load_config
from synapse_decisions.core.answers import Decision
from synapse_decisions.core.closing import Closing
from synapse_decisions.core.errors import ConfigError, InputError
from synapse_decisions.core.ledger import Ledger
from synapse_decisions.core.messages import Terms
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Sources
from synapse_decisions.judging.shipped import load_fit
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.port.options import Cache
from synapse_decisions.port.pool import PortPool

UNFITTED = "The operator's calibration holds for short sources only, so it was not applied."


class UnknownAlias(InputError):
    """A caller named an alias that is not exposed, whether or not the provider file has it."""


def exposed_aliases(config: Config, first: str | None = None) -> tuple[str, ...]:
    """The exposed aliases, default first. `first` is the operator's pick, and cannot expose a hosted one."""
    listed = config.serving.aliases
    if first is None:
        first = config.default_alias if not listed or config.default_alias in listed else listed[0]
    if config.is_hosted(first) and first not in listed:
        raise ConfigError(
            f"{first!r} is hosted, so callers may use it only if the provider file lists it in "
            "`serving.aliases`.",
            "not_exposed",
        )
    return tuple(dict.fromkeys((first, *listed)))


class Exposed(Closing):
    """A port for each exposed alias, opened on first use. All hosted calls share one ledger."""

    def __init__(
        self,
        provider: str | None = None,
        *,
        terms: Terms,
        calibration: str | os.PathLike[str] | None = None,
        offline: bool = False,
        workspace: str | os.PathLike[str] | None = None,
        roots: Sequence[Path] = (),
        cache: Callable[[], Cache] | None = None,
    ) -> None:
        """`roots` are further folders that the provider file must lie outside. `cache` makes a port's."""
        environment = Environment.read(offline=offline, workspace=workspace)
        workspaces = (*environment.workspaces, *(root.resolve() for root in roots))
        self.environment = dataclasses.replace(environment, workspaces=workspaces)
        self.config = load_config(self.environment)
        self.aliases = exposed_aliases(self.config, provider)
        self.default = self.aliases[0]
        self.scope = self.config.serving.scope
        self.ledger = Ledger(max_usd=self.config.serving.max_usd, code="server_ceiling")
        self._fit = load_fit(calibration) if calibration else None
        self.ports = PortPool(
            self.config,
            self.environment,
            view=lambda port: port.using(ledger=self.ledger, cache=cache() if cache else None, terms=terms),
        )

    def alias(self, name: str | None) -> str:
        if name is not None and name not in self.aliases:
            raise UnknownAlias(f"Unknown model {name[:80]!r}. This server has: {', '.join(self.aliases)}.")
        return name or self.default

    def port(self, name: str | None = None, request: Request | None = None) -> DecisionPort:
        """The operator's fit applies on the default alias, to a request that asks one of its questions."""
        alias = self.alias(name)
        port = self.ports.port(alias)
        fitted = self._fit and request and alias == self.default and self._fit.of_questions(request)
        return port.using(calibration=self._fit) if fitted else port

    def may_read_long(self, name: str | None, request: Request) -> bool:
        """False if the request would get a fit that holds only for short texts."""
        fit = self.port(name, request).calibration
        return not fit or all(one.long for one in fit.of_questions(request).values())

    async def decide(self, name: str | None, request: Request, **view: Any) -> Decision:
        """Decide under the operator's scope. The wait in the queue is untimed: the caller sets the deadline.

        `view` is passed to the port's `using`. For sources, a fit for short texts is left out, with a note.
        """
        if (request.scope, request.claim_scope) != (self.scope, None):  # Copying a request is costly.
            request = structs.replace(request, scope=self.scope, claim_scope=None)
        unfitted = isinstance(request.state, Sources) and not self.may_read_long(name, request)
        port = self.port(name, None if unfitted else request).using(**view)
        decision = await asyncio.wrap_future(port.submit(request, queued=True))
        if not unfitted:
            return decision
        noted = {key: structs.replace(a, notes=(*a.notes, UNFITTED)) for key, a in decision.answers.items()}
        return structs.replace(decision, answers=noted)

    def close(self) -> None:
        self.ports.close()
