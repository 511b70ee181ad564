"""From a yes/no question, however it is worded, to a statement that an NLI model can test."""

import re
from dataclasses import dataclass

from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.providers.local.typed import lexicon as lx
from synapse_decisions.providers.local.typed.clauses import (
    MAX_SUBJECT_WORDS,
    Clause,
    from_question,
    from_statement,
    words_of,
)
from synapse_decisions.providers.local.typed.languages import (
    ENGLISH,
    TELLING,
    Language,
    in_statement_order,
    question_language,
)
from synapse_decisions.text.state import as_words

MAX_PARSED = 2000
"""Wording with more characters is tested as it stands: it is hardly one clause."""
_TEXT = rf"(?:(?:the|this|that|these|a|an|any|all) )?(?:\w+ )?(?:{'|'.join(sorted(lx.TEXTS))}|information)s?"
_REPLY = (
    r"(?:(?:please )?(?:answer|return|respond|reply|output|say|mark|label|set|select|choose|it is|this is)"
    r"(?: (?:it|this|with|as|to))* )?"
)
_WHEN = r"[ ,:]*(?:only )?(?:if and only if|iff?|when(?:ever)?|where|means(?: that)?|for|=|:)"
_CHECK = (
    r"check|determine|decide|tell(?: me| us)?|say|state|indicate|identify|assess|evaluate|judge|verify|"
    r"confirm|detect|see|classify|find out|figure out|report|flag|mark|test|know|rate|answer|estimate"
)

# Words that only introduce the condition, and whether they reverse it.
_OPENINGS = [
    (re.compile(rf"(?:{pattern})(?:(?<=\W)|\b)[\s,:]*(?=\S)", re.I), reverses)
    for pattern, reverses in (
        (rf"{_REPLY}[\"']?(?:true|yes)[\"']?,? unless", True),
        (rf"{_REPLY}[\"']?(?:false|no)[\"']?,? unless", False),
        (
            r"(?:answer )?(?:true or false|yes or no|yes/no|true/false|y/n|question|q|task|condition) ?[:,-]",
            False,
        ),
        (rf"{_REPLY}[\"']?(?:true|yes|1)[\"']?{_WHEN}", False),
        (rf"{_REPLY}[\"']?(?:false|no|0)[\"']?{_WHEN}", True),
        (
            r"(?:is it|it is) (?:false|untrue|not true|not the case) that|isn't it (?:true|the case) that",
            True,
        ),
        (r"(?:is it|it is) (?:true|the case|correct|likely|clear|fair to say) that", False),
        (r"(?:do|would) you (?:think|say|agree|believe)(?: that(?! (?:is|was)))?", False),
        (r"does it (?:seem|look|sound|appear) (?:that|as if|as though)", False),
        (r"(?:what is )?(?:the )?(?:probability|likelihood|chance) that|how likely is it that", False),
        (
            rf"(?:please |(?:can|could) you |i (?:want|need) to |your (?:task|job) is to )*(?:{_CHECK})"
            r"(?: (?:this|it|to see))? (?:whether(?: or not)?|if|when)",
            False,
        ),
        (
            r"(?:please )?(?:check|verify|confirm|ensure|make sure) that|whether(?: or not)?|if(?=[^,]*$)",
            False,
        ),
        (
            rf"(?:based (?:only )?on|according to|given|in|from|judging by|looking at|considering) {_TEXT}"
            r"(?: above| below)?[,:]",
            False,
        ),
        (rf"(?:read|consider|look at) {_TEXT}(?: and|[,:])", False),
        (r"(?:overall|so|also|now|in your (?:opinion|view)),", False),
    )
]
_SELECTION = re.compile(
    rf"(?:flag|find|detect|identify|mark|select|match) {_TEXT} (?:(?:that|which) (?P<verb>\w+)|"
    r"(?:where|in which)|"
    r"(?=about\b|\w+ing\b))\s*",
    re.I,
)
_SEARCH = re.compile(
    r"(?:please )?(?:(?:check|look|scan|search)(?: (?:it|this|the \w+))? for|detect|find|flag|"
    r"(?:do|can) you (?:see|find|detect)) (?=\S)",
    re.I,
)
_CLOSING = re.compile(
    r"(?:[,;]? \(?(?:and )?(?:(?:otherwise|else),? (?:\w+ )?(?:false|no|true|yes|0)|(?:false|no|"
    r"true) otherwise|"
    r"(?:answer )?(?:yes or no|yes/no|y/n|true or false|true/false))\)?|,? or not|, (?:right|correct)|"
    r", (?:is|are|was|were|do|does|did|has|have|wo|ca)(?:n't)? (?:it|they|he|she|there)|"
    r",? (?:return|answer|say) (?:true|yes))$",
    re.I,
)
_SENTENCE_BREAK = re.compile(
    r"(?<=[.?!])(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Dr|St|Ms|vs|No)\.)(?<!\b(?:Mrs|etc|Inc)\.) "
    r"(?=[A-Z¿(])|(?<=\?) (?=\w)|"
    r"[;,] (?=(?i:false|true|no|yes) (?i:if|when) )"
)
_FORMALITY = re.compile(
    r"\W*(?:(?:please|answer|reply|respond|return|with|only|just|otherwise|else|yes|no|or|true|false)\b\W*)*",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    reversed: bool = False
    """The answer is yes when `text` does not hold."""
    denial: str | None = None
    """The negated wording, where a text that is merely silent would not make it true."""
    writer: str | None = None
    """The statement's name for whoever wrote the text, such as "the buyer"."""
    is_label: bool = False
    """Whether it only says what the text is, as "This message is spam" does."""


def tidy(text: str) -> str:
    return " ".join(text.replace("’", "'").replace("**", "").split())


def sentence(text: str) -> str:
    text = text.strip(" ,;:")
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "。")) else ".")


