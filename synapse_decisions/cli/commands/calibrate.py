"""`calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from synapse_decisions.cli.labelled import LabelledOptions, labelled_options
from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    CHECK_FAILED,
    FILE,
    OUTPUT_FILE,
    Deciding,
    check_output_name,
    deciding_options,
)
from synapse_decisions.cli.running import open_layer, run_options
from synapse_decisions.cli.views.terminal import echo_json, one_line
from synapse_decisions.core.errors import require_extra

if TYPE_CHECKING:
    from synapse_decisions.evaluation.fitting.report import QuestionReport
    from synapse_decisions.judging.fit import Guarantee

FRACTION = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command("calibrate", cls=StrictCommand)
@click.argument("file", type=FILE, required=False)
@click.option(
    "--examples", type=FILE, help="A few picked rows for each answer. They teach, and never certify."
)
@click.option(
    "--outcomes", metavar="RUN|EXECUTION", help="Certify from its recorded outcomes, with no model."
)
@click.option(
    "--random-sample", is_flag=True, help="The decisions that have an outcome were drawn at random."
)
@click.option("--output", "-o", required=True, type=OUTPUT_FILE, help="The fit: .json.")
@click.option(
    "--risk", type=FRACTION, default=0.05, show_default=True, help="Of an accepted answer being wrong."
)
@click.option("--confidence", type=FRACTION, default=0.95, show_default=True, help="That the risk is kept.")
@run_options
@labelled_options
@deciding_options
def command(
    deciding: Deciding,
    file: Path | None,
    examples: Path | None,
    outcomes: str | None,
    random_sample: bool,
    output: Path,
    risk: float,
    confidence: float,
    labelled: LabelledOptions,
    **running: Any,
) -> int:
    """Fit each question to your labels, and pick a threshold that bounds the risk of accepted answers.

    FILE is a random sample of real rows: a labelled file, as `eval` takes, or one from
    `results RUN --sample N --for-labelling`. It exits with 1 if the risk cannot be certified.
    """
    if bool(file or examples) == bool(outcomes):
        raise click.UsageError("Give a labelled FILE, --examples or both; or else --outcomes.")
    check_output_name(output, "--output", ".json")
    if output.exists() and not output.read_bytes().startswith(b'{"schema":"synapse.calibration/'):
        raise click.BadParameter(
            f"{one_line(output)} exists, and is not a calibration.", param_hint="--output"
        )
    require_extra("eval", "`calibrate`", "sklearn", "scipy")
    from synapse_decisions.cli.views.evaluation import echo_figures
    from synapse_decisions.evaluation.fitting.api import calibrate_questions, from_files, from_outcomes
    from synapse_decisions.evaluation.fitting.report import RiskTarget
    from synapse_decisions.evaluation.tables import answers
    from synapse_decisions.judging.shipped import save_fit

    target = RiskTarget(risk, confidence)
    with open_layer(origin="calibrate", **running) as layer:
        runs = layer.runs
        if outcomes:
            result = from_outcomes(
                runs,
                outcomes,
                labelled.questions,
                target,
                random_sample=random_sample,
                long=bool(labelled.long),
                question_id=labelled.question,
            )
        else:
            provider, labels = from_files(
                runs,
                file,
                examples,
                lambda path: labelled.load_each(path, deciding.scope),
                labelled.context,
                **labelled.reading,
            )
            with deciding.open(provider) as port:
                result = calibrate_questions(port, layer, labels, target)
    if result.fit:
        save_fit(result.fit, output)
    if deciding.as_json:
        echo_json({"questions": result.questions, "sha256": result.fit and result.fit.sha256})
    else:
        for name, report in result.questions.items():
            click.secho(one_line(name), bold=True)
            click.echo("".join(f"  {line}\n" for line in _lines(report, risk)), nl=False)
            rows = "rows that no fit saw" if report.guarantee or report.best else "rows, cross-validated"
            echo_figures(answers(f"Each answer of {name}, on {rows}", report.by_answer))
        unwritten = f"Nothing was written{f', so {output} is still the earlier fit' * output.exists()}."
        click.echo(one_line(f"Wrote {output}. Use it with --calibration." if result.fit else unwritten))
    return CHECK_FAILED if result.target_missed or not result.fit else 0


def _lines(report: "QuestionReport", risk: float) -> list[str]:
    lines = []
    if report.learned != "nothing":
        lines.append(
            f"Learned a {report.learned} from {report.fitted_rows:,} rows. Cross-validated accuracy: "
            f"{report.cross_validated_accuracy:.1%}, against {report.zero_shot_accuracy:.1%} zero-shot."
        )
    elif report.fitted_rows:
        lines.append(f"Kept zero-shot: cross-validation on {report.fitted_rows:,} rows showed no clear gain.")
    else:
        lines.append("Fitted nothing. To learn from a few rows for each answer, pass them as --examples.")
    if report.guarantee:
        lines.append(f"At a threshold of {report.threshold:.4f}, {_promise(report.guarantee)}")
    elif report.best:
        lines.append(f"A risk of {risk:.1%} cannot be certified, so the usual threshold stays.")
        if report.best.risk < 1:
            lines.append(
                f"The best that can: {_promise(report.best)} Ask for that with --risk {report.best.risk:g}."
            )
        lines.append(
            f"About {report.rows_needed:,} labelled rows would do, if errors keep their rate."
            if report.rows_needed
            else f"More labels would not do, if errors keep their rate in these {report.best.rows:,} rows."
        )
    else:
        lines.append("There is no guarantee: that takes a random sample of real rows.")
    return [*lines, *report.notes]


def _promise(guarantee: "Guarantee") -> str:
    return (
        f"at most {guarantee.risk * 100:.3g}% of accepted answers are wrong, "
        f"with {guarantee.confidence * 100:g}% confidence; {guarantee.coverage:.0%} are accepted "
        f"(on {guarantee.rows:,} rows)."
    )
