"""Compiled graphs, and the owner-private records that bind each to what it was made from and on."""

import os
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from synapse_decisions.config.files import read_bounded, write_file
from synapse_decisions.core.errors import IntegrityError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.values import decode_stored
from synapse_decisions.models.checkpoint import Task
from synapse_decisions.models.manifest import FilePin, compare, pin_folder

RECORD = "record.json"


class Recipe(Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that a graph depends on. When any of it changes, so does the graph's folder."""

    manifest_sha256: str
    task: Task
    compiler: int
    runtime: str
    cpu: str
    precision: Literal["int8", "fp32"]
    """The precision to try first."""
    adapter_sha256: str | UnsetType = UNSET

    @property
    def folder_name(self) -> str:
        return f"{self.manifest_sha256[:12]}-{digest(self)[:20]}"


class Graph(Struct, frozen=True, forbid_unknown_fields=True):
    recipe: Recipe
    precision: str
    """The precision that passed the fidelity check."""
    label_agreement: float
    mean_shift: float
    files: dict[str, FilePin]

    @property
    def sha256(self) -> str:
        return digest(self.files)


class _Record(Struct, frozen=True, forbid_unknown_fields=True):
    schema: Literal["synapse.compile-record/1"]
    graph: Graph
    checksum: str


def write_record(folder: Path, recipe: Recipe, precision: str, agreement: float, shift: float) -> None:
    graph = Graph(recipe, precision, agreement, shift, pin_folder(folder))
    record = _Record("synapse.compile-record/1", graph, digest(graph))
    write_file(folder / RECORD, msgspec.json.format(msgspec.json.encode(record)))


def verify_graph(folder: Path) -> Graph:
    """Check a compiled folder's record, and hash every file against it."""
    fix = "Delete that folder, and the model will be compiled again."
    unreadable = IntegrityError(f"The compile record in {folder} is missing or unreadable. {fix}")
    try:
        data, status = read_bounded(folder / RECORD, 64 * 1024, IntegrityError)
    except IntegrityError:
        raise unreadable from None
    if (record := decode_stored(data, _Record, str(folder / RECORD))) is None:
        raise unreadable
    if status.st_uid not in (os.geteuid(), 0) or status.st_mode & 0o022:
        raise IntegrityError(f"Another user could have written the compile record in {folder}. {fix}")
    if record.checksum != digest(record.graph) or record.graph.recipe.folder_name != folder.name:
        raise IntegrityError(f"The compile record in {folder} was changed. {fix}")
    if differences := compare(folder, record.graph.files, beside=RECORD):
        raise IntegrityError(f"The compiled graph in {folder} was changed ({differences}). {fix}")
    return record.graph
