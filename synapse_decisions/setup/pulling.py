"""Preparing models ahead of use, so that the home then works read-only and offline."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import load_config
from synapse_decisions.config.schema import BuiltinEntry, LocalEntry, LocalSettings
from synapse_decisions.core.errors import InputError, ModelError
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.checkpoint import read_checkpoint
from synapse_decisions.models.home import Home, ModelRef, Roles
from synapse_decisions.models.manifest import read_manifest
from synapse_decisions.providers.base import CallFailed
from synapse_decisions.providers.local.supervisor import LoadedModel, Supervisor


def find_model(name: str, home: Home) -> ModelRef:
    """A model by its catalogue name, its name in the home, or the path of its folder."""
    if name in catalogue():
        return home.from_catalogue(name)
    folder = next((folder for folder in home.installed() if folder.name == name), Path(name).absolute())
    if not folder.is_dir():
        raise InputError(f"There is no model {name!r}. `synapse-decisions models list` shows the names.")
    return ModelRef(folder, read_manifest(folder)[1])


def model_folders(name: str, environment: Environment) -> list[Path]:
    """The installed folders behind an alias or a model's name."""
    refs = [ref for supervisor in _supervisors(name, environment) for ref in supervisor.roles.all()]
    folders = [ref.folder for ref in refs if ref.folder.exists() or not ref.catalogue_name]
    if refs and not folders:
        raise InputError(f"{name} is not installed. Run `synapse-decisions models pull {name}` first.")
    return folders


def pull(name: str, environment: Environment) -> list[LoadedModel]:
    """Download, compile and load everything that an alias can need, or one model."""
    return [model for s in _supervisors(name, environment) for model in load_models(s, s.roles.all())]


def pull_model(name: str, environment: Environment) -> LoadedModel:
    """Prepare one model. For an alias, it is the evidence model."""
    for supervisor in _supervisors(name, environment):
        return load_models(supervisor, [supervisor.roles.evidence])[0]
    raise InputError(f"{name} has no local model. `synapse-decisions models list` shows the names.")


def _supervisors(name: str, environment: Environment) -> list[Supervisor]:
    config, home = load_config(environment), Home(environment.home)
    if name not in config.providers:
        return [alone(find_model(name, home), environment)]
    return [
        Supervisor(alias, step, home.roles(step), environment)
        for alias, step in config.steps(name).items()
        if isinstance(step, LocalEntry | BuiltinEntry)
    ]


def alone(ref: ModelRef, environment: Environment) -> Supervisor:
    """A supervisor for one model, with default settings."""
    task = catalogue()[ref.catalogue_name].task if ref.catalogue_name else read_checkpoint(ref.folder).task
    roles = Roles(ref, ref, ref if task == "embedding" else None)
    return Supervisor(ref.folder.name, LocalSettings(), roles, environment)


def load_models(supervisor: Supervisor, refs: Sequence[ModelRef]) -> list[LoadedModel]:
    """Load models to prove that they work, and stop the worker again."""

    async def load() -> list[LoadedModel]:
        try:
            return [await supervisor.model(ref) for ref in refs]
        except CallFailed:
            raise ModelError(
                f"The worker stopped while loading. Check that {supervisor.python} is Python 3.11 or later, "
                "and that there is enough free memory."
            ) from None
        finally:
            supervisor.close()

    return asyncio.run(load())
