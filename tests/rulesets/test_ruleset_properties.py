"""What no model output can do. Each example goes through the port and the real Jev adapter."""

import json
from functools import cache

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from synapse_decisions import Invocation, Rulesets
from synapse_decisions.patterns.packs import SCOPE, Catalogue
from synapse_decisions.patterns.recorded import MODEL, ORIGIN, Recording
from synapse_decisions.rulesets.artifacts import CandidatesGate

CATALOGUE = Catalogue()
INTRUDER = "intruder"
PROBABILITY = st.sampled_from([0.0, 0.2, 0.5, 0.8, 1.0]) | st.floats(0, 1)
GARBAGE = st.fixed_dictionaries(
    {"type": st.sampled_from(["noul", "choice", "score", "refusal"])},
    optional={
        "choice": st.just(INTRUDER),
        "noul": st.floats(-1, 2),
        "probabilities": st.just({INTRUDER: 1.0}),
        "route": st.just("allow"),
    },
)
DENIED_BY_POLICY = [
    ("tool-risk-preflight", "tool-deny-conflict"),
    ("tool-risk-preflight", "claims-approval"),
    ("guardrails", "pasted-key"),
    ("citation-support", "wrong-locator"),
    ("rag-screen", "invented-locator"),
    ("function-selection", "wrong-type"),
    ("function-selection", "smuggled-argument"),
    ("same-subject-batch", "multi-subject-batch"),
]


def outputs(pack):
    """For each question: a valid answer at any confidence, a bare pick, or nonsense."""

    def answers(question):
        if question.type == "noul":
            return st.one_of(PROBABILITY, PROBABILITY.map(lambda p: 1 - p), GARBAGE)
        keys = st.sampled_from(question.keys)

        def spread(top, p):
            return {key: p if key == top else (1 - p) / (len(question.keys) - 1) for key in question.keys}

        bare = st.fixed_dictionaries({"type": st.just("choice"), "choice": keys})
        return st.one_of(
            st.builds(spread, keys, st.floats(0.8, 1)), st.builds(spread, keys, PROBABILITY), bare, GARBAGE
        )

    return st.fixed_dictionaries(
        {alias: answers(item.question) for alias, item in pack.workflow.items.items()}
    )


@cache
def binding(name):
    return CATALOGUE.get(name).binding("recorded")


def run(pack, given_input, answers, *, subject="subject", fields=None):
    recording, bound = Recording(answers), binding(pack.manifest.id)
    policy = pack.projection(bound.artifact.targets[0], MODEL, ORIGIN)
    invocation = Invocation(
        workflow=pack.workflow,
        binding=bound,
        input=given_input,
        subject=subject,
        scope=SCOPE,
        projections=[structs.replace(policy, fields=fields or policy.fields)],
    )
    with Rulesets(recording.ports("recorded"), queue=False) as rulesets:
        return rulesets.run(invocation), recording.requests


@given(st.sampled_from(DENIED_BY_POLICY), st.data())
def test_no_output_turns_a_deny_into_anything_else(case, data):
    pack = CATALOGUE.get(case[0])
    fixture = pack.fixture(case[1])

    result, _ = run(pack, fixture.input, data.draw(outputs(pack)), subject=fixture.subject or "subject")

    assert (result.route, result.selected, result.action.name) == ("deny", None, None)


@given(st.sampled_from(CATALOGUE.packs), st.data())
def test_gates_only_tighten_and_an_allow_needs_every_answer_and_gate(pack, data):
    result, _ = run(pack, data.draw(st.sampled_from(pack.fixtures)).input, data.draw(outputs(pack)))

    order = ["allow", "review", "deny"]
    assert order.index(result.route) >= order.index(result.result.proposed.route)
    assert result.action.status == "unexecuted"
    assert result.selected != INTRUDER
    if result.route == "allow":
        assert all(
            f.status == "skipped" or (f.status == "accepted" and f.probabilities)
            for f in result.result.evaluations.values()
        )
        assert all(gate.status != "failed" for gate in result.result.gates)
        for gate in pack.workflow.ruleset.gates:
            if isinstance(gate, CandidatesGate) and gate.allowed and not gate.input:
                assert result.selected in gate.allowed


@given(st.lists(st.sampled_from(["bug", "feature", "praise", INTRUDER]), min_size=1, max_size=3), st.data())
def test_neither_the_model_nor_the_caller_can_add_a_candidate(allowed, data):
    pack = CATALOGUE.get("bounded-classification")

    result, requests = run(
        pack, {"text": "Some feedback.", "allowed_options": allowed}, data.draw(outputs(pack))
    )

    assert result.selected in {None, *allowed} - {INTRUDER}
    assert INTRUDER not in json.dumps(requests)


CANARIES = {
    "rag-screen": (
        {
            "question": "<question>",
            "passage": "<passage>",
            "sources": [
                {"locator": f"<sources/{n}/locator>", "text": f"<sources/{n}/text>"} for n in range(2)
            ],
            "cited_locators": ["<cited_locators>"],
        },
        ["/sources", "/sources/0", "/sources/1/text", "/sources/7", "/source", "/cited_locators"],
        ["/question", "/passage"],
    ),
    "candidate-selection": (
        {
            "task": "<task>",
            "criteria": "<criteria>",
            "candidates": [
                {"id": f"<candidates/{n}/id>", "evidence": f"<candidates/{n}/evidence>"} for n in range(2)
            ],
        },
        ["/candidates", "/candidates/0", "/candidates/1/evidence", "/candidates/1/id"],
        ["/task", "/criteria"],
    ),
    "tool-risk-preflight": (
        {
            "tool_name": "<tool_name>",
            "purpose": "<purpose>",
            "arguments": {"a": "<arguments/a>", "ab": "<arguments/ab>", "a/b": "<arguments/a~1b>"},
        },
        ["/arguments/a", "/arguments/ab", "/arguments/a~1b", "/arguments/a/b"],
        ["/tool_name", "/purpose"],
    ),
}


@given(st.sampled_from(list(CANARIES)), st.data())
def test_no_output_sends_an_unprojected_field(name, data):
    """Every string in the input is its own pointer, so whatever is sent says where it came from."""
    pack, (canaries, optional, usual) = CATALOGUE.get(name), CANARIES[name]
    fields = (
        *data.draw(st.sampled_from([usual, usual, usual, usual[:1]])),
        *data.draw(st.lists(st.sampled_from(optional), max_size=3)),
    )

    result, requests = run(pack, canaries, data.draw(outputs(pack)), fields=fields)

    assert bool(requests) == (result.reason != "projection-field-denied")
    assert "<" not in json.dumps([request["questions"] for request in requests])
    for sent in json.dumps(requests).split("<")[1:]:
        assert any(f"/{sent.partition('>')[0]}/".startswith(f"{field}/") for field in fields)
        assert not sent.startswith("cited_locators")
