"""The files that the page is given. They are read in memory and handed back, so the server keeps nothing."""

from typing import Annotated, Any

from msgspec import Meta
from starlette.requests import Request as HttpRequest

from synapse_decisions.config.schema import StrictRecord
from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Omission
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.messages import Terms
from synapse_decisions.core.question_format import to_mapping
from synapse_decisions.core.questions import Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Source, Sources, check_size
from synapse_decisions.core.values import is_blank
from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.http.admission import Asked
from synapse_decisions.serving.http.native import Alias, Threshold
from synapse_decisions.serving.http.service import Service, ThreadLane

_LANE = ThreadLane("files")
_TERMS = Terms(remedies={"encoding": "Save it as UTF-8.", "too_much_text": "Use fewer or shorter files."})


class File(StrictRecord, frozen=True, kw_only=True):
    name: Annotated[str, Meta(min_length=1, max_length=4096)]
    data: bytes


class Document(StrictRecord, frozen=True, kw_only=True):
    source: Source | None = None
    unread: str | None = None
    """Why all or part of the file could not be read."""


async def document(service: Service, http: HttpRequest, body: File) -> Document:
    def read() -> Document:
        from synapse_decisions.inputs.documents.formats import extract_source

        if len(body.data) > MAX_INPUT_BYTES:
            return Document(unread=f"It is larger than the limit of {MAX_INPUT_BYTES >> 20} MiB. Split it.")
        try:
            source, gap = extract_source(body.name, body.data, "utf-8")
            check_size(len(source.text))
        except InputError as error:
            return Document(unread=error.worded(_TERMS))
        return Document(source=None if is_blank(source.text) else source, unread=gap)

    return await _LANE.run(service, http, read)


async def questions(service: Service, http: HttpRequest, body: File) -> list[tuple[str, dict[str, Any]]]:
    """A list, since JavaScript would put ids that are numbers in another order."""

    def read() -> list[tuple[str, dict[str, Any]]]:
        from synapse_decisions.inputs.questions import questions_in

        found = questions_in(body.name, body.data)
        if any(isinstance(question, Relation) for question in found.values()):
            raise InputError(f"{body.name} holds a relation. Remove it, and check its claim under Check.")
        return [(name, to_mapping(question)) for name, question in found.items()]

    return await _LANE.run(service, http, read)


class VerifyFiles(StrictRecord, frozen=True, kw_only=True):
    claim: str
    sources: list[Source]
    unread: tuple[Omission, ...] = ()
    question: str | None = None
    threshold: Threshold = None
    model: Alias = None

    def asked(self, exposed: Exposed) -> Asked:
        if len({source.id for source in self.sources}) < len(self.sources):
            raise InputError("Two sources have the same name. Rename one.")
        try:
            filled = [one for one in self.sources if not is_blank(one.text)]
            pasted = [one.id for one in self.sources if one.sha256 is None]
            # A numbered citation counts through the pasted sources, since files have no order.
            order = pasted if any(one.sha256 is None for one in filled) else []
            sources = Sources(filled, unread=self.unread, order=order)
        except InputError as error:
            raise InputError(error.worded(_TERMS)) from None
        request = Request.verify(
            self.claim, sources, question=self.question, scope=exposed.scope, threshold=self.threshold
        )
        return Asked(self.model, request)


async def verify(service: Service, http: HttpRequest, asked: Asked) -> Decision:
    return await service.decide(http, asked)
