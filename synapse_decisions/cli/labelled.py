"""The options that say how to read a labelled file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from synapse_decisions.cli.options import (
    FILE,
    encoding_option,
    long_option,
    option_group,
    question_field_option,
    read_context,
    state_options,
)

if TYPE_CHECKING:
    from synapse_decisions.evaluation.labelled import Labelled


@dataclass(slots=True)
class LabelledOptions:
    questions: Path | None
    question: str | None
    project: str | None
    template: str | None
    context: str | None
    context_file: Path | None
    source_field: str
    claim_field: str
    question_field: str | None
    label_field: str
    id_field: str | None
    family_field: str | None
    sheet: str | None
    encoding: str | None
    long: bool | None

    def __post_init__(self) -> None:
        self.context = read_context(self.context, self.context_file, self.encoding)

    @property
    def reading(self) -> dict[str, Any]:
        return {"sheet": self.sheet, "encoding": self.encoding or "utf-8"}

    def load(self, path: Path, scope: str | None) -> "Labelled":
        from synapse_decisions.evaluation.labelled import load_labelled

        return load_labelled(path, self.questions, **self._options(scope))

    def load_each(self, path: Path, scope: str | None) -> list["Labelled"]:
        from synapse_decisions.evaluation.labelled import load_each_labelled

        return load_each_labelled(path, self.questions, **self._options(scope))

    def _options(self, scope: str | None) -> dict[str, Any]:
        from synapse_decisions.evaluation.labelled import Fields

        if self.project is not None and self.template is not None:
            raise click.UsageError("A template names its fields. Give --project or --template, not both.")
        fields = Fields(
            source=self.source_field,
            claim=self.claim_field,
            question=self.question_field,
            state=[name.strip() for name in (self.project or "state").split(",")],
            template=self.template,
            label=self.label_field,
            id=self.id_field,
            family=self.family_field,
        )
        shared = {"context": self.context, "scope": scope, "long": bool(self.long)}
        return {"question_id": self.question, "fields": fields} | shared | self.reading


labelled_options = option_group(
    "labelled",
    LabelledOptions,
    click.option("--questions", type=FILE, help="For typed rows. Default: NAME.question.json beside FILE."),
    click.option("--question", metavar="ID", help="Which of several questions the labels are for."),
    click.option("--project", metavar="A,B", help="What typed questions see. Default: state."),
    state_options,
    click.option("--source-field", metavar="FIELD", default="source", help="Default: source."),
    click.option("--claim-field", metavar="FIELD", default="claim", help="Default: claim."),
    question_field_option,
    click.option(
        "--label-field",
        metavar="FIELD",
        default="label",
        help="The right answer. Default: label, else the question's id.",
    ),
    click.option("--id-field", metavar="FIELD", help="Default: id, where there is one."),
    click.option(
        "--family-field", metavar="FIELD", help="Groups related rows. Default: family, else the source."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of an xlsx workbook."),
    encoding_option,
    long_option,
)
