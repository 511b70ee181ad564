"""The checks that a request must pass before a key is read or a byte is sent."""

import re
from collections.abc import Iterator

from synapse_decisions.config.schema import HostedEntry, JevEntry
from synapse_decisions.core.errors import ConsentError
from synapse_decisions.core.messages import Message
from synapse_decisions.core.request import Request

_UNPINNED_WORDS = frozenset({"latest", "preview", "auto", "beta", "nightly", "current", "default", "stable"})
_RELEASE = re.compile(
    r"(?<![a-z0-9])(?:"
    r"20\d\d-?[01]\d-?[0-3]\d|[01]\d-20\d\d|\d{4}|0\d\d|"  # A snapshot: 2024-08-06, 08-2024, 0613, 002.
    r"v?\d+\.\d+\.\d+|(?=[a-f]*\d)[0-9a-f]{7,}|"  # A full version, or a commit or digest.
    r"(?:\d+x)?\d+(?:\.\d+)?b"  # A size, such as 7b, which names a release of open weights.
    r")(?![a-z0-9])"
)
_ONLY_NAMES = frozenset({"gpt-6-luna", "gpt-6-luna-decisions"})
"""Models that have no fuller name."""


def is_pinned(entry: HostedEntry) -> bool:
    """Whether the name fixes one release, which gpt-4o does not. Each reply's name is checked as well."""
    model = entry.model.casefold()
    if model.startswith("~") or not _UNPINNED_WORDS.isdisjoint(re.findall("[a-z]+", model)):
        return False
    name = model.rpartition("/")[2]
    if re.fullmatch(r"jev-[\d.]+", name):
        return name.count(".") >= (2 if isinstance(entry, JevEntry) else 1)
    if _RELEASE.search(name) or name in _ONLY_NAMES:
        return True
    if isinstance(entry, JevEntry):  # Another server with Jev's API, which numbers its models its own way.
        return bool(re.search(r"-v?\d[\d.]*$", name))
    return entry.expected_model == entry.model and any(map(str.isdigit, name))


class Consent:
    def __init__(self, alias: str, entry: HostedEntry, *, network_backends: bool, offline: bool) -> None:
        self._alias, self._scopes = alias, entry.egress_scopes
        self._entry_refusals = list(_entry_refusals(entry, network_backends, offline))

    def check(self, request: Request) -> None:
        """Raise `ConsentError`, naming every check that fails."""
        if refusals := [*self._entry_refusals, *self._request_refusals(request)]:
            first, *others = refusals
            cause = f"Nothing was sent to {self._alias!r}. {first.cause}"
            raise ConsentError(cause, first.code, also=others, **first.params)

    def _request_refusals(self, request: Request) -> Iterator[Message]:
        allowed = f"its egress_scopes ({', '.join(map(repr, self._scopes)) or 'none'})"
        if request.scope is None:
            yield Message("The text has no scope:", "no_scope", {"allowed": allowed})
        elif request.scope not in self._scopes:
            yield Message(f"The scope {request.scope!r} is not in {allowed}.")
        if request.claim_scope != request.scope and request.claim_scope not in self._scopes:
            yield Message(f"The claim's scope {request.claim_scope!r} is not in {allowed}.")
        if not isinstance(request.content, str) and not request.fields:
            yield Message("Structured state needs a list of the fields that may leave.", "no_fields")


def _entry_refusals(entry: HostedEntry, network_backends: bool, offline: bool) -> Iterator[Message]:
    if offline:
        yield Message("It is hosted, and offline mode is on.", "offline")
    if not network_backends:
        yield Message('Hosted providers are off until the provider file says "network_backends": true.')
    if not is_pinned(entry):
        yield Message(
            f"The model {entry.model!r} can change under you: set `model` to a pinned name, with its date or "
            "full version. If the vendor has no fuller name for that version, repeat it in `expected_model`."
        )
    if not entry.acknowledge_source_egress:
        yield Message(
            'Its entry must say "acknowledge_source_egress": true before text and questions may leave.'
        )
