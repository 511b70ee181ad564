"""Fixtures that every test module may use. Each test gets a home of its own, and no provider file."""

import json
import subprocess
import sys

import pytest
from hypothesis import settings
from places import USER_HOME
from tiny import tiny_provider, write_checkpoint

from synapse_decisions import DecisionPort
from synapse_decisions.models.home import Home
from synapse_decisions.models.importing import import_model

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = ["hosted_server", "workflows"]


@pytest.fixture(scope="session")
def tiny_home(tmp_path_factory):
    """Holds the tiny models `tiny` and `tiny-embedder`, and their graphs once a test has compiled them."""
    home = Home(tmp_path_factory.mktemp("tiny-home"))
    sources = tmp_path_factory.mktemp("checkpoints")
    import_model(write_checkpoint(sources / "tiny"), home)
    import_model(write_checkpoint(sources / "tiny-embedder", labels=None), home)
    home.compiled.mkdir()
    return home


@pytest.fixture(autouse=True)
def home(tmp_path_factory, tiny_home, monkeypatch):
    root = tmp_path_factory.mktemp("home")
    (root / "compiled").symlink_to(tiny_home.compiled)
    monkeypatch.setenv("SYNAPSE_DECISION_HOME", str(root))
    monkeypatch.delenv("SYNAPSE_DECISION_CONFIG", raising=False)
    monkeypatch.delenv("SYNAPSE_DECISION_STORE", raising=False)
    return root


@pytest.fixture
def real_home(home):
    """Lends the user's catalogue models to the test's home, so that they are downloaded and compiled once."""
    for name in ("models", "compiled"):
        (USER_HOME / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / name).unlink(missing_ok=True)
        (home / name).symlink_to(USER_HOME / name)
    return home


@pytest.fixture
def rules():
    with DecisionPort.open("rules") as port:
        yield port


@pytest.fixture
def tiny_entry(tiny_home):
    return tiny_provider(tiny_home)


@pytest.fixture
def configure(tmp_path_factory, monkeypatch):
    """`configure({alias: entry}, network_backends=True)` writes a private provider file and names it."""

    def write(providers, **top_level):
        path = tmp_path_factory.mktemp("owner") / "providers.json"
        path.touch(mode=0o600)
        path.write_text(
            json.dumps({"schema": "synapse.decision-providers/1", "providers": providers, **top_level})
        )
        monkeypatch.setenv("SYNAPSE_DECISION_CONFIG", str(path))
        return path

    return write


@pytest.fixture
def tiny(configure, tiny_entry):
    """Makes the tiny models the default provider, under the alias `tiny`."""
    return configure({"tiny": tiny_entry})


@pytest.fixture
def cli():
    """Runs the real command. No run may end in a traceback."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "synapse_decisions", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
