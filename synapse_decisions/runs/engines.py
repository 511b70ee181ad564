"""Where, and how many at once, a run's requests are decided."""

from collections.abc import Generator, Iterable

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.request import Request
from synapse_decisions.port.api import DecisionPort, wait_for
from synapse_decisions.store.api import Store
from synapse_decisions.store.cache import StoreCache


class Engine:
    """The default engine decides on the caller's port, with as many requests in flight as the port allows."""

    keeps_ledger = False
    """Whether it holds hosted calls to ceilings of its own, in place of the run's."""

    def check(self, port: DecisionPort, store: Store) -> None:
        """Raise if it cannot serve this provider or this store."""

    def decide_each(
        self, port: DecisionPort, requests: Iterable[Request], cache: StoreCache
    ) -> Generator[Decision | InputError]:
        """One result for each request, in order. The port already uses the cache."""
        return port.decide_each(requests)


class SerialEngine(Engine):
    """Decides one request at a time, so that each has the model, and its own deadline, to itself."""

    def decide(self, port: DecisionPort, request: Request) -> Decision:
        return wait_for(port.submit(request, bulk=port.hosted))  # A bulk row waits out a rate limit.

    def decide_each(
        self, port: DecisionPort, requests: Iterable[Request], cache: StoreCache
    ) -> Generator[Decision | InputError]:
        for request in requests:
            try:
                yield self.decide(port, request)
            except InputError as error:
                yield error
