"""Run a compiled graph with ONNX Runtime."""

import json
import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from synapse_decisions_worker.hidden import Floats, hidden_states

_CROWD_LINGERS_S = 0.02
"""Batches that end together are followed by more, and the first of those is not really alone."""
_PAYBACK = 8
"""A second session is opened once calls have overlapped for this many times as long as the first took."""


class WordTable:
    """The word embeddings, read row by row from model.safetensors.

    The table is most of a checkpoint. Reading rows, unlike mapping them, keeps it out of the worker's memory.
    """

    def __init__(self, path: Path, tensor: str) -> None:
        self._file = path.open("rb")
        weakref.finalize(self, self._file.close)
        header_bytes = int.from_bytes(self._file.read(8), "little")
        entry = json.loads(self._file.read(header_bytes))[tensor]
        start, end = entry["data_offsets"]
        self._dtype = entry["dtype"]
        self._rows = entry["shape"][0]
        self._row_bytes = (end - start) // self._rows
        self._start = 8 + header_bytes + start

    def __getitem__(self, ids: list[int]) -> Floats:
        if min(ids) < 0 or max(ids) >= self._rows:
            raise ValueError("The tokenizer gave an id that is not in the model's vocabulary.")
        file, size = self._file.fileno(), self._row_bytes
        stored = b"".join([os.pread(file, size, self._start + token * size) for token in ids])
        if self._dtype == "BF16":
            values = (np.frombuffer(stored, "<u2").astype(np.uint32) << 16).view(np.float32)
        else:
            values = np.frombuffer(stored, "<f2" if self._dtype == "F16" else "<f4").astype(np.float32)
        return values.reshape(len(ids), -1)


def _open_session(graph_dir: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The compiler has already fused and folded, so the optimiser would only slow the start.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # It pays only where shapes repeat.
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph_dir / "graph.onnx", options, ["CPUExecutionProvider"])


class OnnxModel:
    """A compiled model. `run` may be called from several threads at once.

    A lone call is spread over all cores. Calls that overlap get a core each, which is a tenth faster than
    taking turns. That takes a second session and copy of the weights, which small jobs do without.
    """

    def __init__(self, model_dir: Path, graph_dir: Path, threads: int) -> None:
        onnxruntime.disable_telemetry_events()
        self._graph_dir = graph_dir
        started = time.monotonic()
        self._all_cores = _open_session(graph_dir, threads)
        self._opening_s = time.monotonic() - started
        self._one_core = self._all_cores if threads == 1 else None
        self._lock, self._turn = threading.Lock(), threading.Lock()
        self._running = 0
        self._crowded_until = self._crowded_s = 0.0
        self._model_dir = model_dir

    @cached_property
    def _words(self) -> WordTable:
        """The first run opens it, since the host hashes that file while the graph loads."""
        tensor = self._all_cores.get_modelmeta().custom_metadata_map["word_tensor"]
        return WordTable(self._model_dir / "model.safetensors", tensor)

    def run(self, ids: list[list[int]], type_ids: list[list[int]]) -> Floats:
        """Logits, or unit vectors, for unpadded sequences."""
        return self.outputs(ids, type_ids)[0]

    def with_hidden(self, ids: list[list[int]], type_ids: list[list[int]]) -> tuple[Floats, Floats]:
        logits, first, tokens = self.outputs(ids, type_ids)
        return logits, hidden_states(first, tokens, type_ids)

    def outputs(self, ids: list[list[int]], type_ids: list[list[int]]) -> list[Floats]:
        lengths = np.array([len(sequence) for sequence in ids])
        rows: dict[int, int] = {}
        word_rows = [rows.setdefault(token, len(rows)) for token in chain.from_iterable(ids)]
        feeds: dict[str, Any] = {
            "words": self._words[list(rows)],
            "word_rows": np.array(word_rows, np.int64),
            "type_ids": np.fromiter(chain.from_iterable(type_ids), np.int64),
            "mask": (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64),
        }
        with self._session() as session:
            results: list[Floats] = session.run(None, feeds)
        return results

    @contextmanager
    def _session(self) -> Iterator[onnxruntime.InferenceSession]:
        with self._lock:
            started = time.monotonic()
            crowded = self._running > 0 or started < self._crowded_until
            if crowded and self._one_core is None and self._crowded_s > _PAYBACK * self._opening_s:
                self._one_core = _open_session(self._graph_dir, threads=1)
            self._running += 1
        try:
            if crowded and self._one_core:
                yield self._one_core
            else:
                with self._turn:
                    yield self._all_cores
        finally:
            with self._lock:
                self._running -= 1
                self._crowded_s += crowded * (time.monotonic() - started)
                if self._running:
                    self._crowded_until = time.monotonic() + _CROWD_LINGERS_S
