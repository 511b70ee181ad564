"""`evaluate`: labelled rows and providers in, a report out."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.evaluation.labelled import Labelled, load_labelled
from synapse_decisions.evaluation.report import DEFAULT_TARGET, Report, build_report
from synapse_decisions.evaluation.running import Run, run_rows
from synapse_decisions.evaluation.saved import load_run, save_run
from synapse_decisions.inputs.records import Source
from synapse_decisions.port.api import DecisionPort

BASELINE = "rules"


def evaluate(
    data: Labelled | Source,
    providers: Sequence[str | DecisionPort] = (),
    *,
    decisions: Sequence[str | os.PathLike[str]] = (),
    save: str | os.PathLike[str] | None = None,
    target: float = DEFAULT_TARGET,
    open_port: Callable[[str | None], DecisionPort] = DecisionPort.open,
    on_row: Callable[[], object] = lambda: None,
) -> Report:
    """Score aliases, open ports and saved decisions side by side; with none, the default provider.

    `save` is a folder that gets each provider's decisions. Ports that you pass stay open.
    """
    if not 0 < target <= 1:
        raise InputError("The target must be above 0 and at most 1, such as 0.95.")
    if isinstance(providers, str | DecisionPort) or isinstance(decisions, str | os.PathLike):
        raise InputError('Give providers and decisions as lists, such as ["local"].')
    labelled = data if isinstance(data, Labelled) else load_labelled(data)
    saved = [load_run(path, labelled) for path in decisions]
    runs: list[Run] = []
    with ExitStack() as stack:
        given: Sequence[str | DecisionPort | None] = providers or ([] if decisions else [None])
        ports = [p if isinstance(p, DecisionPort) else stack.enter_context(open_port(p)) for p in given]
        for port in ports:
            port.plan(labelled.rows[0].request)  # A refusal comes before any model time is spent.
        if save is not None:
            Path(save).mkdir(parents=True, exist_ok=True)
        for port, provider in zip(ports, given, strict=True):
            runs.append(_named_apart(run_rows(port, labelled.rows, on_row), runs))
            if port is not provider:
                port.close()  # Its memory is free before the next model loads.
            if save is not None:
                save_run(Path(save, f"{quote(runs[-1].name, safe='')}.jsonl"), labelled, runs[-1])
    for run in saved:
        runs.append(_named_apart(run, runs))
    baselines = []
    if all(run.name != BASELINE for run in runs):
        with open_port(BASELINE) as port:
            baselines.append(structs.replace(run_rows(port, labelled.rows), timing=None))
    return build_report(labelled, runs, baselines, target=target)


def _named_apart(run: Run, earlier: Sequence[Run]) -> Run:
    taken = {"majority", *(other.name for other in earlier)}
    names = [run.name, *(f"{run.name}-{number}" for number in range(2, len(taken) + 2))]
    return structs.replace(run, name=next(name for name in names if name not in taken))
