"""From an open question and one of its answers to a statement: "What is it about?" and "sports"."""

import re
from dataclasses import dataclass

from synapse_decisions.providers.local.typed import lexicon as lx
from synapse_decisions.providers.local.typed.clauses import from_question, from_statement, words_of
from synapse_decisions.providers.local.typed.languages import ENGLISH, Language, question_language
from synapse_decisions.providers.local.typed.statements import (
    MAX_PARSED,
    is_quality,
    sentence,
    tidy,
    uncapitalised,
    unpunctuated,
)

_ORDER = re.compile(
    r"(?:please |how (?:would|do) you )?(?:classify|"
    r"categori[sz]e|rate|score|grade|rank|assess|evaluate|estimate|determine|"
    r"identify|detect|decide|judge|pick|choose|select|label|give|assign|tell me|indicate|name) ",
    re.I,
)
_SCALE = re.compile(r",? ?\b(?:on a scale|from \d|out of \d)[^,]*,? ?| \([^)]*\)", re.I)
_DEGREES = {
    name: degree
    for degree, names in {
        "not at all": ("none", "no", "very low"),
        "not": ("low",),
        "slightly": ("minor", "mild", "a little", "a bit"),
        "moderately": ("medium", "normal", "moderate"),
        "very": ("high", "major", "a lot"),
        "extremely": ("very high", "extreme", "critical"),
    }.items()
    for name in (degree, *names)
}
_LADDER = ("not at all", "slightly", "moderately", "very", "extremely")


@dataclass(frozen=True, slots=True)
class Frame:
    """A statement with a gap, split around it."""

    before: str = ""
    after: str = ""
    """Both are empty when the question offers nothing better than "This text is about…"."""
    quality: str = ""
    """The "urgent" of "How urgent is it?"."""
    language: Language = ENGLISH

    def fill(self, answer: str) -> str:
        answer = unpunctuated(tidy(answer))
        if not answer or len(answer) > MAX_PARSED:
            return self.language.about.format(answer)
        words = words_of(answer)
        lower = [lx.bare(word) for word in words]
        if self.language is not ENGLISH:
            return self._fill_foreign(answer)
        if len(words) > 2 and (clause := from_statement(words)) and _stands_alone(lower):
            return sentence(str(clause))
        if len(words) > 1 and lower[0] in lx.MODALS and lower[1] not in lx.PRONOUNS | lx.DETERMINERS:
            return sentence(f"it {' '.join([lower[0], *words[1:]])}")
        if self.quality and (answer.lower() in _DEGREES or all(map(lx.is_adverb, lower))):
            answer = f"{_DEGREES.get(answer.lower(), answer.lower())} {self.quality}"
        answer = uncapitalised(answer)
        if not self.before and not self.after:
            return (ENGLISH.is_ if is_quality(lower) else ENGLISH.about).format(answer)
        if self.before.endswith((" wants", " want", " needs")) and lower[0] in lx.PLAIN_VERBS and lower[1:]:
            answer = f"to {answer}"
        return sentence(f"{self.before} {answer} {self.after}")

    def _fill_foreign(self, answer: str) -> str:
        if self.language.is_sentence(answer):
            return sentence(answer)
        return (self.language.is_ if self.quality else self.language.about).format(uncapitalised(answer))

    def graded(self, position: float) -> str:
        """The statement for a level that has a number and no name, from 0 for the lowest to 1."""
        step = round(position * (len(_LADDER) - 1))
        if self.quality and self.language is ENGLISH:
            return self.fill(_LADDER[step])
        return Frame(self.before or "the rating is").fill(
            ("very low", "low", "medium", "high", "very high")[step]
        )


def _stands_alone(words: list[str]) -> bool:
    """Whether it is a sentence, such as "The item broke". A label such as "card is lost" is a topic."""
    return words[0] in lx.DETERMINERS | lx.PRONOUNS | lx.WRITERS or words[0] in lx.PRESENT_FORMS


