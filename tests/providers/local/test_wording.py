"""From questions to hypotheses. No model takes part."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions import Choice, InputError, Noul, Score
from synapse_decisions.providers.local.typed.wording import prepare, without_quotations
from synapse_decisions.text.replies import without_quoted_mail
from synapse_decisions.text.state import render


def table(text):
    return [tuple(line.strip().split(" -> ")) for line in text.strip().splitlines()]


def hypotheses(question, **options):
    return dict(prepare("text", question, **options).tested.by_key)


@pytest.mark.parametrize(
    ("wording", "side", "hypothesis"),
    table("""
    Can the refund request wait? -> true -> The answer to "Can the refund request wait?" is yes.
    Is it late? Answer yes or no. -> true -> The answer to "Is it late?" is yes.
    the parcel was late -> true -> The parcel was late.
    is_urgent -> true -> Is urgent.
    TRUE if the review mentions price -> true -> The review mentions price.
    Return true if it is rude, otherwise false -> true -> It is rude.
    FALSE if the review is positive -> false -> The review is positive.
    True unless it is a joke -> false -> It is a joke.
    TRUE if the buyer says otherwise -> true -> The buyer says otherwise.
    FALSE if it is new, and true if it is used. -> true -> It is used. No: It is new.
    No unless it is paid -> true -> It is paid.
    Urgent? FALSE if it is a joke. -> true -> The answer to "Urgent?" is yes. FALSE if it is a joke.
    """),
)
def test_a_noul_is_tested_in_its_own_words(wording, side, hypothesis):
    assert hypotheses(Noul(wording)) == {side: (hypothesis,)}


def test_a_model_with_no_adapter_is_given_no_question():
    assert hypotheses(Noul("Does the buyer want a refund?"), tuned=False) == {
        "true": ("The buyer want a refund.",)
    }


def test_a_criterion_is_never_reworded_or_moved_to_the_other_side():
    no = "It contains none of these, or only a first name"
    question = Noul("It is private", {"true": "It has an address", "false": no})
    assert hypotheses(question) == {"true": (f"It is private. Yes: It has an address. No: {no}.",)}
    assert hypotheses(question, tuned=False) == {
        "true": ("It is private.", "It has an address."),
        "false": (f"{no}.",),
    }
    assert hypotheses(Noul(None, {"false": no})) == {"false": (f"{no}.",)}


def test_options_and_levels_follow_their_question():
    team = Choice("Which team?", {"techSupport": None, "B": "Invoices", "sales": "Quotes", "other": None})
    assert hypotheses(team) == {
        "B": ("Which team? Invoices.",),
        "sales": ("Which team? sales: Quotes.",),
        "techSupport": ("Which team? tech support.",),
    }
    assert hypotheses(team, tuned=False)["sales"] == ("This text is about sales: Quotes.",)
    assert hypotheses(Score("How rude is it?", [1, 2, 3]))["1"] == ("How rude is it? 2 (2 of 3).",)


@pytest.mark.parametrize(
    "criteria", [{"Other": None}, {"none_of_the_above": None}, {"N/A": None}, {"x": "Anything else"}]
)
def test_a_catch_all_is_recognised(criteria):
    tested = prepare("text", Choice(None, {"other_bank_fee": None} | criteria)).tested
    assert [tested.fallback] == list(criteria)


@pytest.mark.parametrize(
    "criteria", [{"NA": None}, {"NA": "North America"}, {"OOS": None}, {"none": "No symptoms"}]
)
def test_an_option_that_only_looks_like_a_catch_all_is_tested(criteria):
    assert set(hypotheses(Choice(None, {"EU": None} | criteria))) == {"EU", *criteria}


@pytest.mark.parametrize(
    "kind", [Noul, lambda text: Choice(text, ["a", "b"]), lambda text: Score(text, ["a", "b"])]
)
def test_a_rule_is_read_or_else_no_answer_is_accepted(kind):
    rule = "Security comes first."
    for tuned, rules, is_read in ((True, 1, True), (True, 60, False), (False, 1, False)):
        tested = prepare("text", kind(f"Which is it? {' '.join([rule] * rules)}"), tuned=tuned).tested
        assert all((rule in text) == is_read for texts in tested.by_key.values() for text in texts)
        assert (tested.doubt is None) == is_read
    assert rule in str(hypotheses(kind({"question": "Which is it?", "note": rule})))


@pytest.mark.parametrize(
    ("text", "newest"),
    [
        ("Fixed, thanks.\n\n> It is all broken!\n> Help.", "Fixed, thanks."),
        ("On 3 May, Bo <bo@example.com> wrote:\n> It is broken!\n\nFixed.", "Fixed."),
        ("Fixed.\n\n-----Original Message-----\nIt is broken!", "Fixed."),
        ("From: Al\nTo: Bo\n\nFixed.\n\nFrom: Bo\nSent: Monday\n\nBroken!", "From: Al\nTo: Bo\n\nFixed."),
        ("From: Al\nTo: Bo\n\nIt is broken!", None),
        ("> Only a quotation.", None),
        ("Sizes:\n> 5 kg is heavy", None),
    ],
)
def test_the_newest_mail_is_told_from_what_it_quotes(text, newest):
    assert without_quoted_mail(text) == newest


def test_a_quotation_in_one_field_takes_no_other_field_with_it():
    state, question = (
        {"body": "Fine.\n-----Original Message-----\nHello.", "tier": "gold"},
        Noul("Is it gold?"),
    )
    newest = without_quotations(state, question, prepare(state, question), tuned=True)
    assert newest.premise == "body: Fine.\ntier: gold"


def test_backticks_select_from_the_state_or_the_instructions():
    state = {
        "ticket": {"body": "The kettle leaks at the base.", "items": [{"name": "kettle"}]},
        "x": "unread",
    }
    body = prepare(state, Noul({"question": "Does `ticket.body` mention `fault`?", "fault": "a leak"}))
    assert (body.premise, body.notes) == ("The kettle leaks at the base.", ())
    assert body.tested.by_key["true"] == ('The answer to "Does this text mention a leak?" is yes.',)
    assert prepare(state, Noul("Is `ticket.items[0].name` a tool?")).premise == "ticket items name: kettle"


def test_a_backticked_name_that_names_nothing_stays_text_and_is_noted():
    prepared = prepare({"body": "Run git push."}, Noul("Does it mention `git push`?"))
    assert prepared.premise == "body: Run git push."
    assert "Does it mention git push?" in prepared.tested.by_key["true"][0]
    assert "`git push` names nothing" in prepared.notes[0]


def test_one_field_can_be_checked_against_another():
    prepared = prepare(
        {"context": "It rained.", "answer": "It was wet."}, Noul("Is `answer` supported by `context`?")
    )
    assert (prepared.premise, prepared.tested.by_key) == ("It rained.", {"true": ("It was wet.",)})


def test_json_is_rendered_as_lines():
    state = {"order_id": 0, "paid": False, "tags": ["a", "b"], "chat": [{"role": "user", "content": "Hi"}]}
    assert render(state) == "user: Hi\norder id: 0\npaid: no\ntags: a, b"


WORDS = st.text("abcxyz", min_size=1, max_size=70)
VALUES = st.recursive(
    WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3)
)


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return [backwards(item) for item in value] if isinstance(value, list) else value


def strings(value):
    items = [*value, *value.values()] if isinstance(value, dict) else value
    return [value] if isinstance(value, str) else [text for item in items for text in strings(item)]


@given(VALUES)
def test_rendering_ignores_key_order_and_loses_nothing(value):
    assert render(value) == render(backwards(value))
    assert all(text in render(value) for text in strings(value))


PIECES = 'is does has not no any the if TRUE what how rate of to ever it mention ? , . : ` " _ ( não 1'
WORDINGS = st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=5).map(" ".join)


@given(st.lists(st.tuples(WORDINGS, WORDINGS), min_size=25, max_size=25))
def test_any_wording_gives_hypotheses(pairs):
    for first, second in pairs:
        questions = [Choice(first, {second: first, "zebras": second}), Score(first, [second, first])]
        for question in (*questions, Noul(first, {"false": second})):
            for tuned in (True, False):
                assert all(
                    text.strip() for texts in hypotheses(question, tuned=tuned).values() for text in texts
                )


def test_names_cannot_multiply_a_question():
    with pytest.raises(InputError, match="grows too long"):
        prepare("text", Noul({"question": "`a` " * 1000, "a": "word " * 1000}))


def test_criteria_that_say_nothing_are_refused():
    with pytest.raises(InputError, match="what to look for"):
        prepare("text", Noul(None, {"true": "Yes", "false": "No"}))
