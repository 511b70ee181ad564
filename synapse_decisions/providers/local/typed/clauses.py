"""English clauses: finding the subject and the predicate, and putting them in a statement's order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from synapse_decisions.providers.local.typed import lexicon as lx

THE_TEXT = ("this", "text")
MAX_SUBJECT_WORDS = 16
_STEMS = {"ca": "can", "wo": "will", "sha": "shall"}
_CONTRACTED = re.compile(
    r"\b(?:(ca|wo|sha|do|does|did|is|are|was|were|has|have|had|could|should|would|must)n'?t|(can)not)\b", re.I
)
_POSITIVE = {"no": "", "nothing": "something", "nobody": "somebody", "none": "some"}
_ASSERTED = {"any": "", "ever": "", "anyone": "someone", "anybody": "somebody", "anything": "something"}


@dataclass(frozen=True, slots=True)
class Clause:
    subject: tuple[str, ...]
    auxiliary: str
    """Empty when the predicate's own verb carries the tense."""
    predicate: tuple[str, ...]

    def __str__(self) -> str:
        auxiliary, predicate = self.auxiliary, list(self.predicate)
        at = _after_adverbs(predicate, 0)
        verb = lx.bare(predicate[at]) if at < len(predicate) else ""
        if auxiliary in lx.DO and verb in lx.VERBS and "not" not in map(lx.bare, predicate[:at]):
            form = {"does": lx.present(verb), "did": lx.past(verb), "do": verb}[auxiliary]
            auxiliary, predicate[at] = "", form + predicate[at][len(verb) :]
        return " ".join(filter(None, (*self.subject, auxiliary, *predicate))).replace(" can not ", " cannot ")

    @property
    def verb(self) -> str:
        """The predicate's first word that is not an adverb, in its base form."""
        words = [word for word in map(lx.bare, self.predicate) if not lx.is_adverb(word) and word != "been"]
        return lx.base_of(words[0]) if words else ""

    @property
    def names_text(self) -> bool:
        return self.subject[-1].lower() in lx.TEXTS | lx.DEMONSTRATIVES

    @property
    def describes_text(self) -> bool:
        """Whether it is about what the text is or says, so that a silent text makes it false."""
        if self.verb in lx.TELLING or self.names_text:
            return True
        happens = self.verb in lx.VERBS or lx.is_participle(self.verb) or lx.is_gerund(self.verb)
        passing = self.verb in ("able", "available") or self.predicate[:1] == ("still",)
        return self.auxiliary in lx.BE and not (
            happens or passing or self.verb in lx.PREPOSITIONS - {"about"}
        )

    def asserted(self) -> "Clause":
        """The clause without the words that belong only in a question or a denial: any, ever, at all."""
        predicate = self.predicate
        if [*map(lx.bare, predicate[-2:])] == ["at", "all"] and len(predicate) > 2:
            predicate = predicate[:-2]
        elif len(predicate) > 1 and lx.bare(predicate[-1]) == "yet":
            predicate = predicate[:-1]
        return Clause(_assert(self.subject), self.auxiliary, _assert(predicate))

    def affirmed(self) -> "Clause | None":
        """The clause without its own negation, or None if it has none. "Asks not to go" has none."""
        subject, words = self.subject, [lx.bare(word) for word in self.predicate]
        if any(word in lx.CONJUNCTIONS - {"or", "nor"} for word in words):
            return None  # The negation may cover only one half.
        at = _after_adverbs(words, 0)
        for index, word in enumerate(words[:at]):
            if word in ("not", "never") and words[index + 1 : index + 2] != ["only"]:
                return replace(self, predicate=self.predicate[:index] + self.predicate[index + 1 :])
        if words[:2] == ["no", "longer"]:
            return replace(self, predicate=("still", *self.predicate[2:]))
        if self.auxiliary in lx.BE and words[:2] in (["free", "of"], ["free", "from"]) and words[2:]:
            return Clause(subject, "do" if self.auxiliary == "are" else "does", ("have", *self.predicate[2:]))
        if self.auxiliary in lx.DO and words[:2] == ["fail", "to"] and lx.TELLING.intersection(words[2:3]):
            return replace(self, predicate=self.predicate[2:])
        if subject[0].lower() in _POSITIVE:
            rest = ("someone",) if subject[1:] == ("one",) else subject[1:]
            return replace(
                self, subject=tuple(filter(None, (_POSITIVE[subject[0].lower()], *rest))) or subject
            )
        # "Reports no signal" tells of a fault, where "contains no link" only denies.
        denies = self.verb in (
            "have",
            "contain",
            "include",
            "make",
            "mention",
            "show",
            "express",
            "give",
            "need",
        )
        at += denies
        if (denies or self.auxiliary in lx.BE | lx.HAVE) and words[at:] and words[at] in _POSITIVE:
            predicate = (*self.predicate[:at], _POSITIVE[words[at]], *self.predicate[at + 1 :])
            return replace(self, predicate=tuple(filter(None, predicate)))
        return None


