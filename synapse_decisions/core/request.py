"""What a caller submits to the port."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

from msgspec import Struct, structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.limits import MAX_TIMEOUT_MS
from synapse_decisions.core.projection import project
from synapse_decisions.core.questions import Question, Relation
from synapse_decisions.core.sources import Chunks, Sources
from synapse_decisions.core.values import Content, check_content, check_name, check_text, detached


class Request(Struct, frozen=True):
    """A state or some sources, and the questions about them. The port calls `checked` first."""

    state: Content | Sources
    questions: Mapping[str, Question]
    scope: str | None = None
    """The owner's name for where the state came from. Hosted providers need one that they may receive."""
    claim_scope: str | None = None
    """The owner's name for where the claim or the questions came from. It defaults to `scope`."""
    fields: Sequence[str] | None = None
    """The fields of a structured state that a provider may see. Hosted providers need the list."""
    timeout_ms: int | None = None
    """A deadline tighter than the operation's own. For a long reading, it replaces that."""
    long: bool = False
    """Read a state that is past the bounds of a pair in passages, where it would otherwise abstain."""

    def __post_init__(self) -> None:
        # Copy the values: another thread reads them later, and callers reuse a dict from row to row.
        for name in ("state", "questions", "fields"):
            structs.force_setattr(self, name, detached(getattr(self, name)))

    def __repr__(self) -> str:
        return f"<Request with {len(self.questions)} question(s)>"

    @classmethod
    def classify(
        cls,
        source: str,
        claim: str,
        *,
        scope: str | None = None,
        claim_scope: str | None = None,
        threshold: float | None = None,
        timeout_ms: int | None = None,
        long: bool = False,
    ) -> Self:
        """The built-in question `relation`, asked of a source and a claim."""
        check_text(source, "The source")
        question = Relation(claim, threshold=threshold)
        return cls(source, {"relation": question}, scope, claim_scope, timeout_ms=timeout_ms, long=long)

    @classmethod
    def ask(
        cls,
        state: Any,
        questions: Mapping[str, Question],
        *,
        scope: str | None = None,
        fields: Sequence[str] | None = None,
        long: bool = False,
    ) -> Self:
        """Typed questions about one state: text, JSON values, a pydantic model or a dataclass."""
        return cls(state, questions, scope, fields=fields, long=long)

    @classmethod
    def verify(
        cls,
        claim: str,
        sources: Chunks | Sources,
        *,
        question: str | None = None,
        scope: str | None = None,
        claim_scope: str | None = None,
        threshold: float | None = None,
        timeout_ms: int | None = None,
    ) -> Self:
        """The same question, asked of chunks or of `read_files(...)`. The claim may be a whole answer."""
        questions = {"relation": Relation(claim, question, threshold=threshold)}
        return cls(Sources.of(sources), questions, scope, claim_scope, timeout_ms=timeout_ms, long=True)

    @property
    def content(self) -> Content:
        """The state as a JSON value. Sources give their texts by id."""
        return self.state.texts if isinstance(self.state, Sources) else self.state

    @property
    def lists_sources(self) -> bool:
        """Whether the state is several texts: sources, or a list that claims are checked against."""
        state, claims = self.state, all(isinstance(q, Relation) for q in self.questions.values())
        texts = claims and isinstance(state, list) and all(isinstance(text, str) for text in state)
        return texts or isinstance(state, Sources)

    def checked(self) -> Self:
        """The request as providers see it: valid, projected, and with both scopes filled in."""
        if not isinstance(self.questions, Mapping) or not self.questions:
            raise InputError('Give at least one question, by id: {"late": Noul("Was it late?")}.')
        for name, question in self.questions.items():
            check_name(name, "A question's id")
            if not isinstance(question, Question):
                raise InputError(f"The question {name[:80]!r} must be a Noul, a Choice or a Score.")
        for scope in (self.scope, self.claim_scope):
            if scope is not None and scope != "":
                check_name(scope, "A scope")
        if self.timeout_ms is not None and not (
            isinstance(self.timeout_ms, int) and 0 < self.timeout_ms <= MAX_TIMEOUT_MS
        ):
            raise InputError(f"timeout_ms must be a positive whole number, of at most {MAX_TIMEOUT_MS:,}.")
        if self.fields is not None and (
            isinstance(self.fields, str)
            or not isinstance(self.fields, Sequence)
            or not self.fields
            or not all(isinstance(f, str) for f in self.fields)
        ):
            raise InputError('fields must list at least one field, such as ["body"].')
        claim_scope = self.scope if self.claim_scope is None else self.claim_scope
        if isinstance(self.state, Sources):
            return structs.replace(self, claim_scope=claim_scope, long=True)
        state = project(self.state, self.fields) if self.fields else self.state
        check_content(state, "The state")
        return structs.replace(self, state=state, claim_scope=claim_scope, long=self.long or self.has_answer)

    @property
    def has_answer(self) -> bool:
        """Whether a claim comes with the question that it answers. It is then judged by sentence."""
        return any(isinstance(one, Relation) and one.question for one in self.questions.values())

    def asking(self, names: Collection[str]) -> Self:
        """The request with only these of its questions."""
        if len(names) == len(self.questions):
            return self  # A new request would copy the state again.
        return structs.replace(self, questions={name: self.questions[name] for name in names})

    def input_sha256(self) -> str:
        state = self.state.sha256 if isinstance(self.state, Sources) else self.state
        return digest([state, {name: question.as_asked() for name, question in self.questions.items()}])
