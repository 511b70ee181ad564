"""Answering the host's frames. The first must be `start`; `load`, `count`, `score` and `embed` follow."""

import importlib
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from synapse_decisions_worker import frames, libraries, lifetime, sandbox

Message = dict[str, Any]
_LIBRARIES = {"onnx": ("onnxruntime", "tokenizers"), "torch": ("torch", "transformers", "tokenizers")}


class Service:
    def __init__(self, host_pid: int) -> None:
        self._host_pid = host_pid
        # Frames get a descriptor of their own, so that a library's stray print cannot garble one.
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._output_lock = threading.Lock()
        self._threads = 0
        self._tokenizers: dict[str, Any] = {}
        self._models: dict[str, Any] = {}
        self._probes: dict[str, Any] = {}

    def serve(self) -> None:
        first = frames.read(sys.stdin.buffer)
        if first is None or first.get("op") != "start":
            return
        self._answer(first)
        if not self._threads:
            return
        with ThreadPoolExecutor(self._threads) as pool:
            while (message := frames.read(sys.stdin.buffer)) is not None:
                if message.get("op") in ("score", "embed"):
                    pool.submit(self._answer, message)
                else:
                    self._answer(message)

    def _answer(self, message: Message) -> None:
        reply = {name: message.get(name) for name in ("id", "model", "rubric")}
        try:
            frame = frames.encode(reply | {"result": getattr(self, f"do_{message['op']}")(message)})
        except Exception as error:  # noqa: BLE001 - every request gets a reply
            # An exception's own words could quote the text being judged.
            words = "" if "pairs" in message else f": {str(error)[:500]}"
            frame = frames.encode(reply | {"error": type(error).__name__ + words})
        with self._output_lock:
            self._output.write(frame)
            self._output.flush()

    def do_start(self, message: Message) -> None:
        packages = libraries.admit(message["packages"], torch=message["torch"])
        sandbox.confine([*message["reads"], *packages], cuda=message["cuda"])
        lifetime.exit_with(self._host_pid)
        self._threads = message["threads"]

    def do_runtime(self, message: Message) -> str:
        """Import a backend's libraries, and name their versions."""
        names = _LIBRARIES[message["backend"]]
        return ", ".join(f"{name} {importlib.import_module(name).__version__}" for name in names)

    def do_device(self, message: Message) -> str:
        from synapse_decisions_worker.torch_backend import device_name

        return device_name(message["device"])

    def do_attempts(self, message: Message) -> dict[str, bool]:
        return sandbox.attempts(Path(message["outside"]))

    def do_load_tokenizer(self, message: Message) -> None:
        from synapse_decisions_worker.tokens import PairTokenizer

        self._tokenizers[message["model"]] = PairTokenizer(Path(message["model_dir"]))

    def do_load(self, message: Message) -> None:
        name, model_dir = message["model"], Path(message["model_dir"])
        if probes := message.get("probes"):
            from synapse_decisions_worker.hidden import Probes

            self._probes[name] = Probes(probes)
        if message["backend"] == "onnx":
            from synapse_decisions_worker.onnx_backend import OnnxModel

            self._models[name] = OnnxModel(model_dir, Path(message["graph_dir"]), self._threads)
        else:
            from synapse_decisions_worker.torch_backend import TorchModel

            self._models[name] = TorchModel(
                model_dir,
                message["device"],
                self._threads,
                message.get("adapter"),
                half=message.get("half", False),
            )

    def do_count(self, message: Message) -> Any:
        return self._tokenizers[message["model"]].measure(list(map(tuple, message["pairs"])))

    def do_score(self, message: Message) -> Any:
        tokens = [self._tokenizers[message["model"]].take(tuple(pair)) for pair in message["pairs"]]
        ids, type_ids = [one[0] for one in tokens], [one[1] for one in tokens]
        model, probes = self._models[message["model"]], self._probes.get(message["model"])
        return (
            probes.beside(*model.with_hidden(ids, type_ids)) if probes else model.run(ids, type_ids)
        ).tolist()

    do_embed = do_score


def main(host_pid: int) -> None:
    Service(host_pid).serve()
    os._exit(0)  # Nothing is left to save, and the libraries are slow to unwind.
