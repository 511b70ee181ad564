"""The store behaves alike in memory, on SQLite and on PostgreSQL."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from msgspec import structs
from places import ROOT
from stores import location, postgres, postgres_url, store  # noqa: F401

from synapse_decisions import DecisionPort, InputError
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.errors import StoreError
from synapse_decisions.core.evidence import Evidence
from synapse_decisions.runs.api import Runs
from synapse_decisions.runs.job import Job
from synapse_decisions.runs.setup import RunOptions
from synapse_decisions.store import schema
from synapse_decisions.store.api import Store
from synapse_decisions.store.database import parse_url
from synapse_decisions.store.graph import graph_of

# ruff: noqa: F811

JOB = Job(source_field="source", claim_field="claim")
SECRET = "Zanzibar"
ROWS = [
    {"id": "a\0b", "source": f"The {SECRET} shop is open.", "claim": f"The {SECRET} shop is open."},
    {"id": 7},
]


@pytest.fixture
def port():
    with DecisionPort.open("rules") as opened:
        yield opened


@pytest.fixture
def decide(port):
    return lambda: port.classify("The shop is open.", "The shop is open.")


def dump(store):
    with store.database.read() as connection:
        return repr([connection.execute(table.select()).all() for table in schema.metadata.tables.values()])


def test_the_migrations_build_the_schema_that_the_code_uses(store):
    with store.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.versions.name})
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_a_version_1_store_opens(tmp_path):
    path = tmp_path / "old.sqlite"
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((ROOT / "fixtures/formats/store-1.sql").read_text())
    with Runs.open(path) as runs:
        [run] = runs.latest()
        rows = [(row.record_id, row.verdict, row.answers["relation"].value) for row in run.rows()]
        assert rows == [("007", "PASS", "supports"), ("008", "FAIL", "contradicts"), ("009", "REVIEW", None)]
        [entry] = runs.store.history.find(outcome="correct")
        assert entry.choice == {"relation": "supports"}
        assert runs.store.cache_size() == 2


def test_a_store_from_a_newer_version_is_refused(location):
    with Store.open(location) as store, store.database.write() as connection:
        connection.execute(schema.versions.update().values(version_num="99"))
    with pytest.raises(StoreError, match="newer version"):
        Store.open(location)


@pytest.mark.parametrize("table", [schema.decisions, schema.outcomes])
def test_the_database_refuses_to_change_the_log(store, decide, table):
    store.record(decision := decide())
    store.record_outcome(decision.id, "correct")
    for statement in (table.delete(), table.update().values(origin="someone")):
        with pytest.raises(StoreError, match="append-only"), store.database.write() as connection:
            connection.execute(statement)


def test_recording_again_never_changes_an_entry(store, decide):
    store.record(decision := decide(), rationale="first")
    store.record(decision, decision, rationale="second", execution="other")
    [entry] = store.history.find()
    assert (entry.rationale, entry.execution, entry.decision.answers) == ("first", None, decision.answers)
    assert entry.decision.provenance.input_sha256 != decision.provenance.input_sha256


def test_history_is_queried_by_id_execution_origin_and_latest_outcome(store, decide):
    first, second, third = decide(), decide(), decide()
    store.record(first, second, execution="night", origin="agent")
    store.record(third, execution="day")
    for decision, outcome in ((first, "correct"), (second, "correct"), (second, "Incorrect")):
        store.record_outcome(decision.id[:12], outcome)

    def ids(**query):
        return [entry.id for entry in store.history.find(**query)]

    assert ids(execution="night") == ids(origin="agent") == [first.id, second.id]
    assert [ids(outcome=word) for word in ("correct", "incorrect", "none")] == [
        [first.id],
        [second.id],
        [third.id],
    ]
    assert ids(after=store.history.get(first.id).seq, limit=1) == [second.id]
    assert [outcome.outcome for outcome in store.history.get(second.id).outcomes] == ["correct", "incorrect"]
    with pytest.raises(InputError, match=r"Store\.record"):
        store.record_outcome("f" * 32, "correct")
    with pytest.raises(InputError, match="'relation'"):
        store.record_outcome(first.id, "correct", question="other")


def test_an_explanation_leads_to_later_decisions_and_forks_but_not_in_circles(store, decide):
    names = {}
    for name, execution, parent in (
        ("before", "main", None),
        ("root", "main", None),
        ("unrelated", "other", None),
        ("next", "main", None),
        ("fork", "retry", "main"),
        ("deeper", "again", "retry"),
        ("back", "main", "again"),
    ):
        store.record(decision := decide(), execution=execution, parent=parent)
        names[decision.id] = name
    root = list(names)[1]
    store.record_outcome(root, "wrong", note='"]); click n0 <b>x</b>')
    graph = graph_of(store.history.explain(root))
    assert {(names[e.source], e.kind, names.get(e.target)) for e in graph.edges} == {
        ("root", "outcome", None),
        ("root", "then", "next"),
        ("next", "then", "back"),
        ("next", "fork", "fork"),
        ("fork", "fork", "deeper"),
    }
    assert "<b>" not in graph.to_mermaid()
    assert all(line.count('"') in (0, 2) for line in graph.to_mermaid().splitlines())
    assert store.history.explain(root, limit=1).later.more


def test_no_text_is_kept_unless_asked_and_deleting_a_run_removes_it_but_not_the_log(store, port):
    runs = Runs(store)
    plain = runs.map(port, ROWS, JOB)
    assert [row.record_id for row in plain.rows()] == ["a\0b", 7]
    assert SECRET not in dump(store)
    assert port.classify(ROWS[0]["source"], ROWS[0]["claim"]).provenance.input_sha256 not in dump(store)
    kept = runs.map(port, ROWS, JOB, RunOptions(keep_text=True))
    assert next(kept.rows()).text["source"] == ROWS[0]["source"]
    runs.delete(kept.id)
    assert SECRET not in dump(store)
    for file in store.database.path.parent.iterdir() if store.database.path else ():
        assert SECRET.encode() not in file.read_bytes()
    assert [run.id for run in runs.latest()] == [plain.id]
    assert len(store.history.find(execution=kept.id)) == 1


def test_the_cache_and_the_log_drop_hypotheses_and_quotes(store, decide):
    cache = store.cache()
    cache.put({"key": Reading(probabilities={"true": 1}, hypotheses={"true": SECRET})})
    assert cache.get(["key", "other"]) == {"key": Reading(probabilities={"true": 1})}
    decision = decide()
    offsets = Evidence(source="a.md", start=4, end=12, quote="", role="closest")
    quoted = structs.replace(offsets, quote=SECRET, heading=SECRET, sha256="0" * 64)
    quoting = structs.replace(decision.answers["relation"], evidence=(quoted,))
    store.record(structs.replace(decision, answers={"relation": quoting}))
    assert store.history.get(decision.id).decision.answers["relation"].evidence == (offsets,)
    assert SECRET not in dump(store)
    assert (store.clear_cache(), cache.get(["key"])) == (1, {})


def test_only_the_latest_attempt_at_a_run_may_write(store, port):
    runs = Runs(store)
    first = runs.prepare(port, ROWS, JOB).start()
    assert runs.map(port, ROWS, resume=first.id).count() == 2
    with pytest.raises(StoreError, match="resumed or deleted elsewhere"):
        first.execute()
    assert len(store.history.find()) == 1


def test_several_processes_create_and_fill_one_store(location):
    script = (
        "import sys; from synapse_decisions import DecisionPort, Job, Runs\n"
        "with DecisionPort.open('rules') as port, Runs.open(sys.argv[1]) as runs:\n"
        "    rows = [{'a': f'It is {n}.', 'b': 'It is 1.'} for n in range(1200)]\n"
        "    runs.map(port, rows[::int(sys.argv[2])], Job(source_field='a', claim_field='b'))"
    )
    processes = [
        subprocess.Popen([sys.executable, "-c", script, location, step]) for step in ("1", "-1", "1")
    ]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    with Runs.open(location) as runs:
        assert [(run.state, run.count()) for run in runs.latest()] == [("finished", 1200)] * 3
        assert runs.store.cache_size() == 1200


def test_a_read_only_store_writes_nothing(location, decide):
    with Store.open(location, read_only=True) as store, pytest.raises(StoreError, match="read-only"):
        store.record(decide())


def test_the_default_store_is_private(home):
    with Store.open() as store:
        assert {path.stat().st_mode & 0o077 for path in (home / "store", *(home / "store").iterdir())} == {0}
    store.database.path.chmod(0o644)
    with pytest.raises(StoreError, match="chmod 600"):
        Store.open()


def test_a_failed_connection_does_not_show_the_password(tmp_path):
    with pytest.raises(StoreError, match="Check the server") as raised:
        Store.open(f"postgresql://someone:hunter2@/db?host={tmp_path}")
    assert "hunter2" not in str(raised.value)


def test_new_stores_open_from_many_threads_at_once():
    def count(_):
        with Store.in_memory() as opened:
            return opened.cache_size()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(count, range(8))) == [0] * 8


def execute(location, *statements):
    """Run SQL as another application would, and return the last statement's rows."""
    engine = sa.create_engine(parse_url(location), poolclass=sa.NullPool)
    with engine.begin() as connection:
        results = [connection.execute(sa.text(statement)) for statement in statements]
        return results[-1].all() if results[-1].returns_rows else None


