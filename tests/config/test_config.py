"""The owner's provider file."""

import json
import os
import re
import stat
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from places import ROOT

from synapse_decisions import ConfigError, DecisionPort
from synapse_decisions.config import machine
from synapse_decisions.config.environment import limit_library_threads
from synapse_decisions.config.files import check_private

EXAMPLES = ROOT / "config-examples"


@pytest.mark.parametrize("mode", [0o640, 0o604, 0o620, 0o602])
def test_a_file_that_others_can_read_or_write_is_refused_with_the_fix(tiny, mode):
    tiny.chmod(mode)
    with pytest.raises(ConfigError, match="chmod 600"):
        DecisionPort.open()


@pytest.mark.parametrize(
    ("owner", "mode", "allowed"),
    [
        (1000, 0o400, True),
        (0, 0o440, True),
        (0, 0o640, True),
        (0, 0o444, False),
        (0, 0o660, False),
        (7, 0o600, False),
    ],
)
def test_only_the_users_own_file_or_a_mounted_secret_is_accepted(monkeypatch, owner, mode, allowed):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    status = SimpleNamespace(st_uid=owner, st_mode=mode)
    if allowed:
        assert check_private(Path("file"), status, ConfigError) is None
    else:
        with pytest.raises(ConfigError):
            check_private(Path("file"), status, ConfigError)


def test_a_file_or_link_inside_the_workspace_is_refused(tiny, tmp_path, monkeypatch):
    with pytest.raises(ConfigError, match="inside the workspace"):
        DecisionPort.open(workspace=tiny.parent)

    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "deep").mkdir()
    (tmp_path / "link").symlink_to(tiny.parent)
    monkeypatch.chdir(tmp_path / "deep")
    DecisionPort.open().close()
    monkeypatch.setenv("SYNAPSE_DECISION_CONFIG", str(tmp_path / "link" / tiny.name))
    with pytest.raises(ConfigError, match="inside the workspace"):
        DecisionPort.open()

    monkeypatch.setenv("HOME", str(tmp_path))  # A home folder under git is not a workspace.
    DecisionPort.open().close()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace('"kind"', '"colour": 1, "kind"'), "unknown field `colour`"),
        (lambda text: text.replace('"providers":', '"colour": 1, "providers":'), "unknown field `colour`"),
        (
            lambda text: text.replace('"kind"', '"precision": "int8", "kind"'),
            "'precision' appears more than once",
        ),
        (lambda text: text.replace('"kind"', '"max_calls": 9, "kind"'), "max_calls"),
        (lambda text: text.replace('"kind"', '"timeout_ms": 60001, "kind"'), "timeout_ms"),
        (lambda text: text.replace('"kind"', '"threshold": 1.01, "kind"'), "threshold"),
        (lambda text: text.replace('"kind"', '"threshold": NaN, "kind"'), "NaN"),
        (lambda text: text.replace('"python": "/', '"python": "'), "absolute path"),
        (lambda text: text.replace("local_nli", "magic"), "`kind` must be one of"),
        (lambda text: text.replace("providers/1", "providers/2"), "schema"),
        (lambda text: text[:-1], "not valid JSON"),
        (lambda text: text + " " * 300_000, "larger than the limit"),
        (lambda text: "[" * 100_000, "nested"),
    ],
)
def test_a_bad_file_is_an_error_and_never_falls_back(tiny, edit, cause):
    tiny.write_text(edit(tiny.read_text()))
    with pytest.raises(ConfigError, match=re.escape(cause)):
        DecisionPort.open("local")


def test_a_missing_file_or_a_pipe_is_an_error(tiny):
    tiny.unlink()
    with pytest.raises(ConfigError, match="No such file"):
        DecisionPort.open()
    os.mkfifo(tiny, 0o600)
    with pytest.raises(ConfigError, match="not a regular file"):
        DecisionPort.open()


def test_the_default_is_the_owners_pinned_model_and_built_ins_can_be_switched_off(configure, tiny_entry):
    configure({"baseline": {"kind": "rules"}, "reviewed": tiny_entry}, builtin_aliases=False)
    with DecisionPort.open() as port:
        assert port.alias == "reviewed"
    with pytest.raises(ConfigError, match="There is no provider 'local'"):
        DecisionPort.open("local")


