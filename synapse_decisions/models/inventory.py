"""What is in the catalogue and the home, and whether it is intact."""

from pathlib import Path

from msgspec import Struct

from synapse_decisions.core.errors import IntegrityError
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.graphs import verify_graph
from synapse_decisions.models.home import Home
from synapse_decisions.models.manifest import MANIFEST, Manifest, compare, read_manifest


class ModelListing(Struct, frozen=True):
    name: str
    installed: bool
    use: str
    repository: str
    revision: str
    license: str
    training_data: str
    bytes: int


class Verification(Struct, frozen=True):
    folder: str
    intact: bool
    changed: list[str] = []
    missing: list[str] = []
    extra: list[str] = []
    error: str | None = None


def list_models(home: Home) -> list[ModelListing]:
    def listing(name: str, manifest: Manifest, use: str, training_data: str) -> ModelListing:
        size = sum(pin.bytes for pin in manifest.files.values())
        origin = (manifest.repository, manifest.revision, manifest.license)
        return ModelListing(name, (home.models / name).exists(), use, *origin, training_data, size)

    listings = [listing(name, m.manifest, m.use, m.training_data) for name, m in catalogue().items()]
    for folder in home.installed():
        if folder.name not in catalogue():
            try:
                listings.append(listing(folder.name, read_manifest(folder)[0], "Imported", "Unknown."))
            except IntegrityError as error:
                listings.append(
                    ModelListing(folder.name, True, f"Damaged: {error}", "", "", "unknown", "Unknown.", 0)
                )
    return listings


def verify_model(folder: Path, home: Home) -> list[Verification]:
    """Hash a model's files against its manifest, and then each graph that was compiled from it."""
    known = catalogue().get(folder.name) if folder.parent == home.models else None
    try:
        manifest, sha256 = read_manifest(folder, known.manifest.sha256 if known else None)
        found = compare(folder, manifest.files, beside=MANIFEST)
    except IntegrityError as error:
        return [Verification(str(folder), False, error=str(error))]
    results = [Verification(str(folder), not found, found.changed, found.missing, found.extra)]
    for graph_dir in sorted(home.compiled.glob(f"{sha256[:12]}-*")):
        try:
            verify_graph(graph_dir)
            results.append(Verification(str(graph_dir), True))
        except IntegrityError as error:
            results.append(Verification(str(graph_dir), False, error=str(error)))
    return results
