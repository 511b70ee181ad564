"""Model folders: integrity, imports, downloads and moving the home."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import pytest
from places import USER_HOME
from processes import workers
from tiny import pinned, write_checkpoint

from synapse_decisions import DecisionPort, IntegrityError, ModelError
from synapse_decisions.config.environment import download_variables
from synapse_decisions.models import compiler
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.home import Home, ModelRef, Roles
from synapse_decisions.models.importing import import_model
from synapse_decisions.models.manifest import pin_file, read_manifest, verify_folder
from synapse_decisions.providers.local import supervisor


def classify():
    with DecisionPort.open(offline=True) as port:
        return port.classify("source", "claim")


def flip(path, position=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if position is None else position] ^= 1
    path.write_bytes(data)


@pytest.fixture
def own(home, tiny_home, tiny_entry, configure):
    """A compiled model that a test may damage."""
    configure({"tiny": tiny_entry})
    classify()
    (home / "compiled").unlink()
    folder = shutil.copytree(tiny_home.folder("tiny"), home / "models" / "tiny")
    for graph in tiny_home.compiled.glob(f"{tiny_entry['manifest_sha256'][:12]}-*"):
        if json.loads((graph / "record.json").read_text())["graph"]["recipe"]["precision"] == "fp32":
            shutil.copytree(graph, home / "compiled" / graph.name)
    configure({"tiny": tiny_entry | pinned(folder)})
    return folder


def test_a_flipped_byte_in_any_file_is_refused(own, home):
    files = [*own.iterdir(), *home.glob("compiled/*/*")]
    assert {"manifest.json", "model.safetensors", "tokenizer.json", "graph.onnx", "record.json"} <= {
        f.name for f in files
    }
    for path in files:
        flip(path)
        with pytest.raises(IntegrityError):
            classify()
        flip(path)
    assert classify().judged


def test_files_are_checked_again_when_the_worker_restarts(own):
    with DecisionPort.open() as port:
        port.classify("source", "claim")
        flip(own / "tokenizer.json")
        workers()[0].kill()
        with pytest.raises(IntegrityError, match=r"tokenizer\.json"):
            port.classify("source", "claim")


def test_a_wrong_interpreter_hash_is_refused(configure, tiny_entry, cli):
    configure({"tiny": tiny_entry | {"python_sha256": "0" * 64}})
    result = cli("classify", "--claim", "c", "--source", "s", status=2)
    assert "python_sha256" in result.stderr
    assert not result.stdout


def test_a_record_that_others_could_write_is_refused(own, home):
    next(home.glob("compiled/*/record.json")).chmod(0o666)
    with pytest.raises(IntegrityError, match="Another user"):
        classify()


@pytest.mark.parametrize(
    "name",
    ["../outside.json", "/etc/hostname", "a/../../b.json", "a//b.json", "a/weights.bin", "modeling.py"],
)
def test_a_manifest_may_not_name_a_path_code_or_a_pickle(own, name):
    manifest = json.loads((own / "manifest.json").read_text())
    manifest["files"][name] = manifest["files"]["config.json"]
    (own / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(IntegrityError, match="inside the folder"):
        read_manifest(own)


def test_a_link_out_of_the_folder_is_refused(own, tmp_path):
    (own / "config.json").rename(tmp_path / "config.json")
    (own / "config.json").symlink_to(tmp_path / "config.json")
    with pytest.raises(IntegrityError, match=r"config\.json"):
        classify()


def test_a_new_compiler_or_cpu_compiles_again(own, home, monkeypatch):
    classify()
    monkeypatch.setattr(supervisor, "cpu_features", lambda: "another CPU")
    classify()
    monkeypatch.setattr(compiler, "VERSION", compiler.VERSION + 1)
    classify()
    assert len(list(home.glob("compiled/*/record.json"))) == 3


def test_verify_lists_every_changed_missing_and_extra_file(own, cli):
    cli("models", "verify")
    flip(own / "model.safetensors")
    flip(own / "config.json")
    (own / "tokenizer.json").unlink()
    (own / "modeling.py").touch()
    report = json.loads(cli("models", "verify", "tiny", "--json", status=2).stdout.splitlines()[0])
    assert (report["changed"], report["missing"], report["extra"]) == (
        ["config.json", "model.safetensors"],
        ["tokenizer.json"],
        ["modeling.py"],
    )
    assert "differs" in cli("config", "pin", status=2).stderr


def test_import_copies_only_data_files_and_list_shows_licences(cli, tmp_path, home):
    source = write_checkpoint(tmp_path / "mine")
    (source / "pytorch_model.bin").touch()
    (source / "modeling.py").touch()
    cli("models", "import", source, "--license", "MIT")
    assert sorted(read_manifest(home / "models/mine")[0].files) == [
        "config.json",
        "model.safetensors",
        "tokenizer.json",
    ]
    listed = {m["name"]: m for m in map(json.loads, cli("models", "list", "--json").stdout.splitlines())}
    assert (listed["mine"]["license"], listed["mine"]["installed"]) == ("MIT", True)
    assert "non-commercial" in listed["deberta-v3-base-mnli-fever-anli"]["training_data"]

    (source / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="Pickled"):
        import_model(source, Home(home), name="pickled")


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("kept", [0, 100, -3])
def test_import_refuses_a_file_that_was_cut_short(tmp_path, home, name, kept):
    source = write_checkpoint(tmp_path / "cut")
    (source / name).write_bytes((source / name).read_bytes()[:kept])
    with pytest.raises(ModelError, match=f"{name} is cut short"):
        import_model(source, Home(home))
    assert Home(home).installed() == []


def test_import_refuses_weights_that_lack_a_shard(tmp_path, home):
    source = write_checkpoint(tmp_path / "sharded")
    (source / "model.safetensors").rename(source / "model-1.safetensors")
    shards = {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    (source / "model.safetensors.index.json").write_text(json.dumps(shards))
    with pytest.raises(ModelError, match="lacks some of the weights: 'model-2"):
        import_model(source, Home(home))


def test_offline_never_downloads(home, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(home / "hub"))
    with pytest.raises(ModelError, match="models pull local"):
        classify()
    assert not (home / "models").exists()


def test_a_read_only_home_without_a_graph_still_answers(own, home, monkeypatch):
    shutil.rmtree(home / "compiled")
    monkeypatch.setattr(Home, "make_writable", lambda self, folder: False)  # Modes do not stop root.
    assert classify().judged
    assert not (home / "compiled").exists()


class Hub(BaseHTTPRequestHandler):
    """Serves one folder as the model hub would."""

    def do_HEAD(self):
        name = self.path.rsplit("/", 1)[-1]
        self.body = (self.server.folder / name).read_bytes()
        weights = name == "model.safetensors"
        self.fault = self.server.fault if weights else None
        self.send_response(403 if self.fault == "refuse" else 200)
        self.send_header("Content-Length", str(len(self.body)))
        self.send_header("ETag", f'"{hashlib.sha256(self.body).hexdigest()}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.server.fetched.append(self.path)
        if self.fault == "stall":
            self.wfile.write(self.body[:1000])
            self.server.stalled.set()
            self.server.finished.wait()
        else:
            time.sleep(1.2 if self.fault == "slow" else 0)
            self.wfile.write(self.body[::-1] if self.fault == "corrupt" else self.body)

    def log_message(self, *arguments):
        pass


DOWNLOAD = """
import sys, msgspec
from pathlib import Path
from synapse_decisions import SynapseError
from synapse_decisions.models import download
from synapse_decisions.models.manifest import Manifest
download.LINE_INTERVAL_S = 0.2
try:
    manifest = msgspec.json.decode(sys.argv[1], type=Manifest)
    download.download(manifest, Path(sys.argv[2]), offline=bool(sys.argv[3:]))
