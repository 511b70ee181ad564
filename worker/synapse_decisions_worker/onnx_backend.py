"""Run a compiled graph with ONNX Runtime."""

import json
import os
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class WordTable:
    """The word embeddings, read row by row from model.safetensors.

    The table is most of a checkpoint. Reading rows, unlike mapping them, keeps it out of the worker's memory.
    """

    def __init__(self, path: Path, tensor: str) -> None:
        self._file = path.open("rb")
        header_bytes = int.from_bytes(self._file.read(8), "little")
        entry = json.loads(self._file.read(header_bytes))[tensor]
        start, end = entry["data_offsets"]
        self._dtype = entry["dtype"]
        self._rows = entry["shape"][0]
        self._row_bytes = (end - start) // self._rows
        self._start = 8 + header_bytes + start

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    def __getitem__(self, ids: list[int]) -> Floats:
        if min(ids) < 0 or max(ids) >= self._rows:
            raise ValueError("The tokenizer gave an id that is not in the model's vocabulary.")
        file, size = self._file.fileno(), self._row_bytes
        rows = {token: os.pread(file, size, self._start + token * size) for token in set(ids)}
        stored = b"".join([rows[token] for token in ids])
        if self._dtype == "BF16":
            values = (np.frombuffer(stored, "<u2").astype(np.uint32) << 16).view(np.float32)
        else:
            values = np.frombuffer(stored, "<f2" if self._dtype == "F16" else "<f4").astype(np.float32)
        return values.reshape(len(ids), -1)


class OnnxModel:
    """A compiled model. `run` may be called from several threads at once."""

    def __init__(self, model_dir: Path, graph_dir: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        # The compiler has already fused and folded, so the optimiser would only slow the start.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            graph_dir / "graph.onnx", options, ["CPUExecutionProvider"]
        )
        tensor = self._session.get_modelmeta().custom_metadata_map["word_tensor"]
        self._words = WordTable(model_dir / "model.safetensors", tensor)

    def run(self, ids: list[list[int]], type_ids: list[list[int]]) -> Floats:
        """Logits, or unit vectors, for unpadded sequences."""
        return self.outputs(ids, type_ids)[0]

    def outputs(self, ids: list[list[int]], type_ids: list[list[int]]) -> list[Floats]:
        lengths = np.array([len(sequence) for sequence in ids])
        feeds: dict[str, Any] = {
            "words": self._words[list(chain.from_iterable(ids))],
            "type_ids": np.fromiter(chain.from_iterable(type_ids), np.int64),
            "mask": (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64),
        }
        results: list[Floats] = self._session.run(None, feeds)
        return results
