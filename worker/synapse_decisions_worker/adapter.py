"""Merging an adapter into a checkpoint's weights, for the compiler and for the torch backend."""

import numpy as np
from safetensors.numpy import load_file

from synapse_decisions_worker.hidden import Floats


class LowRankUpdates:
    def __init__(self, path: str | None) -> None:
        self._factors = load_file(path) if path else {}

    def applied(self, name: str, weight: Floats) -> Floats:
        """The weight, with its update if it has one."""
        if f"{name}.A" not in self._factors:
            return weight
        left, right = (self._factors[f"{name}.{side}"].astype(np.float32) for side in "BA")
        return weight + left @ right
