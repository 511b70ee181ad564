"""`calibrate`, end to end. The tiny model knows nothing, but its embeddings tell letters apart."""

import csv
import json
import random

import pytest
from msgspec import structs
from places import ROOT

from synapse_decisions import (
    Choice,
    ConfigError,
    DecisionPort,
    InputError,
    IntegrityError,
    Job,
    Noul,
    Policy,
    Request,
    RunOptions,
    Runs,
    Score,
    Store,
    calibrate,
    load_fit,
    load_labelled,
    save_fit,
)
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Relation
from synapse_decisions.evaluation.fitting.api import from_outcomes
from synapse_decisions.evaluation.fitting.outcomes import calibrate_outcomes
from synapse_decisions.evaluation.fitting.report import RiskTarget
from synapse_decisions.evaluation.fitting.sample import write_sample
from synapse_decisions.judging.acceptance import Acceptance, accept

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
    with pytest.raises(ConfigError, match="`long`"):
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
            calibrate_outcomes(store, "job", questions, RiskTarget())
        fit = calibrate_outcomes(store, "job", questions, RiskTarget(), random_sample=True).fit
        assert port.using(calibration=fit).classify("a b c", "claim").answers["relation"].status == "answered"
        store.record_outcome(decisions[-1].id, "checked", actual="supports", origin="review")
        with pytest.raises(InputError, match="reviewed or escalated"):
            calibrate_outcomes(store, "job", questions, RiskTarget(), random_sample=True)


TWO = {"late": Noul("Was it late?"), "rude": Noul("Was it rude?")}


def recorded(port, store, strengths):
    """Decisions of the execution `job`, whose answers lean to true with these probabilities."""
    model, made = port.ask("a b", TWO), []
    for number, p in enumerate(strengths):
        reading = Reading(probabilities={"true": p, "false": 1 - p})
        answers = {name: accept(question, reading, Acceptance(0.8)) for name, question in TWO.items()}
        provenance = structs.replace(model.provenance, input_sha256=str(number))
        made.append(structs.replace(model, id=f"{number:032x}", answers=answers, provenance=provenance))
    store.record(*made, execution="job")
    return made


@pytest.mark.parametrize("outcome_of_abstentions", [None, "incorrect"])
def test_outcomes_of_accepted_answers_never_vouch_for_weaker_ones(port, outcome_of_abstentions):
    with Store.in_memory() as store:
        for decision in recorded(port, store, [0.9] * 70 + [0.7] * 30):
            if outcome := "correct" if decision.answers["late"].value else outcome_of_abstentions:
                store.record_outcome(decision.id, outcome)
        report = calibrate_outcomes(store, "job", TWO, RiskTarget(), random_sample=True).questions["late"]
    assert 0.7 < report.threshold < 0.9
    assert report.guarantee.coverage == 0.7


def test_no_way_of_saying_wrong_is_left_out_of_a_guarantee(port):
    with Store.in_memory() as store:
        made = recorded(port, store, [0.9] * 100)
        for decision in made:
            store.record_outcome(decision.id, "correct")
        store.record_outcome(made[0].id, "correct", question="rude")
        for decision in made[:30]:
            store.record_outcome(decision.id, "incorrect")
        result = calibrate_outcomes(store, "job", TWO, RiskTarget(), random_sample=True)
        assert result.fit is None
        assert 0.3 < result.questions["rude"].best.risk < result.questions["late"].best.risk
        store.record_outcome(made[-1].id, "misrouted", question="late")
        with pytest.raises(InputError, match="'misrouted' does not say"):
            calibrate_outcomes(store, "job", TWO, RiskTarget(), random_sample=True)


def test_a_run_is_certified_on_its_own_decisions_in_its_own_mode(port):
    with Runs(Store.in_memory()) as runs:
        options, policy = RunOptions(execution="nightly"), Policy(bad="first")
        reworded = Job(questions={"kind": Choice("What kind?", list(LETTERS))}, project=["state"])
        runs.map(port, rows(5, 1), reworded, options, policy=policy)
        run = runs.map(
            port, rows(9, 2), Job(questions=QUESTIONS, project=["state"], long=True), options, policy=policy
        )
        for row in run.rows():
            runs.store.record_outcome(
                row.decision.id, "seen", actual=likeliest(row.answers["kind"].probabilities)
            )
        fit = from_outcomes(
            runs, run.id, None, RiskTarget(risk=0.9), random_sample=False, question_id="kind"
        ).fit
        with pytest.raises(InputError, match="one of: kind"):
            from_outcomes(runs, run.id, None, RiskTarget(), random_sample=False, question_id="other")
    assert fit.questions["kind"].long


def test_a_sample_with_accents_is_marked_for_spreadsheets(tmp_path):
    with Runs(Store.in_memory()) as runs, DecisionPort.open("rules") as port:
        run = runs.map(
            port, ["José came."], Job(questions=TWO), RunOptions(keep_text=True), policy=Policy(bad="true")
        )
        assert write_sample(runs, run, 5, tmp_path / "labels.csv").rows == 1
    assert (tmp_path / "labels.csv").read_text().startswith("\ufeffrecord_id,text,")


def test_the_report_says_when_few_of_the_labels_count(port):
    labels = [{"source": "a b", "claim": f"c {n}", "label": "no"} for n in range(6)]
    shared, binary = calibrate(port, load_labelled(labels)).questions["relation"].notes
    assert shared.startswith("Only 1 of 6 rows count")
    assert "binary" in binary


def test_a_version_1_fit_opens():
    fit = load_fit(ROOT / "fixtures/formats/calibration-1.json")
    [question] = fit.for_request(
        Request("text", {"kind": QUESTIONS["kind"], "other": Noul("Late?")})
    ).values()
    assert (question.head.keys, question.guarantee.risk) == (list(LETTERS), 0.05)


def test_an_outcome_may_name_a_level_by_its_text(port):
    decision = port.ask("a b", {"mood": Score("How angry?", ["Calm", "Furious"])})
    with Store.in_memory() as store:
        store.record(decision)
        assert store.record_outcome(decision.id, "incorrect", actual="furious").actual == "1"
