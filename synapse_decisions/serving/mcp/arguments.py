"""What each tool takes. The names follow the commands' options.

A `title` becomes the agent's description of an argument. Errors would read a `description` as its type.
"""

from typing import Annotated, Any

from msgspec import Meta

from synapse_decisions.config.schema import StrictRecord
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.policy import Policy, Verdict
from synapse_decisions.core.question_format import parse_questions
from synapse_decisions.core.questions import Question
from synapse_decisions.runs.setup import Selector
from synapse_decisions.store.run_records import Status

MAX_INLINE_CHARACTERS = 1_000_000
MAX_QUESTIONS = 64
MAX_PAGE_ROWS = 200

_QUESTION: dict[str, Any] = {
    "type": "object",
    "required": ["type"],
    "properties": {
        "type": {"enum": ["noul", "choice", "score"], "description": "A noul is a yes/no question."},
        "instructions": {"type": "string", "description": "One short question about what the text says."},
        "criteria": {
            "anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "object"}],
            "description": "choice: 2 to 255 option names, or {name: short description}. "
            'score: 2 to 10 levels, low to high. noul: optional {"true": ..., "false": ...}.',
        },
        "examples": {"type": "object", "description": "A few states for each answer: {answer: [text]}."},
        "threshold": {"type": "number", "description": "The probability that an answer needs."},
        "with_confidence": {
            "type": "boolean",
            "description": "noul only: also get a hosted provider's own confidence.",
        },
    },
}
_LISTED_QUESTION = {
    **_QUESTION,
    "required": ["id", "type"],
    "properties": {"id": {"type": "string"}, **_QUESTION["properties"]},
}
_BY_ID, _LISTED = {"additionalProperties": _QUESTION}, {"items": _LISTED_QUESTION}

Questions = Annotated[
    Annotated[dict[str, Any], Meta(max_length=MAX_QUESTIONS, extra_json_schema=_BY_ID)]
    | Annotated[list[dict[str, Any]], Meta(max_length=MAX_QUESTIONS, extra_json_schema=_LISTED)],
    Meta(
        title='By id: {"late": {"type": "noul", "instructions": "Was the delivery late?"}, '
        '"team": {"type": "choice", "instructions": "What is it about?", '
        '"criteria": ["billing", "shipping"]}}. Or a list, each with an "id".',
    ),
]
StatedPolicy = Annotated[
    Policy | None,
    Meta(
        title="FAIL once the bad answers together have the probability fail_at (0.85), REVIEW from "
        'review_at (0.6) or on an abstention. Bad by default: a noul\'s "true", and any relation but '
        '"supports". By question: {"questions": {"polite": {"bad": ["false"]}}}'
    ),
]
Text = Annotated[str, Meta(max_length=MAX_INLINE_CHARACTERS)]
Location = Annotated[str, Meta(max_length=4096)]
Threshold = Annotated[float, Meta(ge=0, le=1, title="The probability that an answer needs.")]
Long = Annotated[bool, Meta(title="Read a text of over about 250 words in passages, not abstain.")]
Project = Annotated[list[str], Meta(title="The only fields that the model may see.")]
Output = Annotated[Location, Meta(title="A new .jsonl or .csv file in a root, for the rows.")]
Overwrite = Annotated[bool, Meta(title="Let `output` replace a file.")]
Patterns = Annotated[list[str], Meta(max_length=100, title="As in .gitignore, such as '*.md'.")]


class ClassifyArguments(StrictRecord, frozen=True, kw_only=True):
    claim: Annotated[Text, Meta(title="One statement.")]
    source: Annotated[Text, Meta(title="The text to check it against.")] | None = None
    source_file: Annotated[Location, Meta(title="A file, in place of `source`.")] | None = None
    encoding: str = "utf-8"
    long: Long = False
    threshold: Threshold | None = None
    provider: str | None = None


