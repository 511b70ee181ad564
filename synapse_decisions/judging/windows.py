"""Judging a typed question about a corpus, by pooling the readings of its passages."""

import dataclasses
import math
from collections.abc import Mapping, Sequence

from msgspec import structs

from synapse_decisions.core.answers import Answer, Reading
from synapse_decisions.core.questions import Choice
from synapse_decisions.judging.judge import Criteria, abstaining, judge
from synapse_decisions.retrieval.passages import Passage, quotes
from synapse_decisions.retrieval.queries import Search

RELEVANCE_SCALE = 0.1
"""A window whose best match to an option is this much better counts e times as much in a choice."""


def judge_windows(search: Search, readings: Mapping[Passage, Reading], criteria: Criteria) -> Answer:
    question = search.question
    for passage, reading in readings.items():
        # The windows of a long quoted thread must not outvote the new message above them.
        if reading.reason == "conflicting_evidence":
            evidence = tuple(quotes(search.corpus, passage, "closest"))
            return structs.replace(judge(question, passage.text, reading, criteria), evidence=evidence)
    # A window in which the provider found nothing to go on has no vote.
    voters = [passage for passage, reading in readings.items() if not reading.reason] or list(readings)[:1]
    reading = readings[voters[0]]
    distributions = [found for passage in voters if (found := readings[passage].probabilities)]
    if len(distributions) == len(voters) > 1:
        probabilities = pooled(distributions, [_weight(search, passage) for passage in voters])
        reading = structs.replace(reading, probabilities=probabilities, confidence=None)
    answer = judge(question, voters[0].text, reading, criteria)
    unfitted = dataclasses.replace(criteria, fit=None)  # A fit was made for the pooled reading alone.
    sides = {judge(question, one.text, readings[one], unfitted).value: one for one in reversed(voters)}
    sides.pop(None, None)
    if len(sides) > 1 and (answer.status == "abstained" or not reading.probabilities):
        doubt = abstaining(answer, "conflicting_evidence", "Windows disagree. Each side is quoted.")
        # A lower threshold would accept this mean, so `calibrate` must count it.
        answer = structs.replace(doubt, vetoed=answer.vetoed)
        quoted = list(sides.values())
    else:
        quoted = [sides.get(answer.value, voters[0])]
    evidence = tuple(one for passage in quoted for one in quotes(search.corpus, passage, "closest"))
    return structs.replace(answer, evidence=evidence)


def _weight(search: Search, passage: Passage) -> float:
    relevance = search.matches.scores[passage.seed] if isinstance(search.question, Choice) else 0
    return len(passage.text) * math.exp(relevance / RELEVANCE_SCALE)


def pooled(distributions: Sequence[Mapping[str, float]], weights: Sequence[float]) -> dict[str, float]:
    """A weighted mean. Unlike a maximum or a product, it does not grow surer as windows are added."""
    total = math.fsum(weights)
    return {
        key: math.fsum(w * one[key] for one, w in zip(distributions, weights, strict=True)) / total
        for key in distributions[0]
    }
