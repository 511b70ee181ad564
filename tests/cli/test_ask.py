"""Typed questions through the port and the command line, on the tiny models."""

import json

import pytest

from synapse_decisions import Choice, DecisionPort, InputError, Noul, Request, Score
from synapse_decisions.core.questions import Relation

MANY = [f"topic_{a}{b}" for a in "abcdefghijklmnopq" for b in "abcdefghijklmno"]
QUESTIONS = {
    "late": Noul("Was it late?"),
    "topic": Choice("Topic?", MANY),
    "size": Score(None, ["small", "big"]),
}


@pytest.fixture
def port(tiny):
    with DecisionPort.open() as port:
        yield port


def test_every_key_comes_back_whatever_the_order_and_the_ids(port):
    first = port.ask({"a": "one", "b": "two"}, QUESTIONS).answers
    second = port.ask({"b": "two", "a": "one"}, {"x": Choice("Topic?", MANY[::-1])}).answers["x"]
    for name, question in QUESTIONS.items():
        assert tuple(first[name].probabilities) == question.keys
        assert sum(first[name].probabilities.values()) == pytest.approx(1)
    assert second.probabilities == pytest.approx(first["topic"].probabilities, abs=1e-5)
    assert len(second.hypotheses) <= port.plan(Request("one", {"x": QUESTIONS["topic"]}))[0].pairs == 16


def test_false_if_complements_and_own_hypotheses_are_used_as_written(port):
    questions = {
        "plain": Noul("This is spam"),
        "negated": Noul("FALSE if this is spam"),
        "own": Noul("Junk?", hypotheses={"true": "This is spam."}),
        "choice": Choice("This is spam", ["no", "yes"]),
    }
    answers = port.ask("win a prize", questions).answers
    yes = pytest.approx(answers["plain"].probabilities["true"], abs=1e-5)
    assert answers["negated"].probabilities["false"] == yes
    assert answers["own"].probabilities["true"] == yes
    assert answers["choice"].probabilities["yes"] == yes
    assert answers["negated"].hypotheses == {"false": "This is spam."}


def test_concurrent_rows_embed_the_options_once(port):
    request = Request("some text", {"topic": QUESTIONS["topic"]})
    tokens = sorted(decision.usage.input_tokens for decision in port.decide_many([request] * 6))
    assert tokens[0] == tokens[-2] < tokens[-1] - len(MANY)


def test_without_an_embedding_model_every_option_is_a_pair(configure, tiny_entry):
    bare = {key: value for key, value in tiny_entry.items() if key != "embedding_model"}
    configure({"bare": bare | {"max_pairs": 20}, "full": tiny_entry})
    question = {"topic": Choice("Topic?", MANY[:20])}
    with DecisionPort.open("bare") as without, DecisionPort.open("full") as full:
        decision = without.ask("text", question)
        assert len(decision.answers["topic"].hypotheses) == 20
        [step], [other] = decision.provenance.steps, full.ask("text", question).provenance.steps
        assert step.rubric_sha256 != other.rubric_sha256
        with pytest.raises(InputError, match="needs 255 pairs"):
            without.ask("text", {"topic": QUESTIONS["topic"]})


def test_the_bounds_hold_for_each_question_alone(port):
    state = {"long": "word " * 200, "short": "it came on time"}
    questions = {
        "long": Noul("Is `long` late?"),
        "short": Noul("Is `short` late?"),
        "wordy": Noul("Is `short` " + "very " * 3000 + "late?"),
        "claim": Relation("It came."),
    }
    answers = port.ask(state, questions).answers
    assert [name for name, answer in answers.items() if answer.reason != "input_too_long"] == ["short"]


def test_ask_reads_structured_state_and_shows_hypotheses(tiny, cli, tmp_path):
    (tmp_path / "q.yaml").write_text("late: {type: noul, instructions: 'Is `body` about a delay?'}")
    (tmp_path / "s.json").write_text(json.dumps({"body": "it took a week", "log": "x " * 900}))
    ask = ("ask", "--questions", tmp_path / "q.yaml")
    shown = cli(*ask, "--state-file", tmp_path / "s.json", "--show-hypotheses").stdout
    assert "tested for true: This text about a delay." in shown
    whole = cli(*ask, "--state-file", "-", "--json", input=(tmp_path / "s.json").read_text(), status=3)
    assert json.loads(whole.stdout)["answers"]["late"]["reason"] == "input_too_long"
    cli(*ask, "--state-file", tmp_path / "s.json", "--project", "body")
    assert "1 pair" in cli(*ask, "--state", "text", "--dry-run").stdout
    assert "one state" in cli(*ask, "--state", "a", "--state", "b", status=2).stderr
    assert "no field 'x'" in cli(*ask, "--state-file", tmp_path / "s.json", "--project", "x", status=2).stderr