def unpunctuated(text: str) -> str:
    return text.strip(" ¿¡").rstrip(" ?？؟.!:。") or text


def sentences(text: str) -> list[str]:
    """The sentences and lines, less those that only say how to reply."""
    if len(text) > MAX_TEXT_BYTES:
        return [text]  # No pair can hold it, and the answer will say so.
    parts = [part for line in text.splitlines() for part in _SENTENCE_BREAK.split(tidy(line)) if part]
    if any(part[0].islower() for part in parts[1:]):  # A wrapped line, not a new sentence.
        parts = _SENTENCE_BREAK.split(tidy(text))
    return [part for part in parts if not _FORMALITY.fullmatch(part)] or parts


def is_condition(text: str) -> bool:
    """Whether a sentence asks or sets a condition, rather than giving background."""
    return (
        text.endswith(("?", "？")) or bool(_SELECTION.match(text)) or _unframed(text)[0] != unpunctuated(text)
    )


def to_statement(wording: str) -> Statement:
    if len(wording) > MAX_PARSED or not any(map(str.isalnum, wording)):
        return Statement(wording)
    text = unpunctuated(tidy(wording))
    text = as_words(text) if "_" in text and " " not in text else text
    language = question_language(text)
    if language is not ENGLISH:
        return _foreign(text, language)
    text, reverses = _unframed(text)
    if text.isupper() and " " in text:
        text = text.lower()
    lead, clause, asked = _parse(text)
    if clause is None:
        denied = re.match(r"(?:not|no)[ -](?=\S)", text, re.I)
        phrase = text[denied.end() :] if denied else text
        return Statement(describe(phrase), reverses != bool(denied), is_label=True)
    writer, label = _writer(clause), clause.auxiliary in lx.BE and clause.names_text
    if positive := clause.affirmed():
        literal = sentence(f"{lead}{clause}")
        if not asked and not positive.describes_text:
            return Statement(literal, reverses, writer=writer)
        denial = None if positive.describes_text or reverses else literal
        return Statement(sentence(f"{lead}{positive.asserted()}"), not reverses, denial, writer, label)
    return Statement(sentence(f"{lead}{clause.asserted()}"), reverses, None, writer, label)


