"""Where models and compiled graphs live. Nothing in the home records its own path, so it can be moved."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from synapse_decisions.config.environment import HOME_VARIABLE
from synapse_decisions.config.schema import BuiltinEntry, LocalEntry
from synapse_decisions.core.errors import InputError, ModelError
from synapse_decisions.models.adapters import ModelAdapter, adapter_for
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.linear_probes import linear_probes


@dataclass(frozen=True, slots=True)
class ModelRef:
    """A model folder, and the hash that its manifest must have."""

    folder: Path
    manifest_sha256: str
    catalogue_name: str | None = None
    """Set when the folder may be downloaded if it is missing."""
    adapter: ModelAdapter | None = None

    @property
    def name(self) -> str:
        """What the worker knows it by. One checkpoint may be loaded both with its adapter and without."""
        return self.manifest_sha256 + "+adapter" * bool(self.adapter)

    @property
    def probes(self) -> dict[str, str]:
        """The linear probes were fitted to the hidden states of the checkpoint as it comes."""
        return {} if self.adapter else linear_probes(self.manifest_sha256)

    def for_questions(self) -> "ModelRef":
        return replace(self, adapter=adapter_for(self.manifest_sha256))


@dataclass(frozen=True, slots=True)
class Roles:
    evidence: ModelRef
    questions: ModelRef
    embedding: ModelRef | None

    def all(self) -> list[ModelRef]:
        return [ref for ref in dict.fromkeys((self.evidence, self.questions, self.embedding)) if ref]


@dataclass(frozen=True, slots=True)
class Home:
    root: Path

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def compiled(self) -> Path:
        return self.root / "compiled"

    def folder(self, name: str) -> Path:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
            raise InputError(
                f"{name!r} cannot name a model. Use letters, digits, dots, dashes and underscores."
            )
        return self.models / name

    def installed(self) -> list[Path]:
        return sorted(folder for folder in self.models.glob("[!.]*") if folder.is_dir())

    def from_catalogue(self, name: str) -> ModelRef:
        return ModelRef(self.folder(name), catalogue()[name].manifest.sha256, name)

    def roles(self, entry: LocalEntry | BuiltinEntry) -> Roles:
        if isinstance(entry, BuiltinEntry):
            first, second, third = map(
                self.from_catalogue, (entry.evidence, entry.questions, entry.embedding)
            )
            return Roles(first, second.for_questions(), third)
        evidence = ModelRef(Path(entry.model_dir), entry.manifest_sha256)
        questions, embedding = (
            ModelRef(Path(pin.model_dir), pin.manifest_sha256) if pin else None
            for pin in (entry.questions_model, entry.embedding_model)
        )
        return Roles(evidence, (questions or evidence).for_questions(), embedding)

    def make_writable(self, folder: Path) -> bool:
        """Create one of the home's folders, and say whether files can be added to it."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
        except OSError:
            return False
        return os.access(folder, os.W_OK)

    def require_writable(self, folder: Path) -> None:
        if not self.make_writable(folder):
            raise ModelError(
                f"Cannot write to {folder}. Point {HOME_VARIABLE} at a folder that you can write to."
            )


@contextmanager
def installing(target: Path) -> Iterator[Path | None]:
    """Build a folder under a hidden name, and rename it when whole. It yields None if the target exists.

    A lock keeps two processes from doing the same work, and lets each clear what a killed one left.
    """
    import shutil

    from filelock import FileLock

    staging = target.with_name(f".{target.name}.partial")
    with FileLock(target.with_name(f".{target.name}.lock"), mode=0o600):
        shutil.rmtree(staging, ignore_errors=True)
        if target.exists():
            yield None
            return
        staging.mkdir(mode=0o700)
        try:
            yield staging
            for path in filter(Path.is_file, staging.rglob("*")):
                with path.open("rb") as file:
                    os.fsync(file.fileno())
            staging.rename(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
