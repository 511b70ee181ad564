"""Splitting an answer into statements, with the word model that every provider has."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions import InputError
from synapse_decisions.text.citations import Citable
from synapse_decisions.text.claims import statements

LIST = ["0", "1", "2"]
PIECES = [
    "Zoë paid 😀. ",
    "返金は五日です。",
    "It rained.\r\n",
    "- A list\n",
    "We ban:\n",
    "Thanks! ",
    "[2] ",
    "| a | b |\n|-|-|\n| c | d |\n",
]


@given(st.lists(st.sampled_from(PIECES)))
def test_sentences_are_in_order_and_every_word_that_claims_is_checked(pieces):
    claim = "".join(pieces) + "\n\nThe shop shut."
    found = statements(claim)
    offsets = [offset for one in found.sentences for offset in (one.start, one.end)]
    assert offsets == sorted(offsets)
    checked = " ".join(one.text for one in found.checked)
    for word in set(re.findall(r"\w+", claim)) & {"Zoë", "返金は五日です", "rained", "list", "shut"}:
        assert checked.count(word) >= claim.count(word)


@pytest.mark.parametrize(
    ("claim", "judged"),
    [
        ("We do not refund:\n- gift cards\n- postage", "We do not refund: postage"),
        ("Here is a summary:\n\n1. **Refunds** take five days [2].", "Refunds take five days."),
        ("We ban:\n- Pets:\n  - cats\n- Food:\n  - nuts\n  - fish", "We ban: Food: fish"),
        ("We ban:\n- Pets:\n  - cats\n- smoking", "We ban: smoking"),
        ("We ban:\n- cats\n\nWe allow:\n- dogs\n- fish", "We allow: fish"),
        ("We ban:\n- cats\n\nDogs are fine.", "Dogs are fine."),
        ("We sell two plans:\n- Solo\n- Team", "We sell plans: Team"),
        ("We sell three plans:\n- Solo\n- Team", "We sell three plans: Team"),
        ("| Plan | Fee | SSO |\n|---|---|---|\n| Solo | 1 | ✓ |\n| Team | 9 | |", "Team Fee: 9"),
        ("| Plan | SSO |\n|---|:-:|\n| Solo | ✗ |", "Solo SSO: No"),
        ("The limit is 2**8 bytes[1][2].", "The limit is 2**8 bytes."),
        ("The ports are [80, 443].", "The ports are [80, 443]."),
        ("According to passage 1, the lamp ships from Leeds.", "The lamp ships from Leeds."),
        ("Passage 2 states that the lamp ships from Leeds.", "The lamp ships from Leeds."),
        ("It is false that the lamp ships from Leeds.", "It is false that the lamp ships from Leeds."),
        ("For members, the lamp ships from Leeds.", "For members, the lamp ships from Leeds."),
        ("I could not find the price, but the lamp is red.", "The lamp is red."),
        ("Feel free to call us on 555 0100.", "Feel free to call us on 555 0100."),
    ],
)
def test_a_statement_is_judged_with_what_it_needs(claim, judged):
    assert statements(claim).checked[-1].text == judged


def test_every_item_of_a_list_is_checked():
    found = statements("The bread holds:\n1. Rye\n2. Durum\n3. Spelt Flour\n4. Salt")
    assert [one.text.rpartition(": ")[2] for one in found.checked] == ["Rye", "Durum", "Spelt Flour", "Salt"]


def test_a_heading_with_nothing_under_it_is_checked():
    found = statements("The lamp is red.\n\n## Free lifetime warranty\n\nHope that helps!")
    assert [one.skip for one in found.sentences] == [None, None, "no_claim"]


def test_a_pronoun_keeps_its_words_and_gains_its_antecedent():
    last = statements("You can return most items. They must be unused.").checked[-1]
    assert (last.antecedent, last.text) == ("You can return most items.", "They must be unused.")


@pytest.mark.parametrize(
    ("claim", "has_topic"),
    [
        ("Yes.", True),
        ("30 days.", True),
        ("No, only for gifts.", True),
        ("Returns are free.", False),
    ],
)
def test_only_a_reply_that_needs_the_question_gets_it(claim, has_topic):
    [one] = statements(claim, "how long can I wait").checked
    assert one.topic == ("how long can I wait?" if has_topic else "")


@pytest.mark.parametrize(
    ("mark", "ids", "cited"),
    [
        *(
            (mark, LIST, ("1",))
            for mark in ("[2]", "[doc2]", "(Source 2)", "【2†source】", "[^2]", "[2](https://a.example)")
        ),
        ("[1][3]", LIST, ("0", "2")),
        ("[1-3]", LIST, ("0", "1", "2")),
        ("(passages 1 and 2)", LIST, ("0", "1")),
        ("[4]", LIST, (None,)),
        ("[2]", ["2", "1"], ("2",)),
        ("[2]", ["doc2", "doc7"], ("doc2",)),
        ("[2]", ["faq", "terms"], ("terms",)),
        ("[faq]", ["faq", "terms"], ("faq",)),
        ("(Source: terms)", ["faq", "terms"], ("terms",)),
    ],
)
@pytest.mark.parametrize(
    "form", ["The lamp is red {}. The shade is tall.", "The lamp is red. {} The shade is tall."]
)
def test_a_citation_names_its_source(form, mark, ids, cited):
    found = statements(form.format(mark), citable=Citable(ids, ids)).checked
    assert [(one.text, one.cited) for one in found] == [
        ("The lamp is red.", cited),
        ("The shade is tall.", ()),
    ]


def test_files_are_cited_by_name_and_not_by_number():
    found = statements("It is red [2]. The shade is tall [faq.md].", citable=Citable(["docs/faq.md", "b.md"]))
    assert [one.cited for one in found.checked] == [(), ("docs/faq.md",)]


def test_a_claim_of_too_many_sentences_is_refused():
    with pytest.raises(InputError, match="201 sentences"):
        statements("The sky is blue. " * 201)


@pytest.mark.parametrize(
    ("question", "claim", "checked"),
    [
        ("Must it be new?", "No. Items must be unused.", ["No.", "Items must be unused."]),
        ("Is Basic free?", "Yes, the Pro plan is free.", ["Yes.", "The Pro plan is free."]),
        ("Can I return it?", "Yes, within 30 days.", ["Yes, within 30 days."]),
        ("Can I pay cash?", "Of course! Cards are fine.", ["Yes.", "Cards are fine."]),
        ("Can you list the ways to pay?", "Of course! Cards are fine.", ["Cards are fine."]),
        ("Which bus is it?", "No. 12 is the night bus.", ["No. 12 is the night bus."]),
        (None, "I'm not sure about the fee since returns are free.", ["Returns are free."]),
        (
            None,
            "| Plan | Phone |\n|---|---|\n| Pro | — |\n| Team (free) | |",
            ["Pro Phone: None", "Plan: Team (free)"],
        ),
        (
            None,
            "| Returns are free | Post is free |\n|---|---|\n\nCards are fine.",
            ["| Returns are free | Post is free |", "Cards are fine."],
        ),
        (
            None,
            "Cards are fine.\n\n---\n\n```sh\nrefund --all\n```\n\nBest regards,\r\nSam",
            ["Cards are fine.", "refund --all"],
        ),
    ],
)
def test_nothing_that_is_claimed_hides_beside_something_true(question, claim, checked):
    assert [one.text for one in statements(claim, question).checked] == checked


def test_headings_are_within_the_limit_too():
    with pytest.raises(InputError, match="limit is 200"):
        statements("# a\n" * 20_000)
