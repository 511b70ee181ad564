"""What users have stored must open in every later version. The samples are never written again.

Those of the store, receipts, rulesets and the mode are opened by their own features' tests.
"""

import re
import shutil

import pytest
from hosted_server import SCOPE
from places import ROOT

from synapse_decisions import (
    DecisionPort,
    Noul,
    Request,
    Score,
    SynapseError,
    load_fit,
    load_labelled,
    load_request,
    read_files,
)
from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import load_config
from synapse_decisions.core.answers import Step
from synapse_decisions.core.ledger import Spend
from synapse_decisions.core.questions import Relation
from synapse_decisions.evaluation.saved import load_run
from synapse_decisions.evaluation.studies.approval import StudyApproval
from synapse_decisions.evaluation.studies.collecting import StudyFolder
from synapse_decisions.judging.fit import model_key, question_key, row_key
from synapse_decisions.judging.judge import judged_step
from synapse_decisions.models.catalogue import catalogue
from synapse_decisions.models.graphs import verify_graph
from synapse_decisions.models.manifest import read_manifest, verify_folder
from synapse_decisions.providers.local.provider import RELATION_RUBRIC
from synapse_decisions.retrieval.cache import IndexCache, index_key
from synapse_decisions.retrieval.index import Index, term_hash
from synapse_decisions.text.words import words_of

STUDY = "f96845dc8e864c28c2a78d9230919e28a067508f564f3ebcf2fcf6eaec295364"


@pytest.fixture
def samples(tmp_path):
    """A private copy, with the study's counter where a home keeps it."""
    folder = shutil.copytree(ROOT / "fixtures" / "formats", tmp_path / "formats")
    (folder / "budgets" / STUDY).mkdir(parents=True)
    shutil.move(folder / "study-1" / "counter.json", folder / "budgets" / STUDY)
    for path in folder.rglob("*.json"):
        path.chmod(0o600)
    return folder


def open_providers(folder):
    return load_config(Environment(folder, folder / "providers-1.json", (), offline=True))


def open_graph(folder):
    return verify_graph(next((folder / "compiled-1").iterdir()))


def open_study(folder):
    return StudyFolder(folder / "study-1", folder).status()


def open_export(folder, name="export-1.jsonl"):
    return load_run(folder / name, load_labelled(folder / "study-1" / "labelled.jsonl"))


def test_a_provider_file_opens(samples):
    config = open_providers(samples)
    assert list(config.steps(config.default_alias)) == ["reviewed", "jev"]
    assert (len(config.providers), config.entry("reviewed").threads, config.serving.max_usd) == (7, 2, 2.5)


def test_a_manifest_opens_and_is_written_byte_for_byte_as_it_was(samples):
    """Installed catalogue models and provider files are pinned to those bytes."""
    manifest, sha256 = read_manifest(samples / "model-1")
    verify_folder(samples / "model-1", manifest)
    assert (manifest.repository, manifest.sha256) == ("example/modèle", sha256)


def test_a_compile_record_opens(samples):
    assert open_graph(samples).precision == "int8"


def test_a_study_opens_with_its_approval_and_spending_and_would_send_the_same(samples, configure):
    status = open_study(samples)
    assert (status.study_sha256, status.judged, status.spent) == (STUDY, 2, Spend(2, 640, 0.001))
    assert StudyApproval.load(samples / "study-1" / "approval.json", STUDY) == status.approval
    entry = {"kind": "jev", "model": "jev-1.13.0", "base_url": "http://127.0.0.1:44135", "key_env": "UNSET"}
    consent = {"egress_scopes": [SCOPE], "acknowledge_source_egress": True}
    configure({"hosted": entry | consent}, network_backends=True)
    with DecisionPort.open("hosted") as port:  # Planning sends nothing.
        assert len(StudyFolder(samples / "study-1", samples).study.plans(port)) == 2


