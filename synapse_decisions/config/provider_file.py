"""Loading the owner's provider file. One that is missing or bad never falls back to the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from synapse_decisions.config.environment import CONFIG_VARIABLE, Environment
from synapse_decisions.config.files import check_private, read_bounded
from synapse_decisions.config.schema import (
    BUILTIN_ALIASES,
    KINDS,
    CascadeEntry,
    Entry,
    HostedEntry,
    LocalEntry,
    ProviderFile,
    Serving,
)
from synapse_decisions.core.errors import ConfigError
from synapse_decisions.core.policy import Bands
from synapse_decisions.core.values import convert, parse_json

MAX_CONFIG_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class Config:
    providers: Mapping[str, Entry]
    default_alias: str = "local"
    network_backends: bool = False
    policy: Bands = field(default_factory=Bands)
    serving: Serving = field(default_factory=Serving)

    def entry(self, alias: str) -> Entry:
        if alias not in self.providers:
            raise ConfigError(
                f"There is no provider {alias[:200]!r}. Use one of {', '.join(self.providers)}, "
                f"or add it to the file that {CONFIG_VARIABLE} names."
            )
        return self.providers[alias]

    def steps(self, alias: str) -> dict[str, Entry]:
        """The entries that an alias asks, in order. Only a cascade has more than one."""
        entry = self.entry(alias)
        return {
            step: self.entry(step) for step in (entry.steps if isinstance(entry, CascadeEntry) else [alias])
        }

    def is_hosted(self, alias: str) -> bool:
        """Whether any step of this alias would send text off the machine."""
        return any(isinstance(step, HostedEntry) for step in self.steps(alias).values())


def load_config(environment: Environment) -> Config:
    path = environment.config_path
    if path is None:
        return Config(BUILTIN_ALIASES)
    return parse_config(read_document(path, environment), str(path))


def check_location(path: Path, environment: Environment) -> None:
    # A link inside the workspace could be repointed, so check where each part of the path lies too.
    places = [path.resolve(), *(hop.parent.resolve() / hop.name for hop in (path, *path.parents))]
    for workspace in environment.workspaces:
        if any(workspace in place.parents for place in places):
            raise ConfigError(
                f"The provider file {path} is inside the workspace {workspace}, where other people's "
                f"files may land. Move it out, and point {CONFIG_VARIABLE} at it."
            )


def read_document(path: Path, environment: Environment) -> Any:
    """The file's JSON, once its place, owner, mode and size have been checked."""
    try:
        data, status = read_bounded(path, MAX_CONFIG_BYTES, ConfigError)
    except ConfigError as error:
        raise ConfigError(f"{CONFIG_VARIABLE}: {error}") from None
    check_location(path, environment)
    check_private(path, status, ConfigError)
    return parse_json(data, str(path), ConfigError)


def parse_config(document: object, what: str) -> Config:
    file = convert(document, ProviderFile, what, ConfigError)
    own = {alias: _parse_entry(raw, f"{what}, provider {alias!r}") for alias, raw in file.providers.items()}
    providers = own | {a: e for a, e in BUILTIN_ALIASES.items() if file.builtin_aliases and a not in own}
    for alias, entry in own.items():
        if isinstance(entry, CascadeEntry):
            _check_steps(entry, providers, f"{what}, provider {alias!r}")
    if file.default is not None and file.default not in providers:
        raise ConfigError(f"{what}: `default` must be one of {', '.join(providers)}.")
    if unknown := [alias for alias in file.serving.aliases if alias not in providers]:
        raise ConfigError(f"{what}: `serving.aliases` has {unknown[0]!r}, not one of {', '.join(providers)}.")
    pinned = [alias for alias, entry in own.items() if isinstance(entry, LocalEntry)]
    default = file.default or (pinned[0] if pinned and "local" not in pinned else "local")
    return Config(providers, default, file.network_backends, file.policy, file.serving)


def _parse_entry(raw: dict[str, Any], what: str) -> Entry:
    kind = raw.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise ConfigError(f"{what}: `kind` must be one of {', '.join(KINDS)}.")
    return convert(raw, KINDS[kind], what, ConfigError)


def _check_steps(cascade: CascadeEntry, providers: Mapping[str, Entry], what: str) -> None:
    if len(set(cascade.steps)) < len(cascade.steps):
        raise ConfigError(f"{what}: a step appears twice. Remove the repeat.")
    for step in cascade.steps:
        if step not in providers:
            raise ConfigError(f"{what}: the step {step!r} is not one of {', '.join(providers)}.")
        if isinstance(providers[step], CascadeEntry):
            raise ConfigError(f"{what}: the step {step!r} is a cascade too. List its steps here instead.")
