"""Which fields of a state a target may see. `core.projection` does the cutting, behind the port."""

from collections.abc import Mapping, Sequence
from typing import Any

from synapse_decisions.config.provider_file import Config
from synapse_decisions.config.schema import CascadeEntry, HostedEntry
from synapse_decisions.core.errors import ConfigError
from synapse_decisions.core.projection import lookup
from synapse_decisions.rulesets.artifacts import Projection, pointer_to, within
from synapse_decisions.rulesets.workflow import Item


class Denied(Exception):
    """The invocation ends in a deny, before any call."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


def policy_for(policies: Sequence[Projection], **destination: str | None) -> Projection:
    """The policy whose provider, model, origin, region and purpose are those of the `destination`."""
    if not policies:
        raise Denied(
            "projection-policy-missing",
            f"{destination['provider']!r} is hosted, and no projection policy says what may leave.",
        )
    closest = min(policies, key=lambda policy: len(_differences(policy, destination)))
    if differences := _differences(closest, destination):
        raise Denied("projection-mismatch", f"No projection policy matches: {'; '.join(differences)}.")
    return closest


def _differences(policy: Projection, destination: Mapping[str, str | None]) -> list[str]:
    return [
        f"the policy's {name} is {stated!r}, and this call's is {actual!r}"
        for name, actual in destination.items()
        if (stated := getattr(policy, name)) != actual
    ]


def visible_fields(item: Item, state: Mapping[str, Any], policy: Projection | None) -> tuple[str, ...]:
    """Pointers into the state. With no policy the target is local, and sees all that the question reads."""
    fields: list[str] = []
    for name in state:
        source, own = item.sources[name], pointer_to(name)
        if policy is None or any(within(source, allowed) for allowed in policy.fields):
            fields.append(own)
            continue
        parts = [own + allowed.removeprefix(source) for allowed in policy.fields if within(allowed, source)]
        fields += (parts := [part for part in parts if lookup(state, part) is not None])
        if not parts and name in item.definition.artifact.input_schema.get("required", ()):
            raise Denied(
                "projection-field-denied",
                f"{item.evaluation.alias!r} needs {source}, which the projection policy does not list.",
            )
    if policy and not fields:
        raise Denied("projection-field-denied", f"No field of {item.evaluation.alias!r} may leave.")
    return tuple(fields)


def hosted_entry(config: Config, alias: str) -> HostedEntry | None:
    """The alias's hosted entry, or None for a provider on this machine."""
    entry = config.entry(alias)
    if isinstance(entry, CascadeEntry):
        raise ConfigError(
            f"{alias!r} is a cascade, and a target is one provider, with limits and a policy of its own. "
            f"Name its steps instead: {', '.join(entry.steps)}."
        )
    return entry if isinstance(entry, HostedEntry) else None


def origin_of(alias: str, entry: HostedEntry) -> str:
    """The scheme, host and port that the entry's requests go to."""
    from synapse_decisions.providers.hosted.exchange import url_of

    url = url_of(alias, entry)
    return f"{url.scheme}://{url.netloc.decode()}"
