"""Strict access to a checkpoint's settings and tensors."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

import ml_dtypes  # noqa: F401  Teaches numpy the bfloat16 that some checkpoints hold.
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from synapse_decisions.core.errors import ModelError
from synapse_decisions_worker.adapter import LowRankUpdates

Floats = NDArray[np.float32]


class Tensors:
    """A model folder. It remembers which tensors were read, so that none can be ignored by accident."""

    def __init__(self, folder: Path, adapter: str | None = None) -> None:
        self.folder, self._adapter = folder, LowRankUpdates(adapter)
        try:
            file: Any = safe_open(folder / "model.safetensors", framework="np")
        except (OSError, SafetensorError) as error:
            self.refuse(f"model.safetensors cannot be read ({error})")
        self._file = file
        self.names = frozenset(file.keys())
        self._unread = set(self.names)

    def refuse(self, cause: str) -> NoReturn:
        raise ModelError(
            f"Cannot compile the model in {self.folder}: {cause}. "
            "If the folder is complete, run it with the torch backend instead (the [torch] extra)."
        )

    def settings(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except (OSError, ValueError) as error:
            self.refuse(f"{name} cannot be read ({error})")

    def check(self, name: str, *shape: int) -> str:
        """Account for a tensor without loading it."""
        if name not in self.names:
            self.refuse(f"tensor {name} is missing")
        stored = self._file.get_slice(name)
        if tuple(stored.get_shape()) != shape:
            self.refuse(
                f"tensor {name} has shape {tuple(stored.get_shape())}, but config.json implies {shape}"
            )
        if stored.get_dtype() not in ("F32", "F16", "BF16"):
            self.refuse(f"tensor {name} holds {stored.get_dtype()}, not F32, F16 or BF16")
        self._unread.discard(name)
        return name

    def read(self, name: str, *shape: int) -> Floats:
        values: Floats = self._file.get_tensor(self.check(name, *shape)).astype(np.float32, copy=False)
        if not np.isfinite(values).all():
            self.refuse(f"tensor {name} holds values that are not finite")
        return self._adapter.applied(name, values)

    def finish(self, unused: Iterable[str]) -> None:
        """Refuse a tensor that was neither read nor is known to play no part in the answer."""
        if unexplained := sorted(self._unread.difference(unused)):
            more = f" and {len(unexplained) - 5} more" if len(unexplained) > 5 else ""
            self.refuse(
                f"it holds tensors that the compiler does not know: {', '.join(unexplained[:5])}{more}"
            )
