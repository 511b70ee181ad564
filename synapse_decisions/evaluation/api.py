"""`evaluate`: labelled rows and providers in, a report out."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import chain, count
from pathlib import Path
from urllib.parse import quote

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.evaluation.labelled import Labelled, load_labelled
from synapse_decisions.evaluation.report import DEFAULT_TARGET, Report, build_report
from synapse_decisions.evaluation.running import Decided, TimingEngine, leak_notes
from synapse_decisions.evaluation.saved import load_run
from synapse_decisions.inputs.records import Records
from synapse_decisions.judging.fit import Fit
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs.export import write_export
from synapse_decisions.runs.layer import RunLayer
from synapse_decisions.runs.setup import RunOptions

BASELINE = "rules"


def evaluate(
    data: Labelled | Records,
    providers: Sequence[str | DecisionPort] = (),
    *,
    decisions: Sequence[str | os.PathLike[str]] = (),
    save: str | os.PathLike[str] | None = None,
    target: float = DEFAULT_TARGET,
    calibration: Fit | str | os.PathLike[str] | None = None,
    open_port: Callable[[str | None], DecisionPort] = DecisionPort.open,
    options: RunOptions | None = None,
    layer: RunLayer | None = None,
) -> Report:
    """Score aliases, open ports and saved decisions side by side; with none, the default provider.

    `save` is a folder that gets each provider's decisions. Ports that you pass stay open.
    A `calibration` applies to the first provider, so that naming it twice compares with and without.
    Each provider's rows are a run, under `options`. A front end may give the `layer` that makes the runs.
    """
    if not 0 < target <= 1:
        raise InputError("The target must be above 0 and at most 1, such as 0.95.")
    if isinstance(providers, str | DecisionPort) or isinstance(decisions, str | os.PathLike):
        raise InputError('Give providers and decisions as lists, such as ["local"].')
    labelled = data if isinstance(data, Labelled) else load_labelled(data)
    saved = [load_run(path, labelled) for path in decisions]
    runs: list[Decided] = []
    with ExitStack() as stack:
        given: Sequence[str | DecisionPort | None] = providers or ([] if decisions else [None])
        ports = [p if isinstance(p, DecisionPort) else stack.enter_context(open_port(p)) for p in given]
        if calibration is not None:
            if not ports:
                raise InputError("A calibration needs a provider. Saved decisions are scored as they are.")
            ports[0] = ports[0].using(calibration=calibration)
        requests = [(options or RunOptions()).scoped(row.request) for row in labelled.rows]
        for port in ports:  # Plan every row first, so that a refusal costs no model time.
            for plans in port.plan_each(requests):
                if isinstance(plans, InputError):
                    raise plans
        names = _distinct([*(port.alias for port in ports), *(run.name for run in saved)])
        paths = {} if save is None else _new_files(Path(save), names[: len(ports)], layer)
        if ports:
            layer = layer or stack.enter_context(RunLayer(options, origin="eval"))
        places = [(row.index, row.line, row.id) for row in labelled.rows]
        prepared = layer.prepare(*((port, requests) for port in ports), places=places) if layer else []
        for name, port, provider, run in zip(names, ports, given, prepared, strict=False):
            assert layer
            rows = layer.execute(run, engine := TimingEngine())
            decided = [row.decision for row in rows]
            runs.append(Decided(name, decided, engine.timing(), leak_notes(port, labelled.rows)))
            if not isinstance(provider, DecisionPort):
                port.close()  # Free its memory before the next model loads.
            if paths:
                write_export(paths[name], rows, {})
    runs = [structs.replace(run, name=name) for run, name in zip(runs + saved, names, strict=True)]
    baselines = []
    if BASELINE not in names:
        with open_port(BASELINE) as port:
            baselines.append(Decided(BASELINE, list(port.decide_many(requests))))
    return build_report(labelled, runs, baselines, target=target)


def _distinct(names: Sequence[str]) -> list[str]:
    taken = ["majority"]
    for name in names:
        candidates = chain([name], (f"{name}-{number}" for number in count(2)))
        taken.append(next(candidate for candidate in candidates if candidate not in taken))
    return taken[1:]


def _new_files(folder: Path, names: Sequence[str], layer: RunLayer | None) -> dict[str, Path]:
    paths = {name: folder / f"{quote(name, safe='')}.jsonl" for name in names}
    if not (layer and layer.is_resuming) and (existing := next(filter(Path.exists, paths.values()), None)):
        raise InputError(f"{existing} already exists. Delete it, or save the decisions in another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return paths
