"""Labelled files as people write them."""

import json

import pytest

from synapse_decisions import Choice, DecisionPort, InputError, Noul, Score
from synapse_decisions.evaluation.labelled import Fields, load_labelled, training_families
from synapse_decisions.runs.job import Composer, Job

MOOD = Score("How positive?", ["Very bad", "Neutral", "Very good"])
TEAM = Choice("Which team?", ["card_payments", "IT", "it", "007"])


def typed(question, *labels):
    return load_labelled([{"state": "Some text.", "label": label} for label in labels], {"q": question})


def evidence(*labels):
    return load_labelled([{"source": "A source.", "claim": "A claim.", "label": label} for label in labels])


def golds(labelled):
    return [row.gold for row in labelled.rows]


@pytest.mark.parametrize(
    ("question", "labels", "keys"),
    [
        (Noul("Late?"), ["Yes", " NO ", True, 0, "1.0", "FALSE"], ["true", "false"] * 3),
        (MOOD, ["very GOOD", 1, 0.0, "2"], ["2", "1", "0", "2"]),
        (Score("Stars?", ["1", "2", "3"]), ["1", 3], ["0", "2"]),
        (TEAM, ["Card payments", "IT", "it", "007"], ["card_payments", "IT", "it", "007"]),
    ],
)
def test_labels_are_read_as_typed(question, labels, keys):
    assert golds(typed(question, *labels)) == keys


@pytest.mark.parametrize(
    ("question", "label", "message"),
    [
        (Noul("Late?"), "maybe", "Line 1 .* 'maybe' is not known. Use one of: true, false"),
        (MOOD, 3, "levels count from 0"),
        (MOOD, -1, "not known"),
        (TEAM, "It", "could be any of"),
    ],
)
def test_an_unknown_or_ambiguous_label_is_an_error(question, label, message):
    with pytest.raises(InputError, match=message):
        typed(question, label)


def test_evidence_is_three_way_or_binary_but_never_both():
    assert golds(evidence("SUPPORTS", "Refutes", "NOT ENOUGH INFO")) == list(evidence("neutral").labels)
    assert evidence("yes", "Not supported").labels == ("supports", "not_supported")
    with pytest.raises(InputError, match="mix not_supported"):
        evidence("no", "contradicts")


def test_a_spreadsheet_with_its_own_columns_loads_and_counts_blank_labels(tmp_path):
    path = tmp_path / "checks.csv"
    path.write_text(
        "Checks for May\n\nPassage;Answer;Verdict\nIt rained.;It was wet.;Yes\n"
        "It rained.;It was dry.;no\nIt snowed.;It was cold.;\n",
        encoding="utf-8-sig",
    )
    labelled = load_labelled(path, fields=Fields(source="passage", claim="answer", label="verdict"))

    assert (golds(labelled), labelled.unlabelled) == (["supports", "not_supported"], 1)
    assert labelled.rows[0].family == labelled.rows[1].family


def test_the_sibling_question_is_used_and_a_rows_instructions_replace_its_own(tmp_path):
    (tmp_path / "set.question.json").write_text(json.dumps({"type": "noul", "instructions": "Is it so?"}))
    rows = [{"state": "a", "label": True}, {"state": "a", "label": True, "instructions": "Is it red?"}]
    (tmp_path / "set.examples.jsonl").write_text("\n".join(map(json.dumps, rows)))

    loaded = load_labelled(tmp_path / "set.examples.jsonl").rows

    assert [row.question.instructions for row in loaded] == ["Is it so?", "Is it red?"]
    assert loaded[0].sha256 != loaded[1].sha256


def test_a_provider_sees_only_the_projected_fields_and_the_hash_is_the_decisions():
    records = [{"subject": "Late", "body": "It is late.", "label": "yes"}]
    [row] = load_labelled(records, {"q": Noul("Late?")}, fields=Fields(state=["subject", "body"])).rows

    assert row.request.checked().state == {"subject": "Late", "body": "It is late."}
    with DecisionPort.open("rules") as port:
        assert port.submit(row.request).result().provenance.input_sha256 == row.sha256
    with pytest.raises(InputError, match="holds the label"):
        load_labelled(records, {"q": Noul("Late?")}, fields=Fields(state=["body", "label"]))


def test_one_of_several_questions_must_be_named():
    questions, records = {"a": Noul("Late?"), "b": MOOD}, [{"state": "x", "label": "neutral"}]

    assert golds(load_labelled(records, questions, question_id="b")) == ["1"]
    with pytest.raises(InputError, match="`question_id` to one of: a, b"):
        load_labelled(records, questions)


def test_hashes_split_by_their_first_digit_and_other_names_split_evenly():
    assert training_families(["7fffffffff", "8000000000", "1234567890"]) == {"7fffffffff", "1234567890"}
    for style in ("{}", "customer {}", "202400{:04}", "9{:018}", "65f1c2ab{:016x}", "{:010x}"):
        assert 450 < len(training_families(map(style.format, range(1000)))) < 550


def test_long_numeric_families_split_evenly_beside_rows_that_name_none():
    families = [*range(4_000_000_000, 4_000_000_200), *[None] * 20]
    records = [
        {"source": f"Text {n}", "claim": "A claim.", "label": "yes", "family": f}
        for n, f in enumerate(families)
    ]
    assert 75 < sum(row.training for row in load_labelled(records).rows[:200]) < 125


@pytest.mark.parametrize(
    ("questions", "fields", "job"),
    [
        (None, Fields(source="body", claim="subject"), {"source_field": "body", "claim_field": "subject"}),
        ({"q": Noul("Late?")}, Fields(template="{subject}: {body}"), {"template": "{subject}: {body}"}),
        ({"q": Noul("Late?")}, Fields(state=["subject", "body"]), {"project": ["subject", "body"]}),
    ],
)
def test_a_row_is_the_request_that_map_makes_and_a_context_leaves_the_split_alone(questions, fields, job):
    record = {"subject": "Late", "body": "It came on Friday.", "label": "yes"}
    [row] = load_labelled([record], questions, fields=fields, context="A shop.").rows
    mapped = Composer(Job(questions=questions, context="A shop.", **job), None, None).request(record)

    assert row.sha256 == mapped.checked().input_sha256()
    assert "A shop." in str(row.request.checked().state)
    assert row.family == load_labelled([record], questions, fields=fields).rows[0].family


def test_a_template_cannot_show_the_label():
    with pytest.raises(InputError, match="holds the label"):
        load_labelled(
            [{"a": "b", "label": "yes"}], {"q": Noul("Late?")}, fields=Fields(template="{a} {label}")
        )
