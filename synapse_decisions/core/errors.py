"""Mistakes that someone has to fix. A message names the cause and the fix, never a key or judged text."""

from importlib.util import find_spec


class SynapseError(Exception):
    """The base of every error that the command line reports with exit status 2."""


class InputError(SynapseError):
    """A request, question or input file is malformed, or past a stated limit."""


class ConfigError(SynapseError):
    """The provider file or the installation cannot be used as it stands."""


class ConsentError(SynapseError):
    """The owner has not agreed to this text leaving the machine."""


class IntegrityError(SynapseError):
    """A file differs from the hash that pins it."""


class ModelError(SynapseError):
    """A model cannot be fetched, compiled or loaded."""


class StoreError(SynapseError):
    """The store cannot be opened, read or written."""


def missing_extra(extra: str, purpose: str) -> ConfigError:
    return ConfigError(
        f"{purpose} needs the [{extra}] extra. In the project's folder: pip install '.[{extra}]'"
    )


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise missing_extra(extra, purpose)
