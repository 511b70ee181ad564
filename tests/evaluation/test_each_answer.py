"""Figures for each answer, and fitting every question of a labelled file."""

import json

import pytest

from synapse_decisions.evaluation.metrics import AnswerMetrics, Prediction, by_answer


def test_a_rare_answer_that_is_never_found_shows():
    outcomes = [("no", "no", True)] * 8 + [("no", "no", False), ("yes", "no", True)]
    predictions = [
        Prediction(family="f", gold=gold, label=label, accepted=ok) for gold, label, ok in outcomes
    ]
    assert by_answer(predictions) == {
        "no": AnswerMetrics(9, 1, 0.9, 8 / 9, 8 / 9),
        "yes": AnswerMetrics(1, 0, None, 0, None),
    }


@pytest.fixture
def labelled(tmp_path):
    questions = {name: {"type": "noul", "instructions": f"Is it {name}?"} for name in ("late", "wet", "red")}
    (tmp_path / "q.json").write_text(json.dumps(questions))
    rows = [f"Text {n},{'yes' if n < 3 else 'no'},{'yes' if n % 2 else 'no'}" for n in range(12)]
    (tmp_path / "rows.csv").write_text("\n".join(["state,Late,label.wet", *rows]))
    return tmp_path / "rows.csv", "--questions", tmp_path / "q.json"


def test_one_call_fits_each_question_that_has_labels(cli, tiny, labelled, tmp_path):
    found = json.loads(cli("calibrate", *labelled, "-o", tmp_path / "fit.json", "--json", status=1).stdout)
    rows = {name: one["by_answer"]["true"]["rows"] for name, one in found["questions"].items()}
    assert rows == {"late": 3, "wet": 6}
    assert "Accepted recall" in cli("calibrate", *labelled, "-o", tmp_path / "fit.json", status=1).stdout


def test_eval_finds_a_questions_labels_under_its_id(cli, tiny, labelled):
    assert "Each answer of tiny" in cli("eval", *labelled, "--question", "wet").stdout
