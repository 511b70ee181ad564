"""Looking before a run: the shape of the data, and what judging it would take. No provider is called."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice, tee
from typing import Any

import msgspec
from msgspec import Struct

from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.answers import Execution, Usage
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_PAIR_TOKENS
from synapse_decisions.core.questions import Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import is_blank
from synapse_decisions.inputs.rows import Record
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs.job import Composer
from synapse_decisions.runs.setup import Pace, RunOptions, Setup
from synapse_decisions.runs.tasks import Task
from synapse_decisions.store.api import Store
from synapse_decisions.text.tokens import HYPOTHESIS_TOKENS, estimate_tokens

REFERENCE_TOKENS_PER_CORE_S = 750
"""About what the default evidence model reads in int8 on an AMD Zen 5 core, in bench/speed.py."""
USUAL_PASSAGE_TOKENS = 80
"""For a claim's pairs, where its sources are read in passages. Most passages are one sentence."""


class FieldShape(Struct, frozen=True):
    name: str
    types: tuple[str, ...]
    filled: int
    longest: int
    """The length of the longest value, in characters."""


class SampledRow(Struct, frozen=True):
    index: int
    line: int
    values: dict[str, Any]
    state: Any
    """What a provider would see, where a job was given."""
    error: str | None


class Sample(Struct, frozen=True):
    fields: tuple[FieldShape, ...]
    rows: tuple[SampledRow, ...]


class StepEstimate(Struct, frozen=True):
    provider: str
    execution: Execution
    calls: int
    pairs: int
    cost_usd: float | None


class Estimate(Struct, frozen=True, kw_only=True):
    """It assumes that nothing is cached, and that every row reaches every step of a cascade."""

    input_hash: str
    rows: int
    to_ask: int
    errors: int
    pairs: int
    cost_usd: float | None
    steps: tuple[StepEstimate, ...]
    seconds: float | None
    seconds_basis: str
    max_calls: int
    max_usd: float
    within_ceilings: bool


def sample(records: Iterable[Record], count: int, composer: Composer | None) -> Sample:
    rows = tuple(_sampled(record, composer) for record in islice(records, count))
    columns = defaultdict[str, list[Any]](list)
    for row in rows:
        for name, value in row.values.items():
            columns[name].append(value)
    shapes = (
        FieldShape(
            name,
            tuple(dict.fromkeys("null" if value is None else type(value).__name__ for value in values)),
            sum(not is_blank(value) for value in values),
            max(0 if value is None else len(str(value)) for value in values),
        )
        for name, values in columns.items()
    )
    return Sample(tuple(shapes), rows)


def _sampled(record: Record, composer: Composer | None) -> SampledRow:
    state, error = None, record.error
    if composer and not error:
        try:
            composer.text(record.values)
            state = composer.request(record.values).checked().content
        except InputError as fault:
            error = str(fault)
    return SampledRow(record.index, record.line, record.values, state, error)


def estimate(
    port: DecisionPort, store: Store, tasks: Iterable[Task], input_hash: str, options: RunOptions
) -> Estimate:
    usage, pairs = defaultdict[tuple[str, Execution], Usage](Usage), Counter[str]()
    rows = to_ask = errors = 0
    tokens = 0.0
    tasks, ahead = tee(tasks)
    planned = port.plan_each(task.request for task in ahead if task.request)
    for task in tasks:
        rows += 1
        plans = next(planned) if task.request else []
        if isinstance(plans, InputError) or not (task.request and plans):
            errors += task.row.status == "error"
            continue
        to_ask += 1
        tokens += plans[0].pairs * _pair_tokens(task.request, plans[0].pairs)
        for plan in plans:
            usage[plan.provider, plan.execution] += plan.estimate
            pairs[plan.provider] += plan.pairs
    hosted = sum((used for (_, execution), used in usage.items() if execution == "hosted"), Usage())
    max_calls, max_usd = options.ceilings
    seconds, basis = _time(store, port.alias, to_ask, tokens)
    return Estimate(
        input_hash=input_hash,
        rows=rows,
        to_ask=to_ask,
        errors=errors,
        pairs=pairs.total(),
        cost_usd=hosted.cost_usd,
        steps=tuple(
            StepEstimate(p, e, used.calls, pairs[p], used.cost_usd) for (p, e), used in usage.items()
        ),
        seconds=seconds if seconds is None else round(seconds, 1),
        seconds_basis=basis,
        max_calls=max_calls,
        max_usd=max_usd,
        within_ceilings=hosted.calls <= max_calls and (hosted.cost_usd or 0) <= max_usd,
    )


def _pair_tokens(request: Request, pairs: int) -> float:
    state = request.checked().content if request.fields else request.content
    question = next(iter(request.questions.values()))
    hypothesis = estimate_tokens(question.claim) + 3 if isinstance(question, Relation) else HYPOTHESIS_TOKENS
    in_passages = isinstance(question, Relation) and request.long and pairs > 1
    return min(
        estimate_tokens(str(state)) + hypothesis, USUAL_PASSAGE_TOKENS if in_passages else MAX_PAIR_TOKENS
    )


def _time(store: Store, alias: str, rows: int, tokens: float) -> tuple[float | None, str]:
    """The seconds that it would take, and where that figure comes from."""
    for run in store.run_tables.latest(200):
        if run.pace and msgspec.json.decode(run.setup, type=Setup).provider == alias:
            pace = msgspec.json.decode(run.pace, type=Pace)
            share = tokens / pace.tokens if tokens and pace.tokens else rows / pace.rows
            return pace.seconds * share, f"at the pace of the run {run.id}"
    if tokens:
        cores = usable_cores()
        basis = (
            f"at the default model's benchmark of {REFERENCE_TOKENS_PER_CORE_S} tokens/s a core, on {cores}"
        )
        return tokens / REFERENCE_TOKENS_PER_CORE_S / cores, basis
    return None, f"until a run on {alias!r} has been timed"
