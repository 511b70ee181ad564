"""The gates that a request passes before a key is read or a byte is sent."""

import re
from collections.abc import Iterator

from synapse_decisions.config.schema import HostedEntry, JevEntry
from synapse_decisions.core.errors import ConsentError
from synapse_decisions.core.request import Request

_MOVING = frozenset({"latest", "preview", "auto", "beta", "nightly", "current", "default", "stable"})


def is_pinned(entry: HostedEntry) -> bool:
    """Whether the model's name holds a version. The name in each reply is checked as well."""
    model = entry.model.casefold()
    if model.startswith("~") or not _MOVING.isdisjoint(re.findall("[a-z]+", model)):
        return False
    name = model.rpartition("/")[2]
    if re.fullmatch(r"jev-[\d.]+", name):
        return name.count(".") >= (2 if isinstance(entry, JevEntry) else 1)
    return any(map(str.isdigit, name))


class Consent:
    def __init__(self, alias: str, entry: HostedEntry, *, network_backends: bool, offline: bool) -> None:
        self._alias, self._scopes = alias, entry.egress_scopes
        self._standing = list(_entry_refusals(entry, network_backends, offline))

    def check(self, request: Request) -> None:
        """Raise `ConsentError`, naming every gate that is shut."""
        if refusals := [*self._standing, *self._request_refusals(request)]:
            raise ConsentError(f"Nothing was sent to {self._alias!r}. {' '.join(refusals)}")

    def _request_refusals(self, request: Request) -> Iterator[str]:
        allowed = f"its egress_scopes ({', '.join(map(repr, self._scopes)) or 'none'})"
        if request.scope is None:
            yield f"The text has no scope: pass --scope, with one of {allowed}."
        elif request.scope not in self._scopes:
            yield f"The scope {request.scope!r} is not in {allowed}."
        if request.claim_scope != request.scope and request.claim_scope not in self._scopes:
            yield f"The claim's scope {request.claim_scope!r} is not in {allowed}."
        if not isinstance(request.state, str) and not request.fields:
            yield (
                "Structured state needs a list of the fields that may leave: "
                "pass --project, or `fields` in Python."
            )


def _entry_refusals(entry: HostedEntry, network_backends: bool, offline: bool) -> Iterator[str]:
    if offline:
        yield "It is hosted, and this run is --offline."
    if not network_backends:
        yield 'Hosted providers are off until the provider file says "network_backends": true.'
    if not is_pinned(entry):
        yield f"The model {entry.model!r} can change under you: set `model` to a full, pinned version."
    if not entry.acknowledge_source_egress:
        yield 'Its entry must say "acknowledge_source_egress": true before text and questions may leave.'