def _assert(words: Sequence[str]) -> tuple[str, ...]:
    kept: list[str] = []
    for index, word in enumerate(words):
        if word.lower() in lx.SUBORDINATORS or word.lower() in ("not", "never", "without"):
            return (*kept, *words[index:])
        if word.lower() == "any" and (words[index + 1 : index + 2] == ("of",) or len(words) == 1):
            kept.append("one")
        elif changed := _ASSERTED.get(word.lower(), word):
            kept.append(changed)
    return tuple(kept or words)


def _after_adverbs(words: Sequence[str], start: int) -> int:
    while start < len(words) - 1 and lx.is_adverb(lx.bare(words[start])):
        start += 1
    return start


def words_of(text: str) -> list[str]:
    """The words, with the first contraction written out. Later ones belong to other clauses."""

    def expand(match: re.Match[str]) -> str:
        stem = match[1] or match[2]
        return f"{_STEMS.get(stem.lower(), stem)} not"

    return lx.split(_CONTRACTED.sub(expand, text, count=1))


def from_question(words: Sequence[str], *, open_ended: bool = False) -> Clause | None:
    """Undo the inversion of "Does the buyer want…". With `open_ended`, the predicate may be missing."""
    auxiliary, rest = lx.bare(words[0]), list(words[1:])
    if auxiliary not in lx.AUXILIARIES or not rest:
        return None
    negation = (rest.pop(0),) if rest[0].lower() == "not" and len(rest) > 1 else ()
    lower = [lx.bare(word) for word in rest]
    if not open_ended and _lacks_subject(auxiliary, lower):
        return Clause(THE_TEXT, auxiliary, (*negation, *rest))
    if (lower[0] in lx.PRONOUNS and lower[1:2] not in (["else"], ["in"], ["of"])) or lower[0] in (
        "there",
        "it",
    ):
        end = 1
    else:
        ends = range(1, min(len(lower), MAX_SUBJECT_WORDS + 1))
        end = max(ends, key=lambda at: _split_score(auxiliary, lower, at), default=1)
        if open_ended and auxiliary in lx.BE and not _opens_phrase(lower[end:]):
            end = len(rest)
    return Clause(tuple(rest[:end]), auxiliary, (*negation, *rest[end:]))


def _opens_phrase(words: Sequence[str]) -> bool:
    """Whether a predicate follows, as in "what is the customer asking about" but not "what is the tone"."""
    if not words:
        return False
    first = words[_after_adverbs(words, 0)]
    return lx.is_gerund(first) or lx.is_participle(first) or words[-1] in lx.PREPOSITIONS


def _lacks_subject(auxiliary: str, words: Sequence[str]) -> bool:
    """Whether the question has no subject, as in "is spam", "is a complaint" and "has attachments"."""
    first = words[0]
    if len(words) == 1 or first in lx.PREPOSITIONS:
        return True
    if first in lx.PRONOUNS or first in lx.DEMONSTRATIVES or first == "the":
        return False
    if auxiliary in lx.HAVE:
        return not any(map(lx.is_participle, words[1:]))
    if auxiliary in lx.BE:
        if lx.base_of(first) in lx.TELLING and (lx.is_gerund(first) or lx.is_participle(first)):
            return True
        return first in ("a", "an") and all(
            _split_score("is", words, at) < 1 for at in range(1, len(words[:MAX_SUBJECT_WORDS]))
        )
    return first in lx.PLAIN_VERBS


