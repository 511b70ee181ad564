"""The process that downloads and compiles. It is handed one job on stdin, and never any user text."""

import signal
import sys
from pathlib import Path
from typing import Any

import msgspec

from synapse_decisions.core import errors
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.download import download
from synapse_decisions.models.graphs import write_record
from synapse_decisions.models.home import installing
from synapse_decisions.models.jobs import Compile, Download, JobFailure
from synapse_decisions.models.launch import run_once
from synapse_decisions_worker.lifetime import exit_with


def _compile(job: Compile) -> None:
    from synapse_decisions.models.compiler.build import compile_model

    model_dir = Path(job.model_dir)

    def run(graph_dir: Path, pairs: list[tuple[str, str | None]]) -> list[list[float]]:
        model: dict[str, Any] = {"model": "candidate", "model_dir": job.model_dir}
        setup = [
            {"op": "load_tokenizer", **model},
            {"op": "load", "backend": "onnx", "graph_dir": str(graph_dir), **model},
        ]
        scores = [{"op": "score", "model": "candidate", "pairs": [pair]} for pair in pairs]
        return [
            rows[0] for rows in run_once(job.python, [model_dir, graph_dir], setup + scores)[len(setup) :]
        ]

    with installing(Path(job.target)) as staging:
        if staging is None:
            return
        adapted = " with its adapter" if job.adapter else ""
        print(f"Compiling {model_dir.name}{adapted} for this machine, once.", file=sys.stderr)
        built = compile_model(
            model_dir,
            staging,
            task=job.recipe.task,
            precision=job.recipe.precision,
            run=run,
            adapter=job.adapter,
        )
        write_record(staging, job.recipe, built.precision, built.label_agreement, built.mean_shift)


def main() -> None:
    exit_with(int(sys.argv[1]))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Unwinding removes the partial folder.
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Download | Compile)
    try:
        if isinstance(job, Download):
            download(catalogue()[job.name].manifest, Path(job.target), offline=job.offline)
        else:
            _compile(job)
    except Exception as error:  # noqa: BLE001 - the host reports it, with no traceback
        known = isinstance(error, errors.SynapseError)
        message = str(error) if known else f"Cannot prepare {job.target}: {type(error).__name__}: {error}"
        sys.stdout.buffer.write(
            msgspec.json.encode(JobFailure(isinstance(error, errors.IntegrityError), message))
        )
        sys.exit(2)


if __name__ == "__main__":
    main()
