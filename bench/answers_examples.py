"""Labelled RAG answers as the shipped judge sees them: by statement, and by passage that may deny one."""

import asyncio
import base64
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from answers_planted import planted, with_caveats
from common import held_out, read_rows
from inference import Inference

from examples import FIXTURES, SEARCHED_CASES, Row, among_others
from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import load_config
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import softmax
from synapse_decisions.core.request import Request
from synapse_decisions.judging.calibration import DefaultCalibration
from synapse_decisions.judging.claims import combined_reading, single_reads, weighed_reads
from synapse_decisions.judging.conflicts import conflict_features
from synapse_decisions.judging.features import features_of
from synapse_decisions.judging.guards import objection
from synapse_decisions.judging.reads import PassageRead
from synapse_decisions.judging.shipped import shipped_calibrations
from synapse_decisions.judging.statements import statement_features
from synapse_decisions.judging.suspects import suspect_features
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.linear_probes import linear_probes
from synapse_decisions.port.options import PortOptions
from synapse_decisions.port.pipeline import Pipeline
from synapse_decisions.providers.registry import build_route
from synapse_decisions.retrieval.passages import Passage
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.text.claims import ClaimSentence, statements
from synapse_decisions.text.words import content_stems, visible

ROWS_AT_ONCE = 16
UNFOUNDED, SHORT_WORDS = 350, 7
WITH_RIVALS = ("ragtruth", "answers", "planted")
"""The sets that also teach which passages deny a statement."""
Searched = tuple[Row, ClaimSentence, Search]


class Example(NamedTuple):
    row: Row
    """The whole answer, with the name of its `set`."""
    features: dict[str, float]
    hidden: np.ndarray
    label: bool
    vetoed: bool = False


class Statement(NamedTuple):
    """Both examples are labelled by whether it is supported."""

    first: Example
    """On its best passage alone."""
    whole: Example
    can_settle: bool


class Rival(NamedTuple):
    """Both examples are labelled by whether it denies its statement."""

    unread: Example
    read: Example
    always_read: bool


def training_rows(data: Path, limit: int | None) -> list[Row]:
    cases = among_others(read_rows(FIXTURES / "kinds", "training"))[:SEARCHED_CASES]
    answers = read_rows(FIXTURES / "answers", "training")
    sets = {
        "ragtruth": [row for row in read_rows(data, "ragtruth") if not held_out(row)][:limit],
        "answers": answers,
        "unfounded": unfounded(answers),
        "planted": [row | {"several": True} for row in planted(data, "training")][:limit],
        "caveats": [row | {"several": True} for row in with_caveats("training")],
        "cases": [row | {"sources": [row["source"]]} for row in cases],
        "wice": [row | {"sources": [row["source"]]} for row in read_rows(data, "wice") if not held_out(row)][
            :limit
        ],
    }
    return [row | {"set": name} for name, rows in sets.items() for row in rows]


def unfounded(answers: Sequence[Row]) -> list[Row]:
    """Short sentences of sound answers, less the chunk that holds their words, or with other chunks."""
    draw, found = random.Random(0), []
    sound = [
        row for row in answers if row["label"] == "supports" and "spans" in row and row["variant"] != "bare"
    ]
    for row in sound:
        for sentence in statements(row["claim"]).checked:
            stems = set(content_stems(sentence.text))
            shares = [
                len(stems.intersection(content_stems(one))) / max(1, len(stems)) for one in row["sources"]
            ]
            best, second, *_ = sorted(shares, reverse=True)
            if len(stems) > SHORT_WORDS or sentence.antecedent:
                continue
            if best >= 2 / 3 and second <= 1 / 3:
                sources = [one for one, share in zip(row["sources"], shares, strict=True) if share < best]
            else:
                sources = draw.choice([one for one in sound if one["family"] != row["family"]])["sources"]
            changes = {"claim": sentence.text, "sources": sources, "label": "not_supported"}
            found.append(row | changes | {"several": len(found) % 2})  # Half stand for parts of an answer.
    return draw.sample(found, min(len(found), UNFOUNDED))


