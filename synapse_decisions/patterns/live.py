"""Live probes: a pack's synthetic fixture on the real Jev, within limits. No command imports this."""

import dataclasses
import math
import time
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, structs

from synapse_decisions.config.environment import Environment, read_secret
from synapse_decisions.config.provider_file import Config, load_config
from synapse_decisions.config.schema import JevEntry
from synapse_decisions.core.answers import Usage
from synapse_decisions.core.errors import ConsentError, InputError
from synapse_decisions.core.ledger import Ledger
from synapse_decisions.core.limits import MAX_CALL_MS
from synapse_decisions.core.values import check_text, convert
from synapse_decisions.patterns.packs import SCOPE, LiveLimits, Pack
from synapse_decisions.patterns.playground import rebound
from synapse_decisions.patterns.receipt import PatternReceipt
from synapse_decisions.port.pool import PortPool
from synapse_decisions.rulesets.api import Rulesets


class Approval(Struct, frozen=True, kw_only=True):
    """What the operator states before anything is sent."""

    opt_in: bool
    egress_approved: bool
    model: str
    region: str
    usd_per_call: float | None
    """The most that one call is expected to cost. With None, no call is admitted."""
    key_env: str = "SYNAPSE_JEV_KEY"
    base_url: str | None = None


class Probe(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.pattern-probe/1"] = "synapse.pattern-probe/1"
    pack: str
    status: Literal["ran", "skipped"]
    detail: str | None = None
    limits: LiveLimits
    receipt: PatternReceipt | None = None


def _ledger(limits: LiveLimits, usd_per_call: float | None) -> Ledger:
    def price(usage: Usage) -> Usage:
        """A call counts at the operator's estimate or more, unless the provider reports its cost."""
        if usage.cost_source == "reported":
            return usage
        cost = None if usd_per_call is None else max(usage.cost_usd or 0, usage.calls * usd_per_call)
        return structs.replace(usage, cost_usd=cost)

    return Ledger(
        max_calls=limits.max_calls, max_tokens=limits.max_tokens, max_usd=limits.max_usd, price=price
    )


def tightened(limits: LiveLimits, changes: Mapping[str, float]) -> LiveLimits:
    tighter = convert(structs.asdict(limits) | dict(changes), LiveLimits, "The limits")
    for name in changes:
        if getattr(tighter, name) > (most := getattr(limits, name)):
            raise InputError(f"A limit can only be tightened: the pack's {name} is {most:g}.")
    return tighter


def probe(
    pack: Pack,
    approval: Approval,
    *,
    fixture: str | None = None,
    limits: Mapping[str, float] | None = None,
    queue: bool = False,
) -> Probe:
    """Send one fixture, a question a call. There is no way to pass other input."""
    _check(pack, approval)
    chosen = pack.fixture(fixture or pack.manifest.smoke.fixture)
    held = tightened(pack.manifest.live_limits, limits or {})
    entry = _entry(approval, held)
    if read_secret(entry.key_env or "") is None:
        return Probe(pack=pack.reference, status="skipped", detail="There is no key.", limits=held)
    environment = Environment.read()
    # If the owner has a provider file, its `network_backends` switch applies here too.
    switched_on = environment.config_path is None or load_config(environment).network_backends
    binding = rebound(pack.binding("live"), region=approval.region)
    target = binding.artifact.targets[0]
    credentials = {target.credential: entry.key_env or ""} if target.credential else {}
    invocation = dataclasses.replace(pack.invocation(chosen, binding, entry), credentials=credentials)
    config = Config({target.provider: entry}, target.provider, switched_on)
    with Rulesets(PortPool(config, environment), queue=queue) as rulesets:
        deadline = time.monotonic() + held.deadline_ms / 1000
        result = rulesets.run(
            invocation, ledger=_ledger(held, approval.usd_per_call), batch=False, deadline=deadline
        )
    receipt = PatternReceipt.of(pack, chosen, "live", result, result.usage.calls)
    return Probe(pack=pack.reference, status="ran", limits=held, receipt=receipt)


def _check(pack: Pack, approval: Approval) -> None:
    if not pack.available:
        raise InputError(f"{pack.reference} is marked unavailable, so it cannot be probed.")
    if approval.opt_in is not True or approval.egress_approved is not True:
        raise ConsentError("Nothing was sent. A live probe needs opt_in=True and egress_approved=True.")
    check_text(approval.region, "The region")
    cost = approval.usd_per_call
    if cost is not None and not (type(cost) in (int, float) and math.isfinite(cost) and cost >= 0):
        raise InputError("usd_per_call must be a number of dollars, 0 or more.")


def _entry(approval: Approval, limits: LiveLimits) -> JevEntry:
    entry = {
        "model": approval.model,
        "key_env": approval.key_env,
        "base_url": approval.base_url,
        "egress_scopes": [SCOPE],
        "acknowledge_source_egress": True,
        "max_calls": limits.max_attempts,
        "timeout_ms": min(limits.deadline_ms, MAX_CALL_MS),
    }
    return convert(entry, JevEntry, "The approval")
