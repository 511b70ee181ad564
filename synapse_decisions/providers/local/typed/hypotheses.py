"""What a model is to test for a question. Nothing here needs a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class HypothesisSet:
    by_key: Mapping[str, tuple[str, ...]]
    """For each answer, the hypotheses that speak for it. The best entailed one counts."""
    fallback: str | None = None
    """The answer that wins when nothing is entailed: a no, or "other". It may have no hypothesis."""
    gists: Mapping[str, str] = field(default_factory=dict)
    """For a choice, what is embedded: each option's own words, with no template around them."""
    has_rule: bool = False
    """The instructions of a choice say more than the question, perhaps which option comes first."""
    claim_name: str | None = None
    """Set when the hypothesis is a field of the state, whose name is shown in place of its text."""
    doubt: str | None = None
    """Why no answer to it may be accepted."""
    notes: tuple[str, ...] = ()