def test_init_writes_a_private_pinned_file_that_works(cli, tiny_home, tmp_path, monkeypatch):
    path = tmp_path / "new" / "providers.json"
    arguments = ("config", "init", path, "--model", tiny_home.folder("tiny"))
    assert str(path) in cli(*arguments).stdout
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "--force" in cli(*arguments, status=2).stderr
    monkeypatch.setenv("SYNAPSE_DECISION_CONFIG", str(path))
    with DecisionPort.open(offline=True) as port:
        assert port.classify("source", "claim").provenance.steps[0].model == "tiny"


def test_check_finds_stale_pins_and_pin_mends_the_example(cli, tiny, tiny_entry):
    example = json.loads((EXAMPLES / "local.json").read_text())
    entry = example["providers"]["reviewed"]
    entry |= {"python": tiny_entry["python"], "model_dir": tiny_entry["model_dir"], "precision": "fp32"}
    entry["questions_model"]["model_dir"] = tiny_entry["model_dir"]
    entry["embedding_model"]["model_dir"] = tiny_entry["embedding_model"]["model_dir"]
    tiny.write_text(json.dumps(example).replace("...", "0" * 64))
    assert "config pin" in cli("config", "check", "--provider", "reviewed", status=2).stdout

    tiny.write_text(json.dumps(example))
    assert tiny_entry["python_sha256"] in cli("config", "pin").stdout
    assert "up to date" in cli("config", "pin").stdout
    findings = [
        json.loads(line)
        for line in cli("config", "check", "--provider", "reviewed", "--json").stdout.splitlines()
    ]
    assert {"udp sockets", "file writes", "outside reads"} <= {finding["check"] for finding in findings}
    cli("classify", "--claim", "c", "--source", "s")


def test_a_containers_cpu_quota_caps_the_cores(tmp_path):
    (tmp_path / "pod" / "app").mkdir(parents=True)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    (tmp_path / "pod" / "cpu.max").write_text("150000 100000\n")
    assert machine._quotas(tmp_path, "0::/pod/app\n") == [2]


@pytest.mark.parametrize("mount", ["cpu", "cpu,cpuacct"])
@pytest.mark.parametrize("group", ["", "jobs", "jobs/7"])
def test_a_version_1_quota_counts_wherever_it_is_set(tmp_path, mount, group):
    """Docker mounts the process's own group as the root. systemd and Slurm show the whole tree."""
    (tmp_path / mount / "jobs" / "7").mkdir(parents=True)
    for folder in ("", "jobs", "jobs/7"):
        (tmp_path / mount / folder / "cpu.cfs_quota_us").write_text("250000\n" if folder == group else "-1\n")
        (tmp_path / mount / folder / "cpu.cfs_period_us").write_text("100000\n")
    assert machine._quotas(tmp_path, "5:cpuset:/other\n4:cpu,cpuacct:/jobs/7\n0::/\n") == [3]


def test_affinity_caps_the_cores_and_the_libraries_threads(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        limit_library_threads()
    finally:
        os.sched_setaffinity(0, allowed)
    assert os.environ == {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def test_a_path_that_cannot_be_expanded_is_an_error(monkeypatch):
    monkeypatch.setenv("SYNAPSE_DECISION_CONFIG", "~no-such-user/providers.json")
    with pytest.raises(ConfigError, match="absolute path"):
        DecisionPort.open()


def test_check_never_shows_a_key_that_was_put_in_key_env(cli, configure, hosted):
    configure({"jev": hosted.entry(key_env="sk_live_abc123")}, network_backends=True)
    shown = cli("config", "check", "--provider", "jev", status=2).stdout
    assert "has no key" in shown
    assert "abc123" not in shown


def test_unreadable_certificates_are_a_config_error(open_hosted, hosted, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(ConfigError, match="SSL_CERT_FILE"):
        open_hosted().classify("A source.", "A claim.", scope=hosted.entry()["egress_scopes"][0])


def test_a_classifier_is_refused_as_the_embedding_model(configure, tiny_entry):
    same = {name: tiny_entry[name] for name in ("model_dir", "manifest_sha256")}
    configure({"tiny": tiny_entry | {"embedding_model": same}})
    with DecisionPort.open() as port, pytest.raises(ConfigError, match="sentence encoder"):
        port.embed(["text"])