@pytest.mark.parametrize(
    ("name", "value"), [("export-1.jsonl", "insufficient"), ("study-1/decisions.jsonl", "supports")]
)
def test_saved_decisions_open(samples, name, value):
    assert [one.answers["relation"].value for one in open_export(samples, name).decisions] == [value] * 2


def test_an_index_opens_only_with_its_text_and_one_of_another_version_is_a_miss(samples, tmp_path):
    cache = IndexCache(tmp_path / "indexes")
    text = (
        "# Hours\n\nThe library closes at six. It stays shut on Sundays.\n\n"
        "Fees:\n- Printing costs 10 cents.\n"
    )
    key = index_key(text, "sample")
    cache.put(key, Index(schema="synapse.document-index/999", rows=b"", terms=b""))
    assert cache.get(key) is None
    [path] = cache.entries()
    path.write_bytes(stored := (samples / "document-index-2.bin").read_bytes())
    assert cache.get(key) == Index.of(text), "Raise INDEX_SCHEMA: indexing has changed."
    assert cache.get(index_key(f"{text}!", "sample")) is None
    assert not any(term_hash(word).to_bytes(4, "little") in stored for word in words_of(text))


def test_indexes_with_plain_hashes_are_removed(samples, home, rules):
    (home / "indexes").mkdir()
    (old := home / "indexes" / ("0" * 64)).write_bytes((samples / "document-index-1.bin").read_bytes())
    rules.verify("It is small.", read_files(ROOT / "examples/answer.md"))
    assert [path == old for path in (home / "indexes").iterdir()] == [False]


def test_the_keys_in_users_fits_stay_as_they_are():
    """A new default model, rubric or shipped calibration makes every such fit refuse: tell its users."""
    model = catalogue()["deberta-v3-base-mnli-fever-anli"].manifest
    step = Step(
        "any", "local_nli", "local", model.repository, model.revision, model.sha256, "g", "p", RELATION_RUBRIC
    )
    questions = (Relation("a"), Noul("Late?", threshold=0.9), Score("Mood?", ["Calm", "Angry"]))
    assert model_key(judged_step(step, questions[0]))[:16] == "f27b0ea3057d181f"
    assert [question_key(question)[:8] for question in questions] == ["24e3243c", "9dbd09e5", "2bd696db"]
    assert row_key(Request.classify("a", "b")) == "119b2cccb78d8af0"


@pytest.mark.parametrize(
    ("pattern", "open_it"),
    [
        ("providers-1.json", open_providers),
        ("model-1/manifest.json", lambda folder: read_manifest(folder / "model-1")),
        ("compiled-1/*/record.json", open_graph),
        ("calibration-1.json", lambda folder: load_fit(folder / "calibration-1.json")),
        ("export-1.jsonl", open_export),
        ("study-1/study.json", open_study),
        ("study-1/decisions.jsonl", open_study),
        (
            "study-1/approval.json",
            lambda folder: StudyApproval.load(folder / "study-1" / "approval.json", STUDY),
        ),
        ("budgets/*/counter.json", open_study),
        *(
            (f"rulesets-1/{name}.json", lambda folder: load_request(folder / "rulesets-1" / "request.json"))
            for name in ("request", "ruleset", "definition", "binding", "projection")
        ),
    ],
)
def test_a_newer_version_is_named_as_that_and_not_as_damage(samples, pattern, open_it):
    [path] = samples.glob(pattern)
    newer = re.sub(r'("schema": ?"synapse\.[a-z-]+)/1"', r'"novelty": 1, \1/999"', path.read_text(), count=1)
    path.write_text(newer)
    with pytest.raises(SynapseError, match=r"/999, from a newer version.* Upgrade synapse-decisions\.$"):
        open_it(samples)


def test_the_docs_name_every_schema():
    sources = (path.read_text("utf-8") for path in (ROOT / "synapse_decisions").rglob("*.py"))
    schemas = {name for source in sources for name in re.findall(r'"synapse\.([a-z-]+/\d+)"', source)}
    assert schemas - set(re.findall(r"[a-z-]+/\d+", (ROOT / "docs" / "formats.md").read_text())) == set()
