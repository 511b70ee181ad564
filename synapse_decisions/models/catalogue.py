"""The models that the package knows, with the hashes that their downloads must have."""

from functools import cache
from pathlib import Path

import msgspec

from synapse_decisions.models.checkpoint import Task
from synapse_decisions.models.manifest import Manifest


class CatalogueModel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    task: Task
    use: str
    training_data: str
    """What it was trained on, and under which terms: these can be stricter than the licence."""
    manifest: Manifest
    english_only: bool = False


@cache
def catalogue() -> dict[str, CatalogueModel]:
    data = Path(__file__).with_name("catalogue.json").read_bytes()
    return msgspec.json.decode(data, type=dict[str, CatalogueModel])


@cache
def is_english_only(manifest_sha256: str) -> bool:
    return any(
        model.english_only and model.manifest.sha256 == manifest_sha256 for model in catalogue().values()
    )
