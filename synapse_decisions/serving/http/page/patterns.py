"""The routes of the shipped pattern packs."""

from functools import cache
from typing import TYPE_CHECKING, Any

from starlette.requests import Request

from synapse_decisions.config.schema import CascadeEntry, StrictRecord
from synapse_decisions.core.errors import ConsentError, InputError
from synapse_decisions.core.values import parse_json, texts_in
from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.http.admission import tokens_needed
from synapse_decisions.serving.http.service import Service, ThreadLane

if TYPE_CHECKING:
    from synapse_decisions.patterns.playground import Playground
    from synapse_decisions.rulesets.results import RulesetResult

_READING, _JUDGING = ThreadLane("packs"), ThreadLane("model")


class Everything(StrictRecord, frozen=True):
    pass


class Named(StrictRecord, frozen=True, kw_only=True):
    pack: str


class PackRun(Named, frozen=True, kw_only=True):
    fixture: str | None = None
    model: str | None = None
    """Without a model, the fixture's recorded answers are replayed."""
    input: str | None = None
    """The user's own input, as the JSON text that they typed."""


@cache
def _playground(exposed: Exposed) -> "Playground":
    """It uses the server's own ports, so that a pack shares their worker."""
    from synapse_decisions.patterns.playground import Playground

    return Playground(ports=exposed.ports)


def _models(exposed: Exposed) -> list[str]:
    """The aliases that a pack may run on."""
    config = exposed.config
    return [
        alias
        for alias in exposed.aliases
        if not (config.is_hosted(alias) or isinstance(config.entry(alias), CascadeEntry))
    ]


async def catalogue(service: Service, http: Request, body: Everything) -> dict[str, Any]:
    def read() -> dict[str, Any]:
        packs = _playground(service.exposed).catalogue.packs
        return {"packs": [pack.manifest for pack in packs], "models": _models(service.exposed)}

    return await _READING.run(service, http, read)


async def show(service: Service, http: Request, body: Named) -> dict[str, Any]:
    exposed = service.exposed
    return await _READING.run(service, http, lambda: _playground(exposed).catalogue.get(body.pack).describe())


async def run(service: Service, http: Request, body: PackRun) -> dict[str, Any]:
    def prepare() -> tuple[object, float]:
        pack = _playground(service.exposed).catalogue.runnable(body.pack)
        if body.model is not None and service.exposed.alias(body.model) not in _models(service.exposed):
            raise ConsentError(
                f"A pack runs on one model on this server, and {body.model!r} is hosted or a cascade. "
                "Choose another, or replay the recorded answers."
            )
        own = None if body.input is None else parse_json(body.input, "The input")
        if body.input is not None and not isinstance(own, dict):
            raise InputError("The input must be an object with the pack's fields, as its fixtures are.")
        text = " ".join(texts_in(own or pack.fixture(body.fixture).input))
        return own, tokens_needed(text, (item.question for item in pack.workflow.items.values()))

    own, tokens = await _READING.run(service, http, prepare)

    def judge() -> dict[str, Any]:
        receipt = _playground(service.exposed).run(body.pack, body.fixture, provider=body.model, input=own)
        return {"receipt": receipt, "deciding_gate": _deciding_gate(receipt.result)}

    if body.model is None:
        return await _READING.run(service, http, judge)
    return await _JUDGING.run(service, http, judge, tokens)


def _deciding_gate(result: "RulesetResult") -> int | None:
    """The gate whose failure the result reports, if it reports one."""
    for index, gate in enumerate(result.result.gates if result.result else ()):
        if gate.status == "failed" and (gate.reason, gate.detail) == (result.reason, result.detail):
            return index
    return None
