"""Fixtures for the page: a browser, and a server with a stored run, a queue and several aliases."""

import json
from types import SimpleNamespace

import pytest
from browsing import chromium, new_tab
from hosted_server import KEY, KEY_ENV, SCOPE, HostedServer
from servers import start_server
from tiny import tiny_provider

from synapse_decisions import Choice, DecisionPort, Noul
from synapse_decisions.core.policy import Policy, Rule
from synapse_decisions.runs.api import Runs
from synapse_decisions.runs.job import Job
from synapse_decisions.serving.http.page.stored import PAGE
from synapse_decisions.store.api import Store
from synapse_decisions.store.reviews import Case, Reviews

MARKUP = "<img src=/x onerror=alert(1)><b>x</b>"
UNBROKEN = "w" * 90
LONG_NUMBER = 2**60 + 1
ROWS = PAGE + 5


def store_a_run(store):
    questions = {
        "late": Noul("Is it late?", threshold=0),
        MARKUP: Choice(criteria=[MARKUP, UNBROKEN], threshold=0),
    }
    names = [MARKUP, LONG_NUMBER, UNBROKEN, *range(3, ROWS)]
    records = [{"id": name, "text": f"parcel {'xyz' * n}"} for n, name in enumerate(names)]
    records[-1]["text"] = ""
    policy = Policy(fail_at=1, review_at=1, questions={MARKUP: Rule(bad=[UNBROKEN])})
    with DecisionPort.open() as port:
        return Runs(store).map(port, records, Job(questions=questions, project=["text"]), policy=policy).id


def queue_items(store):
    for number, subject in enumerate([MARKUP, *(f"ticket-{n}" for n in range(PAGE + 1))]):
        about = {"invocation": subject, "subject": subject, "ruleset": "triage", "reason": "unsure"}
        case = Case(**about, detail=MARKUP, action=None, selected=None, pins={}, evaluations={})
        Reviews(store).add(str(number), case, [], {"/message": MARKUP + UNBROKEN, "/amount": LONG_NUMBER})


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def site(tmp_path_factory, tiny_home):
    """A server with a stored run, a queue, and a hosted alias that it exposes."""
    home, config = tmp_path_factory.mktemp("page-home"), tmp_path_factory.mktemp("owner") / "providers.json"
    (home / "compiled").symlink_to(tiny_home.compiled)
    with HostedServer() as hosted, pytest.MonkeyPatch.context() as patch:
        tiny, both = tiny_provider(tiny_home), {"kind": "cascade", "steps": ["tiny", "hosted"]}
        config.touch(mode=0o600)
        document = {
            "schema": "synapse.decision-providers/1",
            "providers": {"tiny": tiny, "unexposed": tiny, "hosted": hosted.entry(), "both": both},
            "network_backends": True,
            "serving": {"aliases": ["tiny", "hosted", "both"], "scope": SCOPE},
        }
        config.write_text(json.dumps(document))
        patch.setenv("SYNAPSE_DECISION_HOME", str(home))
        patch.setenv("SYNAPSE_DECISION_CONFIG", str(config))
        patch.setenv(KEY_ENV, KEY)
        patch.delenv("SYNAPSE_DECISION_STORE", raising=False)
        with Store.open() as store, start_server() as server:
            queue_items(store)
            yield SimpleNamespace(server=server, store=store, hosted=hosted, run=store_a_run(store))


@pytest.fixture
def tab(browser, site):
    with new_tab(browser, site.server) as opened:
        yield opened
