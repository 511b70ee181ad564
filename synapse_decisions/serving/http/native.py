"""The native routes: text in, the usual decision out, abstentions included.

A `title` becomes a field's description in OpenAPI. Errors would read a `description` as its type.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct
from starlette.requests import Request as HttpRequest

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.question_format import parse_questions
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import Content
from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.http.access import Right
from synapse_decisions.serving.http.admission import Asked
from synapse_decisions.serving.http.routes import HttpRoute
from synapse_decisions.serving.http.service import Service

ASK_EXAMPLE: dict[str, Any] = {
    "state": "It came a week late.",
    "questions": {"late": {"type": "noul", "instructions": "Was the delivery late?"}},
}
Alias = Annotated[str | None, Meta(title="An alias from /v1/models. Default: the server's.")]
Threshold = Annotated[
    Annotated[float, Meta(ge=0, le=1)] | None, Meta(title="The probability that an answer needs.")
]
Long = Annotated[bool, Meta(title="Read a text that is too long for the model in passages.")]
Questions = Annotated[
    dict[str, Any],
    Meta(
        title="Questions by id: each a noul, a choice or a score.",
        examples=[ASK_EXAMPLE["questions"]],
    ),
]
Fields = Annotated[
    list[str] | None,
    Meta(title="The fields of a structured state that the model may see. A hosted alias needs them."),
]


class _Body(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model: Alias = None


class Classify(_Body, frozen=True, kw_only=True):
    source: str
    claim: str
    threshold: Threshold = None
    long: Long = False

    def asked(self, exposed: Exposed) -> Asked:
        request = Request.classify(
            self.source, self.claim, scope=exposed.scope, threshold=self.threshold, long=self.long
        )
        return Asked(self.model, request)


class Verify(_Body, frozen=True, kw_only=True):
    claim: str
    sources: Annotated[
        dict[str, str] | list[str], Meta(title='Texts by id, or a list, whose ids count from "0".')
    ]
    question: Annotated[str | None, Meta(title="What the claim answers. It is never evidence.")] = None
    threshold: Threshold = None

    def asked(self, exposed: Exposed) -> Asked:
        request = Request.verify(
            self.claim, self.sources, question=self.question, scope=exposed.scope, threshold=self.threshold
        )
        return Asked(self.model, request)


class Ask(_Body, frozen=True, kw_only=True):
    state: Content
    questions: Questions
    fields: Fields = None
    long: Long = False

    def asked(self, exposed: Exposed) -> Asked:
        questions = parse_questions(self.questions, "`questions`")
        return Asked(
            self.model, Request(self.state, questions, exposed.scope, fields=self.fields, long=self.long)
        )


def _route(name: str, body: type[Classify | Verify | Ask], summary: str, **example: Any) -> HttpRoute:
    async def handler(service: Service, http: HttpRequest, asked: Asked) -> Decision:
        return await service.decide(http, asked)

    handler.__name__, handler.__doc__ = name, summary  # The OpenAPI document shows both.
    return HttpRoute("POST", f"/v1/{name}", handler, Right.DECIDE, body, Decision, body.asked, example)


ROUTES = [
    _route(
        "verify",
        Verify,
        "Check each sentence of a claim against texts of any length, and quote the evidence.",
        question="How long do refunds take?",
        claim="Refunds take five days. Shipping is free.",
        sources=["Refunds are paid within five days.", "Shipping costs four euros."],
    ),
    _route(
        "classify",
        Classify,
        "Does a source support a claim?",
        source="It came a week late.",
        claim="It came on time.",
    ),
    _route("ask", Ask, "Answer yes/no, choice and score questions about a text.", **ASK_EXAMPLE),
]
