"""The four kinds of question. The first three have Jev's shape."""

from collections.abc import Mapping, Sequence
from enum import EnumType
from typing import Any, ClassVar, Literal, TypeAlias

from msgspec import Struct, structs

from synapse_decisions.core.errors import InputError, input_errors_at
from synapse_decisions.core.labels import LabelReader
from synapse_decisions.core.messages import listed
from synapse_decisions.core.values import (
    Content,
    check_content,
    check_json,
    check_name,
    check_text,
    detached,
    is_blank,
)

QuestionType: TypeAlias = Literal["relation", "noul", "choice", "score"]
RELATIONS = ("supports", "contradicts", "insufficient")
MAX_OPTIONS = 255
MAX_LEVELS = 10
MAX_EXAMPLES = 16
"""For each answer. `calibrate` learns from more."""
Examples: TypeAlias = Mapping[Any, Sequence[Any]]
"""Some states for each answer."""


class _Question(Struct, frozen=True, kw_only=True, omit_defaults=True):
    type: ClassVar[QuestionType]

    threshold: float | None = None
    """The probability that the likeliest answer needs."""

    def __post_init__(self) -> None:
        _check_fraction(self.threshold, "threshold")
        for name in self.__struct_fields__:
            structs.force_setattr(self, name, detached(getattr(self, name)))

    def as_asked(self) -> dict[str, Any]:
        """Everything that can change what a model says, and nothing that only changes acceptance."""
        fields = structs.asdict(self)
        fields.pop("threshold")
        fields.pop("max_dispersion", None)
        return {"type": self.type} | {name: value for name, value in fields.items() if value is not None}