def describe(phrase: str) -> str:
    """A statement about the text from a phrase with no verb: "urgent", "a complaint", "billing"."""
    words = [lx.bare(word) for word in phrase.split()]
    phrase = uncapitalised(phrase)
    if words[0] in lx.PLAIN_VERBS and words[0] in lx.TELLING and len(words) > 1:
        return sentence(str(Clause(("this", "text"), "does", tuple(phrase.split()))))
    if words[0] == "any" and words[1:2] not in ([], ["of"]):
        return sentence(f"this text contains {phrase.split(maxsplit=1)[1]}")
    if len(words) > 1 and words[-1] == "related":
        return ENGLISH.is_.format(phrase)
    if 1 < len(words) <= 4 and words[-1] in lx.PAST_FORMS and not is_quality(words):
        # "Refund requested", "Order not yet received".
        at = next(i for i, word in enumerate(words) if i and (lx.is_adverb(word) or i == len(words) - 1))
        return sentence(" ".join((*phrase.split()[:at], "is", *phrase.split()[at:])))
    if len(words) > 6 and words[0] in ("the", "this"):
        return sentence(phrase)  # Most likely a statement, with a verb that the lexicon lacks.
    if is_quality(words) or words[0] in ("a", "an", "about") or lx.GERUNDS.get(words[0]) in lx.TELLING:
        return ENGLISH.is_.format(phrase)
    return ENGLISH.about.format(phrase)


def is_quality(words: list[str]) -> bool:
    """Whether the words can follow "is": "very negative", "rude or abusive", "related to billing"."""
    words = [word for word in words if not lx.is_adverb(word)] or ["", ""]
    describes = lx.is_adjective(words[0]) or lx.is_participle(words[0]) or words[0].endswith("-sensitive")
    return describes and (len(words) == 1 or words[1] in lx.PREPOSITIONS or words[1] in lx.CONJUNCTIONS)


def uncapitalised(text: str) -> str:
    first = text.split()[0]
    return text[0].lower() + text[1:] if first[1:].islower() or first == "A" else text


def _unframed(text: str) -> tuple[str, bool]:
    text, reverses = unpunctuated(text), False
    text = unpunctuated(_CLOSING.sub("", text))
    for _ in range(3):
        for opening, flips in _OPENINGS:
            if match := opening.match(text):
                text, reverses = text[match.end() :], reverses != flips
                break
    if (match := _SELECTION.match(text)) and (rest := text[match.end() :]):
        verb = (match["verb"] or "").lower()
        if verb in lx.AUXILIARIES:
            verb = {"are": "is", "were": "was", "do": "does", "have": "has"}.get(verb, verb)
        elif verb in lx.VERBS:
            verb = lx.present(verb)
        text = f"this text {verb} {rest}" if verb else rest
    elif match := _SEARCH.match(text):
        text = f"this text contains {text[match.end() :]}"
    return text, reverses


def _parse(text: str) -> tuple[str, Clause | None, bool]:
    """Any words before the clause, the clause, and whether it was inverted as a question."""
    words = words_of(text)
    if clause := from_question(words):
        return "", clause, True
    for at, word in enumerate(words[:-2][:MAX_SUBJECT_WORDS]):
        opens = words[0].lower() in lx.PREPOSITIONS | lx.SUBORDINATORS or word.endswith(":")
        if opens and word.endswith((",", ":")) and (clause := from_question(words[at + 1 :])):
            return " ".join(words[: at + 1]) + " ", clause, True
    return "", from_statement(words), False


def _writer(clause: Clause) -> str | None:
    subject = [word.lower() for word in clause.subject]
    return f"the {subject[-1]}" if subject[-1] in lx.WRITERS and len(subject) <= 2 else None


def _foreign(text: str, language: Language) -> Statement:
    text = re.sub(rf"^(?:{language.opening})\s*(?=\S)", "", text, flags=re.I)
    text = in_statement_order(text)
    if negated := re.match(language.negation, text, re.I):
        rest = text[negated.end() :]
        return Statement(sentence(negated[1] + rest), True, None if TELLING.match(rest) else sentence(text))
    return Statement(sentence(text))
