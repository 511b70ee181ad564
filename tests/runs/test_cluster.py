"""A real Ray cluster on this machine. Starting one is slow, so these tests share it."""

import ipaddress
import os
from functools import partial

import psutil
import pytest
from places import ROOT

from synapse_decisions import DecisionPort, InputError, IntegrityError, Job, RayEngine, RunOptions, Runs
from synapse_decisions.runs.cluster import cluster

JOB = Job(source_field="source", claim_field="claim")
ROWS = [
    {"id": n, "source": f"Order {n} came {'very ' * (n % 7)}late.", "claim": "It came." * bool(n % 90)}
    for n in range(600)
]


@pytest.fixture(scope="module")
def ray():
    with cluster() as connected:
        yield connected


@pytest.fixture
def node(home):
    """Makes a function that opens a port as a node would, from that node's own home and provider file."""

    def open_port(variables):
        os.environ.update(variables)
        return DecisionPort.open()

    return lambda config: partial(
        open_port, {"SYNAPSE_DECISION_HOME": str(home), "SYNAPSE_DECISION_CONFIG": str(config)}
    )


def descendants(title=""):
    found = psutil.Process().children(recursive=True)
    return [process for process in found if title in " ".join(process.as_dict(["cmdline"])["cmdline"] or ())]


def test_ray_gives_the_answers_of_one_process_even_when_an_actor_is_killed(ray, tiny, node):
    killed = []
    with DecisionPort.open() as port, Runs.open() as runs:

        def kill_once(progress):
            if not killed and runs.store.cache_size():
                [actor] = descendants("ray::MapWorker")
                actor.kill()
                killed.append(runs.store.cache_size())

        spread = runs.map(port, ROWS, JOB, engine=RayEngine(node(tiny), chunk_rows=20), on_progress=kill_once)
        assert 0 < killed[0] < runs.store.cache_size()
        alone = runs.map(port, ROWS, JOB, RunOptions(no_cache=True))
        assert spread.count() == len(ROWS)
        assert runs.compare(alone.id, spread.id).changed == 0
        for one, other in zip(alone.rows(), spread.rows(), strict=True):
            assert one.decision.provenance == other.decision.provenance
            expected = one.answers["relation"].probabilities
            assert other.answers["relation"].probabilities == pytest.approx(expected, abs=1e-4)


def test_a_node_verifies_its_own_model_files(ray, configure, tiny_entry, node):
    mispinned = configure({"tiny": tiny_entry | {"manifest_sha256": "0" * 64}})
    configure({"tiny": tiny_entry})
    with DecisionPort.open() as port, Runs.open() as runs, pytest.raises(IntegrityError):
        runs.map(port, ROWS[:5], JOB, engine=RayEngine(node(mispinned)))


def test_the_private_cluster_stays_on_loopback(ray):
    assert not descendants("dashboard/dashboard.py")
    sockets = [socket for process in descendants("ray") for socket in process.net_connections()]
    assert sockets
    for socket in sockets:
        address = ipaddress.ip_address(socket.laddr.ip)
        assert (getattr(address, "ipv4_mapped", None) or address).is_loopback, socket


def test_a_hosted_provider_is_refused(configure, hosted):
    configure({"hosted": hosted.entry()}, network_backends=True)
    with (
        DecisionPort.open("hosted") as port,
        Runs.open() as runs,
        pytest.raises(InputError, match="local models only"),
    ):
        runs.map(port, ROWS, JOB, RunOptions(scope="public"), engine=RayEngine())


def test_ray_authenticates_by_default_as_the_manual_says(ray):
    from ray._raylet import AuthenticationMode, AuthenticationTokenLoader, get_authentication_mode
    from ray.scripts.scripts import get_auth_token

    assert get_authentication_mode() == AuthenticationMode.TOKEN
    assert AuthenticationTokenLoader.instance().has_token()
    [generate] = get_auth_token.params
    assert f"ray {get_auth_token.name} {generate.opts[0]}" in (ROOT / "docs/cluster.md").read_text()