class Relation(_Question, frozen=True):
    """Does the state support the claim, contradict it, or say too little?"""

    type: ClassVar[QuestionType] = "relation"

    claim: str
    question: str | None = None
    """What the claim answers. It gives a bare "Yes." its meaning, and is never evidence."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_text(self.claim, "The claim")
        if isinstance(self.question, str) and is_blank(self.question):
            structs.force_setattr(self, "question", None)
        elif self.question is not None:
            check_text(self.question, "The question")

    @property
    def hypothesis(self) -> str:
        """What a model tests. A heading or a lead-in, which ends in a colon, may stand for the question."""
        if self.question is None:
            return self.claim
        if self.question.endswith(":"):
            return f"{self.question} {self.claim}"
        return f'The answer to "{self.question}" is: {self.claim}'

    @property
    def keys(self) -> tuple[str, ...]:
        return RELATIONS


class Noul(_Question, frozen=True):
    """Does a condition hold? `criteria` may describe the `"true"` side, the `"false"` side or both."""

    type: ClassVar[QuestionType] = "noul"

    instructions: Content | None = None
    criteria: Mapping[str, Content | None] | None = None
    hypotheses: Mapping[str, str] | None = None
    """The statements that a local model tests, by key, in place of those it would derive."""
    with_confidence: bool = False
    examples: Examples | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("criteria", "hypotheses"):
            structs.force_setattr(self, name, _by_side(getattr(self, name)))
        if self.criteria is not None:
            if not isinstance(self.criteria, Mapping) or not set(self.criteria) <= set(self.keys):
                raise InputError('A noul\'s criteria may hold only the keys "true" and "false".')
            structs.force_setattr(self, "criteria", dict(self.criteria))
        _check_descriptions(self.instructions, *(self.criteria or {}).values())
        _check_hypotheses(self)
        _check_examples(self)
        if is_blank([self.instructions, self.criteria, self.hypotheses]):
            raise InputError("A noul is blank. Give it instructions or at least one criterion.")

    @property
    def keys(self) -> tuple[str, ...]:
        return ("true", "false")


class Choice(_Question, frozen=True):
    """Which option fits? `criteria` maps each name to a description or None, or just lists the names.

    An `Enum` gives its members' values where those are text, and otherwise their names.
    """

    type: ClassVar[QuestionType] = "choice"

    instructions: Content | None = None
    criteria: Mapping[str, Content | None] | Sequence[str] | EnumType = ()
    hypotheses: Mapping[str, str] | None = None
    examples: Examples | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.criteria, EnumType):
            structs.force_setattr(self, "criteria", detached(list(self.criteria)))
        if not isinstance(self.criteria, Mapping | list | tuple):
            raise InputError("A choice's criteria must map option names to descriptions, or list the names.")
        if not 2 <= len(self.criteria) <= MAX_OPTIONS:
            raise InputError(f"A choice takes 2 to {MAX_OPTIONS} options; this one has {len(self.criteria)}.")
        for name in self.criteria:
            check_name(name, "An option's name")
        if len(self.options) < len(self.criteria):
            raise InputError("A choice lists the same option twice. Remove the repeat.")
        structs.force_setattr(self, "criteria", self.options)
        _check_descriptions(self.instructions, *self.options.values())
        _check_hypotheses(self)
        _check_examples(self)

    @property
    def options(self) -> dict[str, Content | None]:
        given: Any = self.criteria
        return dict(given) if isinstance(given, Mapping) else dict.fromkeys(given)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(self.options)


class Score(_Question, frozen=True):
    """Where on a scale does the state sit? `criteria` lists the levels from low to high."""

    type: ClassVar[QuestionType] = "score"

    instructions: Content | None = None
    criteria: Sequence[Content] = ()
    hypotheses: Mapping[str, str] | None = None
    max_dispersion: float | None = None
    examples: Examples | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.criteria, list | tuple):
            raise InputError("A score's criteria must be a list of levels, from low to high.")
        if not 2 <= len(self.criteria) <= MAX_LEVELS:
            raise InputError(f"A score takes 2 to {MAX_LEVELS} levels; this one has {len(self.criteria)}.")
        check_json(self.criteria, "A score's level")
        levels = [str(level) if type(level) is int else level for level in self.criteria]
        structs.force_setattr(self, "criteria", levels)
        for level in self.criteria:
            check_content(level, "A score's level")
        _check_descriptions(self.instructions)
        _check_hypotheses(self)
        _check_examples(self)
        _check_fraction(self.max_dispersion, "max_dispersion")

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(str, range(len(self.criteria))))


Question: TypeAlias = Relation | Noul | Choice | Score


def _check_fraction(value: object, name: str) -> None:
    if value is not None and (
        type(value) is bool or not isinstance(value, int | float) or not 0 <= value <= 1
    ):
        raise InputError(f"A question's {name} must be a number from 0 to 1.")


def _by_side(texts: object) -> object:
    """`True` and "TRUE" both mean "true". If a side is given twice, the later key check refuses it."""
    if not isinstance(texts, Mapping):
        return texts
    sides = {str(key).lower(): text for key, text in texts.items() if isinstance(key, str | bool)}
    return sides if len(sides) == len(texts) else texts


def _check_descriptions(*descriptions: object) -> None:
    for description in descriptions:
        if not isinstance(description, str | dict | list | None):
            raise InputError("Instructions and descriptions must be strings, objects or arrays.")
        check_json(description, "The question")


def _check_hypotheses(question: Noul | Choice | Score) -> None:
    if question.hypotheses is None:
        return
    if not isinstance(question.hypotheses, Mapping) or not set(question.hypotheses) <= set(question.keys):
        raise InputError(
            f"A question's hypotheses must be a mapping with keys among {listed(question.keys)}."
        )
    structs.force_setattr(question, "hypotheses", dict(question.hypotheses))
    for hypothesis in question.hypotheses.values():
        check_text(hypothesis, "A hypothesis")


def _check_examples(question: Noul | Choice | Score) -> None:
    """Give each answer one spelling, which reads back as the same answer when the question is stored."""
    given = question.examples
    if given is None:
        return
    if not isinstance(given, Mapping) or not all(isinstance(one, list | tuple) for one in given.values()):
        raise InputError('Examples must map each answer to a list, such as {"true": ["It came late."]}.')
    reader, examples = LabelReader(question), dict[str, list[Any]]()
    for answer, states in given.items():
        with input_errors_at("In the examples:"):
            examples.setdefault(reader.spelling(reader.read(answer)), []).extend(states)
    for key, states in examples.items():
        if len(states) > MAX_EXAMPLES:
            raise InputError(
                f"{key[:80]!r} has {len(states)} examples, and an answer may have {MAX_EXAMPLES}. "
                "To learn from more, use `calibrate`."
            )
        for state in states:
            check_content(state, f"An example of {key[:80]!r}")
    structs.force_setattr(question, "examples", {key: one for key, one in examples.items() if one} or None)


def examples_by_key(question: Noul | Choice | Score) -> Examples:
    """Levels that are named by numbers have their examples under those names, not under their indexes."""
    if not (question.examples and isinstance(question, Score)):
        return question.examples or {}
    reader = LabelReader(question)
    return {reader.read(label): states for label, states in question.examples.items()}
