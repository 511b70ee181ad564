"""The models as one call sees them: texts in, numbers out, with the bounds on every pair enforced."""

import asyncio
import math
from array import array
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain

from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.core.messages import ADVICE
from synapse_decisions.models.catalogue import is_english_only
from synapse_decisions.models.home import ModelRef
from synapse_decisions.providers.local.batching import Lane, Pair
from synapse_decisions.providers.local.scheduler import Call, Size
from synapse_decisions.providers.local.supervisor import Supervisor
from synapse_decisions.text.language import language_of
from synapse_decisions.text.words import content_stems, visible

MAX_UNREAD_PREMISE = 0.2
"""A stray unknown character in a long source is harmless. In a hypothesis, one can change the meaning."""
MAX_CACHED_VECTORS = 8192


class TooLong(Exception):
    """A pair is past its bounds. The message gives the sizes. Nothing is ever cut to fit."""


@dataclass(frozen=True, slots=True)
class Scored:
    logits: dict[str, float]
    """The logit of each relation. A two-class model has no `contradicts`."""
    unread: str | None
    """Why this must not be accepted, if the model could not read enough of the pair."""
    probes: dict[str, float] | None = None


class Vectors:
    """A provider's most recently used embeddings and offsets, of questions alone. A state is never kept."""

    def __init__(self) -> None:
        self._vectors: OrderedDict[tuple[str, str], Sequence[float]] = OrderedDict()
        self.filling, self.fitting = asyncio.Lock(), asyncio.Lock()

    def get(self, model: str, texts: Sequence[str]) -> dict[str, Sequence[float]]:
        found = {text: vector for text in texts if (vector := self._vectors.get((model, text)))}
        for text in found:
            self._vectors.move_to_end((model, text))
        return found

    def put(self, model: str, vectors: Mapping[str, Sequence[float]]) -> None:
        self._vectors.update({(model, text): vector for text, vector in vectors.items()})
        while len(self._vectors) > MAX_CACHED_VECTORS:
            self._vectors.popitem(last=False)


class ModelRunner:
    def __init__(
        self, supervisor: Supervisor, call: Call, rubric: str, vectors: Vectors, *, bulk: bool
    ) -> None:
        self._supervisor, self._call, self._rubric = supervisor, call, rubric
        self._vectors, self._bulk = vectors, bulk
        self.roles = supervisor.roles

    async def score(self, ref: ModelRef, pairs: Sequence[tuple[str, str]]) -> list[Scored]:
        """The pairs are those of one question about one text, so the first shows their language."""
        relations = (await self._supervisor.model(ref)).checkpoint.relations()
        rows, sizes = await self._run(Lane("score", ref, self._rubric), pairs)
        probes, split = ref.probes, len(relations)
        foreign = foreign_language(*pairs[0]) if pairs and is_english_only(ref.manifest_sha256) else None
        return [
            Scored(
                dict(zip(relations, row[:split], strict=True)),
                _unread(size) or foreign,
                dict(zip(probes, row[split:], strict=True)) or None,
            )
            for row, size in zip(rows, sizes, strict=True)
        ]

    async def embed(self, ref: ModelRef, texts: Sequence[str]) -> list[list[float]]:
        """A unit vector for each text."""
        rows, _ = await self._run(Lane("embed", ref, self._rubric), [(text, None) for text in texts])
        return rows

    async def embed_once(self, ref: ModelRef, texts: Sequence[str]) -> list[Sequence[float]]:
        """As `embed`, but cached between calls. It is for a question's texts, never for a state."""
        model = ref.manifest_sha256
        found = self._vectors.get(model, texts)
        if len(found) < len(set(texts)):
            # Bulk rows wait while one fills the cache. A call with a deadline cannot afford to wait.
            async with self._vectors.filling if self._bulk else nullcontext():
                found |= self._vectors.get(model, texts)
                if missing := sorted(set(texts) - set(found)):
                    rows = await self.embed(ref, missing)
                    found |= {text: array("f", row) for text, row in zip(missing, rows, strict=True)}
                    self._vectors.put(model, found)
        return [found[text] for text in texts]

    async def once(self, key: str, compute: Callable[[], Awaitable[list[float]]]) -> Sequence[float]:
        """Numbers that depend only on a question, cached between calls as `embed_once` caches vectors."""
        async with self._vectors.fitting if self._bulk else nullcontext():
            if not (found := self._vectors.get("question", [key])):
                self._vectors.put("question", found := {key: await compute()})
        return found[key]

    async def _run(self, lane: Lane, pairs: Sequence[Pair]) -> tuple[list[list[float]], list[Size]]:
        longest = max((len(text.encode()) for text in set(chain(*pairs)) if text), default=0)
        if longest > MAX_TEXT_BYTES:
            raise TooLong(f"A text has {longest:,} bytes; the limit is {MAX_TEXT_BYTES:,}.")
        pairs = [(visible(first), second and visible(second)) for first, second in pairs]
        limit = (await self._supervisor.model(lane.model)).checkpoint.max_tokens
        sizes = await self._call.count(lane, pairs)
        tokens = max((size.tokens for size in sizes), default=0)
        if tokens > limit:
            raise TooLong(
                f"The text and its claim or question come to {tokens:,} tokens; the limit is {limit}."
            )
        return await self._call.run(lane, pairs, sizes), sizes


def _unread(size: Size) -> str | None:
    if size.premise_unread > MAX_UNREAD_PREMISE:
        share, side = size.premise_unread, "text"
    elif size.hypothesis_unread > 0:
        share, side = size.hypothesis_unread, "claim or question"
    else:
        return None
    return f"The model cannot read {math.ceil(min(share, 1) * 100)}% of the {side}. {ADVICE['script']}"


def foreign_language(premise: str, hypothesis: str) -> str | None:
    """Why a model that knows only English must not answer, if the pair is in another language."""
    premise, hypothesis = visible(premise), visible(hypothesis)
    side = "text" if language_of(premise) != "en" else None
    if side is None and language_of(hypothesis) != "en":
        # A short claim is hard to place. One that mostly repeats an English text is English too.
        stems, stated = content_stems(hypothesis), set(content_stems(premise))
        is_repeated = 2 * sum(stem in stated for stem in stems) > len(stems)
        side = (
            None
            if is_repeated and language_of(f"{premise[:200]} {hypothesis}") == "en"
            else "claim or question"
        )
    return side and f"The {side} seems not to be in English, this model's only language. {ADVICE['language']}"
