"""`Playground`: packs on recorded answers or on a local model. It calls nothing hosted."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from synapse_decisions.config.schema import HostedEntry
from synapse_decisions.core.closing import Closing
from synapse_decisions.core.errors import ConsentError, InputError
from synapse_decisions.core.values import json_fields
from synapse_decisions.patterns.packs import Catalogue, Fixture, Pack
from synapse_decisions.patterns.receipt import PatternReceipt
from synapse_decisions.port.pool import PortPool
from synapse_decisions.rulesets.api import Rulesets
from synapse_decisions.rulesets.artifacts import Binding
from synapse_decisions.rulesets.invocation import Invocation
from synapse_decisions.rulesets.pins import Pinned, pinned

OWN_SUBJECT = "own-input"


def rebound(binding: Pinned[Binding], **changes: object) -> Pinned[Binding]:
    """A new binding, with a digest of its own, whose targets differ as given."""
    document = json_fields(binding.artifact)
    targets = [target | changes for target in document["targets"]]
    if targets == document["targets"]:
        return binding
    return pinned(document | {"targets": targets}, Binding, "The binding")


class Playground(Closing):
    """`queue=True` puts what is routed to review in the real review queue."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        queue: bool = False,
        calibration: str | os.PathLike[str] | None = None,
        offline: bool = False,
        workspace: str | os.PathLike[str] | None = None,
        ports: PortPool | None = None,
    ) -> None:
        """A server lends its own `ports`, so that a pack shares their worker."""
        self.catalogue, self._queue, self._lent_ports = Catalogue(folder), queue, ports
        self._open = partial(PortPool.open, calibration=calibration, offline=offline, workspace=workspace)
        self._local: tuple[PortPool, Rulesets] | None = None

    def run(
        self, pack: str, fixture: str | None = None, *, provider: str | None = None, input: Any = None
    ) -> PatternReceipt:
        """Replay a fixture's answers; or, with a local `provider`, judge a fixture or your own `input`."""
        found = self.catalogue.runnable(pack)
        if input is not None and (provider is None or fixture is not None):
            raise InputError("Your own input needs a local provider, such as `local`, and no fixture.")
        if provider is None:
            return self._replay(found, found.fixture(fixture))
        chosen = found.fixture(fixture) if input is None else None
        invocation = Invocation(
            workflow=found.workflow,
            binding=rebound(found.binding("local"), provider=provider),
            input=chosen.input if chosen else input,
            subject=chosen.judged_subject if chosen else OWN_SUBJECT,
        )
        return PatternReceipt.of(found, chosen, "local", self._locally(provider).run(invocation), 0)

    def run_all(self, *, provider: str | None = None) -> Iterator[PatternReceipt]:
        """Every fixture of every available pack. A model gets those whose route follows from their text."""
        for pack in self.catalogue.packs:
            for fixture in pack.fixtures if pack.available else ():
                if provider is None or fixture.kind != "boundary":
                    yield self.run(pack.reference, fixture.id, provider=provider)

    def _replay(self, pack: Pack, fixture: Fixture) -> PatternReceipt:
        from synapse_decisions.patterns.recorded import ENTRY, Recording

        binding, recording = pack.binding("recorded"), Recording(fixture.recorded)
        with Rulesets(recording.ports(binding.artifact.targets[0].provider), queue=self._queue) as rulesets:
            result = rulesets.run(pack.invocation(fixture, binding, ENTRY))
        return PatternReceipt.of(pack, fixture, "recorded", result, len(recording.requests))

    def _locally(self, provider: str) -> Rulesets:
        if self._local is None:
            opened = self._lent_ports or self._open()
            self._local = opened, Rulesets(opened, queue=self._queue)
        ports, rulesets = self._local
        if isinstance(ports.config.entry(provider), HostedEntry):
            raise ConsentError(
                f"{provider!r} is hosted, and the playground runs only on this machine. "
                "Use `local`, or see `patterns live-plan`."
            )
        return rulesets

    def close(self) -> None:
        if self._local:
            self._local[1].close()
