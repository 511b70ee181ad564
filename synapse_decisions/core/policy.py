"""A policy: which answers count as bad, and how likely they may be before a row is reviewed or fails."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from synapse_decisions.core.errors import InputError

Verdict: TypeAlias = Literal["PASS", "REVIEW", "FAIL"]
VERDICTS: tuple[Verdict, ...] = ("PASS", "REVIEW", "FAIL")
DEFAULT_FAIL_AT, DEFAULT_REVIEW_AT = 0.85, 0.6


class Bands(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where FAIL and REVIEW begin. None leaves it to the policy beneath."""

    fail_at: float | None = None
    review_at: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("fail_at", self.fail_at), ("review_at", self.review_at)):
            if value is not None and not (isinstance(value, int | float) and 0 <= value <= 1):
                raise InputError(f"A policy's {name} must be a number from 0 to 1.")
        if self.fail_at is not None and self.review_at is not None and self.review_at > self.fail_at:
            raise InputError("A policy's review_at is above its fail_at. Swap them, or lower review_at.")


class Rule(Bands, frozen=True):
    bad: str | Sequence[str] | None = None
    """The options, levels, relations or side of a noul that count against a row."""
    declined: Verdict | None = None
    """The verdict for declining to answer. Whatever else such an answer claims can still worsen it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.declined not in (None, *VERDICTS):
            raise InputError(f"A policy's declined must be one of {', '.join(VERDICTS)}.")


class Policy(Rule, frozen=True):
    """A rule for every question, and rules by question id that go before it."""

    questions: Mapping[str, Rule] = {}
