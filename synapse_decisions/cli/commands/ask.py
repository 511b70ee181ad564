"""`ask`."""

from pathlib import Path
from typing import Any

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    FILE,
    INPUT_FILE,
    Deciding,
    claim_scope_option,
    encoding_option,
    read_text,
)
from synapse_decisions.cli.single import decide, single_options
from synapse_decisions.cli.views.terminal import note_file_names
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import Content, parse_json
from synapse_decisions.inputs.questions import load_questions


@click.command("ask", cls=StrictCommand)
@click.option(
    "--questions",
    "questions_file",
    required=True,
    type=FILE,
    help="A JSON or YAML file of questions by id, or of one question.",
)
@click.option("--state", "texts", multiple=True, metavar="TEXT", help="The state: the text to judge.")
@click.option(
    "--state-file",
    "files",
    multiple=True,
    type=INPUT_FILE,
    help="The state in a document; - is stdin. A .json file is structured state.",
)
@click.option("--project", metavar="A,B", help="The only fields of a JSON state that a provider may see.")
@claim_scope_option("questions")
@click.option("--show-hypotheses", is_flag=True, help="Show the statements that the local model tested.")
@encoding_option
@single_options
def command(
    deciding: Deciding,
    questions_file: Path,
    texts: tuple[str, ...],
    files: tuple[Path, ...],
    project: str | None,
    claim_scope: str | None,
    long: bool | None,
    encoding: str | None,
    **options: Any,
) -> int:
    """Answer yes/no (noul), choice and score questions about one text or JSON value; or abstain.

    \b
      echo 'late: {type: noul, instructions: "Was the delivery late?"}' > late.yaml
      synapse-decisions ask --questions late.yaml --state "It came a week late."

    A choice also has `criteria`, its options; a score has its levels there, from low to high.
    """
    if len(texts) + len(files) != 1:
        raise click.UsageError("Give one state, with --state or --state-file. For many, use `map`.")
    note_file_names("--state", texts)
    questions = load_questions(questions_file)
    fields = None if project is None else [name.strip() for name in project.split(",") if name.strip()]
    text = texts[0] if texts else read_text(files[0], encoding)
    structured = project is not None or any(path.suffix.lower() == ".json" for path in files)
    state: Content = parse_json(text, str(files[0]) if files else "The state") if structured else text
    request = Request(state, questions, deciding.scope, claim_scope, fields, long=bool(long))
    return decide([request], [None], deciding, **options)