class VerifyArguments(StrictRecord, frozen=True, kw_only=True):
    claim: Annotated[Text, Meta(title="A statement, or a whole answer: each sentence is judged.")]
    paths: (
        Annotated[
            list[Location],
            Meta(min_length=1, max_length=1000, title="Text, HTML, PDF, Word or mail files, or folders."),
        ]
        | None
    ) = None
    sources: (
        Annotated[dict[str, Text] | list[Text], Meta(title="Texts, listed or by id, in place of `paths`.")]
        | None
    ) = None
    question: Annotated[Text, Meta(title="What the claim answers. It is never evidence.")] | None = None
    include: Patterns | None = None
    exclude: Patterns | None = None
    encoding: str = "utf-8"
    threshold: Threshold | None = None
    provider: str | None = None


class DecisionArguments(StrictRecord, frozen=True, kw_only=True):
    questions: Questions
    state: (
        Annotated[Text | dict[str, Any] | list[Any], Meta(title="The text or JSON value to judge.")] | None
    ) = None
    state_file: Annotated[Location, Meta(title="A file, in place of `state`.")] | None = None
    encoding: str = "utf-8"
    project: Project | None = None
    policy: StatedPolicy = None
    long: Long = False
    provider: str | None = None


class MapArguments(StrictRecord, frozen=True, kw_only=True):
    file: Annotated[Location, Meta(title="A .csv, .tsv, .jsonl, .json or .xlsx file.")] | None = None
    questions: Questions | None = None
    project: Project | None = None
    template: Annotated[str, Meta(title="In place of `project`: '{subject}: {body}'.")] | None = None
    source_field: (
        Annotated[str, Meta(title="In place of `questions`: does it support `claim_field`?")] | None
    ) = None
    claim_field: str | None = None
    question_field: (
        Annotated[str, Meta(title="The field with the question that the claim answers.")] | None
    ) = None
    context: Annotated[Text, Meta(title="A text that goes before every row.")] | None = None
    id_field: Annotated[str, Meta(title="The field to report as record_id. Default: id.")] | None = None
    sheet: str | None = None
    encoding: str | None = None
    long: Long | None = None
    threshold: Threshold | None = None
    policy: StatedPolicy = None
    output: Output | None = None
    overwrite: Overwrite = False
    sample: (
        Annotated[
            int,
            Meta(
                ge=1,
                le=MAX_PAGE_ROWS,
                title="Only describe the fields of this many rows, without their text.",
            ),
        ]
        | None
    ) = None
    dry_run: Annotated[bool, Meta(title="Only estimate the rows, time and dollars.")] = False
    max_seconds: (
        Annotated[float, Meta(ge=0.001, title="Return after about this long, with a run to resume.")] | None
    ) = None
    resume: Annotated[str, Meta(title="A run to finish. Its file and questions apply.")] | None = None
    from_run: (
        Annotated[str, Meta(title="A finished run: ask again about its `only` rows, keep the rest.")] | None
    ) = None
    only: list[Selector] | None = None
    no_cache: bool | None = None
    max_calls: Annotated[int, Meta(ge=0, title="The run's ceiling on hosted calls.")] | None = None
    max_usd: Annotated[float, Meta(ge=0, title="The run's ceiling. The operator's holds too.")] | None = None
    provider: str | None = None


class ResultsArguments(StrictRecord, frozen=True, kw_only=True):
    run: Annotated[str, Meta(title="A run's id. Leave it out to list the runs.")] | None = None
    verdict: list[Verdict] | None = None
    status: list[Status] | None = None
    where: (
        Annotated[
            dict[str, str | bool | int],
            Meta(title='Only rows with these answers: {"team": "billing", "late": true}'),
        ]
        | None
    ) = None
    policy: StatedPolicy = None
    offset: Annotated[int, Meta(ge=0, le=10**12, title="The `next_offset` of the page before.")] = 0
    limit: Annotated[int, Meta(ge=0, le=MAX_PAGE_ROWS)] = 20
    output: Output | None = None
    overwrite: Overwrite = False


def questions_of(given: dict[str, Any] | list[dict[str, Any]]) -> dict[str, Question]:
    if isinstance(given, dict):
        return parse_questions(given, "`questions`")
    by_id: dict[str, Any] = {}
    for index, item in enumerate(given):
        if not isinstance(name := item.get("id"), str) or name in by_id:
            raise InputError(f"`questions[{index}]` needs an `id`: text that no other question has.")
        by_id[name] = {field: value for field, value in item.items() if field != "id"}
    return parse_questions(by_id, "`questions`")
