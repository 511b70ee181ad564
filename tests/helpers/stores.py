"""Fixtures that give each test an empty database: in memory, in a SQLite file, and on a real PostgreSQL."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from synapse_decisions.store.api import Store


@pytest.fixture(scope="session")
def postgres():
    """A throwaway server that listens only on a socket in its own folder. Yields that folder."""
    found = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
        *filter(None, [shutil.which("initdb")]),
    ]
    if not found:
        assert not os.environ.get("CI"), "CI must install PostgreSQL"
        pytest.skip("PostgreSQL is not installed")
    binaries, user = Path(found[-1]).resolve().parent, "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="pg-") as folder:

        def run(program, *arguments):
            command = [binaries / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL, timeout=120)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--auth=trust", "--username=tester", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", f"-k {folder} -h '' -c fsync=off")
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture
def postgres_url(postgres):
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(host=postgres, user="tester", dbname="postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"postgresql://tester@/{name}?host={postgres}"


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    return (
        request.getfixturevalue("postgres_url") if request.param == "postgres" else tmp_path / "store.sqlite"
    )


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def store(request):
    where = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    with Store.in_memory() if request.param == "memory" else Store.open(where) as opened:
        yield opened
