"""One request's way through the port: plan, consent, read, judge."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from msgspec import structs

from synapse_decisions.core.answers import (
    Answer,
    Decision,
    Provenance,
    Reading,
    Skipped,
    Step,
    Usage,
    new_decision_id,
)
from synapse_decisions.core.errors import ConfigError, ConsentError, InputError
from synapse_decisions.core.limits import MAX_PAIR_TOKENS, MAX_TEXT_BYTES
from synapse_decisions.core.messages import Message
from synapse_decisions.core.request import Request
from synapse_decisions.judging.acceptance import Acceptance, accept
from synapse_decisions.judging.judge import Criteria, check_fit, judge, judged_step
from synapse_decisions.port.options import Operation, PortOptions
from synapse_decisions.port.reader import Reader
from synapse_decisions.providers.base import CALLER, CallFailed, Embedder, Plan, Provider
from synapse_decisions.providers.registry import Route
from synapse_decisions.text.state import render
from synapse_decisions.text.tokens import estimate_tokens

if TYPE_CHECKING:
    from synapse_decisions.port.passages import PassageStage


class Pipeline:
    """Holds one request as it passes down a route, and the account of what it has used."""

    def __init__(self, request: Request, route: Route, options: PortOptions) -> None:
        if not isinstance(request, Request):
            raise InputError("Expected a Request, such as Request.classify(source, claim).")
        self.request, self.route, self.options = request.checked(), route, options
        self.fits = options.fit.for_request(self.request) if options.fit else {}
        self.usage = Usage()
        self._steps: list[Step] = []
        self._skipped: dict[str, Skipped] = {}

    async def decide(self, operation: Operation) -> Decision:
        """Read the state whole where it may fit, and in passages for the questions that this leaves."""
        CALLER.set(operation.caller)
        request = self.request
        answers = await self._whole(operation) if self._is_read_whole(counting=not self.route.hosted) else {}
        left = [n for n in request.questions if n not in answers or answers[n].reason == "input_too_long"]
        if request.long and left:
            answers |= await self.in_passages().answer(left, operation)
        return Decision(
            id=new_decision_id(),
            answers={name: answers[name] for name in request.questions},
            provenance=Provenance(request.input_sha256(), tuple(self._steps), tuple(self._skipped.values())),
            usage=structs.replace(self.usage, latency_ms=round(self.usage.latency_ms, 1)),
        )

    async def plan(self) -> list[Plan]:
        """What each step that has consent would score or send, with no call."""
        if self._is_read_whole(counting=False):
            return [provider.plan(self.request) for provider in self.consenting(self.request)]
        return await self.in_passages().plan()

    def _is_read_whole(self, *, counting: bool) -> bool:
        """Counting tokens is free on a local model; a hosted one would charge for the attempt."""
        request = self.request
        if not request.long or request.lists_sources or request.has_answer:
            return not request.long
        text = render(request.content)
        if counting:
            return len(text.encode()) <= MAX_TEXT_BYTES or bool(self.in_passages().named)
        return len(text) <= MAX_TEXT_BYTES and estimate_tokens(text) <= MAX_PAIR_TOKENS

    def in_passages(self) -> "PassageStage":
        # It is imported here, so that a short request never pays for numpy.
        from synapse_decisions.port.passages import PassageStage

        return PassageStage(self)

    def consenting(self, request: Request) -> Iterator[Provider]:
        """The route's providers that may be sent this. If there is none, the last refusal is raised."""
        refusals = 0
        for provider in self.route.providers:
            try:
                provider.plan(request)
            except ConsentError as refusal:
                if (refusals := refusals + 1) == len(self.route.providers):
                    raise
                alias = provider.profile.alias
                self._skipped[alias] = Skipped(alias, refusal.worded(self.options.terms))
            else:
                yield provider

    async def _whole(self, operation: Operation) -> dict[str, Answer]:
        """A cascade passes the doubtful questions on to its next step."""
        request, answers = self.request, dict[str, Answer]()
        reader = Reader(self.route, self.options, operation, request.timeout_ms)
        for provider in self.consenting(request):
            try:
                criteria = {name: await self.criteria(provider, name) for name in request.questions}
                vector = await self._embedding(
                    provider, criteria, reader.timeout_s(provider), operation.waits
                )
            except CallFailed as failure:
                answers |= {name: self.unjudged(provider, name, failure) for name in request.questions}
            else:
                readings = await reader.read(provider, request, {n: c.step for n, c in criteria.items()})
                for name, question in request.questions.items():
                    own = dataclasses.replace(criteria[name], vector=vector) if vector else criteria[name]
                    answer = judge(question, request.content, self._with_remedy(readings[name]), own)
                    answers[name] = self.attributed(answer, name, own, cached=name in reader.cached)
            doubtful = [name for name in request.questions if answers[name].reason in self.route.escalate_on]
            if not doubtful:
                break
            request = request.asking(doubtful)
        self.usage += reader.usage
        return answers

    def _with_remedy(self, reading: Reading) -> Reading:
        if reading.reason != "input_too_long":
            return reading
        return structs.replace(
            reading,
            detail=self.options.terms.word(
                Message(f"{reading.detail} No part was judged alone:", "too_long")
            ),
        )

    async def criteria(self, provider: Provider, name: str) -> Criteria:
        """Load the question's model, off the clock, and check any fit against it."""
        step = await provider.identify(self.request.questions[name])
        # A fit belongs to the first step: the rows that reach a later one are not like those it was made on.
        fit = self.fits.get(name) if provider is self.route.providers[0] else None
        if fit:
            check_fit(fit, self._judged_step(step, name))
        return Criteria(step, provider.profile.threshold, fit)

    async def _embedding(
        self, provider: Provider, criteria: Mapping[str, Criteria], timeout_s: float, waits: bool
    ) -> list[float] | None:
        """The state's embedding, only if a fit's head needs it."""
        needed = {one.fit.head.embedder_sha256 for one in criteria.values() if one.fit and one.fit.head}
        if not needed:
            return None
        if not isinstance(provider, Embedder) or needed != {await provider.embedder_sha256()}:
            raise ConfigError(
                f"{provider.profile.alias!r} lacks the embedding model that the calibration was made with. "
                "Use the provider that it was made with, or run `calibrate` again."
            )
        [vector] = await provider.embed([self.request.content], timeout_s=timeout_s, bulk=waits)
        return vector

    def _judged_step(self, step: Step, name: str) -> Step:
        return judged_step(step, self.request.questions[name], long=self.request.long)

    def attributed(self, answer: Answer, name: str, criteria: Criteria, *, cached: bool = False) -> Answer:
        """The answer, pointing at its step in the provenance."""
        step = self._judged_step(criteria.step, name)
        if criteria.fit and self.options.fit:
            step = structs.replace(step, calibration_sha256=self.options.fit.sha256)
        if step not in self._steps:
            self._steps.append(step)
        return structs.replace(answer, step=self._steps.index(step), cached=cached)

    def unjudged(self, provider: Provider, name: str, failure: CallFailed) -> Answer:
        profile = provider.profile
        answer = accept(self.request.questions[name], failure.reading, Acceptance())
        return self.attributed(answer, name, Criteria(Step(profile.alias, profile.kind, profile.execution)))
