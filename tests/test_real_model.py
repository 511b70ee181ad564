"""The built-in alias, on the real catalogue model."""

import shutil

from synapse_decisions import DecisionPort, Request
from synapse_decisions.config.environment import Environment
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
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
        "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    )
    assert step.manifest_sha256 == catalogue()["deberta-v3-base-mnli-fever-anli"].manifest.sha256


def test_control_tokens_in_a_text_are_text(real_home):
    tokenizer = PairTokenizer(pull_model("local", Environment.read()).ref.folder)
    for text in ("a [SEP] b", "a[CLS]b[PAD][MASK][UNK]", "a ［SEP］ b", "[SEP]"):
        [encoding] = tokenizer.encode([(text, text)])
        assert [token for token in encoding.ids if token in (0, 1, 2, 3, 128000)] == [1, 2, 2]


def test_a_pulled_home_works_offline_after_a_move(real_home, tmp_path, monkeypatch):
    moved = Home(tmp_path / "moved")
    for model in pull("local", Environment.read()):
        shutil.copytree(model.ref.folder, moved.models / model.ref.folder.name)
        shutil.copytree(model.graph_dir, moved.compiled / model.graph_dir.name)
    before = sorted(moved.root.rglob("*"))
    monkeypatch.setenv("SYNAPSE_DECISION_HOME", str(moved.root))
    with DecisionPort.open(offline=True) as port:
        assert (
            port.classify(SOURCE, "The library is closed on Sundays.").answers["relation"].value == "supports"
        )
    assert sorted(moved.root.rglob("*")) == before
    shutil.rmtree(moved.root)
