"""Questions files, and Jev's shape."""

import json

import pytest

from synapse_decisions import Choice, InputError, Noul, Score
from synapse_decisions.core.question_format import parse_question, to_jev, to_mapping
from synapse_decisions.inputs.questions import load_questions


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, name="questions.yaml", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding, newline="")
        return load_questions(tmp_path / name)

    return write_and_load


def test_yaml_keeps_ids_names_and_levels_as_typed(load):
    questions = load(
        "007:\n  type: choice\n  threshold: 0.90\n  criteria: {yes: 1.50, no: , 12:30: off, null: ~}\n"
        "on: {type: score, criteria: [1, 02, null], max_dispersion: .5}\n"
        "late: {type: noul, criteria: {true: yes}, with_confidence: true}\n"
    )
    assert questions == {
        "007": Choice(None, {"yes": "1.50", "no": None, "12:30": "off", "null": None}, threshold=0.9),
        "on": Score(None, ["1", "02", "null"], max_dispersion=0.5),
        "late": Noul(None, {"true": "yes"}, with_confidence=True),
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["q.json", "q.YML", "q"])
def test_a_single_question_is_called_answer(load, name, encoding):
    text = '{"type": "noul",\r\n "instructions": "Está atrasado?"}\r\n'
    assert load(text, name, encoding) == {"answer": Noul("Está atrasado?")}


def test_an_id_may_be_the_name_of_a_field(load):
    question = {"type": "noul", "instructions": "Late?", "threshold": 0.7}
    names = ["type", "criteria", "questions", "instructions"]
    assert load(json.dumps(dict.fromkeys(names, question))) == dict.fromkeys(
        names, Noul("Late?", threshold=0.7)
    )


def test_anchors_may_share_settings(load):
    questions = load(
        "a: &a {type: noul, instructions: Late?, threshold: 0.9}\nb: {<<: *a, instructions: Lost?}"
    )
    assert questions["b"] == Noul("Lost?", threshold=0.9)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        ("a: {type: noul}\na: {type: score}", "q.yaml", "line 2.*more than once"),
        ("type: choice\ncriteria: {yes: , 'yes': }", "q.yaml", "more than once"),
        ('{"type": "choice", "criteria": {"a": null, "a": null}}', "q.json", "more than once"),
        ("type: choice\ncriteria: [a, a]", "q.yaml", "same option twice"),
        (BOMB, "q.yaml", "aliases written out"),
        ("a: &a [*a]", "q.yaml", "alias holds itself"),
        ("[" * 5000, "q.yaml", "nest"),
        ("a: !!python/name:os.getcwd", "q.yaml", "tags"),
        ("type: noul\ninstructions: `body` is late", "q.yaml", "line 2.*backtick"),
        ("type: noul\ninstructions: É o pedido #12 atrasado?", "q.yaml", "line 2.*cut this text"),
        ("type: choice\ncriteria: {bills: Fees, and refunds, bugs: Errors}", "q.yaml", "line 2.*comma"),
        ('{"criteria": {"true": "a", "True": "b"}, "type": "noul"}', "q.json", "only the keys"),
        ("", "q.yaml", "map ids to questions"),
        ("a: {type: bool}", "q.yaml", "'a' has the unknown type 'bool'"),
        ("a: {type: noul, instructions: x, treshold: 1}", "q.yaml", "unknown field 'treshold'"),
        ("a: {type: score, criteria: {low: x, high: y}}", "q.yaml", "'a'.*list of levels"),
        ("model: jev\nquestions: {a: {type: noul}}", "q.yaml", "questions alone"),
        ("#" * (2**20 + 1), "q.yaml", "larger than"),
    ],
    ids=lambda value: value[:24],
)  # fmt: skip
def test_a_bad_file_names_its_fault(load, text, name, words):
    with pytest.raises(InputError, match=words):
        load(text, name)


def test_a_question_survives_the_round_trip_and_jev_gets_only_its_own_fields():
    question = Score("How bad?", ["Mild", {"what": "Grave"}], {"0": "It is mild."}, 0.0, threshold=0.5)
    assert parse_question(to_mapping(question), "It") == question
    assert to_jev(question) == {"type": "score", "instructions": "How bad?", "criteria": question.criteria}


def test_comments_bare_options_sides_in_any_case_and_numbered_levels_are_read(load):
    questions = load(
        "a:\n  type: noul\n  criteria:\n    True: 'Order #12' #why\n    FALSE: Ça va # a comment\n"
        "b: {type: choice, criteria: {né, x: 'Fees, refunds', y, z: Bugs, é: }}\n"
    )
    assert questions["a"] == Noul(None, {True: "Order #12", False: "Ça va"})
    assert questions["a"].criteria == {"true": "Order #12", "false": "Ça va"}
    assert questions["b"].keys == ("né", "x", "y", "z", "é")
    assert load('{"type": "score", "criteria": [1, 2]}', "q.json") == {"answer": Score(None, ["1", "2"])}


def test_a_question_keeps_its_own_plain_copy_of_its_wording():
    class Label(str):
        pass

    instructions = {"question": ["Which?"]}
    question = Choice(instructions, [Label("a"), "b"])
    instructions["question"].clear()
    assert question.instructions == {"question": ["Which?"]}
    assert [type(key) for key in question.keys] == [str, str]
    instructions["a"] = instructions["b"] = instructions
    with pytest.raises(InputError, match="nested"):
        Noul(instructions)
