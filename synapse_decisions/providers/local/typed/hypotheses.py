"""What a model is to test for a question. Nothing here needs a model."""

from dataclasses import dataclass
from typing import TypeAlias

from synapse_decisions.providers.local.typed.statements import Statement


@dataclass(frozen=True, slots=True, kw_only=True)
class Condition:
    """A yes or a no."""

    supporting: tuple[Statement, ...] = ()
    """Any one of these makes a yes."""
    required: tuple[Statement, ...] = ()
    opposing: tuple[Statement, ...] = ()
    rivals: bool = False
    """The user wrote both hypotheses, so they are weighed against each other."""
    claim_name: str | None = None
    """Set when the hypothesis is a field of the state, whose name is shown in place of its text."""
    doubt: str | None = None
    """Why no answer to it may be accepted."""
    keys: tuple[str, str] = ("true", "false")
    notes: tuple[str, ...] = ()

    @property
    def statements(self) -> tuple[Statement, ...]:
        return (*self.supporting, *self.required, *self.opposing)


@dataclass(frozen=True, slots=True)
class Option:
    key: str
    hypotheses: tuple[str, ...]
    gist: str
    """What is embedded: the option's own words, with no template around them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Alternatives:
    """One of several. A choice's options are sorted by name; a score's are in order."""

    options: tuple[Option, ...]
    ordered: bool = False
    catch_all: str | None = None
    """The key of "other" or "none". It has no hypothesis: it wins when nothing else fits."""
    notes: tuple[str, ...] = ()


HypothesisSet: TypeAlias = Condition | Alternatives