async def searches_of(rows: Sequence[Row]) -> list[Searched]:
    """Each statement's search of all the sources. The default alias finds the statements, for every model."""
    environment = Environment.read()
    route = build_route("local", load_config(environment), environment)

    async def of_row(row: Row) -> list[Searched]:
        request = Request.verify(row["claim"], row["sources"], question=row.get("question"))
        stage = Pipeline(request, route, PortOptions()).in_passages()
        searches = [
            search async for search, _ in stage.searches(route.providers[0], "relation") if not search.cited
        ]
        for search in searches if row.get("several") else ():
            search.statements = 2
        return [(row, *both) for both in zip(stage.statements["relation"].checked, searches, strict=True)]

    try:
        found = []
        for start in range(0, len(rows), ROWS_AT_ONCE):
            for searched in await asyncio.gather(*map(of_row, rows[start : start + ROWS_AT_ONCE])):
                found += searched
        return found
    finally:
        await route.providers[0].close()


def lone_judge(model: str) -> DefaultCalibration:
    return shipped_calibrations()[catalogue()[model].manifest.sha256, "relation"][0]


def read_all(
    model: str, inference: Inference, wanted: Sequence[tuple[Search, Sequence[Passage]]]
) -> Iterator[tuple[dict[str, Reading], dict[str, np.ndarray]]]:
    """For each search, its passages' readings and hidden states by text. If one is too long, it has none."""
    shipped = linear_probes(catalogue()[model].manifest.sha256)
    probes = {key: np.frombuffer(base64.b64decode(shipped[key]), "<f2") for key in inference.relations}
    pairs = [[(one.text, visible(search.question.hypothesis)) for one in some] for search, some in wanted]
    every = [pair for some in pairs for pair in some]
    outputs = dict(zip(every, inference.rows(every), strict=True))
    for some in pairs:
        all_fit = all(outputs[pair] is not None for pair in some)
        own = {pair[0]: outputs[pair] for pair in some} if all_fit else {}
        hidden = {text: output[len(probes) :] for text, output in own.items()}
        readings = {
            text: Reading(
                probabilities=softmax(dict(zip(inference.relations, output.tolist(), strict=False))),
                probes={key: float(hidden[text] @ probe) for key, probe in probes.items()},
            )
            for text, output in own.items()
        }
        yield readings, hidden


def examples_of(
    model: str, inference: Inference, searched: Sequence[Searched]
) -> tuple[list[Statement], list[Rival]]:
    lone = lone_judge(model)
    wanted = [(search, _passages(row, search)) for row, _, search in searched]
    checked, rivals = [], []
    for (row, sentence, search), (readings, hidden) in zip(
        searched, read_all(model, inference, wanted), strict=True
    ):
        if not readings:
            continue
        reads, (best, *_) = weighed_reads(search, readings), single_reads(search, readings)
        is_supported = supported(row, sentence)
        if "denial" not in row or row["set"] == "planted":
            first, whole = (
                _statement(row, search, some, hidden, lone, is_supported) for some in ([best, best], reads)
            )
            can_settle = search.statements > 1 and best.firmly("supports") and not first.vetoed
            checked.append(Statement(first, whole, can_settle))
        for read in single_reads(search, readings) if row["set"] in WITH_RIVALS else ():
            if read.passage != reads[0].passage and ((denies := _denies(row, read)) or is_supported):
                unread = Example(row, suspect_features(search, read.passage), np.empty(0), denies)
                seen = Example(
                    row, conflict_features(search, reads[0], read), hidden[read.passage.text], denies
                )
                rivals.append(Rival(unread, seen, search.statements < 2))
    return checked, rivals


def _statement(
    row: Row,
    search: Search,
    reads: Sequence[PassageRead],
    hidden: Mapping[str, np.ndarray],
    lone: DefaultCalibration,
    label: bool,
) -> Example:
    main, wide, *_ = reads
    reading, searched = combined_reading(search, main, wide)
    premise = searched or wide.passage.text
    features = features_of(search.question, premise, reading, searched=searched is not None)
    judged = lone.apply(search.question, reading.probabilities, features)
    state = np.mean([hidden[read.passage.text] for read in ((main, wide) if searched else [wide])], axis=0)
    vetoed = objection("supports", premise, search.question.claim) is not None
    return Example(row, statement_features(search, reads, reading, judged), state, label, vetoed)


def _denies(row: Row, read: PassageRead) -> bool:
    return "denial" in row and row["denial"][-25:].strip() in read.passage.text


def _passages(row: Row, search: Search) -> list[Passage]:
    focused, wide, others = search.selection
    return [*focused, wide, *(others if row["set"] in WITH_RIVALS else ())]


def supported(row: Row, sentence: ClaimSentence) -> bool:
    if not row.get("spans"):
        return row["label"] == "supports"
    return not any(span["start"] < sentence.end and sentence.start < span["end"] for span in row["spans"])
