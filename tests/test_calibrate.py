"""`calibrate`, end to end. The tiny model knows nothing, but its embeddings tell letters apart."""

import csv
import json
import random
from pathlib import Path

import pytest

from synapse_decisions import (
    Choice,
    ConfigError,
    DecisionPort,
    InputError,
    IntegrityError,
    Noul,
    Request,
    Store,
    calibrate,
    load_fit,
    load_labelled,
    save_fit,
)
from synapse_decisions.core.acceptance import likeliest
from synapse_decisions.core.questions import Relation
from synapse_decisions.fitting.outcomes import calibrate_outcomes
from synapse_decisions.fitting.report import Target

LETTERS = {"first": "abc", "second": "mno", "third": "xyz"}
QUESTIONS = {"kind": Choice("Which kind?", list(LETTERS))}


def rows(count, seed):
    rng = random.Random(seed)
    labels = [list(LETTERS)[index % 3] for index in range(count)]
    return [{"state": " ".join(rng.choices(LETTERS[label], k=14)), "label": label} for label in labels]


@pytest.fixture
def port(tiny):
    with DecisionPort.open() as port:
        yield port


@pytest.fixture
def fit(port):
    sample, examples = load_labelled(rows(90, 1), QUESTIONS), load_labelled(rows(30, 2), QUESTIONS)
    result = calibrate(port, sample, examples=examples)
    report = result.questions["kind"]
    assert (report.learned, report.guarantee.rows) == ("head", 90)
    return result.fit


def test_a_head_learns_from_examples_and_is_named_in_the_provenance(port, fit, tmp_path):
    save_fit(fit, tmp_path / "fit.json")
    fitted = port.using(calibration=tmp_path / "fit.json")
    for row in rows(12, 3):
        decision = fitted.ask(row["state"], {"renamed": QUESTIONS["kind"]})
        assert (decision.answers["renamed"].value, decision.answers["renamed"].calibration) == (
            row["label"],
            "fitted",
        )
    assert decision.provenance.steps[0].calibration_sha256 == fit.sha256


def test_a_fit_is_refused_for_another_question_mode_or_model_or_when_changed(port, fit, tmp_path):
    fitted = port.using(calibration=fit)
    with pytest.raises(ConfigError, match="another question"):
        fitted.ask("a b", {"kind": Choice("What kind?", list(LETTERS))})
    with pytest.raises(ConfigError, match="another question"):
        fitted.classify("a", "b")
    with pytest.raises(ConfigError, match="--long"):
        fitted.submit(Request("a b", QUESTIONS, long=True)).result()
    with (
        DecisionPort.open("rules", calibration=fit) as other,
        pytest.raises(ConfigError, match="made for tiny"),
    ):
        other.ask("a b", QUESTIONS)

    path = tmp_path / "fit.json"
    save_fit(fit, path)
    path.write_text(path.read_text().replace('"risk":0.05', '"risk":0.01'))
    with pytest.raises(IntegrityError):
        load_fit(path)


def test_labels_that_follow_no_pattern_give_no_head_and_no_guarantee(port):
    noise = rows(160, 4)
    labels = [row["label"] for row in noise]
    random.Random(5).shuffle(labels)
    noise = [row | {"label": label} for row, label in zip(noise, labels, strict=True)]
    result = calibrate(
        port, load_labelled(noise[:100], QUESTIONS), examples=load_labelled(noise[100:], QUESTIONS)
    )
    report = result.questions["kind"]
    assert report.learned != "head"
    assert (report.guarantee, report.threshold, report.rows_needed) == (None, None, None)
    assert result.target_missed
    assert report.best.risk > 0.5


def test_examples_never_certify_even_when_repeated_in_the_sample(port):
    labelled = load_labelled(rows(90, 1), QUESTIONS)
    assert calibrate(port, labelled, examples=labelled).questions["kind"].guarantee is None


