"""`DecisionPort`: an alias's providers and options, with one primitive, `submit`, and shortcuts to it."""

import asyncio
import dataclasses
import os
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Mapping,
    Sequence,
)
from concurrent.futures import Future
from contextlib import aclosing, closing, nullcontext
from typing import TYPE_CHECKING, Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import Config, load_config
from synapse_decisions.core.answers import Decision
from synapse_decisions.core.closing import Closing
from synapse_decisions.core.errors import InputError, ModelError
from synapse_decisions.core.evidence import Evidence, StageProgress
from synapse_decisions.core.ledger import Ledger
from synapse_decisions.core.limits import MAX_CALL_MS, MAX_CALLS
from synapse_decisions.core.messages import Terms
from synapse_decisions.core.policy import Bands
from synapse_decisions.core.questions import Choice, Question, Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Chunks
from synapse_decisions.core.values import Content
from synapse_decisions.judging.fit import Fit
from synapse_decisions.judging.shipped import load_fit
from synapse_decisions.port.loop import PortLoop
from synapse_decisions.port.options import Cache, Operation, PortOptions
from synapse_decisions.port.pipeline import Pipeline
from synapse_decisions.port.window import Work, ain_order, in_order
from synapse_decisions.providers.base import CallFailed, Embedder, Plan, Provider
from synapse_decisions.providers.registry import Route, Transport, build_route

if TYPE_CHECKING:
    from synapse_decisions.inputs.documents.api import Paths

T = TypeVar("T")
P = ParamSpec("P")


class Embeddings(NamedTuple):
    model_sha256: str
    vectors: list[list[float]]


def _shortcut(build: Callable[P, Request]) -> Callable[Concatenate["DecisionPort", P], Decision]:
    def method(self: "DecisionPort", /, *arguments: P.args, **options: P.kwargs) -> Decision:
        return self.decide(build(*arguments, **options))

    method.__doc__ = f"Decide `{build.__qualname__}(...)`, which takes the same arguments."
    return method


def _async_shortcut(
    build: Callable[P, Request],
) -> Callable[Concatenate["DecisionPort", P], Coroutine[Any, Any, Decision]]:
    async def method(self: "DecisionPort", /, *arguments: P.args, **options: P.kwargs) -> Decision:
        return await self.adecide(build(*arguments, **options))

    return method


