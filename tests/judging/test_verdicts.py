"""From probabilities to verdicts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions import Choice, InputError, Noul, Score
from synapse_decisions.cli.terms import TERMS
from synapse_decisions.core.answers import Decision, Provenance, Reading, Usage
from synapse_decisions.core.policy import VERDICTS, Bands, Policy, Rule
from synapse_decisions.core.questions import Relation
from synapse_decisions.inputs.policy import read_policy
from synapse_decisions.judging.acceptance import Acceptance, accept
from synapse_decisions.judging.verdicts import Judge, policy_warnings

LATE, TEAM = Noul("Was it late?"), Choice("Which team?", ["billing", "legal", "sales"])
MOOD = Score("How angry?", ["calm", "cross", "furious"])
QUESTIONS = {"late": LATE, "team": TEAM, "mood": MOOD}


def verdict(question, probabilities, *policies, threshold=0):
    reading = Reading(probabilities=dict(zip(question.keys, probabilities, strict=True)))
    answers = {"q": accept(question, reading, Acceptance(threshold))}
    decision = Decision(id="", answers=answers, provenance=Provenance("", ()), usage=Usage())
    return Judge.of({"q": question}, *policies).verdict(decision)


@pytest.mark.parametrize(
    ("p", "expected"), [(0.85, "FAIL"), (0.849, "REVIEW"), (0.6, "REVIEW"), (0.599, "PASS")]
)
def test_the_bands_begin_at_their_bounds(p, expected):
    assert verdict(LATE, [p, 1 - p]) == verdict(LATE, [1 - p, p], Policy(bad="false")) == expected


def test_the_mass_on_all_bad_answers_counts():
    assert verdict(Relation("It is."), [0.1, 0.4, 0.5]) == "FAIL"
    assert verdict(TEAM, [0.4, 0.35, 0.25], Policy(bad=["legal", "Sales"])) == "REVIEW"
    assert verdict(MOOD, [0.1, 0.5, 0.4], Policy(bad=["1", "furious"])) == "FAIL"
    assert verdict(TEAM, [0.9, 0.05, 0.05], Policy(fail_at=0)) == "PASS"


def test_a_question_goes_before_the_call_and_the_call_before_the_owner():
    owner, call = Bands(0.9, 0.1), Policy(fail_at=0.7)
    assert verdict(LATE, [0.8, 0.2], owner) == "REVIEW"
    assert verdict(LATE, [0.8, 0.2], call, owner) == "FAIL"
    assert verdict(LATE, [0.8, 0.2], Policy(fail_at=0.7, questions={"q": Rule(0.95)}), owner) == "REVIEW"
    assert verdict(LATE, [0.2, 0.8], call, owner) == "REVIEW"


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1))
def test_a_likelier_bad_outcome_is_never_milder_and_an_abstention_never_passes(p, q, fail_at):
    low, high = sorted((p, q))
    policy = Policy(fail_at=fail_at)
    if low != 0.5:
        verdicts = [verdict(LATE, [x, 1 - x], policy) for x in (low, high)]
        assert high < 0.6 or VERDICTS.index(verdicts[0]) <= VERDICTS.index(verdicts[1])
    assert verdict(LATE, [p, 1 - p], policy, threshold=1.1) != "PASS"


def test_only_a_question_with_no_stated_policy_gets_a_warning():
    late, team, _ = map(TERMS.word, policy_warnings(QUESTIONS, None, Bands()))
    assert "TRUE counts as the bad outcome" in late
    assert "--bad team=" in team
    assert policy_warnings(QUESTIONS, Policy(bad=["true", "legal", "2"])) == []


def test_flags_go_over_a_policy_file(tmp_path):
    (path := tmp_path / "p.yaml").write_text(
        "fail_at: 0.9\nquestions:\n  late: {bad: false}\n  mood: {bad: [2]}"
    )
    policy = read_policy(path, QUESTIONS, ["mood=0.5"], ["0.4"], ["team=legal,sales"])
    assert Judge.of(QUESTIONS, policy).rules == {
        "late": Rule(0.9, 0.4, ("false",)),
        "team": Rule(0.9, 0.4, ("legal", "sales")),
        "mood": Rule(0.5, 0.4, ("2",)),
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((["85"], [], []), "from 0 to 1"),
        ((["nan"], [], []), "from 0 to 1"),
        ((["high"], [], []), "not a probability"),
        ((["0.5"], ["0.7"], []), "above its fail_at"),
        ((["lat=0.5"], [], []), "'late', 'team', 'mood'"),
        (([], [], ["team=legel"]), "'billing', 'legal', 'sales'"),
    ],
)
def test_a_mistaken_policy_is_refused(flags, message):
    with pytest.raises(InputError, match=message):
        Judge.of(QUESTIONS, read_policy(None, QUESTIONS, *flags))


def test_an_answer_that_a_guard_stopped_goes_to_review_however_sure_the_model_was():
    question = Relation("It is.")
    reading = Reading(probabilities=dict(zip(question.keys, (0, 1, 0), strict=True)), reason="low_confidence")
    answers = {"q": accept(question, reading, Acceptance())}
    decision = Decision(id="", answers=answers, provenance=Provenance("", ()), usage=Usage())
    assert Judge.of({"q": question}).verdict(decision) == "REVIEW"
