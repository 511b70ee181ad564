"""The entries of the provider file, by kind. Unknown keys are errors."""

from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

from synapse_decisions.core.answers import Reason
from synapse_decisions.core.limits import MAX_CALL_MS, MAX_CALLS, MAX_LOCAL_CALL_MS
from synapse_decisions.core.policy import Bands

MAX_PATH = 4096
Sha256 = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z", description="a SHA-256 as 64 lower-case hex digits")]
Name = Annotated[
    str, Meta(pattern=r"^[^\x00-\x1f]{1,200}\Z", description="text of 1 to 200 characters, on one line")
]
Fraction = Annotated[float, Meta(ge=0, le=1)]
TimeoutMs = Annotated[int, Meta(ge=1, le=MAX_CALL_MS)]
MaxCalls = Annotated[int, Meta(ge=1, le=MAX_CALLS)]
VariableName = Annotated[
    str,
    Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,199}\Z", description="text that names the variable with the key"),
]
Url = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]{0,2000}\Z", description="a URL, as text on one line")]
Price = Annotated[float, Meta(ge=0, le=10**15)]


class StrictRecord(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


def _check_absolute(name: str, path: str) -> None:
    if not PurePath(path).is_absolute() or "\0" in path or len(path) > MAX_PATH:
        raise ValueError(f"`{name}` must be an absolute path")


class PinnedModel(StrictRecord, frozen=True, kw_only=True):
    model_dir: str
    manifest_sha256: Sha256

    def __post_init__(self) -> None:
        _check_absolute("model_dir", self.model_dir)


class LocalSettings(StrictRecord, frozen=True, kw_only=True, tag_field="kind"):
    threshold: Fraction | None = None
    timeout_ms: Annotated[int, Meta(ge=1, le=MAX_LOCAL_CALL_MS)] = MAX_LOCAL_CALL_MS
    max_calls: MaxCalls = MAX_CALLS
    max_pairs: Annotated[int, Meta(ge=1, le=4096)] = 1024
    backend: Literal["auto", "onnx", "torch"] = "auto"
    device: Annotated[
        str, Meta(pattern=r"^(cpu|cuda(:[0-9]{1,3})?)\Z", description="the text cpu, cuda or cuda:N")
    ] = "cpu"
    precision: Literal["int8", "fp32"] = "int8"
    threads: Annotated[int, Meta(ge=1, le=256)] | None = None

    def __post_init__(self) -> None:
        if self.backend == "onnx" and self.device != "cpu":
            raise ValueError('a CUDA `device` needs "backend": "torch"')

    @property
    def is_half(self) -> bool:
        """A GPU runs in fp16 where a CPU would run in int8."""
        return self.device != "cpu" and self.precision != "fp32"


class LocalEntry(LocalSettings, frozen=True, kw_only=True, tag="local_nli"):
    """A local model on an interpreter, both pinned by the owner."""

    python: str
    python_sha256: Sha256
    model_dir: str
    manifest_sha256: Sha256
    questions_model: PinnedModel | None = None
    embedding_model: PinnedModel | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_absolute("python", self.python)
        _check_absolute("model_dir", self.model_dir)


class BuiltinEntry(LocalSettings, frozen=True, kw_only=True):
    """Catalogue models on the host's own interpreter. It is not a kind that a file can name."""

    evidence: str
    questions: str
    embedding: str


class HostedEntry(StrictRecord, frozen=True, kw_only=True, tag_field="kind"):
    """What all hosted kinds share. Consent is checked for each request, not when the file is read."""

    model: Name
    key_env: VariableName | None = None
    """Only a server at the owner's own `base_url` may go without."""
    egress_scopes: tuple[Name, ...] = ()
    acknowledge_source_egress: bool = False
    base_url: Url | None = None
    proxy: Url | None = None
    proxy_auth_env: VariableName | None = None
    """The variable that holds the proxy's USER:PASSWORD."""
    allow_plain_http: bool = False
    expected_model: Name | None = None
    accept_without_probabilities: bool = False
    threshold: Fraction | None = None
    timeout_ms: TimeoutMs = 5000
    max_calls: MaxCalls | None = None
    """None allows a bulk row more calls than a request whose caller is waiting."""
    max_concurrency: Annotated[int, Meta(ge=1, le=64)] = 8
    input_usd_per_million: Price | None = None
    output_usd_per_million: Price | None = None

    def __post_init__(self) -> None:
        if self.key_env is None and self.base_url is None:
            raise ValueError("`key_env` is needed, unless `base_url` names a server that takes no key")
        if self.proxy_auth_env and self.proxy is None:
            raise ValueError("`proxy_auth_env` needs a `proxy`")


class JevEntry(HostedEntry, frozen=True, tag="jev"):
    pass


class OpenRouterEntry(HostedEntry, frozen=True, tag="openrouter"):
    pass


class OpenAIEntry(HostedEntry, frozen=True, tag="openai"):
    pass


class LlmEntry(HostedEntry, frozen=True, kw_only=True, tag="llm"):
    timeout_ms: Annotated[int, Meta(ge=1, le=MAX_LOCAL_CALL_MS)] = MAX_LOCAL_CALL_MS
    fixed_sampling: bool | None = None
    """The model refuses a temperature and gives no log-probabilities. None goes by its name."""
    send_examples: bool = False


class RulesEntry(StrictRecord, frozen=True, tag_field="kind", tag="rules"):
    pass


class CascadeEntry(StrictRecord, frozen=True, kw_only=True, tag_field="kind", tag="cascade"):
    steps: Annotated[tuple[Name, ...], Meta(min_length=2, max_length=MAX_CALLS)]
    escalate_on: tuple[Reason, ...] = ("low_confidence",)
    max_calls: MaxCalls = MAX_CALLS


Entry: TypeAlias = LocalEntry | BuiltinEntry | HostedEntry | RulesEntry | CascadeEntry

KINDS: dict[str, type[Entry]] = {
    str(kind.__struct_config__.tag): kind
    for kind in (LocalEntry, JevEntry, OpenRouterEntry, OpenAIEntry, LlmEntry, RulesEntry, CascadeEntry)
}

LOCAL_FAST = BuiltinEntry(
    evidence="deberta-v3-base-mnli-fever-anli",
    questions="deberta-v3-base-zeroshot-v2.0",
    embedding="all-minilm-l6-v2",
)
BUILTIN_ALIASES: dict[str, Entry] = {
    "local": BuiltinEntry(
        evidence="deberta-v3-large-mnli-fever-anli-ling-wanli",
        questions="deberta-v3-large-zeroshot-v2.0",
        embedding="all-minilm-l6-v2",
    ),
    "local-fast": LOCAL_FAST,
    "local-multilingual": BuiltinEntry(
        evidence="mdeberta-v3-base-mnli-xnli",
        questions="mdeberta-v3-base-mnli-xnli",
        embedding="paraphrase-multilingual-minilm-l12-v2",
    ),
    "rules": RulesEntry(),
}


class Serving(StrictRecord, frozen=True, kw_only=True):
    """What callers of `serve` and `mcp` may use. Nothing in a request can widen it."""

    aliases: tuple[Name, ...] = ()
    scope: Name | None = None
    max_usd: Price = 1.0
    """The ceiling on all the hosted calls of one process."""


class ProviderFile(StrictRecord, frozen=True, kw_only=True):
    schema: Literal["synapse.decision-providers/1"]
    providers: dict[Name, dict[str, Any]]
    default: Name | None = None
    network_backends: bool = False
    builtin_aliases: bool = True
    policy: Bands = Bands()
    serving: Serving = Serving()