except SynapseError as error:
    sys.exit(f"{type(error).__name__}: {error}")
"""


@pytest.fixture
def hub(tiny_home, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder, server.fault, server.fetched = tiny_home.folder("tiny"), None, []
    server.stalled, server.finished = threading.Event(), threading.Event()
    server.target = tmp_path / "models" / "tiny"
    server.target.parent.mkdir()
    manifest = msgspec.structs.replace(
        read_manifest(server.folder)[0], repository="test/tiny", revision="a" * 40
    )
    command = [sys.executable, "-c", DOWNLOAD, manifest.to_bytes(), server.target]
    variables = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "hf")}
    server.download = lambda *offline: subprocess.Popen(
        [*command, *offline], env=download_variables() | variables, stderr=subprocess.PIPE, text=True
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.finished.set()
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(("fault", "error"), [("refuse", "ModelError"), ("corrupt", "IntegrityError")])
def test_a_refused_or_corrupt_download_installs_nothing(hub, fault, error):
    hub.fault = fault
    assert error in hub.download().communicate()[1]
    assert [path for path in hub.target.parent.iterdir() if path.is_dir()] == []


def test_a_download_states_its_size_and_shows_progress_without_a_terminal(hub):
    hub.fault = "slow"
    assert re.fullmatch(
        r"Downloading test/tiny \(\d+ MB\), once\.\n(  \d+ of \d+ MB\n)+", hub.download().communicate()[1]
    )


def test_a_killed_download_installs_nothing_and_concurrent_ones_fetch_once(hub):
    hub.fault = "stall"
    with hub.download() as interrupted:
        assert hub.stalled.wait(60)
        interrupted.kill()
    assert not hub.target.exists()

    hub.fault, hub.fetched = None, []
    for process in [hub.download(), hub.download()]:
        _, stderr = process.communicate()
        assert process.returncode == 0, stderr
    assert len(hub.fetched) == 3
    assert [path for path in hub.target.parent.iterdir() if path.is_dir()] == [hub.target]
    assert (hub.target / "model.safetensors").read_bytes() == (hub.folder / "model.safetensors").read_bytes()


def test_pull_prepares_the_default_alias(tiny, cli):
    assert "tiny is ready" in cli("models", "pull", "--offline").stdout


def test_a_catalogue_model_may_be_a_link_to_another_disk(home, tiny_home, monkeypatch):
    link = home / "models" / "tiny"
    link.parent.mkdir()
    link.symlink_to(tiny_home.folder("tiny"))
    ref = ModelRef(link, read_manifest(link)[1], "tiny")
    monkeypatch.setattr(Home, "roles", lambda *_: Roles(ref, ref, None))
    assert classify().judged


def test_verify_does_not_pass_over_a_name_that_is_not_installed(tiny, cli):
    assert "not installed" in cli("models", "verify", "tiny", "nli-deberta-v3-small", status=2).stderr


def fill_cache(cache, repository, folder):
    """Lay a model's files out as the hub's client does, under a revision that is not the pinned one."""
    model = cache / f"models--{repository.replace('/', '--')}"
    (snapshot := model / "snapshots" / ("b" * 40)).mkdir(parents=True)
    for blob in shutil.copytree(folder, model / "blobs").iterdir():
        (snapshot / blob.name).symlink_to(f"../../blobs/{blob.name}")
    return model / "blobs"


def test_a_damaged_file_in_the_hubs_cache_is_refused_offline_and_alone_fetched_again(hub, tmp_path):
    flip(fill_cache(tmp_path / "hf/hub", "test/tiny", hub.folder) / "config.json")
    assert re.match(r"IntegrityError.*config\.json", hub.download("offline").communicate()[1])
    assert (hub.target.exists(), hub.fetched) == (False, [])
    hub.download().communicate()
    assert [path.rpartition("/")[2] for path in hub.fetched] == ["config.json"]
    verify_folder(hub.target, read_manifest(hub.folder)[0])


def test_a_model_in_the_hubs_cache_is_used_offline(cli, home, tmp_path, monkeypatch):
    name = "all-minilm-l6-v2"
    cli("models", "pull", name, env=os.environ | {"SYNAPSE_DECISION_HOME": str(USER_HOME)})
    fill_cache(tmp_path / "hub", catalogue()[name].manifest.repository, USER_HOME / "models" / name)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    assert "Downloading" not in cli("models", "pull", name, "--offline").stderr
    verify_folder(home / "models" / name, catalogue()[name].manifest)


def test_a_manifest_may_name_files_in_a_subfolder(tiny_home, tiny_entry, configure, home, tmp_path):
    source = shutil.copytree(tiny_home.folder("tiny"), tmp_path / "nested")
    (source / "onnx").mkdir()
    (source / "onnx/model.onnx").write_bytes(b"an export")
    manifest = read_manifest(source)[0]
    manifest.files["onnx/model.onnx"] = pin_file(source / "onnx/model.onnx")
    (source / "manifest.json").write_bytes(manifest.to_bytes())
    folder = import_model(source, Home(home))
    configure({"tiny": tiny_entry | pinned(folder)})
    assert classify().judged

    flip(folder / "onnx/model.onnx")
    (folder / "onnx/more.json").touch()
    with pytest.raises(IntegrityError, match=r"changed: onnx/model\.onnx; extra: onnx/more\.json"):
        classify()
    shutil.rmtree(folder / "onnx")
    (folder / "onnx").symlink_to(source / "onnx")
    with pytest.raises(IntegrityError, match=r"missing: onnx/model\.onnx; extra: onnx"):
        classify()
