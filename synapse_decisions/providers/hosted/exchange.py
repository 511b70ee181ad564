"""One request as a hosted API takes it, and its reply as readings. Nothing here needs a network or a key."""

import re
from collections.abc import Mapping
from typing import Any

import httpx
import msgspec
from msgspec import structs

from synapse_decisions.config.schema import HostedEntry, LlmEntry
from synapse_decisions.core.answers import Reading, Usage
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.questions import Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import MAX_DIGITS, parse_json
from synapse_decisions.providers.base import Reply
from synapse_decisions.providers.hosted import rubric
from synapse_decisions.providers.hosted.adapter import Adapter, Billed, InvalidReply, shaped
from synapse_decisions.providers.hosted.endpoint import endpoint_url
from synapse_decisions.providers.hosted.jev import Jev, OpenRouter
from synapse_decisions.providers.hosted.llm import Llm
from synapse_decisions.providers.hosted.openai import OpenAI
from synapse_decisions.providers.hosted.validation import validate
from synapse_decisions.text.tokens import estimate_tokens

ADAPTERS: dict[str, Adapter] = {"jev": Jev(), "openrouter": OpenRouter(), "openai": OpenAI(), "llm": Llm()}
OVERHEAD_TOKENS = 270
"""About what Jev bills for any request, beyond its text."""


def kind_of(entry: HostedEntry) -> str:
    return str(entry.__struct_config__.tag)


def url_of(alias: str, entry: HostedEntry) -> httpx.URL:
    adapter = ADAPTERS[kind_of(entry)]
    base_url = adapter.base_url if entry.base_url is None else entry.base_url
    return endpoint_url(alias, base_url, adapter.route, allow_plain_http=entry.allow_plain_http)


def sends_examples(entry: HostedEntry) -> bool:
    return isinstance(entry, LlmEntry) and entry.send_examples


def rubric_sha256(entry: HostedEntry) -> str:
    """It covers every setting that changes a reading."""
    settings = [entry.send_examples, entry.fixed_sampling] if isinstance(entry, LlmEntry) else []
    return digest(
        [rubric.RUBRIC, entry.accept_without_probabilities, *ADAPTERS[kind_of(entry)].rubric, *settings]
    )


class Exchange:
    def __init__(self, entry: HostedEntry, request: Request) -> None:
        self._entry, self._request, self._adapter = entry, request, ADAPTERS[kind_of(entry)]
        self._sent = {
            name: rubric.as_primitive(question, gives_confidence=self._adapter.gives_confidence)
            for name, question in request.questions.items()
        }
        self.body = self._adapter.body(entry, request.content, self._sent)
        self.content = msgspec.json.encode(self.body)

    @property
    def estimate(self) -> Usage:
        usage = self._usage(Billed())
        known = self._usage(Billed(output_tokens=0)).cost_usd if usage.cost_usd is None else None
        return usage if known is None else structs.replace(usage, known_usd=known)

    def read(self, content: bytes) -> Reply:
        """A reading for each question. A reply that is rejected was still billed, so its usage counts."""
        billed = Billed()
        try:
            reply = _parse(content)
            billed = self._billed(reply)
            self._check_model(reply.get("model"))
            if billed.input_tokens and self._adapter.was_cut(self.body, reply, billed.input_tokens):
                return Reply(dict.fromkeys(self._sent, _cut(billed.input_tokens)), self._usage(billed))
            answers = self._adapter.answers(reply, self._sent)
            if not answers.keys() <= self._sent.keys():
                raise InvalidReply("it answers a question that was not asked")
            readings = {name: self._reading(name, answers) for name in self._sent}
        except InvalidReply as fault:
            readings = dict.fromkeys(self._sent, _rejected("reply", fault))
        return Reply(readings, self._usage(billed))

    def _reading(self, name: str, answers: Mapping[str, object]) -> Reading:
        try:
            if name not in answers:
                raise InvalidReply("it is missing")
            reading = validate(
                self._adapter.stated(answers[name]),
                self._sent[name],
                needs_legend=self._adapter.needs_legend,
                accept_bare=self._entry.accept_without_probabilities,
            )
        except InvalidReply as fault:
            return _rejected("answer", fault)
        question = self._request.questions[name]
        if not isinstance(question, Relation) and question.examples and not sends_examples(self._entry):
            reading = structs.replace(reading, notes=("The question's examples were not sent, or used.",))
        return rubric.as_asked(reading, question, self._sent[name])

    def _check_model(self, model: object) -> None:
        expected = self._entry.expected_model or self._entry.model
        if model == expected:
            return
        # A name is quoted only if it is another version of ours, so that a reply cannot echo anything else.
        stem = re.escape(expected.rstrip("0123456789.-"))
        related = isinstance(model, str) and re.fullmatch(stem + r"[\d.-]{0,24}", model)
        raise InvalidReply(
            f"it came from {repr(model) if related else 'another model'}, not {expected!r}. "
            "If that is the model you mean, name it in the entry's expected_model"
        )

    def _billed(self, reply: Mapping[str, Any]) -> Billed:
        try:
            return self._adapter.billed(reply.get("usage"))
        except InvalidReply:
            return Billed()

    def _usage(self, billed: Billed) -> Usage:
        """What was reported, with estimates for the rest."""
        read, written = billed.input_tokens, billed.output_tokens
        if read is None:
            read = OVERHEAD_TOKENS + estimate_tokens(self.content.decode())
        if written is None:
            written = self._adapter.output_allowance(self._sent)
        if billed.cost is not None and not billed.is_byok:
            return Usage(1, read, written, billed.cost, "reported")
        listed = self._adapter.prices(self._entry.model) or (None, None)
        own = (self._entry.input_usd_per_million, self._entry.output_usd_per_million)
        per_read, per_written = (a if a is not None else b for a, b in zip(own, listed, strict=True))
        if per_read is None or (per_written is None and written):
            return Usage(1, read, written, None)
        cost = (read * per_read + written * (per_written or 0)) / 1e6 + (billed.cost or 0)
        return Usage(1, read, written, cost, "estimated")


def _parse(content: bytes) -> dict[str, Any]:
    try:
        # Truncate a huge number. It is still out of range, and then fails only its own answer.
        reply = parse_json(content, "it", parse_int=lambda digits: int(digits[:MAX_DIGITS]))
        return shaped(reply, dict[str, Any], "it")
    except InputError:  # Its message can quote the reply.
        raise InvalidReply("it is not valid JSON") from None


def _rejected(what: str, fault: InvalidReply) -> Reading:
    return Reading(reason="provider_error", detail=f"The provider's {what} was rejected: {fault}.")


def _cut(tokens: int) -> Reading:
    return Reading(
        reason="input_too_long",
        detail=f"The server read {tokens:,} tokens, so it seems to have cut the prompt, and its answer was "
        "dropped. Give it a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH).",
    )
