"""From questions to hypotheses. No model takes part."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synapse_decisions import Choice, InputError, Noul, Score
from synapse_decisions.providers.local.typed.statements import to_statement
from synapse_decisions.providers.local.typed.wording import prepare
from synapse_decisions.text.state import render


def table(text):
    return [tuple(line.strip().split(" -> ")) for line in text.strip().splitlines()]


def hypotheses(question):
    return {option.key: option.hypotheses for option in prepare("text", question).tested.options}


@pytest.mark.parametrize(
    ("wording", "statement"),
    table("""
    Does the buyer want their money back? -> The buyer wants their money back.
    TRUE if the review mentions price -> The review mentions price.
    is the customer happy with the blender -> The customer is happy with the blender.
    The parcel was late. -> The parcel was late.
    Did the plumber go home? -> The plumber went home.
    Does the customer review mention price? -> The customer review mentions price.
    Is this message spam? -> This message is spam.
    Is this hate speech? -> This is hate speech.
    Is the person who wrote this angry? -> The person who wrote this is angry.
    Has anyone ever complained? -> Someone has complained.
    Are there any signs of fraud? -> There are signs of fraud.
    Check whether the user is a minor. -> The user is a minor.
    Return true if it is rude, otherwise false -> It is rude.
    Based on the text, can tenants keep a dog? -> Tenants can keep a dog.
    Flag messages that describe a crash -> This text describes a crash.
    Check for personal data -> This text contains personal data.
    Mentions a delay -> This text mentions a delay.
    is_urgent -> This text is urgent.
    Refund requested -> Refund is requested.
    Order not yet received -> Order is not yet received.
    work related? -> This text is work related.
    Any complaints about price? -> This text contains complaints about price.
    Do they want a replacement? -> They want a replacement.
    Do kids get a toy? -> Kids get a toy.
    A scam -> This text is a scam.
    Houve cobrança duplicada? -> Houve cobrança duplicada.
    Cobrança indevida aconteceu? -> Cobrança indevida aconteceu.
    Does the customer ask not to be called? -> The customer asks not to be called.
    Does the customer say that it did not arrive? -> The customer says that it did not arrive.
    The customer did not receive the order. -> The customer did not receive the order.
    Verdadeiro se a avaliação menciona o preço -> A avaliação menciona o preço.
    ¿El cliente está enfadado? -> El cliente está enfadado.
    Le client est-il content ? -> Le client est content.
    Will der Kunde sein Geld zurück? -> Der Kunde will sein Geld zurück.
    """),
)
def test_a_question_becomes_a_statement(wording, statement):
    result = to_statement(wording)
    assert (result.text, result.reversed) == (statement, False)


@pytest.mark.parametrize(
    ("negated", "plain"),
    table("""
    Is this not spam? -> Is this spam?
    Isn’t this spam? -> Is this spam?
    Does the review never mention price? -> Does the review mention price?
    The review doesn't mention any price. -> Does the review mention price?
    Does the text contain no links? -> Does the text contain any links?
    FALSE if the review is positive -> Is the review positive?
    Did the parcel not arrive? -> Did the parcel arrive?
    O cliente não quer reembolso? -> O cliente quer reembolso?
    """),
)
def test_a_negated_question_tests_the_same_statement_in_reverse(negated, plain):
    assert to_statement(negated).text == to_statement(plain).text
    assert to_statement(negated).reversed


@pytest.mark.parametrize(
    ("wording", "option", "hypothesis"),
    table("""
    What is the customer asking about? -> card_not_working -> The customer is asking about card not working.
    Which emotion does the writer express? -> Joy -> The writer expresses joy.
    Which team should handle this? -> techSupport -> This text is about tech support.
    Classify the sentiment -> NEGATIVE -> The sentiment is negative.
    How urgent is this ticket? -> High -> This ticket is very urgent.
    Pick one. -> The sender wants a meeting -> The sender wants a meeting.
    Who sent this? -> Priya -> Priya sent this.
    Which of these isn't mentioned? -> parking -> Parking is not mentioned.
    Qual é o assunto? -> futebol -> Este texto é sobre futebol.
    """),
)
def test_an_option_completes_its_question(wording, option, hypothesis):
    assert hypotheses(Choice(wording, [option, "zebras"]))[option] == (hypothesis,)


def test_numbered_levels_get_words():
    assert hypotheses(Score("How rude is it?", ["1", "2", "3 - Abusive"])) == {
        "0": ("It is not at all rude.",),
        "1": ("It is moderately rude.",),
        "2": ("It is abusive.",),
    }


@pytest.mark.parametrize("criteria", [{"Other": None}, {"none_of_the_above": None}, {"x": "Anything else"}])
def test_a_catch_all_is_recognised(criteria):
    trial = prepare("text", Choice(None, {"other_bank_fee": None} | criteria)).tested
    assert [trial.catch_all] == list(criteria)


def test_criteria_and_further_sentences_take_sides_and_the_rest_is_named():
    question = Noul(
        "You triage mail. Is it urgent? FALSE if it is a joke.", {"true": "Yes, it names a deadline"}
    )
    prepared = prepare("text", question)
    assert [s.text for s in prepared.tested.supporting] == ["It is urgent.", "It names a deadline."]
    assert [(s.text, s.reversed) for s in prepared.tested.opposing] == [("It is a joke.", False)]
    assert "You triage mail." in prepared.notes[0]


def test_backticks_select_from_the_state_or_the_instructions():
    state = {
        "ticket": {"body": "The kettle leaks at the base.", "items": [{"name": "kettle"}]},
        "x": "unread",
    }
    body = prepare(state, Noul({"question": "Does `ticket.body` mention `fault`?", "fault": "a leak"}))
    assert (body.premise, body.notes) == ("The kettle leaks at the base.", ())
    assert body.tested.supporting[0].text == "This text mentions a leak."
    assert prepare(state, Noul("Is `ticket.items[0].name` a tool?")).premise == "ticket items name: kettle"


def test_a_backticked_name_that_names_nothing_stays_text_and_is_noted():
    prepared = prepare({"body": "Run git push."}, Noul("Does it mention `git push`?"))
    assert prepared.premise == "body: Run git push."
    assert prepared.tested.supporting[0].text == "It mentions git push."
    assert "`git push` names nothing" in prepared.notes[0]


def test_one_field_can_be_checked_against_another():
    prepared = prepare(
        {"context": "It rained.", "answer": "It was wet."}, Noul("Is `answer` supported by `context`?")
    )
    assert (prepared.premise, prepared.tested.supporting[0].text) == ("It rained.", "It was wet.")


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
        for question in (Choice(first, {second: first, "zebras": second}), Score(first, [second, first])):
            trial = prepare("text", question).tested
            assert all(h.strip() for option in getattr(trial, "options", ()) for h in option.hypotheses)
        assert all(s.text.strip() for s in prepare("text", Noul(first, {"false": second})).tested.statements)


def test_names_cannot_multiply_a_question():
    with pytest.raises(InputError, match="grows too long"):
        prepare("text", Noul({"question": "`a` " * 1000, "a": "word " * 1000}))


def test_criteria_that_say_nothing_are_refused():
    with pytest.raises(InputError, match="what to look for"):
        prepare("text", Noul(None, {"true": "Yes", "false": "No"}))
