"""Labelled rows as the shipped judge sees them: the product's passages and features, and a hidden state."""

import asyncio
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import held_out, read_rows
from inference import Inference

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import load_config
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import likeliest, softmax
from synapse_decisions.core.questions import RELATIONS, Relation
from synapse_decisions.core.request import Request
from synapse_decisions.judging.claims import chosen_reads, combined_reading
from synapse_decisions.judging.features import features_of
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.port.options import PortOptions
from synapse_decisions.port.pipeline import Pipeline
from synapse_decisions.providers.local.models import foreign_language
from synapse_decisions.providers.registry import build_route
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.text.words import visible

EVIDENCE = ("scifact", "healthver", "climate_fever", "mnli")
FIXTURES = Path(__file__).parents[1] / "fixtures"
DISTRACTORS = 24
SEARCHED_CASES = 600

Row = dict[str, Any]


class Example(NamedTuple):
    family: str
    question: Relation
    premise: str
    raw: dict[str, float]
    features: dict[str, float]
    hidden: np.ndarray
    right: tuple[str, ...]
    """The answers that count as right."""
    foreign: bool

    @property
    def key(self) -> str:
        return likeliest(self.raw)


class Examples:
    def __init__(self, model: str, data: Path, limit: int | None) -> None:
        self._inference, self._english = Inference(model), catalogue()[model].english_only
        self._data, self._limit = data, limit

    def held_out(self) -> dict[str, list[Example]]:
        return {name: self._pairs(self._public(name, training=False)) for name in EVIDENCE}

    def training(self) -> dict[str, list[Example]]:
        """ContractNLI has only 17 claims, so none of it is used."""
        names = EVIDENCE if self._english else (*EVIDENCE, "inferbr")
        corpus = [row for row in read_rows(FIXTURES / "corpus", "evidence") if not held_out(row)]
        cases = read_rows(FIXTURES / "kinds", "training")
        return {name: self._pairs(self._public(name)) for name in names} | {
            "corpus": self._pairs([row for row in corpus if row["language"] == "en" or not self._english]),
            "cases": self._pairs(cases),
            "cases, searched": self._searched(among_others(cases)[: self._limit or SEARCHED_CASES]),
            "scifact, searched": self._searched(self._public("scifact")),
            "wice": self._searched(self._public("wice")),
        }

    def _public(self, name: str, *, training: bool = True) -> list[Row]:
        return [row for row in read_rows(self._data, name) if held_out(row) != training][: self._limit]

    def _pairs(self, rows: Sequence[Row]) -> list[Example]:
        outputs = self._inference.rows([(visible(row["source"]), visible(row["claim"])) for row in rows])
        return [
            self._example(row, Relation(row["claim"]), row["source"], self._reading(output), output)
            for row, output in zip(rows, outputs, strict=True)
            if output is not None
        ]

    def _searched(self, rows: Sequence[Row]) -> list[Example]:
        searches = asyncio.run(searches_of(rows))
        pairs = [(text, search.question.claim) for _, search, texts in searches for text in texts]
        outputs, found = dict(zip(pairs, self._inference.rows(pairs), strict=True)), []
        for row, search, texts in searches:
            own = {text: outputs[text, search.question.claim] for text in texts}
            if all(output is not None for output in own.values()):
                main, wide = chosen_reads(search, {text: self._reading(one) for text, one in own.items()})
                reading, searched = combined_reading(search, main, wide)
                output = np.mean(
                    [own[read.passage.text] for read in ((main, wide) if searched else [wide])], axis=0
                )
                found.append(
                    self._example(row, search.question, wide.passage.text, reading, output, searched)
                )
        return found

    def _reading(self, output: np.ndarray) -> Reading:
        logits = dict(zip(self._inference.relations, output.tolist(), strict=False))
        return Reading(probabilities=dict.fromkeys(RELATIONS, 0.0) | softmax(logits))

    def _example(
        self,
        row: Row,
        question: Relation,
        premise: str,
        reading: Reading,
        output: np.ndarray,
        searched: str | None = None,
    ) -> Example:
        relations = self._inference.relations
        is_binary = row["label"] == "not_supported" or (len(relations) == 2 and row["label"] != "supports")
        return Example(
            row["family"],
            question,
            premise,
            reading.probabilities,
            features_of(question, searched or premise, reading, searched=searched is not None),
            output[len(relations) :],
            RELATIONS[1:] if is_binary else (row["label"],),
            self._english and foreign_language(premise, question.claim) is not None,
        )


def among_others(rows: Sequence[Row]) -> list[Row]:
    """The rows in a random order, each with its source as one paragraph among those of other families."""
    draw, found = random.Random(0), []
    for row in draw.sample(rows, len(rows)):
        others = [
            other["source"] for other in draw.sample(rows, DISTRACTORS) if other["family"] != row["family"]
        ]
        others.insert(draw.randrange(len(others)), row["source"])
        found.append(row | {"source": "\n\n".join(others)})
    return found


async def searches_of(rows: Sequence[Row]) -> list[tuple[Row, Search, list[str]]]:
    """The search and the passages of each row whose claim is one sentence."""
    environment = Environment.read()
    route, found = build_route("local", load_config(environment), environment), []
    try:
        for row in rows:
            stage = Pipeline(
                Request.verify(row["claim"], {"source": row["source"]}), route, PortOptions()
            ).in_passages()
            parts = [part async for part in stage.searches(route.providers[0], "relation")]
            for search, _ in parts if len(parts) == 1 else ():
                found.append(
                    (row, search, [one.text for one in (*search.selection.focused, search.selection.wide)])
                )
    finally:
        await route.providers[0].close()
    return found