SHARED_VERSIONS = "CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"


@pytest.mark.parametrize("theirs", ["a1b2c3", "3"])
def test_another_applications_migrations_are_left_alone(location, decide, theirs):
    if isinstance(location, Path):
        location.touch(mode=0o600)
    execute(location, SHARED_VERSIONS, f"INSERT INTO alembic_version VALUES ('{theirs}')")
    for _ in range(2):
        with Store.open(location) as store:
            store.record(decide())
    assert execute(location, "SELECT * FROM alembic_version") == [(theirs,)]


@pytest.mark.parametrize("shared", [["3"], ["3", "a1b2c3"], ["a1b2c3"]])
def test_a_store_that_used_the_default_version_table_moves_out_of_it(location, decide, shared):
    with Store.open(location) as store:
        store.record(decision := decide())
    rows = (f"INSERT INTO alembic_version VALUES ('{revision}')" for revision in shared)
    execute(location, f"DROP TABLE {schema.versions.name}", SHARED_VERSIONS, *rows)
    with Store.open(location) as store, store.database.read() as connection:
        assert schema.revision_of(connection) == schema.REVISION
        assert sa.inspect(connection).has_table("alembic_version") == ("a1b2c3" in shared)
    with Store.open(location) as store:
        assert store.history.get(decision.id).id == decision.id
    assert shared == ["3"] or execute(location, "SELECT * FROM alembic_version") == [("a1b2c3",)]


