"""The low-rank adapters (LoRA) with which the built-in models read typed questions as they are written.

`bench/adapters.py` trains them. A file holds `NAME.A` and `NAME.B` for each weight that gains `B @ A`.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.manifest import pin_file

ADAPTERS = Path(__file__).parent
SCALE = 0.4
"""An adapter was trained so that this times the log-odds of entailment is the logit of an answer."""


class ModelAdapter(NamedTuple):
    path: Path

    @property
    def sha256(self) -> str:
        return _sha256(self.path)


@cache
def _sha256(path: Path) -> str:
    return pin_file(path).sha256


@cache
def adapter_for(manifest_sha256: str) -> ModelAdapter | None:
    """A model of your own has none."""
    paths = (
        path
        for path in ADAPTERS.glob("*.safetensors")
        if catalogue()[path.stem].manifest.sha256 == manifest_sha256
    )
    return next(map(ModelAdapter, paths), None)
