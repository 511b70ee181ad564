"""A model's logits and hidden states for any pairs, computed once and kept outside the repository."""

import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from common import Pair, cache_dir
from tokenizers import Encoding

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.hashing import digest
from synapse_decisions.setup.pulling import pull_model
from synapse_decisions_worker.onnx_backend import OnnxModel
from synapse_decisions_worker.tokens import PairTokenizer

BATCH_TOKENS = 384


class Inference:
    def __init__(self, name: str) -> None:
        loaded = pull_model(name, Environment.read())
        self.relations, self._limit = loaded.checkpoint.relations(), loaded.checkpoint.max_tokens
        self._tokenizer = PairTokenizer(loaded.ref.folder)
        self._model = OnnxModel(loaded.ref.folder, loaded.graph_dir, 1)
        self._saved = sqlite3.connect(
            cache_dir("hidden") / f"{loaded.graph.sha256}.sqlite", isolation_level=None
        )
        self._saved.execute("PRAGMA synchronous = OFF")
        self._saved.execute("CREATE TABLE IF NOT EXISTS rows (key TEXT PRIMARY KEY, row BLOB)")

    def rows(self, pairs: Sequence[Pair]) -> list[np.ndarray | None]:
        """For each pair its logits, then its hidden state; or None if it is too long."""
        missing = [pair for pair in dict.fromkeys(pairs) if self._find(pair) is None]
        encoded = dict(zip(missing, self._tokenizer.encode(missing), strict=True))
        batches: list[list[Pair]] = []
        for pair in sorted(missing, key=lambda pair: len(encoded[pair])):
            if not batches or (len(batches[-1]) + 1) * len(encoded[pair]) > BATCH_TOKENS:
                batches.append([])
            batches[-1].append(pair)
        with ThreadPoolExecutor(usable_cores()) as pool:
            results = pool.map(self._compute, ([encoded[pair] for pair in batch] for batch in batches))
            for batch, rows in zip(batches, results, strict=True):
                self._saved.executemany(
                    "INSERT OR REPLACE INTO rows VALUES (?, ?)", zip(map(digest, batch), rows, strict=True)
                )
        return [np.frombuffer(row, np.float32) if (row := self._find(pair)[0]) else None for pair in pairs]

    def _find(self, pair: Pair) -> tuple[bytes] | None:
        return self._saved.execute("SELECT row FROM rows WHERE key = ?", (digest(pair),)).fetchone()

    def _compute(self, batch: Sequence[Encoding]) -> list[bytes]:
        if len(batch[0]) > self._limit:
            return [b""]
        outputs = self._model.with_hidden([one.ids for one in batch], [one.type_ids for one in batch])
        return [row.tobytes() for row in np.hstack(outputs).astype(np.float32)]
