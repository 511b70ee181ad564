"""A prepared study: the rows to ask about, frozen together with what would be sent for each."""

from pathlib import Path
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct, structs

from synapse_decisions.config.files import write_file
from synapse_decisions.core.errors import InputError, IntegrityError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.question_format import parse_questions, to_mapping
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import Content, decode_stored
from synapse_decisions.evaluation.labelled import Labelled, load_labelled
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.providers.base import Plan

DEMO = Path(__file__).with_name("demo.jsonl")
STUDY_FILE = "study.json"


class StudyCase(Struct, frozen=True, forbid_unknown_fields=True):
    index: int
    record_id: str | None
    state: Content
    """The state, cut down to the fields that may leave. It never holds the label."""
    questions: dict[str, dict[str, Any]]
    scope: str | None
    sent_sha256: str
    """The hash of the URL and the body, so that an approval covers the provider and its model too."""

    @property
    def request(self) -> Request:
        questions = parse_questions(self.questions, STUDY_FILE)
        return Request({"state": self.state}, questions, self.scope, fields=["state"])


class Study(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    schema: Literal["synapse.study/1"] = "synapse.study/1"
    provider: str
    labels_sha256: str
    cases: tuple[StudyCase, ...]

    @property
    def sha256(self) -> str:
        """A hash of the rows and requests. It does not depend on the alias or the folder."""
        return digest(structs.replace(self, provider=""))

    @property
    def is_public(self) -> bool:
        """Whether it holds any of the demo's texts, under whatever name."""
        published = [row.request.content for row in load_labelled(DEMO).rows]
        return any(case.state in published for case in self.cases)

    @classmethod
    def prepare(cls, labelled: Labelled, port: DecisionPort) -> Self:
        cases = tuple(
            StudyCase(
                row.index,
                row.id,
                row.request.checked().content,
                {name: to_mapping(question) for name, question in row.request.questions.items()},
                row.request.scope,
                _sent_sha256(_plan(port, row.request)),
            )
            for row in labelled.rows
        )
        return cls(provider=port.alias, labels_sha256=labelled.sha256, cases=cases)

    def plans(self, port: DecisionPort) -> dict[int, Plan]:
        """What would be sent for each case, by index, provided that it is still what was prepared."""
        plans = {case.index: _plan(port, case.request) for case in self.cases}
        if any(_sent_sha256(plans[case.index]) != case.sent_sha256 for case in self.cases):
            raise IntegrityError(
                f"{port.alias!r} would no longer be sent what was prepared: its model, its URL or the study "
                "has changed. Restore it, or prepare and approve a new study."
            )
        return plans

    def save(self, run: Path) -> None:
        run.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (run / STUDY_FILE).exists() and self.load(run).sha256 != self.sha256:
            raise InputError(f"{run} holds another study. Prepare this one in a new folder.")
        write_file(run / STUDY_FILE, msgspec.json.encode(self))

    @classmethod
    def load(cls, run: Path) -> Self:
        path = run / STUDY_FILE
        try:
            study = decode_stored(path.read_bytes(), cls, str(path))
        except FileNotFoundError:
            raise InputError(f"{run} holds no study. Make one with `collect prepare`.") from None
        if study is None:
            raise IntegrityError(f"{path} is damaged. Delete it, and run `collect prepare` again.")
        return study


def _plan(port: DecisionPort, request: Request) -> Plan:
    plan = port.plan(request)[0]
    if plan.execution != "hosted" or plan.provider != port.alias:
        raise InputError(
            f"{port.alias!r} is not a single hosted provider. Name one, or score it with `eval`."
        )
    return plan


def _sent_sha256(plan: Plan) -> str:
    return digest([plan.url, msgspec.json.encode(plan.body)])
