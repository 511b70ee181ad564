"""From an alias to the providers behind it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import Config
from synapse_decisions.config.schema import CascadeEntry, HostedEntry, LocalSettings, RulesEntry
from synapse_decisions.core.answers import Reason
from synapse_decisions.core.limits import MAX_CALLS
from synapse_decisions.core.policy import Bands
from synapse_decisions.providers.base import Provider

if TYPE_CHECKING:
    import httpx

Transport: TypeAlias = "httpx.AsyncBaseTransport | None"
"""Stands in for the network of every hosted provider, as in a replay."""
READ_AHEAD, GPU_READ_AHEAD = 256, 2048
"""Enough local requests to fill batches with pairs of like length."""


@dataclass(frozen=True, eq=False)
class Route:
    """The providers to ask, in order. Any alias but a cascade has just one."""

    alias: str
    providers: tuple[Provider, ...]
    max_calls: int
    escalate_on: frozenset[Reason]
    read_ahead: int
    """How many bulk requests to hold at once. A hosted route holds no more than it may send."""
    policy: Bands

    @property
    def hosted(self) -> bool:
        return any(provider.profile.execution == "hosted" for provider in self.providers)


def build_route(alias: str, config: Config, environment: Environment, transport: Transport = None) -> Route:
    entry = config.entry(alias)
    cascade = entry if isinstance(entry, CascadeEntry) else None
    steps = config.steps(alias)
    providers = tuple(_build_provider(step, config, environment, transport) for step in steps)
    slots = [step.max_concurrency for step in steps.values() if isinstance(step, HostedEntry)]
    on_gpu = any(isinstance(step, LocalSettings) and step.device != "cpu" for step in steps.values())
    return Route(
        alias=alias,
        providers=providers,
        max_calls=cascade.max_calls if cascade else MAX_CALLS,
        escalate_on=frozenset(cascade.escalate_on if cascade else ()),
        read_ahead=max(slots, default=GPU_READ_AHEAD if on_gpu else READ_AHEAD),
        policy=config.policy,
    )


def _build_provider(alias: str, config: Config, environment: Environment, transport: Transport) -> Provider:
    # Imported by kind, so that a local run never pays for the HTTP stack.
    entry = config.entry(alias)
    assert not isinstance(entry, CascadeEntry), "the provider file refuses nested cascades"
    if isinstance(entry, RulesEntry):
        from synapse_decisions.providers.rules import RulesProvider

        return RulesProvider(alias)
    if isinstance(entry, HostedEntry):
        from synapse_decisions.providers.hosted.provider import HostedProvider

        return HostedProvider(
            alias,
            entry,
            network_backends=config.network_backends,
            offline=environment.offline,
            transport=transport,
        )
    from synapse_decisions.providers.local.provider import LocalProvider

    return LocalProvider(alias, entry, environment)
