"""Keeping a worker alive and its models loaded. Every start checks every hash again."""

import asyncio
import shlex
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec import UNSET

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.machine import cpu_features, usable_cores
from synapse_decisions.config.schema import LOCAL_FAST, LocalEntry, LocalSettings
from synapse_decisions.core.errors import ConfigError, ModelError, SynapseError, missing_extra
from synapse_decisions.models import compiler
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.checkpoint import Checkpoint, Task, read_checkpoint
from synapse_decisions.models.graphs import Graph, Recipe, verify_graph
from synapse_decisions.models.home import Home, ModelRef, Roles
from synapse_decisions.models.jobs import Compile, Download, run_job
from synapse_decisions.models.launch import interpreter_sha256, start_message, unusable_device
from synapse_decisions.models.manifest import Manifest, read_manifest, require_weights, verify_folder
from synapse_decisions.providers.local.clock import Clock
from synapse_decisions.providers.local.process import WorkerError, WorkerProcess

LOAD_LIMIT_S = 120


@dataclass(frozen=True, slots=True, eq=False)
class LoadedModel:
    """A checked model, and the worker that holds it."""

    ref: ModelRef
    manifest: Manifest
    checkpoint: Checkpoint
    runtime: str
    graph: Graph | None
    graph_dir: Path | None
    worker: WorkerProcess


