"""The pipeline's stages for sources of any length: each question is searched for, and read in passages."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

from msgspec import structs

from synapse_decisions.core.answers import Answer, Reading, Step, Usage
from synapse_decisions.core.evidence import Coverage, Evidence, StageProgress
from synapse_decisions.core.limits import MAX_LONG_MS, MAX_TEXT_BYTES
from synapse_decisions.core.messages import ADVICE
from synapse_decisions.core.questions import Question, Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Source, Sources
from synapse_decisions.judging.acts import ACT_QUESTION
from synapse_decisions.judging.citations import beyond_citations, with_citations_checked
from synapse_decisions.judging.claims import judge_claim
from synapse_decisions.judging.judge import Criteria, abstaining, judge
from synapse_decisions.judging.rounds import rounds
from synapse_decisions.judging.shipped import answer_judge
from synapse_decisions.judging.whole import whole_answer
from synapse_decisions.judging.windows import judge_windows
from synapse_decisions.port.fields import named_fields
from synapse_decisions.port.options import Operation
from synapse_decisions.port.pipeline import Pipeline
from synapse_decisions.port.reader import Reader
from synapse_decisions.port.statements import Part, parts_of, read_statements
from synapse_decisions.providers.base import CallFailed, Plan, Provider
from synapse_decisions.providers.registry import Route
from synapse_decisions.retrieval.index import END, START
from synapse_decisions.retrieval.indexer import Indexer, all_of
from synapse_decisions.retrieval.passages import Passage, quotes, room_beside
from synapse_decisions.retrieval.queries import MAX_PASSAGES, Search, queries_for
from synapse_decisions.retrieval.search import Corpus, Matches
from synapse_decisions.text.citations import Citable
from synapse_decisions.text.claims import Statements
from synapse_decisions.text.state import render

USUAL_PASSAGES = 5
"""For one sentence of a claim, in an estimate."""
LEAST_ROOM = 20
_INDEXERS: WeakKeyDictionary[Route, Indexer] = WeakKeyDictionary()


def indexer_of(route: Route) -> Indexer:
    return _INDEXERS.get(route) or _INDEXERS.setdefault(route, Indexer(route))


class PassageStage:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._request, self._route = pipeline, pipeline.request, pipeline.route
        self._indexer = indexer_of(self._route)
        request = self._request
        self.named = named_fields(request)
        # Consent is checked before any work, on a state of the same kind, since a structured one needs more.
        is_text = isinstance(request.state, str) or request.lists_sources
        self._probe = structs.replace(request, state="any text" if is_text else {"any": "text"}, long=False)
        self._corpora: dict[str, Corpus] = {}
        """By question, once its text is indexed."""
        self.statements: dict[str, Statements] = {}

    @cached_property
    def _sources(self) -> Sources:
        state = self._request.state
        if isinstance(state, list) and self._request.lists_sources:
            return Sources.of(state)
        return state if isinstance(state, Sources) else Sources([Source("source", render(state))])

    async def _parts(self, name: str, provider: Provider | None = None) -> list[Part]:
        """Without a provider, a claim's statements are found by its words alone."""
        question = self._request.questions[name]
        if not isinstance(question, Relation):
            return [Part(question)]
        named = [source.id for source in self._sources.sources] if self._request.lists_sources else []
        step = (await self._pipeline.criteria(provider, name)).step if provider else None

        async def read(clause: str) -> Reading:
            assert provider
            assert step
            return (await self._read_one(provider, Request(clause, {name: ACT_QUESTION}), step))[0]

        citable, acts = Citable(named, self._sources.order), answer_judge(step) if step else None
        self.statements[name] = await read_statements(question, citable, acts, read)
        return parts_of(question, self.statements[name])

    async def _read_one(self, provider: Provider, request: Request, step: Step) -> tuple[Reading, bool]:
        """The reading, and whether it was cached."""
        # As bulk work, its wait in the queue counts only against the whole request's deadline.
        reader = Reader(self._route, self._pipeline.options, Operation(bulk=True), None)
        [reading] = (await reader.read(provider, request, dict.fromkeys(request.questions, step))).values()
        self._pipeline.usage += reader.usage
        return reading, bool(reader.cached)

    def _sources_of(self, name: str) -> Sources:
        return self.named[name].sources if name in self.named else self._sources

    async def answer(self, names: Sequence[str], operation: Operation) -> dict[str, Answer]:
        pipeline, answers = self._pipeline, dict[str, Answer]()
        # A claim past its limits is refused before any model work.
        parts = {name: await self._parts(name) for name in names}
        first = next(pipeline.consenting(self._probe))
        # Work that waits off the clock is bounded by its caller, or by its calls and the time of each.
        limit_ms = self._request.timeout_ms or (None if operation.waits else MAX_LONG_MS)
        spent_ms, started = pipeline.usage.latency_ms, time.monotonic()
        try:
            # Downloading, compiling and loading are off the clock.
            criteria = {name: await pipeline.criteria(first, name) for name in names}
            await self._indexer.load()
            started = time.monotonic()
            async with asyncio.timeout(limit_ms and limit_ms / 1000):
                for name in names:
                    if answer_judge(criteria[name].step):  # Only its model can improve on the words.
                        parts[name] = await self._parts(name, first)
                    answers[name] = await self._answer(name, parts[name], criteria[name])
        except (TimeoutError, CallFailed) as error:
            late = f"It took over {(limit_ms or 0) / 1000:g} s. {ADVICE['late']}"
            failure = error if isinstance(error, CallFailed) else CallFailed("timeout", late)
            for name in (name for name in names if name not in answers):
                answers[name] = self._with_coverage(pipeline.unjudged(first, name, failure), name, set())
        if operation.caller:  # Passages are read side by side, so the sum of their times would overstate it.
            elapsed_ms = spent_ms + (time.monotonic() - started) * 1000
            pipeline.usage = structs.replace(pipeline.usage, latency_ms=elapsed_ms)
        return answers

    async def _answer(self, name: str, parts: Sequence[Part], first: Criteria) -> Answer:
        corpus, on_progress = await self._corpus(name), self._pipeline.options.on_progress
        read, done = set[int](), 0

        async def answer_part(part: Part) -> Answer:
            nonlocal done
            async with corpus.turns:
                on_progress(StageProgress("judging", done, len(parts)))
                searches = await self._searches(name, part)
                answer = await self._down_the_route(name, searches[0], read)
                is_settled = answer.value == "supports" and searches[0].question == part.question
                if len(searches) > 1 and answer.judged and not is_settled:
                    answer = beyond_citations(answer, await self._down_the_route(name, searches[1], read))
                answer = with_citations_checked(answer, searches[0], part.cited)
            done += 1
            return answer

        answers, question = await all_of([answer_part(part) for part in parts]), self._request.questions[name]
        if not isinstance(question, Relation):
            return self._with_coverage(answers[0], name, read)
        answer = whole_answer(question, self.statements[name], answers, first)
        return self._with_coverage(
            answer if answers else self._pipeline.attributed(answer, name, first), name, read
        )

    async def _corpus(self, name: str) -> Corpus:
        if name not in self._corpora:
            await self._indexer.load()
            on_progress = self._pipeline.options.on_progress
            self._corpora[name] = await self._indexer.corpus(self._sources_of(name), on_progress)
        return self._corpora[name]

    async def _searches(self, name: str, part: Part) -> list[Search]:
        """A search of the sources that the part cites, if it cites only some, and then one of them all."""
        corpus = await self._corpus(name)
        beside = " ".join(text[:MAX_TEXT_BYTES] for text in self._beside(name))

        async def matches(question: Question) -> Matches:
            queries = [f"{text} {beside}" if beside else text for text in queries_for(question)]
            return corpus.search_any(queries, await self._indexer.vectors(queries))

        everywhere = Search(
            part.question, corpus, await matches(part.question), (), part.statements, part.said
        )
        cited = [one.id for one in corpus.sources if one.id in part.cited] if part.cited else []
        if not (part.own and 0 < len(cited) < len(corpus.sources)):
            return [everywhere]
        found = everywhere.matches if part.own == part.question else await matches(part.own)
        return [Search(part.own, corpus, found, cited, part.statements, part.said), everywhere]

    def _beside(self, name: str) -> Iterable[str]:
        """The fields that are read whole beside each passage."""
        return self.named[name].others.values() if name in self.named else ()

    async def _down_the_route(self, name: str, search: Search, read: set[int]) -> Answer:
        """A cascade moves on when the combined answer is in doubt, not when one passage is."""
        pipeline = self._pipeline
        for provider in pipeline.consenting(self._probe):
            try:
                criteria = await pipeline.criteria(provider, name)
            except CallFailed as failure:
                answer = pipeline.unjudged(provider, name, failure)
            else:
                own = criteria.for_statements() if search.statements > 1 else criteria
                readings, cached = await self._read(provider, name, search, own)
                read.update(
                    n for one, reading in readings.items() if not reading.failed for n in one.sentences
                )
                answer = pipeline.attributed(_judge(search, readings, own), name, criteria, cached=cached)
            if answer.reason not in self._route.escalate_on:
                break
        if answer.value == "insufficient" and self._sources_of(name).unread:
            detail = (
                "What was read does not settle it, and some files could not be read. Mend or exclude them."
            )
            return abstaining(answer, "invalid_input", detail)
        return answer

    async def _read(
        self, provider: Provider, name: str, search: Search, criteria: Criteria
    ) -> tuple[dict[Passage, Reading], bool]:
        """Each passage's reading, and whether all were cached. If one overflows, shorter ones are chosen."""
        readings, cached, step = dict[str, Reading](), True, criteria.step

        async def read(passage: Passage) -> None:
            nonlocal cached
            request = self._about(passage, name, search.question)
            readings[passage.text], was_cached = await self._read_one(provider, request, step)
            cached = cached and was_cached

        room = self._room(name, search.question)
        while True:
            chosen = dict[str, Passage]()
            for passages in rounds(search, self._passages(search, room, provider, step), readings, criteria):
                for passage in passages:
                    chosen.setdefault(passage.text, passage)
                await all_of([read(passage) for text, passage in chosen.items() if text not in readings])
                if any(readings[text].failed for text in chosen):
                    break
            if room < LEAST_ROOM or all(readings[text].reason != "input_too_long" for text in chosen):
                return {passage: readings[text] for text, passage in chosen.items()}, cached
            room = room * 3 // 5

    def _room(self, name: str, part: Question) -> int:
        return room_beside(part.hypothesis if isinstance(part, Relation) else " ".join(self._beside(name)))

    def _passages(self, search: Search, room: int, provider: Provider, step: Step) -> list[Passage]:
        """A hosted model is sent no more text than it needs. A local one gets a padded passage."""
        profile = provider.profile
        most = min(profile.max_calls, self._route.max_calls) if profile.execution == "hosted" else None
        return search.passages(
            room, padded=profile.kind == "local_nli", denials=answer_judge(step) is not None
        )[:most]

    def _about(self, passage: Passage, name: str, part: Question) -> Request:
        scopes = self._request.scope, self._request.claim_scope
        part = Relation(part.hypothesis) if isinstance(part, Relation) else part
        if named := self.named.get(name):  # The caller's own projection has already chosen these fields.
            return Request(named.around(passage.text), {name: part}, *scopes, self._request.fields)
        return Request(passage.text, {name: part}, *scopes)

    def _with_coverage(self, answer: Answer, name: str, sentences: set[int]) -> Answer:
        sources, corpus = self._sources_of(name), self._corpora.get(name)
        rows = corpus.table[list(sentences)] if corpus else None
        read = 0 if rows is None else int((rows[:, END] - rows[:, START]).sum())
        coverage = Coverage(
            sources=len(sources.sources),
            characters=sources.characters,
            read=read,
            only_searched=sources.characters - read if corpus else 0,
            search="none" if corpus is None else "words_and_meaning" if corpus.has_vectors else "words",
            unread=sources.unread,
            skipped=sources.skipped,
        )
        return structs.replace(answer, coverage=coverage)

    async def plan(self) -> list[Plan]:
        """A hosted step has a plan for each passage, with its exact body. A local one has an estimate."""
        plans = []
        for provider in self._pipeline.consenting(self._probe):
            for name, question in self._request.questions.items():
                if provider.profile.execution == "local":
                    each = {"relation": USUAL_PASSAGES, "noul": 1}.get(question.type, MAX_PASSAGES)
                    calls, one = (
                        each * len(await self._parts(name)),
                        provider.plan(self._probe.asking([name])),
                    )
                    plans.append(structs.replace(one, estimate=Usage(calls=calls), pairs=one.pairs * calls))
                    continue
                async for search, passages in self.searches(provider, name):
                    plans += (provider.plan(self._about(one, name, search.question)) for one in passages)
        return plans

    async def candidates(self) -> list[Evidence]:
        """The text that the first provider would be shown, each stretch once."""
        first, found = next(self._pipeline.consenting(self._probe)), []
        for name in self._request.questions:
            async for search, passages in self.searches(first, name):
                shown = sorted({one for passage in passages for one in passage.sentences})
                found += quotes(search.corpus, passages[0]._replace(sentences=tuple(shown)), "closest")
        return found

    async def searches(self, provider: Provider, name: str) -> AsyncIterator[tuple[Search, list[Passage]]]:
        step = (await self._pipeline.criteria(provider, name)).step
        for part in await self._parts(name, next(self._pipeline.consenting(self._probe))):
            for search in await self._searches(name, part):
                yield search, self._passages(search, self._room(name, search.question), provider, step)


def _judge(search: Search, readings: Mapping[Passage, Reading], criteria: Criteria) -> Answer:
    # A passage that could not be read might have settled the question, so the others may not settle it.
    if failed := next((reading for reading in readings.values() if reading.failed), None):
        if failed.reason == "input_too_long":
            detail = "One sentence of the source does not fit beside the claim or question. Shorten that."
            failed = structs.replace(failed, detail=detail)
        return judge(search.question, "", failed, criteria)
    if isinstance(search.question, Relation):
        return judge_claim(search, {passage.text: reading for passage, reading in readings.items()}, criteria)
    return judge_windows(search, readings, criteria)
