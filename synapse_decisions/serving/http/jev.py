"""Jev's wire protocol. It has no abstention, so ours travel in top-level `x_` fields."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct
from starlette.requests import Request as HttpRequest

from synapse_decisions.core.answers import Answer, Calibration, Decision, Provenance, Reason, Usage
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Coverage
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.question_format import parse_question
from synapse_decisions.core.questions import Question, Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import Content
from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.http.access import Right
from synapse_decisions.serving.http.admission import Asked
from synapse_decisions.serving.http.native import ASK_EXAMPLE, Alias, Fields, Questions
from synapse_decisions.serving.http.replies import TERMS, Refusal
from synapse_decisions.serving.http.routes import HttpRoute
from synapse_decisions.serving.http.service import Service

_JEV_NAME = re.compile(r"(~?typesafe/)?jev-(latest|preview|\d[\d.-]*)")
_UNJUDGED: dict[Reason | None, tuple[int, str]] = {
    "input_too_long": (413, "max_tokens_exceeded"),
    "timeout": (504, "timeout"),
    "provider_error": (503, "provider_error"),
    "budget_exhausted": (402, "billing_error"),
}
_STARTED = datetime.now(UTC).date().isoformat()
RUNS_HERE = "Runs on this server."


class SystemOne(Struct, frozen=True, kw_only=True):
    """Unknown fields are ignored, and never passed on."""

    model: Alias = None
    state: Content
    questions: Questions
    x_fields: Fields = None
    assets: Annotated[Any, Meta(title="Images. Any here are refused, since the models read only text.")] = (
        None
    )

    def asked(self, exposed: Exposed) -> Asked:
        if self.assets:
            raise InputError("This server reads only text, and would not see the images. Leave out `assets`.")
        model = self.model
        if model and model not in exposed.aliases and _JEV_NAME.fullmatch(model):
            model = None
        questions = {name: _question(name, raw) for name, raw in self.questions.items()}
        # A hosted model takes a long state whole, as its own clients expect.
        first_step, *_ = exposed.config.steps(exposed.alias(model))
        hosted = exposed.config.is_hosted(first_step)
        long = not hosted and exposed.may_read_long(model, Request("any text", questions))
        request = Request(self.state, questions, exposed.scope, fields=self.x_fields, long=long)
        # Jev's protocol has no `long` field, so the usual remedy of setting it does not apply.
        why = "" if hosted else "the operator's fit holds for short states only, so "
        terms = TERMS._replace(remedies={**TERMS.remedies, "too_long": f"{why}send a shorter one."})
        return Asked(model, request, terms)


class NoulAnswer(Struct, frozen=True, tag="noul"):
    noul: float


class ChoiceAnswer(Struct, frozen=True, tag="choice"):
    choice: str
    confidence: float
    probabilities: dict[str, float]


class ScoreAnswer(Struct, frozen=True, tag="score"):
    score: float
    confidence: float
    probabilities: dict[str, float]
    legend: dict[str, Any]


class Status(Struct, frozen=True, omit_defaults=True):
    """What the native routes would have said of an answer."""

    status: str
    reason: Reason | None
    calibration: Calibration
    step: int
    detail: str | None = None
    notes: tuple[str, ...] = ()
    coverage: Coverage | None = None


class Tokens(Struct, frozen=True):
    input_tokens: int
    output_tokens: int


class SystemOneReply(Struct, frozen=True):
    model: str
    answers: dict[str, NoulAnswer | ChoiceAnswer | ScoreAnswer]
    usage: Tokens
    x_id: str
    x_statuses: dict[str, Status]
    x_provenance: Provenance
    x_usage: Usage


class Model(Struct, frozen=True):
    name: str
    description: str
    release_date: str


class Models(Struct, frozen=True):
    models: list[Model]


async def system_one(service: Service, http: HttpRequest, asked: Asked) -> SystemOneReply:
    """Jev's endpoint: a distribution for every question, or an error."""
    decision = await service.decide(http, asked)
    http.state.request_id = decision.id
    return _reply(decision)


def _question(name: str, raw: object) -> Question:
    question = parse_question(raw, f"The question {name[:80]!r}")
    if isinstance(question, Relation):
        raise InputError(f"The question {name[:80]!r} is a relation, which Jev lacks. Use /v1/classify.")
    return question


def _reply(decision: Decision) -> SystemOneReply:
    answers, usage = decision.answers, decision.usage
    steps = [decision.provenance.steps[index] for index in sorted({a.step for a in answers.values()})]
    return SystemOneReply(
        model=" + ".join(dict.fromkeys(step.model or step.provider for step in steps)),
        answers={name: _answer(name, answer) for name, answer in answers.items()},
        usage=Tokens(usage.input_tokens, usage.output_tokens),
        x_id=decision.id,
        x_statuses={
            name: Status(a.status, a.reason, a.calibration, a.step, a.detail, a.notes, a.coverage)
            for name, a in answers.items()
        },
        x_provenance=decision.provenance,
        x_usage=usage,
    )


def _answer(name: str, answer: Answer) -> NoulAnswer | ChoiceAnswer | ScoreAnswer:
    probabilities = answer.probabilities
    if probabilities is None or not answer.judged:
        status, kind = _UNJUDGED.get(answer.reason, (400, answer.reason or "no_probabilities"))
        why = answer.detail or "The provider gave no probabilities. Use /v1/ask, which needs none."
        raise Refusal(status, kind, f"The question {name[:80]!r} could not be judged. {why}")
    if answer.type == "noul":
        return NoulAnswer(probabilities["true"])
    if answer.mean is not None and answer.dispersion is not None and answer.legend:
        return ScoreAnswer(answer.mean, 1 - answer.dispersion, probabilities, answer.legend)
    choice, chance = likeliest(probabilities), 1 / len(probabilities)
    concentration = (probabilities[choice] / sum(probabilities.values()) - chance) / (1 - chance)
    return ChoiceAnswer(choice, min(1, max(0, concentration)), probabilities)


async def models(service: Service, http: HttpRequest, body: None) -> Models:
    """The exposed aliases, the default first. A release date is the day that the server started."""
    exposed = service.exposed
    described = {
        alias: "Sends text to a hosted model." if exposed.config.is_hosted(alias) else RUNS_HERE
        for alias in exposed.aliases
    }
    described.setdefault("jev-latest", f"Another name for {exposed.default}, as all of Jev's names are.")
    return Models([Model(name, description, _STARTED) for name, description in described.items()])


ROUTES = [
    HttpRoute(
        "POST",
        "/v1/systemone",
        system_one,
        Right.DECIDE,
        SystemOne,
        SystemOneReply,
        SystemOne.asked,
        ASK_EXAMPLE,
    ),
    HttpRoute("GET", "/v1/models", models, Right.DECIDE, reply=Models),
]
