"""Writing and refreshing the hashes in a provider file, so that nobody computes one by hand."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.files import write_file
from synapse_decisions.config.provider_file import check_location, parse_config, read_document
from synapse_decisions.config.schema import LocalEntry
from synapse_decisions.core.errors import ConfigError
from synapse_decisions.models.home import Home, ModelRef
from synapse_decisions.models.launch import interpreter_sha256
from synapse_decisions.models.manifest import read_manifest, verify_folder
from synapse_decisions.providers.local.supervisor import Supervisor
from synapse_decisions.setup.pulling import alone, load_models


@dataclass(frozen=True, slots=True)
class PinChange:
    place: str
    old: object
    new: str


def init_config(
    path: Path,
    environment: Environment,
    *,
    alias: str,
    python: str,
    models: Mapping[str, ModelRef],
    force: bool,
) -> None:
    """Write a fully pinned file, once its models have loaded. `models` is keyed by role."""
    check_location(path, environment)
    if path.exists() and not force:
        raise ConfigError(f"{path} already exists.", "config_exists")
    for ref in models.values():
        if not ref.folder.exists():
            load_models(alone(ref, environment), [ref])
    pins = {
        role: {"model_dir": str(r.folder), "manifest_sha256": r.manifest_sha256} for role, r in models.items()
    }
    entry = {
        "kind": "local_nli",
        "python": python,
        "python_sha256": interpreter_sha256(python),
        **pins.pop("evidence"),
        **{f"{role}_model": pin for role, pin in pins.items()},
    }
    document = {
        "schema": "synapse.decision-providers/1",
        "network_backends": False,
        "providers": {alias: entry},
    }
    parsed = parse_config(document, str(path)).entry(alias)
    assert isinstance(parsed, LocalEntry)
    roles = Home(environment.home).roles(parsed)
    load_models(Supervisor(alias, parsed, roles, environment), roles.all())
    _write(path, document)


def pin_config(path: Path, environment: Environment, *, write: bool) -> list[PinChange]:
    """Bring every hash up to date, placeholders included. A damaged model is never pinned."""
    document = read_document(path, environment)
    changes = []
    for place, holder, key, sha256 in list(_current_hashes(document)):
        if holder.get(key) != sha256:
            changes.append(PinChange(f"{place}.{key}", holder.get(key), sha256))
            holder[key] = sha256
    parse_config(document, str(path))
    if changes and write:
        _write(path, document)
    return changes


def _current_hashes(document: Any) -> Iterator[tuple[str, dict[str, Any], str, str]]:
    # Whatever is malformed is passed over here, and reported when the whole file is parsed.
    providers = document.get("providers") if isinstance(document, dict) else None
    for alias, entry in providers.items() if isinstance(providers, dict) else ():
        if not isinstance(entry, dict) or entry.get("kind") != "local_nli":
            continue
        if isinstance(entry.get("python"), str):
            yield alias, entry, "python_sha256", interpreter_sha256(entry["python"])
        holders = {alias: entry} | {
            f"{alias}.{k}": entry.get(k) for k in ("questions_model", "embedding_model")
        }
        for place, holder in holders.items():
            if isinstance(holder, dict) and isinstance(holder.get("model_dir"), str):
                folder = Path(holder["model_dir"])
                manifest, sha256 = read_manifest(folder)
                verify_folder(folder, manifest)
                yield place, holder, "manifest_sha256", sha256


def _write(path: Path, document: object) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_file(path.resolve(), json.dumps(document, indent=2, ensure_ascii=False).encode() + b"\n")
    except OSError as error:
        raise ConfigError(
            f"Cannot write {path}: {error.strerror}. Choose a place that you can write to."
        ) from None