class DecisionPort(Closing):
    """Answers questions through one provider alias. It is safe to share between threads and tasks."""

    classify, aclassify = _shortcut(Request.classify), _async_shortcut(Request.classify)
    ask, aask = _shortcut(Request.ask), _async_shortcut(Request.ask)
    verify, averify = _shortcut(Request.verify), _async_shortcut(Request.verify)

    def __init__(self, loop: PortLoop, options: PortOptions) -> None:
        self._loop, self._options = loop, options

    @classmethod
    def open(
        cls,
        alias: str | None = None,
        *,
        calibration: Fit | str | os.PathLike[str] | None = None,
        offline: bool = False,
        workspace: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Open a provider by alias. Its worker starts with the first request, and stays warm."""
        environment = Environment.read(offline=offline, workspace=workspace)
        config, fit = load_config(environment), _fit(calibration)
        return cls.of(alias or config.default_alias, config, environment).using(calibration=fit)

    @classmethod
    def of(cls, alias: str, config: Config, environment: Environment, transport: Transport = None) -> Self:
        """As `open`, from a provider file that is already loaded."""
        return cls(PortLoop(lambda: build_route(alias, config, environment, transport)), PortOptions())

    def using(
        self,
        *,
        cache: Cache | None = None,
        ledger: Ledger | None = None,
        calibration: Fit | str | os.PathLike[str] | None = None,
        on_progress: Callable[[StageProgress], object] | None = None,
        terms: Terms | None = None,
    ) -> Self:
        """A view of this port, on the same worker, with a cache, a ceiling on hosted spending or a fit.

        A ledger adds to those that the port has: a call must fit under them all.
        `on_progress` follows long states. It runs on the port's thread, so it must be quick.
        """
        given = {"cache": cache, "fit": _fit(calibration), "on_progress": on_progress, "terms": terms}
        changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        if ledger and ledger not in self._options.ledgers:
            changes["ledgers"] = (*self._options.ledgers, ledger)
        return type(self)(self._loop, dataclasses.replace(self._options, **changes))

    @property
    def calibration(self) -> Fit | None:
        return self._options.fit

    @property
    def is_cascade(self) -> bool:
        return len(self._loop.route.providers) > 1

    @property
    def alias(self) -> str:
        return self._loop.route.alias

    @property
    def hosted(self) -> bool:
        """Whether any step of this alias would send text off the machine."""
        return self._loop.route.hosted

    @property
    def policy(self) -> Bands:
        """The owner's bands for turning a probability into a verdict."""
        return self._loop.route.policy

    def submit(self, request: Request, *, bulk: bool = False, queued: bool = False) -> Future[Decision]:
        """Start one operation. Cancelling the future drops this request alone.

        Bulk requests wait for room in the queue, off the clock, and share one turn at the model.
        A queued one also waits off the clock, but has its own turn: its caller bounds the queue and time.
        """
        return self._submit(request, Operation(bulk=bulk, queued=queued))

    def decide(self, request: Request) -> Decision:
        return wait_for(self.submit(request))

    async def adecide(self, request: Request) -> Decision:
        return await asyncio.wrap_future(self.submit(request))

    def decide_together(self, requests: Sequence[Request]) -> list[Decision]:
        """Decide up to eight requests, such as one claim's sources, as one operation with one budget."""
        if len(requests) > MAX_CALLS:
            raise InputError(
                f"One operation takes at most {MAX_CALLS} sources; this has {len(requests)}. "
                "For more, use `map` or `decide_many`."
            )
        for request in requests:
            self.plan(request)  # Nothing is sent unless all of it may be.
        operation = Operation()
        futures = [self._submit(request, operation) for request in requests]
        try:
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def decide_many(self, requests: Iterable[Request]) -> Generator[Decision]:
        """Decide any number of requests, lazily and in order, batching their pairs on all cores."""
        with closing(self.decide_each(requests)) as results:
            for result in results:
                if isinstance(result, InputError):
                    raise result
                yield result

    def decide_each(self, requests: Iterable[Request]) -> Generator[Decision | InputError]:
        """As `decide_many`, but a malformed request yields its error in its place."""
        return self._each(self._decide, requests)

    async def adecide_many(
        self, requests: Iterable[Request] | AsyncIterable[Request]
    ) -> AsyncGenerator[Decision]:
        async with aclosing(ain_order(self._loop, self._decide, requests)) as results:
            async for result in results:
                if isinstance(result, BaseException):
                    raise result
                yield result

    def plan_each(self, requests: Iterable[Request]) -> Generator[list[Plan] | InputError]:
        """As `plan`, for any number of requests. A malformed one yields its error in its place."""
        return self._each(self._plan, requests)

    def _each(self, work: Work[T], requests: Iterable[Request]) -> Generator[T | InputError]:
        with closing(in_order(self._loop, work, requests)) as results:
            for result in results:
                if isinstance(result, BaseException) and not isinstance(result, InputError):
                    raise result
                yield result

    def candidates(self, request: Request) -> list[Evidence]:
        """The passages that a long request would put before the model. Nothing is judged or sent."""

        async def search(route: Route) -> list[Evidence]:
            return await Pipeline(request, route, self._options).in_passages().candidates()

        return wait_for(self._loop.run(search))

    def _submit(self, request: Request, operation: Operation) -> Future[Decision]:
        return self._loop.run(lambda route: self._decide(request, route, operation))

    async def _decide(self, request: Request, route: Route, operation: Operation | None = None) -> Decision:
        """Without an `operation`, the request is a bulk row."""
        return await Pipeline(request, route, self._options).decide(operation or Operation(bulk=True))

    async def _plan(self, request: Request, route: Route) -> list[Plan]:
        return await Pipeline(request, route, self._options).plan()

    def warm(self) -> Future[None]:
        """Fetch, check and load this alias's local models now, and not when a request first needs one."""
        of_each_model: list[Question] = [Relation("any claim"), Choice(criteria=["any", "option"])]
        return self._loop.run(lambda route: _load(route.providers, of_each_model))

    def preload(self, questions: Mapping[str, Question]) -> None:
        """Begin to load what the first step needs for these questions, while the caller does other work.

        A fault is left for the first request to meet.
        """
        self._loop.run(lambda route: _load(route.providers[:1], list(questions.values())))

    def plan(self, request: Request) -> list[Plan]:
        """What each step would score or send, with no call. Missing consent raises `ConsentError`."""
        return wait_for(self._loop.run(lambda route: self._plan(request, route)))

    def embed(self, states: Sequence[Content]) -> Embeddings | None:
        """Unit vectors from the local embedding model, or None if this alias has none."""
        return wait_for(self._loop.run(lambda route: _embed(route.providers[0], states)))

    def close(self) -> None:
        """Cancel what is pending and stop the worker, for every view of this port."""
        self._loop.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.to_thread(self.close)


async def _load(providers: Sequence[Provider], questions: Sequence[Question]) -> None:
    for provider in providers:
        if provider.profile.execution == "local":
            for question in questions:
                await provider.identify(question)


async def _embed(provider: Provider, states: Sequence[Content]) -> Embeddings | None:
    from synapse_decisions.retrieval.indexer import TEXTS_PER_CALL

    try:
        if not isinstance(provider, Embedder) or not (sha256 := await provider.embedder_sha256()):
            return None
        vectors: list[list[float]] = []
        for start in range(0, len(states), TEXTS_PER_CALL):
            part = states[start : start + TEXTS_PER_CALL]
            vectors += await provider.embed(part, timeout_s=MAX_CALL_MS / 1000, bulk=True)
    except CallFailed as failure:
        raise (InputError if failure.reason == "input_too_long" else ModelError)(failure.detail) from None
    return Embeddings(sha256, vectors)


def _fit(calibration: Fit | str | os.PathLike[str] | None) -> Fit | None:
    return load_fit(calibration) if isinstance(calibration, str | os.PathLike) else calibration


def wait_for(future: Future[T]) -> T:
    try:
        return future.result()
    finally:
        future.cancel()  # Ctrl-C must not leave the request running.


def verify(
    claim: str,
    paths: "Paths | Chunks | None" = None,
    *,
    sources: Chunks | None = None,
    question: str | None = None,
    port: DecisionPort | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    cache: bool = True,
    encoding: str = "utf-8",
    scope: str | None = None,
    claim_scope: str | None = None,
    threshold: float | None = None,
    timeout_ms: int | None = None,
) -> Decision:
    """Check a claim against `paths`, or against `sources` in memory, of which nothing is written.

    Sources that cannot be taken for paths may stand in their place. Without a `port`, the default
    provider is started for this one call.
    """
    from synapse_decisions.inputs.documents.api import files_or_chunks

    if (paths is None) == (sources is None):
        raise InputError('Give either paths, or sources such as ["Refunds take five days."].')
    given = (
        sources or ()
        if paths is None
        else files_or_chunks(paths, include=include, exclude=exclude, cache=cache, encoding=encoding)
    )
    with nullcontext(port) if port else DecisionPort.open() as opened:
        return opened.verify(
            claim,
            given,
            question=question,
            scope=scope,
            claim_scope=claim_scope,
            threshold=threshold,
            timeout_ms=timeout_ms,
        )