def _split_score(auxiliary: str, words: Sequence[str], at: int) -> float:
    """How likely it is that the predicate starts at this word. Earlier is likelier."""
    before, start = words[at - 1], _after_adverbs(words, at)
    word, last = words[start], start == len(words) - 1
    if not lx.can_end_phrase(before) or word == "of" or word in lx.CONJUNCTIONS:
        return -9.0
    score = -0.2 * at + 1.2 * (before in lx.SUBJECTS) + 1.0 * (start > at)
    if before in lx.DEMONSTRATIVES:
        score += -2.0 if word in lx.SUBJECTS and not last else 1.0
        score -= 4.0 * (before == "that" and at > 1)
    elif at > 1 and words[at - 2] in lx.DETERMINERS and lx.is_adjective(before):
        score -= 1.5
    if auxiliary in lx.BE:
        return score + _complement_score(word, words[start + 1] if not last else "")
    if auxiliary in lx.HAVE:
        return score + (4.0 if word == "been" else 3.0 if lx.is_participle(word) else 0.0)
    if word in lx.VERBS:
        return (
            score + (3.0 if word in lx.PLAIN_VERBS else 2.2) - 1.5 * (words[start + 1 : start + 2] == ["of"])
        )
    if auxiliary == "did" and word in lx.PAST_FORMS:
        return score + 2.0
    closed = word in lx.DETERMINERS or word in lx.PREPOSITIONS or word in lx.SUBORDINATORS
    if closed or word in lx.PRESENT_FORMS:
        return score - 3.0
    return score + 1.0 * (last or words[start + 1] in lx.DETERMINERS)


def _complement_score(word: str, following: str) -> float:
    """How well a word opens what follows "is"."""
    before_noun = bool(following) and lx.can_end_phrase(following) and following not in lx.DEMONSTRATIVES
    if word in lx.DETERMINERS or word in ("about", "being") or word in lx.PRONOUNS:
        return 3.0
    if lx.is_gerund(word):
        return 3.0 if word in lx.GERUNDS else 2.2
    if lx.is_participle(word) or lx.is_adjective(word):
        return 1.8 if before_noun else 3.0
    if word in lx.PREPOSITIONS:
        return 1.3
    return 0.0 if following else 0.9


def from_statement(words: Sequence[str]) -> Clause | None:
    """Find the finite verb of "The review mentions price", or of "Mentions price". A phrase has none."""
    lower = [lx.bare(word) for word in words]
    first = lower[_after_adverbs(lower, 0)]
    if len(words) > 1 and first in lx.PRESENT_FORMS and _opens_predicate(lower):
        return Clause(THE_TEXT, "", (words[0].lower(), *words[1:]))
    for at in range(1, min(len(words), MAX_SUBJECT_WORDS + 1)):
        before, word = lower[at - 1], lower[_after_adverbs(lower, at)]
        if before in lx.SUBORDINATORS and at > 1:
            break
        if not lx.can_end_phrase(before):
            continue
        if lower[at] in lx.AUXILIARIES and at + 1 < len(words):
            return Clause(tuple(words[:at]), lower[at], tuple(words[at + 1 :]))
        if _is_finite(word, lower[:at], lower[_after_adverbs(lower, at) + 1 :]):
            return Clause(tuple(words[:at]), "", tuple(words[at:]))
    return None


def _opens_predicate(words: Sequence[str]) -> bool:
    """Whether the words start with a verb, as "Asks for a refund" does and "Refunds and returns" does not."""
    at = _after_adverbs(words, 0)
    verb, following = lx.PRESENT_FORMS[words[at]], "".join(words[at + 1 : at + 2])
    if following in lx.CONJUNCTIONS:
        return verb in lx.PLAIN_VERBS
    if following in lx.AUXILIARIES or following == "of":
        return False
    if verb in lx.PLAIN_VERBS:
        return True
    return verb in lx.TELLING and (following not in lx.PREPOSITIONS or verb in ("talk", "look", "sound"))


def _is_finite(word: str, subject: Sequence[str], rest: Sequence[str]) -> bool:
    head = subject[-1]
    if rest and rest[0] in lx.AUXILIARIES:
        return False
    if head in lx.PRONOUNS:
        return word in lx.VERBS or word.endswith("s") or lx.is_participle(word)
    definite = subject[0] in ("the", "this", "their", "my", "our")
    if word in lx.PRESENT_FORMS:
        plain = lx.PRESENT_FORMS[word] in lx.PLAIN_VERBS
        return plain or definite or (head in lx.SUBJECTS and bool(rest) and rest[0] not in lx.CONJUNCTIONS)
    if word in lx.PAST_FORMS and word not in lx.VERBS:
        return definite or head in lx.WRITERS
    if head in lx.SUBJECTS and definite and rest:
        return word.endswith(("s", "ed")) and word not in lx.PREPOSITIONS
    return word in lx.PLAIN_VERBS and head.endswith("s") and bool(rest)
