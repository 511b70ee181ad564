"""A noul's instructions, criteria and own hypotheses, as hypotheses. No word is rearranged."""

import re
from collections.abc import Mapping

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.providers.local.typed.hypotheses import HypothesisSet
from synapse_decisions.providers.local.typed.instructions import (
    Instructions,
    as_sentence,
    is_formality,
    is_question,
    tidy,
)
from synapse_decisions.text.state import as_words

SEVERAL_QUESTIONS = "The instructions ask several questions, and one answer cannot fit them. Ask each alone."
_OPENING = re.compile(
    r"(?:(?:please|answer|return|respond|reply|output|say|mark|it|this|is|with|as) ){0,4}"
    r"[\"']?(?:(?P<yes>true|yes)|false|no)[\"']?[,:]? (?:only )?"
    r"(?:if and only if|iff?|when|(?P<unless>unless)) ",
    re.I,
)
_CLOSING = re.compile(
    r"[,;]? (?:and )?(?:(?:otherwise|else),? (?:\w+ )?(?:false|no|true|yes)|"
    r"(?:false|no|true|yes) otherwise)\.?$",
    re.I,
)
_SECOND_SIDE = re.compile(r"[,;.] (?:and |but )?(?=(?:true|false|yes|no) (?:if|when) )", re.I)
_AUXILIARY = re.compile(r"^(?:do|does|did|is|are|was|were|has|have) ", re.I)
_OTHER_SIDE = {"true": "false", "false": "true"}


def to_condition(
    text: str, criteria: Mapping[str, str], own: Mapping[str, str], *, tuned: bool
) -> HypothesisSet:
    if own:
        fallback = next((side for side in _OTHER_SIDE if side not in own), None)
        return HypothesisSet(by_key={side: (own[side],) for side in own}, fallback=fallback)
    halves = _SECOND_SIDE.split(tidy(text)) if not criteria and len(text) < MAX_TEXT_BYTES else []
    if (
        len(halves) == 2
        and _OPENING.match(halves[0])
        and len(sides := dict(_statement((half,), tuned=tuned) for half in halves)) == 2
    ):
        text, criteria = "", sides  # "TRUE if…, and FALSE if…" describes both sides.
    instructions = Instructions.of(text if " " in text else as_words(text), tuned=tuned)
    described = {side: as_sentence(tidy(one)) for side, one in criteria.items() if not is_formality(one)}
    if instructions.sentences:
        side, hypothesis = _statement(instructions.sentences, tuned=tuned)
    elif described:
        side = max(described)  # This is "true", where both are described.
        hypothesis = described.pop(side)
    else:
        raise InputError("A yes/no question does not say what to look for. Give it instructions.")
    by_key: dict[str, tuple[str, ...]] = {side: (hypothesis,)}
    for key, word in ((side, "Yes"), (_OTHER_SIDE[side], "No")):
        if key in described and tuned:
            by_key[side] = (f"{by_key[side][0]} {word}: {described[key]}",)
        elif key in described:
            by_key[key] = (*by_key.get(key, ()), described[key])
    several = sum(map(is_question, instructions.sentences)) > 1
    return HypothesisSet(
        by_key=by_key, fallback=_OTHER_SIDE[side], doubt=SEVERAL_QUESTIONS if several else instructions.doubt
    )


def _statement(sentences: tuple[str, ...], *, tuned: bool) -> tuple[str, str]:
    """The side that the instructions speak for, which "FALSE if…" reverses, and their hypothesis."""
    side, first = "true", sentences[0]
    if opening := _OPENING.match(first):
        side = "true" if bool(opening["yes"]) != bool(opening["unless"]) else "false"
        if side == "true" or len(sentences) == 1:
            first = _CLOSING.sub("", first[opening.end() :]) or first
        else:
            side = "true"  # The other sentences are not reversed, so the model reads it as an exception.
    if not tuned and is_question(first):
        # With no adapter a model cannot test a question. It reads "The parcel late" nearly as a statement.
        return side, as_sentence(_AUXILIARY.sub("", first[:-1]) or first)
    stated = (
        f'The answer to "{one}" is yes.' if is_question(one) else one for one in (first, *sentences[1:])
    )
    return side, as_sentence(" ".join(stated))