def test_another_applications_table_is_named_and_a_schema_avoids_it(postgres_url, decide):
    execute(postgres_url, "CREATE TABLE reviews (stars INTEGER)", "CREATE SCHEMA synapse")
    with pytest.raises(StoreError, match=r"needs: reviews.*search_path"):
        Store.open(postgres_url)
    for _ in range(2):
        with Store.open(postgres_url + "&options=-csearch_path=synapse") as store:
            store.record(decide())
    assert execute(postgres_url, "SELECT count(*) FROM synapse.decisions") == [(2,)]


FORKING_HOST = """
import os, sys, threading
from synapse_decisions import DecisionPort, Store

store, port = Store.open(sys.argv[1]), DecisionPort.open("rules")
port = port.using(cache=store.cache())

def record(name):
    for n in range(40):
        store.record(port.classify(f"{name} {n}", "It is."))

busy = threading.Thread(target=record, args=["parent"])
busy.start()
closed, tell = os.pipe()
for child in range(4):
    if os.fork() == 0:
        os.close(tell)
        record(f"early {child}")
        os.read(closed, 1)
        record(f"late {child}")
        os._exit(0)
busy.join()
record("afterwards")
store.close()
os.close(tell)
sys.exit(any([os.wait()[1] for _ in range(4)]))
"""


def test_forked_children_lose_no_record_even_once_their_parent_has_closed_the_store(location):
    subprocess.run([sys.executable, "-c", FORKING_HOST, location], check=True, timeout=120)
    assert execute(location, "SELECT count(*) FROM decisions") == [(400,)]
