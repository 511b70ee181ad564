"""The one place that reads environment variables."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.errors import ConfigError

CONFIG_VARIABLE = "SYNAPSE_DECISION_CONFIG"
HOME_VARIABLE = "SYNAPSE_DECISION_HOME"
SERVER_KEY_VARIABLE = "SYNAPSE_DECISION_SERVER_KEY"
_DOWNLOAD_PREFIXES = ("HF_", "HUGGINGFACE_", "SSL_", "LC_", "XDG_", "PYTHON")
_DOWNLOAD_NAMES = {"HOME", "PATH", "LANG", "TERM", "TMPDIR", "LD_LIBRARY_PATH", "REQUESTS_CA_BUNDLE"}


@dataclass(frozen=True, slots=True)
class Environment:
    home: Path
    """Where models, compiled graphs and the store live."""
    config_path: Path | None
    workspaces: tuple[Path, ...]
    """Folders that may hold other people's files, so the provider file must lie outside them."""
    offline: bool

    @property
    def index_folder(self) -> Path:
        return self.home / "indexes"

    @classmethod
    def read(cls, *, offline: bool = False, workspace: str | os.PathLike[str] | None = None) -> Self:
        root = Path(workspace).resolve() if workspace else _git_work_tree()
        return cls(
            home=_path(HOME_VARIABLE) or _platform_home(),
            config_path=_path(CONFIG_VARIABLE),
            workspaces=(root,) if root else (),
            offline=offline,
        )


def read_secret(variable: str) -> str | None:
    """The value of a variable that the owner named, or None if it is unset or empty."""
    return os.environ.get(variable) or None


def limit_library_threads() -> None:
    """Cap numpy and scikit-learn, which would start a thread for each host core, whatever the quota."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, os.environ.get("OMP_NUM_THREADS") or str(usable_cores()))


def download_variables() -> dict[str, str]:
    """What the process that downloads and compiles inherits: network settings, and no provider key."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in _DOWNLOAD_NAMES or name.startswith(_DOWNLOAD_PREFIXES) or name.upper().endswith("_PROXY")
    }
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_VERBOSITY": "error"}
    # Idle BLAS threads spin, which makes a compile several times slower on a busy machine.
    return kept | quiet | {"OPENBLAS_NUM_THREADS": "1"}


def loader_variables(python: str) -> dict[str, str]:
    """The LD_LIBRARY_PATH folders inside a Python installation. Some builds need them to find libpython."""
    installations = {Path(sys.base_prefix).resolve(), Path(python).resolve().parent.parent}
    named = (
        Path(os.path.realpath(name)) for name in os.environ.get("LD_LIBRARY_PATH", "").split(":") if name
    )
    own = [
        str(folder) for folder in named if folder.parent in installations and folder.name in ("lib", "lib64")
    ]
    return {"LD_LIBRARY_PATH": ":".join(own)} if own else {}


def _path(variable: str) -> Path | None:
    value = os.environ.get(variable)
    try:
        return Path(value).expanduser().absolute() if value else None
    except (RuntimeError, OSError):
        raise ConfigError(
            f"{variable} names a place that cannot be found. Give it an absolute path."
        ) from None


def _platform_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("synapse-decisions")


def _git_work_tree() -> Path | None:
    try:
        here = Path.cwd()
    except FileNotFoundError:
        return None
    root = next((folder for folder in (here, *here.parents) if os.path.lexists(folder / ".git")), None)
    return None if root == Path.home().resolve() else root
