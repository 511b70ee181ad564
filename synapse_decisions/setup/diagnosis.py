"""Checking each provider without judging any text or contacting anything."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import Config, load_config
from synapse_decisions.config.schema import BuiltinEntry, CascadeEntry, HostedEntry, LocalEntry
from synapse_decisions.core.errors import ConfigError, ConsentError, SynapseError
from synapse_decisions.core.request import Request
from synapse_decisions.models.checkpoint import read_checkpoint
from synapse_decisions.models.home import Home, ModelRef
from synapse_decisions.models.launch import interpreter_sha256, run_once
from synapse_decisions.models.manifest import read_manifest, verify_folder
from synapse_decisions.providers.registry import build_route

Status = Literal["ok", "warning", "error"]
Outcome = tuple[str, Status, str]


class Diagnosis(Struct, frozen=True):
    provider: str
    check: str
    status: Status
    detail: str


def diagnose(environment: Environment, only: str | None = None) -> Iterator[Diagnosis]:
    config = load_config(environment)
    path = environment.config_path
    source = f"{path} is private and valid" if path else "none is named, so the built-in aliases apply"
    yield Diagnosis("", "provider file", "ok", f"{source}; the default alias is {config.default_alias}")
    for alias in [only] if only else config.providers:
        entry = config.entry(alias)
        try:
            if isinstance(entry, LocalEntry | BuiltinEntry):
                yield from (Diagnosis(alias, *outcome) for outcome in _local(alias, entry, environment))
            elif isinstance(entry, HostedEntry):
                yield from (
                    Diagnosis(alias, *outcome) for outcome in _hosted(alias, entry, config, environment)
                )
            elif isinstance(entry, CascadeEntry):
                yield Diagnosis(alias, "steps", "ok", ", then ".join(entry.steps))
        except SynapseError as error:
            yield Diagnosis(alias, "provider", "error", str(error))


def _local(alias: str, entry: LocalEntry | BuiltinEntry, environment: Environment) -> Iterator[Outcome]:
    refs = Home(environment.home).roles(entry).all()
    yield from (_model(alias, ref) for ref in refs)
    python, pin = (
        (entry.python, entry.python_sha256) if isinstance(entry, LocalEntry) else (sys.executable, None)
    )
    interpreter_sha256(python, pin)
    with tempfile.NamedTemporaryFile() as outside:
        backend = "torch" if entry.backend == "torch" or entry.device != "cpu" else "onnx"
        messages = [{"op": "runtime", "backend": backend}, {"op": "attempts", "outside": outside.name}]
        messages += [{"op": "device", "device": entry.device}] * (entry.device != "cpu")
        runtime, refused, *devices = run_once(python, [Path(ref.folder) for ref in refs], messages)
    yield "worker", "ok", f"{python} runs {runtime}"
    yield from (("device", "ok", f"{entry.device} is {name}") for name in devices)
    for name, holds in refused.items():
        detail = "refused" if holds else "allowed: this system lacks Landlock or seccomp"
        yield name.replace("_", " "), "ok" if holds else "warning", detail


def _model(alias: str, ref: ModelRef) -> Outcome:
    if ref.catalogue_name and not ref.folder.exists():
        return (
            "model",
            "ok",
            f"{ref.catalogue_name} will be downloaded on first use, or by `models pull {alias}`",
        )
    try:
        verify_folder(ref.folder, read_manifest(ref.folder, ref.manifest_sha256)[0])
        if (checkpoint := read_checkpoint(ref.folder)).task == "nli":
            checkpoint.relations()
    except SynapseError as error:
        return "model", "error", str(error)
    return "model", "ok", f"{ref.folder.name} matches its manifest"


def _hosted(alias: str, entry: HostedEntry, config: Config, environment: Environment) -> Iterator[Outcome]:
    sample = Request.classify("A source.", "A claim.", scope=next(iter(entry.egress_scopes), None))
    try:
        [plan] = [one.plan(sample.checked()) for one in build_route(alias, config, environment).providers]
    except ConsentError as refusal:
        yield "consent", "warning", str(refusal)
        return
    yield "consent", "ok", f"text in {', '.join(entry.egress_scopes)} may go to {plan.destination}"
    from synapse_decisions.providers.hosted.endpoint import read_key, read_proxy_login, variable_name

    if entry.proxy_auth_env:
        read_proxy_login(alias, entry.proxy_auth_env)
    if entry.key_env is None:
        yield "key", "ok", "none is sent"
        return
    try:
        read_key(alias, entry.key_env)
    except ConfigError as error:
        yield "key", "error", str(error)
    else:
        yield "key", "ok", f"{variable_name(entry.key_env)} is set"
