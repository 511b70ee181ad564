"""A fit to a user's own labels: what it holds, and applying it. `fitting` makes one."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from msgspec import UNSET, Meta, field

from synapse_decisions.config.schema import StrictRecord
from synapse_decisions.core.answers import Step
from synapse_decisions.core.errors import ConfigError, IntegrityError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.messages import listed
from synapse_decisions.core.probability import log_of, softmax
from synapse_decisions.core.questions import Question, Relation
from synapse_decisions.core.request import Request

Weight = Annotated[float, Meta(ge=-(10**6), le=10**6)]


class Head(StrictRecord, frozen=True, kw_only=True):
    """A linear classifier over the state's embedding, for the answers that had examples."""

    embedder_sha256: str
    keys: list[str]
    weights: bytes
    """Little-endian float16: a row for each key, with its bias last."""
    catch_all: str | None = None
    floor: Weight = 0.0
    """The catch-all never scores less, so it wins when the state resembles no option's examples."""

    def __post_init__(self) -> None:
        count = len(self.keys)
        if count < 2 or len(set(self.keys)) < count or not self.weights or len(self.weights) % (2 * count):
            raise ValueError("a head's weights do not match its keys")

    def probabilities(self, vector: Sequence[float]) -> dict[str, float]:
        import numpy as np

        matrix = np.frombuffer(self.weights, "<f2").reshape(len(self.keys), -1).astype(np.float32)
        if matrix.shape[1] != len(vector) + 1 or not np.isfinite(matrix).all():
            raise _damaged()
        logits = dict(zip(self.keys, (matrix @ np.array([*vector, 1], np.float32)).tolist(), strict=True))
        if self.catch_all is not None:
            logits[self.catch_all] = max(logits.get(self.catch_all, self.floor), self.floor)
        return softmax(logits)


class Blend(StrictRecord, frozen=True, kw_only=True):
    """How zero-shot and head log-probabilities add up."""

    zero_shot: Weight = 1.0
    head: Weight = 0.0
    bias: dict[str, Weight] = field(default_factory=dict)

    def apply(self, zero_shot: Mapping[str, float], head: Mapping[str, float] | None) -> dict[str, float]:
        """Answers that the head never saw keep their zero-shot probability, and the others share the rest."""
        if head and not head.keys() <= zero_shot.keys():
            raise _damaged()
        shared = softmax(
            {
                key: self.zero_shot * log_of(zero_shot[key])
                + (self.head * log_of(head[key]) if head else 0)
                + self.bias.get(key, 0)
                for key in head or zero_shot
            }
        )
        rest = max(0.0, 1 - math.fsum(p for key, p in zero_shot.items() if key not in shared))
        return {key: rest * shared[key] if key in shared else p for key, p in zero_shot.items()}


class Guarantee(StrictRecord, frozen=True, kw_only=True):
    risk: float
    confidence: float
    coverage: float
    """The share of the certifying rows that were accepted."""
    rows: int


class QuestionFit(StrictRecord, frozen=True, kw_only=True):
    question_sha256: str
    model: str
    model_sha256: str
    long: bool = False
    blend: Blend | None = None
    head: Head | None = None
    overrules_doubts: bool = False
    """The examples showed that the model does not understand the options' names, so the head decides."""
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    guarantee: Guarantee | None = None
    rows: list[str] = field(default_factory=list)
    """The `row_key` of each labelled row that was used."""


class Fit(StrictRecord, frozen=True, kw_only=True):
    schema: Literal["synapse.calibration/1"]
    questions: dict[str, QuestionFit]
    sha256: str

    @classmethod
    def of(cls, questions: dict[str, QuestionFit]) -> Self:
        return cls(schema="synapse.calibration/1", questions=questions, sha256=digest(questions))

    def of_questions(self, request: Request) -> dict[str, QuestionFit]:
        """The fit of each question that has one."""
        by_hash = {fit.question_sha256: fit for fit in self.questions.values()}
        return {
            name: by_hash[key] for name, q in request.questions.items() if (key := question_key(q)) in by_hash
        }

    def for_request(self, request: Request) -> dict[str, QuestionFit]:
        """The same, but a request that this was not made for is refused."""
        found = self.of_questions(request)
        if not found or any(name in self.questions and name not in found for name in request.questions):
            raise ConfigError(
                f"The calibration was made for another question ({listed(self.questions)}). "
                "Ask it as it was worded, or run `calibrate` again."
            )
        if any(fit.long != request.long for fit in found.values()):
            raise ConfigError(
                "The calibration holds only in the mode that it was made in.",
                "fit_mode",
                made="without" if request.long else "with",
            )
        return found


def _damaged() -> IntegrityError:
    return IntegrityError("The calibration's head does not fit its question. Run `calibrate` again.")


def question_key(question: Question) -> str:
    """A relation is one question, whatever its claim."""
    return digest("relation" if isinstance(question, Relation) else question.as_asked())


def model_key(step: Step) -> str:
    """What a fit is tied to: not the alias, nor the graph, which differs from CPU to CPU.

    Users' files hold this hash, so it names its fields: one that `Step` gains must not change it.
    """
    tied = (
        "kind",
        "execution",
        "model",
        "revision",
        "manifest_sha256",
        "rubric_sha256",
        "calibration_sha256",
    )
    free = dict.fromkeys(("graph_sha256", "python_sha256", "precision", "runtime")) | {"provider": ""}
    # Version 1 is what a stored fit or a logged step means when it names none.
    versions = {"guards": step.guards_version, "passages": step.passages_version}
    later = {name: version for name, version in versions.items() if version not in (UNSET, 1)}
    return digest({name: getattr(step, name) for name in tied} | free | later)


def row_key(request: Request) -> str:
    """Tells a labelled row again, under any question id. The request must be checked."""
    claims = [question.claim for question in request.questions.values() if isinstance(question, Relation)]
    return digest([request.content, claims])[:16]
