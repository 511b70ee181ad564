"""Running the same port and pinned worker on every node of a Ray cluster."""

import logging
import os
import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any
from unittest.mock import patch

import sqlalchemy as sa

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import ConfigError, InputError, IntegrityError, SynapseError, require_extra
from synapse_decisions.core.request import Request
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs.engines import Engine
from synapse_decisions.store.api import Store
from synapse_decisions.store.cache import StoreCache
from synapse_decisions.store.database import Database
from synapse_decisions.store.privacy import Key

WAVE_CHUNKS_PER_ACTOR = 200
"""A wave is what the driver holds in memory at once. Actors load their models again for each."""
Result = Decision | InputError


class RayEngine(Engine):
    def __init__(
        self,
        open_port: Callable[[], DecisionPort] = DecisionPort.open,
        *,
        address: str | None = None,
        chunk_rows: int = 128,
    ) -> None:
        """`open_port` is called on each node, which reads its own provider file and verifies its own models.

        With no `address`, it uses the cluster that this process has joined, else a private one.
        """
        require_extra("ray", "Running on Ray", "ray", "pyarrow")
        self._open_port, self._address, self._chunk_rows = open_port, address, chunk_rows

    def check(self, port: DecisionPort, store: Store) -> None:
        if port.hosted:
            raise InputError(
                "Ray runs local models only: one ceiling on spending needs one process.", "hosted_on_ray"
            )
        if store.database.sqlite and store.database.path is None:
            raise ConfigError("Ray's workers cannot reach a store in memory. Use a file or PostgreSQL.")

    def decide_each(
        self, port: DecisionPort, requests: Iterable[Request], cache: StoreCache
    ) -> Generator[Result]:
        with cluster(self._address) as ray:
            cores = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
            if len(cores) > 1 and cache.arguments[0].drivername == "sqlite":
                raise ConfigError(
                    "Several machines cannot share SQLite. Set SYNAPSE_DECISION_STORE to a PostgreSQL URL."
                )
            if not (cores := [count for count in cores if count >= 1]):
                raise ConfigError("The Ray cluster has no CPUs to run on. Start a worker node.")
            arguments = (self._open_port, *cache.arguments)
            source, pins = iter(requests), dict[str, Any]()
            chunks = iter(lambda: list(islice(source, self._chunk_rows)), [])
            while wave := list(islice(chunks, WAVE_CHUNKS_PER_ACTOR * len(cores))):
                for result in _decide_wave(ray, wave, arguments, cores):
                    _check_pins(result, pins)
                    yield result


def _decide_wave(
    ray: Any, wave: list[list[Request]], arguments: tuple[Any, ...], cores: list[float]
) -> Iterator[Result]:
    dataset = ray.data.from_items(
        [{"chunk": pickle.dumps(chunk)} for chunk in wave], override_num_blocks=len(wave)
    )
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    dataset = dataset.map(
        _Actor,
        fn_constructor_args=arguments,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=len(cores), initial_size=len(cores)),
        num_cpus=min(cores),  # A worker uses all of its node's cores, so there is one to a node.
    )
    try:
        for row in dataset.iter_rows():
            if isinstance(results := pickle.loads(row["chunk"]), SynapseError):
                raise results
            yield from results
    except ray.exceptions.RayError as error:
        raise ConfigError(
            f"Ray failed with {type(error).__name__}. See its logs, then resume the run."
        ) from error


def _check_pins(result: Result, seen: dict[str, Any]) -> None:
    """Each node has checked its files against its own pins. Here those are checked against each other."""
    for name, answer in result.answers.items() if isinstance(result, Decision) else ():
        step = result.provenance.steps[answer.step]  # type: ignore[union-attr]
        pins = (step.manifest_sha256, step.rubric_sha256)
        if step.manifest_sha256 and seen.setdefault(f"{step.provider}/{name}", pins) != pins:
            raise IntegrityError(
                f"The nodes pin different models for {step.provider!r}. Give them one provider file."
            )


@dataclass
class _Actor:
    """Ray restarts one that dies, and hands it its chunk again. What it had done is in the cache by then."""

    open_port: Callable[[], DecisionPort]
    url: sa.URL
    key: Key
    refresh: bool
    writer: str

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        try:
            port, cache = self._opened
            results: list[Result] | SynapseError = list(port.decide_each(pickle.loads(row["chunk"])))
            cache.flush()
        except SynapseError as error:
            results = error  # Return it, so that the user sees its message and not Ray's traceback.
        return {"chunk": pickle.dumps(results)}

    @cached_property
    def _opened(self) -> tuple[DecisionPort, StoreCache]:
        database = Database(self.url)
        cache = StoreCache(database, self.key, buffered=True, refresh=self.refresh, writer=self.writer)
        port = self.open_port()
        if port.hosted:
            raise ConfigError(
                f"On one of the nodes {port.alias!r} is a hosted provider. Give them one provider file."
            )
        return port.using(cache=cache), cache


@contextmanager
def cluster(address: str | None = None) -> Iterator[Any]:
    """Connect to Ray. A cluster that is started here listens on loopback, and contacts no other host."""
    settings = {"RAY_USAGE_STATS_ENABLED": "0"} | (
        {} if address else {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    )
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, settings))
        import ray
        import ray.data

        if not ray.is_initialized():
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            _connect(ray, address)
            stack.callback(ray.shutdown)
        yield ray


def _connect(ray: Any, address: str | None) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address:
        try:
            ray.init(address, **quiet)
        except (ConnectionError, ValueError) as error:
            raise ConfigError(f"Cannot join a Ray cluster at {address}: {error}") from None
        return
    # Even with the dashboard and usage statistics off, Ray starts a server that queries cloud metadata
    # addresses, and it has no setting against that. Ray Data does without the server.
    with (
        patch("ray._private.services.start_api_server", return_value=(None, None)),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # In case Ray was imported earlier.
    ):
        ray.init("local", include_dashboard=False, resources={"TPU": 0}, **quiet)
