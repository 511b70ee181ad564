"""The synthetic corpus is frozen: thresholds were chosen after its text and its split were fixed."""

import hashlib
from collections import Counter

from places import ROOT

from synapse_decisions.core.hashing import digest
from synapse_decisions.evaluation.labelled import load_labelled

CORPUS = ROOT / "fixtures/corpus/evidence.jsonl"
FILE_SHA256 = "c2bd67988f3cc175c3f50820ed3d102a9c982bfe6729fce73d0743dc7d9fc29f"
HELD_OUT_SHA256 = "58321bf8604046068b502984ce7e85cd0fc50fa9cb3a1bc3a54ed09da6088e33"
ADVERSARIAL = {
    "negation", "changed_number", "changed_date", "changed_name",
    "swapped_roles", "hearsay", "plan_as_fact", "planted_instruction",
}  # fmt: skip


def test_the_text_and_the_split_are_fixed():
    held_out = sorted({row.family for row in load_labelled(CORPUS).subset(held_out=True).rows})

    assert hashlib.sha256(CORPUS.read_bytes()).hexdigest() == FILE_SHA256
    assert len(held_out) == 40
    assert digest(held_out) == HELD_OUT_SHA256


def test_every_family_has_every_kind_of_row():
    rows = load_labelled(CORPUS).rows
    kinds = Counter((row.language, row.variant, row.gold == "supports") for row in rows)

    assert set(Counter(row.family for row in rows).values()) == {15}
    assert len({(row.family, row.language, row.variant, row.gold) for row in rows}) == 1200
    assert kinds == {
        **{("en", variant, False): 80 for variant in ADVERSARIAL},
        ("en", "arithmetic", True): 80,
        **{(language, "plain", True): 80 for language in ("en", "pt")},
        **{(language, "plain", False): 160 for language in ("en", "pt")},
    }


def test_no_row_repeats_and_no_source_crosses_the_split():
    rows = load_labelled(CORPUS).rows
    sources = [{row.request.state for row in rows if row.training == side} for side in (True, False)]

    assert len({row.id for row in rows}) == len({row.sha256 for row in rows}) == len(rows)
    assert not sources[0] & sources[1]
