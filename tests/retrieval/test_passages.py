"""Splitting sources and claims, choosing passages, and quoting them. No model takes part."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions.core.sources import Source
from synapse_decisions.retrieval.index import END, START, Index
from synapse_decisions.retrieval.passages import best_windows, quotes, select, windows
from synapse_decisions.retrieval.search import Corpus
from synapse_decisions.text.sentences import MAX_SENTENCE_TOKENS, split_sentences

PIECES = [
    *(
        "\r\n",
        "\n",
        "\r",
        "\n\n",
        "\f",
        " ",
        "\t",
        "\ufeff",
        "\u2028",
        ". ",
        "? ",
        ":\n",
        "; ",
        '"',
        "(",
        ")",
    ),
    *("# Title\n", "- item", "1. ", "| a | b |\n", "===\n", "```\n", "Dr. ", "It ", "However, ", "refund "),
    *("ação", "e\u0301", "İß", "😀", "👩‍👩‍👧", "返金は五日です。", "退款需要五天", "word " * 70, "x" * 1500),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), min_size=1, max_size=40).map("".join)


def corpus_of(*given):
    return Corpus([Source(str(n), text) for n, text in enumerate(given)], [Index.of(text) for text in given])


def selected(text, claim):
    corpus = corpus_of(text)
    return corpus, select(corpus, corpus.search(claim, None), 300)


@given(st.lists(texts.filter(bool), min_size=1, max_size=3))
def test_every_character_is_in_exactly_one_window(sources):
    corpus, rebuilt = corpus_of(*sources), [""] * len(sources)
    for run in windows(corpus):
        [owner] = set(corpus.owner[run.start : run.stop])
        rebuilt[owner] += sources[owner][corpus.table[run[0], START] : corpus.table[run[-1], END]]
    assert rebuilt == sources


@given(texts)
def test_no_sentence_is_past_the_limit(text):
    assert all(sentence.tokens <= MAX_SENTENCE_TOKENS for sentence in split_sentences(text))


@given(st.lists(texts.filter(bool), min_size=1, max_size=3), texts)
def test_a_quote_is_the_text_at_its_offsets_and_line(sources, claim):
    corpus = corpus_of(*sources)
    matches = corpus.search(claim, None)
    selection = select(corpus, matches, 300)
    for passage in (*selection.focused, selection.wide, *best_windows(corpus, matches, 3, 300)):
        found = quotes(corpus, passage, "closest")
        assert found
        for one in found:
            text = sources[int(one.source)]
            assert one.quote == text[one.start : one.end]
            assert one.line == len(re.split("\r\n|\r|\n", text[: one.start]))


@pytest.mark.parametrize(
    ("text", "passage"),
    [
        ("# Team\n\nSupport is by mail.\n\nThe fee is 9.\n\n# Solo\n\nNone.", "Team\nThe fee is 9."),
        ("We never charge:\n- tips\n- a team fee\n\nBye.", "We never charge:\n- a team fee"),
        ("| Plan | Fee |\n|---|---|\n| Solo | 1 |\n| Team | 9 |", "Plan Team, Fee: 9."),
        ("Hi. The team fee is 9. That was a mistake.", "The team fee is 9.\nThat was a mistake."),
        ("Hi.\n\nIt is not true that the\r\nteam fee is 9.", "Hi.\nIt is not true that the team fee is 9."),
    ],
)
def test_a_sentence_is_read_with_what_gives_it_its_meaning(text, passage):
    assert selected(text, "The team fee is 9.")[1].focused[0].text == passage


def test_evidence_that_is_far_apart_is_joined():
    filler = "".join(f"Crate {n} left by barge.\n\n" for n in range(100, 400))
    text = f"Orla Finch directs the Harbour museum.\n\n{filler}The Harbour museum is in Galway."
    corpus, selection = selected(text, "Orla Finch directs a museum in Galway.")
    assert [one.line for one in quotes(corpus, selection.focused[0], "supports")] == [1, 603]


def test_repeats_do_not_crowd_out_a_rival():
    _, selection = selected(
        "The fee for teams is 9.\n\n" * 100 + "The fee for teams is 12.", "Teams' fee is 9."
    )
    assert [passage.text[-3:] for passage in selection.focused] == [" 9.", "12."]


def test_text_without_spaces_is_searched():
    assert (
        selected("今天下雨。\n\n退款需要五天。\n\n办公室很大。", "退款要几天")[1].focused[0].text
        == "退款需要五天。"
    )
