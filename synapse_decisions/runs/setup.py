"""How a run was set up: all that is needed to resume it or judge it again."""

from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, get_args

from msgspec import Struct, structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.policy import Rule
from synapse_decisions.core.request import Request

Selector: TypeAlias = Literal["abstained", "error", "skipped", "review", "fail"]
SELECTORS: tuple[Selector, ...] = get_args(Selector)
DEFAULT_MAX_CALLS = 10_000
DEFAULT_MAX_USD = 5.0


class RunOptions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """None means the default, or on a resume what the run had before."""

    scope: str | None = None
    claim_scope: str | None = None
    max_calls: int | None = None
    """The ceiling on hosted calls, over all attempts at the run."""
    max_usd: float | None = None
    no_cache: bool | None = None
    """Ask again, and replace what the cache holds."""
    keep_text: bool | None = None
    """Store the fields that were judged, and quotes from them, until the run is deleted."""
    from_run: str | None = None
    """A finished run over the same input. Its rows are taken over, but for those that `only` selects."""
    only: Sequence[Selector] | None = None
    origin: str | None = None
    execution: str | None = None
    """Default: the run's id."""
    parent: str | None = None
    """Default: the execution of `from_run`."""
    rationale: str | None = None

    def __post_init__(self) -> None:
        if self.only is not None:
            only = (self.only,) if isinstance(self.only, str) else tuple(self.only)
            if not only or not set(only) <= set(SELECTORS):
                raise InputError("That selects no rows.", "unknown_selector", selectors=", ".join(SELECTORS))
            structs.force_setattr(self, "only", only)
        for ceiling in (self.max_calls, self.max_usd):
            if ceiling is not None and not 0 <= ceiling < float("inf"):
                raise InputError("A ceiling on calls or dollars must be a number, 0 or more.")

    @property
    def ceilings(self) -> tuple[int, float]:
        """The ceilings on hosted calls and on dollars, with their defaults filled in."""
        return (
            DEFAULT_MAX_CALLS if self.max_calls is None else self.max_calls,
            DEFAULT_MAX_USD if self.max_usd is None else self.max_usd,
        )

    def scoped(self, request: Request) -> Request:
        """The request, with these options' scopes wherever they state one."""
        scopes = {
            name: value for name in ("scope", "claim_scope") if (value := getattr(self, name)) is not None
        }
        if any(getattr(request, name) not in (None, value) for name, value in scopes.items()):
            raise InputError("A request has another scope than its run. Give the scope in one place.")
        return structs.replace(request, **scopes) if scopes else request

    def over(self, base: Self) -> Self:
        return structs.replace(base, **{k: v for k, v in structs.asdict(self).items() if v is not None})


class Setup(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.run/1"] = "synapse.run/1"
    provider: str
    hosted: bool
    job: dict[str, Any]
    input_hash: str
    has_context: bool
    options: RunOptions
    rules: dict[str, Rule]
    path: bytes | None
    """The input file's path, if the records came from a file."""
    file_hash: str | None
    """The input's hash, keyed with the store's secret."""
    key_id: str
    calibration_sha256: str | None = None


class Pace(Struct, frozen=True):
    """How fast a provider got through rows that were not cached."""

    rows: int
    tokens: int
    seconds: float
