"""Fixtures for the tools: one server, whose data home and store lie inside a root."""

from types import SimpleNamespace

import pytest
from agent import connect, variables, write_config, write_foreign_fit
from hosted_server import SCOPE, HostedServer
from tiny import tiny_provider

from synapse_decisions import Noul

CANARY = "zebrafinch"
ROWS = 30


@pytest.fixture(scope="module")
def site(tmp_path_factory, tiny_home):
    base = tmp_path_factory.mktemp("site")
    root, second, outside = base / "root", base / "second", base / "outside"
    home = root / "data"
    for folder in (home, second, outside, root / "docs"):
        folder.mkdir(parents=True)
    (home / "compiled").symlink_to(tiny_home.compiled)
    (home / "notes.txt").write_text(f"Refunds take five days, says the {CANARY}.")
    (outside / "secret.txt").write_text(f"Refunds take five days, says the {CANARY}.")
    (outside / "rows.csv").write_text(f"id,text\n1,{CANARY}\n")
    (root / "docs" / "policy.md").write_text("# Refunds\n\nRefunds take five days.\n")
    (root / "docs" / "leads-out.md").symlink_to(outside / "secret.txt")
    (root / "docs" / "into-data.md").symlink_to(home / "notes.txt")
    (root / "elsewhere").symlink_to(outside)
    rows = "".join(f"t{n},Parcel {n} of the {CANARY} came late,{n}\n" for n in range(ROWS))
    (root / "tickets.csv").write_text("id,body,stars\n" + rows)
    with HostedServer() as hosted:
        providers = {"tiny": tiny_provider(tiny_home), "hosted": hosted.entry(), "unlisted": hosted.entry()}
        serving = {"aliases": ["tiny", "rules", "hosted"], "scope": SCOPE}
        config = write_config(base / "owner", providers, network_backends=True, serving=serving)
        environment = variables(home, config, SYNAPSE_DECISION_STORE=str(root / "store.csv"))
        fit = write_foreign_fit(base / "fit.json", Noul("Is it fitted?"))
        options = ("--root", root, "--root", second, "--calibration", fit)
        with connect(environment, *options, protocol="auto") as agent:
            yield SimpleNamespace(**locals())


@pytest.fixture
def agent(site):
    site.hosted.requests.clear()
    return site.agent
