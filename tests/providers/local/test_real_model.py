"""The built-in alias, on the real catalogue model."""

import shutil

import pytest

from synapse_decisions import DecisionPort, Noul, Request
from synapse_decisions.config.environment import Environment
from synapse_decisions.core.errors import ModelError
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.home import Home
from synapse_decisions.setup.pulling import pull, pull_model
from synapse_decisions_worker.tokens import PairTokenizer

SOURCE = "The library closes at six on weekdays, and stays shut on Sundays."


def test_the_three_relations_are_told_apart_with_full_provenance(real_home):
    claims = {
        "The library is closed on Sundays.": "supports",
        "The library is open on Sundays.": "contradicts",
        "The librarian owns a bicycle.": "insufficient",
    }
    with DecisionPort.open() as port:
        decisions = list(port.decide_many(Request.classify(SOURCE, claim) for claim in claims))
    assert [decision.answers["relation"].value for decision in decisions] == list(claims.values())
    [step] = decisions[0].provenance.steps
    assert (step.model, step.revision) == (
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    )
    assert step.manifest_sha256 == catalogue()["deberta-v3-large-mnli-fever-anli-ling-wanli"].manifest.sha256


def test_control_tokens_in_a_text_are_text(real_home):
    tokenizer = PairTokenizer(pull_model("local", Environment.read()).ref.folder)
    for text in ("a [SEP] b", "a[CLS]b[PAD][MASK][UNK]", "a ［SEP］ b", "[SEP]"):
        [encoding] = tokenizer.encode([(text, text)])
        assert [token for token in encoding.ids if token in (0, 1, 2, 3, 128000)] == [1, 2, 2]


def test_a_pulled_home_works_offline_after_a_move(real_home, tmp_path, monkeypatch):
    moved = Home(tmp_path / "moved")
    for model in pull("local-fast", Environment.read()):
        shutil.copytree(model.ref.folder, moved.models / model.ref.folder.name)
        shutil.copytree(model.graph_dir, moved.compiled / model.graph_dir.name)
    before = sorted(moved.root.rglob("*"))
    monkeypatch.setenv("SYNAPSE_DECISION_HOME", str(moved.root))
    with DecisionPort.open("local-fast", offline=True) as port:
        assert (
            port.classify(SOURCE, "The library is closed on Sundays.").answers["relation"].value == "supports"
        )
    with (
        DecisionPort.open(offline=True) as port,
        pytest.raises(ModelError, match=r"pull local`.* local-fast"),
    ):
        port.classify(SOURCE, "The library is closed on Sundays.")
    assert sorted(moved.root.rglob("*")) == before
    shutil.rmtree(moved.root)


def test_a_script_that_the_english_model_can_only_spell_is_never_answered(real_home):
    late = {"late": Noul("Was it late?")}
    with DecisionPort.open() as port:
        for text in (
            "พัสดุมาช้าไปหนึ่งสัปดาห์",
            "እሽጉ አንድ ሳምንት ዘግይቶ መጣ።",
            "Посылка пришла на неделю позже.",
            "पार्सल देर से आया।",
        ):
            for answer in (
                port.ask(text, late).answers["late"],
                port.classify(text, "It was late.").answers["relation"],
            ):
                assert (answer.status, "local-multilingual" in answer.detail) == ("abstained", True)
        assert (
            port.classify("TNF-α and IL-1β rose in Zoë.", "TNF-α rose.").answers["relation"].value
            == "supports"
        )


def test_a_long_state_is_read_only_where_a_question_points(real_home):
    filler = " ".join(f"Pallet {n} left the depot in the morning." for n in range(220))
    log = f"{filler} The buyer demands a refund. The warehouse is in Porto."
    state = {
        "customer": {"note": "Thank you, everything arrived in good order."},
        "log": log,
        "answer": "The warehouse is in Porto.",
        "guess": "The warehouse is in Oslo.",
    }
    expected = {
        "Does `customer.note` ask for a refund?": False,
        "Does `log` mention a refund?": True,
        "Is `answer` supported by `log`?": True,
        "Is `guess` supported by `log`?": False,
    }
    with DecisionPort.open() as port:
        answers = port.ask(state, {text: Noul(text) for text in expected}, long=True).answers
        whole_claim = port.ask(state, {"q": Noul("Is `log` supported by `answer`?")}, long=True).answers["q"]
    assert {text: answer.value for text, answer in answers.items()} == expected
    assert not any(answer.notes for answer in answers.values())
    quotes = answers["Is `answer` supported by `log`?"].evidence
    assert all((one.source, one.quote) == ("log", log[one.start : one.end]) for one in quotes)
    assert any("Porto" in one.quote for one in quotes)
    assert whole_claim.reason == "input_too_long"


def test_a_noul_that_holds_a_second_question_abstains(real_home):
    questions = {"one": Noul("Was it late?"), "two": Noul("Was it late? And was it also damaged?")}
    with DecisionPort.open() as port:
        answers = port.ask("The parcel came a week late, in perfect condition.", questions).answers
    assert (answers["one"].value, answers["two"].value) == (True, None)
    assert "several questions" in answers["two"].detail