class Supervisor:
    def __init__(self, alias: str, entry: LocalSettings, roles: Roles, environment: Environment) -> None:
        self._alias, self._entry, self._offline = alias, entry, environment.offline
        self._home = Home(environment.home)
        self.roles = roles
        self.threads = entry.threads or usable_cores()
        self.python = entry.python if isinstance(entry, LocalEntry) else sys.executable
        self.python_sha256: str | None = None
        self.clock = Clock()
        self._worker: WorkerProcess | None = None
        self._loads: dict[ModelRef, asyncio.Task[LoadedModel]] = {}
        self._loading = asyncio.Lock()
        self._scratch: str | None = None

    async def model(self, ref: ModelRef) -> LoadedModel:
        """The model in a live worker. Callers share one load, which none of them can cancel."""
        load = self._loads.get(ref)
        if load is not None and load.done():
            if not load.cancelled() and load.exception() is None and load.result().worker.alive:
                return load.result()
            load = None
        if load is None:
            load = self._loads[ref] = asyncio.create_task(self._load_locked(ref))
            load.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(load)

    def close(self) -> None:
        if self._worker:
            self._worker.kill("was closed")
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    async def _load_locked(self, ref: ModelRef) -> LoadedModel:
        with self.clock.paused():
            async with self._loading:
                return await self._load(ref)

    async def _load(self, ref: ModelRef) -> LoadedModel:
        await self._fetch(ref)
        manifest, _ = read_manifest(ref.folder, ref.manifest_sha256)
        worker = await self._live_worker()
        # The worker imports its libraries while the files are hashed. It reads none until they pass.
        if self._entry.backend != "torch":
            worker.send({"op": "runtime", "backend": "onnx"})
        weights = {name for name in manifest.files if name.endswith(".safetensors")}
        await asyncio.to_thread(verify_folder, ref.folder, manifest, weights)

        async def verify_weights() -> None:
            await asyncio.to_thread(verify_folder, ref.folder, manifest, manifest.files.keys() - weights)

        require_weights(ref.folder, manifest.files)
        checkpoint = read_checkpoint(ref.folder)
        task: Task = "embedding" if ref == self.roles.embedding else "nli"
        if task == "nli":
            checkpoint.relations()
        elif checkpoint.task == "nli":
            raise ConfigError(f"{ref.folder} is a classifier. Name a sentence encoder as `embedding_model`.")
        backend = self._backend(ref.folder, checkpoint, task)
        runtime = await self._runtime(worker, backend, checkpoint)
        adapter = ref.adapter and str(ref.adapter.path)
        named = {"model": ref.name, "model_dir": str(ref.folder), "adapter": adapter}
        tokenizer = worker.send({"op": "load_tokenizer", **named})
        graph = graph_dir = None
        if backend == "torch":
            await self._check_device(worker)
            await verify_weights()
        else:
            recipe = Recipe(
                ref.manifest_sha256,
                task,
                compiler.VERSION,
                runtime,
                cpu_features(),
                self._entry.precision,
                ref.adapter.sha256 if ref.adapter else UNSET,
            )
            graph_dir = await self._compiled(ref, recipe, verify_weights)
            graph = await asyncio.to_thread(verify_graph, graph_dir)
        load = {"op": "load", "backend": backend, "graph_dir": str(graph_dir), "device": self._entry.device}
        loading = worker.send(
            load | named | {"probes": list(ref.probes.values()), "half": self._entry.is_half}
        )
        if graph:  # A graph loads without the checkpoint, whose word embeddings are read only once it runs.
            await verify_weights()
        try:
            await self._setup(worker, tokenizer)
            await self._setup(worker, loading)
        except WorkerError as error:
            raise ModelError(
                f"The worker cannot load {ref.folder}: {error.words}. Check the model's files."
            ) from None
        return LoadedModel(ref, manifest, checkpoint, runtime, graph, graph_dir, worker)

    async def _fetch(self, ref: ModelRef) -> None:
        if ref.catalogue_name is None or ref.folder.exists():
            return
        from synapse_decisions.models.download import is_cached

        if self._offline and not is_cached(catalogue()[ref.catalogue_name].manifest):
            fast = self._home.roles(LOCAL_FAST)
            has_fast = (
                self._alias == "local"
                and ref.folder not in [one.folder for one in fast.all()]
                and fast.evidence.folder.exists()
            )
            raise ModelError(
                f"The model {ref.catalogue_name} is neither installed nor in the Hugging Face cache, and "
                "offline mode forbids a download. "
                f"Run `synapse-decisions models pull {self._alias}`, or `models import` a copy."
                + (" Or use the provider local-fast, whose smaller models are here." if has_fast else "")
            )
        self._home.require_writable(self._home.models)
        await run_job(Download(ref.catalogue_name, str(ref.folder), self._offline))

    async def _live_worker(self) -> WorkerProcess:
        if self._worker is None or not self._worker.alive:
            pinned = self._entry.python_sha256 if isinstance(self._entry, LocalEntry) else None
            self.python_sha256 = interpreter_sha256(self.python, pinned)
            self._worker = await WorkerProcess.spawn(self.python)
            # The sandbox is fixed at the start, so it must cover models that are fetched later.
            reads = [ref.folder for ref in self.roles.all()]  # Each may be a link to another disk.
            reads += [self._home.models for ref in self.roles.all() if ref.catalogue_name]
            reads += [ref.adapter.path for ref in self.roles.all() if ref.adapter]
            reads += [self._home.compiled, self._graph_root()]
            needs = {"torch": self._may_need_torch(), "cuda": self._entry.device != "cpu"}
            self._worker.send(start_message(self.python, reads, threads=self.threads, **needs))
        return self._worker

    def _may_need_torch(self) -> bool:
        for ref in {self.roles.evidence, self.roles.questions}:
            with suppress(SynapseError):  # A missing or damaged model is reported when it is loaded.
                if self._backend(ref.folder, read_checkpoint(ref.folder), "nli") == "torch":
                    return True
        return self._entry.backend == "torch" or self._entry.device != "cpu"

    def _graph_root(self) -> Path:
        """Where new graphs go. With a read-only home, that is a temporary folder of this process."""
        if self._home.make_writable(self._home.compiled):
            return self._home.compiled
        try:
            # A TemporaryDirectory would also be removed when a forked child exits.
            self._scratch = self._scratch or tempfile.mkdtemp(prefix="synapse-graphs-")
        except OSError:
            return self._home.compiled
        return Path(self._scratch)

    async def _compiled(
        self, ref: ModelRef, recipe: Recipe, verify_weights: Callable[[], Awaitable[None]]
    ) -> Path:
        folder = self._home.compiled / recipe.folder_name
        if not folder.exists():
            folder = self._graph_root() / recipe.folder_name
        if not folder.exists():
            await verify_weights()
            await run_job(
                Compile(
                    str(ref.folder), str(folder), recipe, self.python, ref.adapter and str(ref.adapter.path)
                )
            )
        return folder

    def _backend(self, folder: Path, checkpoint: Checkpoint, task: Task) -> Literal["onnx", "torch"]:
        entry = self._entry
        if task == "embedding" or entry.backend == "onnx":
            return "onnx"
        compiles = checkpoint.compiles and (folder / "model.safetensors").exists()
        return "onnx" if entry.backend == "auto" and entry.device == "cpu" and compiles else "torch"

    async def _runtime(self, worker: WorkerProcess, backend: str, checkpoint: Checkpoint) -> str:
        try:
            return str(await self._setup(worker, worker.send({"op": "runtime", "backend": backend})))
        except WorkerError as error:
            if backend == "torch" and error.words.startswith("ModuleNotFoundError"):
                purpose = f"Running this {checkpoint.model_type[:60]} model"
                if self.python == sys.executable:
                    raise missing_extra("torch", purpose) from None
                install = f"{shlex.quote(self.python)} -m pip install torch transformers sentencepiece"
                raise ConfigError(
                    f"{purpose} needs torch in the worker's virtualenv. Run: {install}"
                ) from None
            raise ConfigError(
                f"The worker's interpreter {self.python} cannot import its libraries ({error.words}). "
                "It runs isolated, so install them in its own virtualenv: "
                "see config-examples/worker-requirements.txt."
            ) from None

    async def _check_device(self, worker: WorkerProcess) -> None:
        if (device := self._entry.device) != "cpu":
            try:
                await self._setup(worker, worker.send({"op": "device", "device": device}))
            except WorkerError as error:
                raise unusable_device(device, error.words) from None

    @staticmethod
    async def _setup(worker: WorkerProcess, reply: asyncio.Future[Any]) -> Any:
        await asyncio.wait([reply], timeout=LOAD_LIMIT_S)
        if not reply.done():
            worker.kill(f"took over {LOAD_LIMIT_S} s to load, and was killed", "timeout")
        return reply.result()
