"""Users' fits and cached readings are tied to a rubric's version, so what it answers may not drift.

After a deliberate change, raise the version and record it:
PYTHONPATH=tests/helpers python tests/providers/test_rubrics.py
"""

import asyncio
import json
from functools import partial

import pytest
from hosted_server import MODELS
from places import ROOT
from stand_in import ROLES, StandIn

from synapse_decisions import Request, read_files
from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import load_config
from synapse_decisions.config.schema import KINDS
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.question_format import parse_question
from synapse_decisions.judging.guards import GUARDS_VERSION, objection
from synapse_decisions.port.options import PortOptions
from synapse_decisions.port.pipeline import Pipeline
from synapse_decisions.providers import rules
from synapse_decisions.providers.hosted import rubric as hosted
from synapse_decisions.providers.hosted.exchange import Exchange
from synapse_decisions.providers.hosted.llm import Llm
from synapse_decisions.providers.local.typed import rubric as typed
from synapse_decisions.providers.local.typed.reading import read_typed
from synapse_decisions.providers.registry import build_route
from synapse_decisions.retrieval.__init__ import PASSAGES_VERSION

FOLDER = ROOT / "fixtures" / "formats" / "rubrics"
CASES = [json.loads(line) for line in (FOLDER / "questions.jsonl").read_text("utf-8").splitlines()]


async def typed_answer(state, question):
    """A stand-in's scores are drawn from the text of each pair, so they show any change of wording too."""
    if question.type == "relation":
        return None
    readings = [await read_typed(StandIn(roles), state, question) for roles in ROLES.values()]
    return [[one.reason, {key: round(p, 6) for key, p in one.probabilities.items()}] for one in readings]


async def hosted_bodies(state, question, kinds=("jev", "openai", "openrouter")):
    entries = (KINDS[kind](model=MODELS[kind], key_env="KEY") for kind in kinds)
    return [Exchange(entry, Request(state, {"it": question})).content for entry in entries]


async def rules_answer(state, question):
    reply = await rules.RulesProvider("rules").call(Request(state, {"it": question}), timeout_s=1, bulk=False)
    return reply.readings["it"].key


def objections():
    rows = map(json.loads, (ROOT / "fixtures/corpus/evidence.jsonl").read_text("utf-8").splitlines())
    return [
        [bool(objection(key, row["source"], row["claim"])) for key in ("supports", "contradicts")]
        for row in rows
    ]


def passages():
    folder = ROOT / "fixtures/folder"
    files = read_files(folder / "documents", cache=False)
    claims = [json.loads(line)["claim"] for line in (folder / "claims.jsonl").read_text("utf-8").splitlines()]
    environment = Environment.read()
    route = build_route("rules", load_config(environment), environment)

    async def chosen(claim):
        stage = Pipeline(Request.verify(claim, files), route, PortOptions()).in_passages()
        return [
            [one.text for one in search.passages(300, padded=padded, denials=padded)]
            async for search, _ in stage.searches(route.providers[0], "relation")
            for padded in (False, True)
        ]

    async def of_all():
        return [await chosen(claim) for claim in claims]

    return asyncio.run(of_all())


JUDGING = {f"guards-{GUARDS_VERSION}": objections, f"passages-{PASSAGES_VERSION}": passages}
RUBRICS = {
    f"typed-{typed.VERSION}": (typed_answer, typed.typed_rubric("adapter", "evidence", "embedding")),
    f"hosted-{hosted.RUBRIC[0].rpartition('/')[2]}": (hosted_bodies, digest(hosted.RUBRIC)),
    f"llm-{Llm.rubric[0].rpartition('/')[2]}": (partial(hosted_bodies, kinds=["llm"]), digest(Llm.rubric)),
    f"rules-{rules.VERSION}": (rules_answer, rules.RUBRIC),
}


async def record(name):
    answer, sha256 = RUBRICS[name]
    answers = [await answer(case["state"], parse_question(case["question"], "A case")) for case in CASES]
    return {"sha256": sha256, "answers": [digest(one)[:8] for one in answers]}


@pytest.mark.parametrize("name", RUBRICS)
def test_a_rubric_answers_as_it_did_when_it_got_its_version(name):
    recorded, now = json.loads((FOLDER / f"{name}.json").read_text()), asyncio.run(record(name))
    pairs = zip(CASES, recorded["answers"], now["answers"], strict=True)
    changed = [case["question"] for case, before, after in pairs if before != after]
    assert not changed, __doc__
    assert now["sha256"] == recorded["sha256"], __doc__


@pytest.mark.parametrize("name", JUDGING)
def test_guards_and_passages_are_as_they_were_when_they_got_their_version(name):
    assert digest(JUDGING[name]()) == json.loads((FOLDER / f"{name}.json").read_text())["sha256"], __doc__


if __name__ == "__main__":
    for name in RUBRICS:
        if not (path := FOLDER / f"{name}.json").exists():  # A version that has been recorded is fixed.
            path.write_text(json.dumps(asyncio.run(record(name))) + "\n")

    for name, outcome in JUDGING.items():
        if not (path := FOLDER / f"{name}.json").exists():
            path.write_text(json.dumps({"sha256": digest(outcome())}) + "\n")