def to_frame(wording: str, *, ordered: bool = False) -> Frame:
    text = unpunctuated(tidy(wording))
    language = question_language(text)
    if language is not ENGLISH or not 0 < len(text) <= MAX_PARSED:
        graded = language is not ENGLISH and (
            ordered or re.search(r"(?i)sentim|stimmung|\bto(?:m|no?)\b", text)
        )
        return Frame(quality=text if graded else "", language=language)
    text = _SCALE.sub(" ", text).strip()
    if order := _ORDER.match(text):
        text = text[order.end() :]
    words = words_of(re.sub(r"^what's\b", "what is", text, flags=re.I))
    lower = [lx.bare(word) for word in words]
    if not words or (
        lower[0] not in ("what", "which", "how", "why", "where", "who", "when")
        and lower[0] not in lx.AUXILIARIES
    ):
        return _named(words)
    at = next((index for index, word in enumerate(lower) if word in lx.AUXILIARIES), None)
    if lower[0] == "who" and at != 1 and lx.base_of("".join(lower[1:2])) in lx.VERBS:
        return Frame(after=" ".join(words[1:]))
    if at is None:
        return Frame()
    if at and lower[0] in ("what", "which", "who") and _denies(lower[1:at], lower[at + 1 :]):
        return Frame(after=" ".join(words[at:]))  # A topic's template would give the opposite answer.
    if at == 0:  # "Is the customer angry?", with levels such as "Slightly" and "Very".
        clause = from_question(words)
        if clause and clause.auxiliary in lx.BE and is_quality([lx.bare(word) for word in clause.predicate]):
            return Frame(" ".join((*clause.subject, clause.auxiliary)), quality=clause.predicate[0])
        return Frame()
    asked = lower[1:at]
    if lower[0] == "how" and asked and asked[0] not in ("many", "much", "well", "often"):
        return _graded(words, at)
    if lx.TOPICAL.intersection(asked) or lower[0] in ("who", "when", "where"):
        return Frame()
    clause = from_question(words[at:], open_ended=True)
    if (
        clause is None
        or lx.bare(clause.subject[0]) in lx.VERBS
        or lx.is_participle(lx.bare(clause.subject[0]))
    ):
        return _named(["the", *words[1:at]]) if asked and lower[0] != "how" else Frame()
    if not clause.predicate:
        return _named(["the", *words[1:at], "of", *clause.subject] if asked else list(clause.subject))
    if lower[0] == "why":
        return Frame(f"{clause} because of")
    last = lx.bare(clause.predicate[-1])
    if (last in lx.PREPOSITIONS or lx.base_of(last) in lx.VERBS) and clause.auxiliary not in lx.MODALS:
        return Frame(re.sub(" to do$", " to", str(clause)))
    return _named(["the", *words[1:at]]) if asked and lower[0] != "how" else Frame()


def _denies(asked: list[str], rest: list[str]) -> bool:
    """Whether the answer is the subject of a negated verb, as in "Which of these is not mentioned?"."""
    if len(rest) < 2 or rest[0] not in ("not", "never") or lx.SUBORDINATORS.intersection(asked):
        return False
    return rest[1] not in lx.DETERMINERS | lx.PRONOUNS


def _graded(words: list[str], at: int) -> Frame:
    """The frame for "How urgent is this ticket", or for "Rate how urgent this ticket is"."""
    quality = words[1].lower()
    if at > 2 and lx.bare(words[2]) in lx.DETERMINERS | lx.PRONOUNS:
        subject, rest = words[2:at], words[at + 1 :]
    else:
        quality, tail = " ".join(words[1:at]).lower(), words[at + 1 :]
        end = next(
            (i for i, word in enumerate(tail) if i and word in ("to", "with", "about", "for")), len(tail)
        )
        subject, rest = tail[:end], tail[end:]
    if lx.bare(words[at]) in lx.BE and subject:
        return Frame(" ".join((*subject, words[at])), " ".join(rest), quality)
    clause = from_question(words[at:], open_ended=True)
    return Frame(str(clause), quality=quality) if clause else Frame()


def _named(words: list[str]) -> Frame:
    """The frame for a noun phrase, such as "the sentiment of this review"."""
    lower = [lx.bare(word) for word in words]
    head = next(
        (lower[i - 1] for i, word in enumerate(lower) if i and word in lx.PREPOSITIONS), "".join(lower[-1:])
    )
    if not head or head in lx.TOPICAL | lx.TEXTS | lx.PRONOUNS | lx.DEMONSTRATIVES or len(words) > 8:
        return Frame()
    if (
        lx.SUBORDINATORS.intersection(lower)
        or lower[0] in lx.PLAIN_VERBS
        or lx.DETERMINERS.intersection(lower[1:2])
    ):
        return Frame()
    phrase = uncapitalised(" ".join(words))
    return Frame(f"{phrase} is" if lower[0] in lx.DETERMINERS else f"the {phrase} is")
