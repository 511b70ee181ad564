"""The local provider: questions become pairs, and the worker scores them."""

import asyncio
from collections.abc import Sequence

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.schema import BuiltinEntry, LocalEntry
from synapse_decisions.core.answers import Reading, Step, Usage
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.questions import Choice, Question, Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import Content
from synapse_decisions.models.home import Home
from synapse_decisions.models.linear_probes import linear_probes
from synapse_decisions.providers.base import CallFailed, Plan, Profile, Reply
from synapse_decisions.providers.local import relation
from synapse_decisions.providers.local.models import ModelRunner, TooLong, Vectors
from synapse_decisions.providers.local.scheduler import Call, Scheduler
from synapse_decisions.providers.local.supervisor import Supervisor
from synapse_decisions.providers.local.typed.rubric import TYPED_RUBRIC, typed_rubric
from synapse_decisions.text.state import Renderer, render

RELATION_RUBRIC = digest(relation.RUBRIC)


class LocalProvider:
    def __init__(self, alias: str, entry: LocalEntry | BuiltinEntry, environment: Environment) -> None:
        self.profile = Profile(
            alias, "local_nli", "local", entry.threshold, entry.timeout_ms, entry.max_calls
        )
        self._max_pairs, self._float_precision = entry.max_pairs, "fp16" if entry.is_half else "fp32"
        self._supervisor = Supervisor(alias, entry, Home(environment.home).roles(entry), environment)
        self._scheduler = Scheduler(
            self._supervisor, watchdog_s=entry.timeout_ms / 1000, on_gpu=entry.device != "cpu"
        )
        self._vectors = Vectors()
        self._relation_rubric = digest(
            [RELATION_RUBRIC, linear_probes(self._supervisor.roles.evidence.manifest_sha256)]
        )

    def plan(self, request: Request) -> Plan:
        renderer = Renderer()
        pairs = sum(
            self._pairs(request.content, question, renderer) for question in request.questions.values()
        )
        if pairs > self._max_pairs:
            raise InputError(
                f"This request needs {pairs:,} pairs, and {self.profile.alias!r} allows {self._max_pairs:,} "
                "a call.",
                "too_many_pairs",
            )
        return Plan(provider=self.profile.alias, execution="local", estimate=Usage(calls=1), pairs=pairs)

    def _pairs(self, state: Content, question: Question, renderer: Renderer) -> int:
        if isinstance(question, Relation):
            return 1
        # Imported here, so that `classify` does not pay for them.
        from synapse_decisions.providers.local.typed.scoring import most_pairs
        from synapse_decisions.providers.local.typed.wording import prepare, without_quotations

        roles = self._supervisor.roles
        tuned = roles.questions.adapter is not None
        worded = prepare(state, question, renderer, tuned=tuned)
        return most_pairs(worded.tested, roles) * (
            2 if without_quotations(state, question, worded, tuned=tuned) else 1
        )

    def _rubric(self, question: Question) -> str:
        """A typed question's rubric also pins the other models that may take part."""
        if isinstance(question, Relation):
            return self._relation_rubric
        roles = self._supervisor.roles
        embedding = roles.embedding if isinstance(question, Choice) else None
        adapter = roles.questions.adapter
        return typed_rubric(
            adapter.sha256 if adapter else None,
            roles.evidence.manifest_sha256,
            embedding.manifest_sha256 if embedding else None,
        )

    async def identify(self, question: Question) -> Step:
        roles = self._supervisor.roles
        model = await self._supervisor.model(
            roles.evidence if isinstance(question, Relation) else roles.questions
        )
        if isinstance(question, Choice) and roles.embedding:
            await self._supervisor.model(roles.embedding)
        return Step(
            provider=self.profile.alias,
            kind=self.profile.kind,
            execution="local",
            model=model.manifest.repository,
            revision=model.manifest.revision,
            manifest_sha256=model.ref.manifest_sha256,
            graph_sha256=model.graph.sha256 if model.graph else None,
            python_sha256=self._supervisor.python_sha256,
            rubric_sha256=self._rubric(question),
            precision=model.graph.precision if model.graph else self._float_precision,
            runtime=model.runtime,
        )

    async def call(self, request: Request, *, timeout_s: float, bulk: bool) -> Reply:
        call = Call(self._scheduler, timeout_s, bulk=bulk)
        renderer = Renderer()
        tasks = [
            asyncio.create_task(self._read(call, request.content, question, renderer, bulk=bulk))
            for question in request.questions.values()
        ]
        try:
            readings = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        usage = Usage(calls=1, input_tokens=call.tokens, latency_ms=call.elapsed_s * 1000)
        return Reply(dict(zip(request.questions, readings, strict=True)), usage)

    async def _read(
        self, call: Call, state: Content, question: Question, renderer: Renderer, *, bulk: bool
    ) -> Reading:
        rubric = RELATION_RUBRIC if isinstance(question, Relation) else TYPED_RUBRIC
        models = ModelRunner(self._supervisor, call, rubric, self._vectors, bulk=bulk)
        try:
            if isinstance(question, Relation):
                return await relation.read_relation(models, renderer(state), question)
            from synapse_decisions.providers.local.typed.reading import read_typed

            return await read_typed(models, state, question, renderer)
        except TooLong as error:
            return Reading(reason="input_too_long", detail=str(error))

    async def embedder_sha256(self) -> str | None:
        ref = self._supervisor.roles.embedding
        return (await self._supervisor.model(ref)).ref.manifest_sha256 if ref else None

    async def embed(self, states: Sequence[Content], *, timeout_s: float, bulk: bool) -> list[list[float]]:
        ref = self._supervisor.roles.embedding
        assert ref, "callers ask embedder_sha256 first"
        call = Call(self._scheduler, timeout_s, bulk=bulk)
        try:
            models = ModelRunner(self._supervisor, call, "embedding", self._vectors, bulk=bulk)
            return await models.embed(ref, [render(state) for state in states])
        except TooLong as error:
            raise CallFailed("input_too_long", f"{error} Nothing was cut: pass a shorter text.") from None

    async def close(self) -> None:
        self._supervisor.close()