def test_rules_cannot_be_calibrated():
    with DecisionPort.open("rules") as port, pytest.raises(InputError, match="no probabilities"):
        calibrate(port, load_labelled(rows(9, 1), QUESTIONS))


def test_from_a_run_to_labels_to_a_fit_and_back(tiny, cli, tmp_path):
    def write(name, records):
        with (tmp_path / name).open("w", newline="") as file:
            writer = csv.DictWriter(file, list(records[0]), delimiter=";")
            writer.writeheader()
            writer.writerows(records)

    def run(*arguments, status=0):
        return cli(*arguments, cwd=tmp_path, status=status).stdout

    data = rows(150, 6)
    write("data.csv", [{"id": f"{n:03}", "text": row["state"]} for n, row in enumerate(data)])
    write("examples.csv", rows(30, 7))
    (tmp_path / "q.json").write_text(
        json.dumps(
            {"kind": {"type": "choice", "instructions": "Which kind?", "criteria": dict.fromkeys(LETTERS)}}
        )
    )
    mapping = ("map", "data.csv", "--questions", "q.json", "--output", "out.jsonl", "--json")
    run_id = json.loads(run(*mapping))["run"]
    run("results", run_id, "--sample", 80, "--for-labelling")
    sample = list(csv.DictReader((tmp_path / "labels.csv").read_text().splitlines()))
    assert len({row["record_id"] for row in sample}) == 80
    labelled = [row | {"label.kind": data[int(row["record_id"])]["label"].upper()} for row in sample]

    calibrating = (
        "calibrate",
        "labels.csv",
        "--examples",
        "examples.csv",
        "--questions",
        "q.json",
        "-o",
        "fit.json",
    )
    write("labels.csv", [sample[0], *labelled[1:]])
    assert "passed over" in run(*calibrating)
    assert load_fit(tmp_path / "fit.json").questions["kind"].guarantee is None
    write("labels.csv", labelled)
    assert "at most 5% of accepted answers are wrong, with 95% confidence" in run(*calibrating)

    assert (
        "same --calibration"
        in cli(*mapping, "--resume", run_id, "--calibration", "fit.json", cwd=tmp_path, status=2).stderr
    )
    summary = json.loads(run(*mapping, "--calibration", "fit.json"))
    assert (summary["calls"], summary["cache_hits"]) == (0, 150)
    answers = [
        json.loads(line)["answers"]["kind"] for line in (tmp_path / "out.jsonl").read_text().splitlines()
    ]
    assert [answer["value"] for answer in answers] == [row["label"] for row in data]
    assert "fitted on 30 of" in run(
        "eval", "examples.csv", "--questions", "q.json", "--calibration", "fit.json"
    )


def test_outcomes_certify_only_when_they_are_no_biased_sample(port):
    questions = {"relation": Relation("any")}
    decisions = list(port.decide_many(Request.classify(row["state"], "claim") for row in rows(70, 8)))
    with Store.in_memory() as store:
        store.record(*decisions, execution="job")
        for decision in decisions[:65]:
            store.record_outcome(
                decision.id, "checked", actual=likeliest(decision.answers["relation"].probabilities)
            )
        with pytest.raises(InputError, match="5 of the 70"):
            calibrate_outcomes(store, "job", questions, Target())
        fit = calibrate_outcomes(store, "job", questions, Target(), random_sample=True).fit
        assert port.using(calibration=fit).classify("a b c", "claim").answers["relation"].status == "answered"
        store.record_outcome(decisions[-1].id, "checked", actual="supports", origin="review")
        with pytest.raises(InputError, match="reviewed or escalated"):
            calibrate_outcomes(store, "job", questions, Target(), random_sample=True)


def test_a_version_1_fit_opens():
    fit = load_fit(Path(__file__).parents[1] / "fixtures/formats/calibration-1.json")
    [question] = fit.for_request(
        Request("text", {"kind": QUESTIONS["kind"], "other": Noul("Late?")})
    ).values()
    assert (question.head.keys, question.guarantee.risk) == (list(LETTERS), 0.05)
