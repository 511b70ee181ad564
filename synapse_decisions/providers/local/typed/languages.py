"""The little that is known of languages other than English."""

import re
from dataclasses import dataclass

from synapse_decisions.text.language import language_of


@dataclass(frozen=True, slots=True)
class Language:
    articles: str
    about: str
    """The hypothesis for a topic."""
    is_: str
    """The hypothesis for a quality."""
    opening: str = "(?!)"
    """A pattern for the words that only introduce a condition."""
    negation: str = "(?!)"
    """A pattern that matches up to a main clause's negation, with what precedes it as group 1."""

    def is_sentence(self, text: str) -> bool:
        """A guess: it has several words, and opens with an article."""
        words = text.lower().split()
        return len(words) > 3 and words[0] in self.articles.split()


ENGLISH = Language(
    "the this that is",
    "This text is about {}.",
    "This text is {}.",
)
_OTHERS = {
    "pt": Language(
        "o a os as",
        "Este texto é sobre {}.",
        "Este texto é {}.",
        r"(?:verdadeiro|sim|true|verifique|determine|diga|indique) (?:se|quando)|será que|é verdade que",
        r"((?:(?!que |se )\S+ ){0,5}?)não ",
    ),
    "es": Language(
        "el la los las",
        "Este texto trata de {}.",
        "Este texto es {}.",
        r"(?:verdadero|sí|true|comprueba|verifica|determina|indica) (?:si|cuando)|es (?:cierto|verdad) que",
        r"((?:(?!que |si )\S+ ){0,5}?)no ",
    ),
    "fr": Language(
        "le la les un",
        "Ce texte parle de {}.",
        "Ce texte est {}.",
        r"est-ce qu(?:e |')|(?:vrai|vérifiez?|indiquez?) si|est-il vrai que",
    ),
    "de": Language(
        "der die das den",
        "In diesem Text geht es um {}.",
        "Dieser Text ist {}.",
        r"(?:wahr|prüfe|prüfen sie),? (?:wenn|ob)|stimmt es,? dass",
    ),
    "it": Language(
        "il lo gli la",
        "Questo testo parla di {}.",
        "Questo testo è {}.",
        r"(?:vero|verifica|indica) se|è vero che",
        r"((?:(?!che |se )\S+ ){0,5}?)non ",
    ),
}
TELLING = re.compile(
    r"(?:quer|quiere|vuole|pede|pide|chiede|men[cz]iona|cont[éi]\w+|fala|habla|parla|é|es|è)\b"
)
"""After a negation, verbs that a silent text denies. See `telling` in words.toml."""
UNKNOWN = Language("", ENGLISH.about, ENGLISH.is_)


def question_language(text: str) -> Language:
    """A quoted phrase may be in any language, so it does not count."""
    code = language_of(re.sub(r'"[^"]*"', " ", text))
    return ENGLISH if code == "en" else _OTHERS.get(code, UNKNOWN)


def in_statement_order(text: str) -> str:
    """Undo French and German inversion. In most other languages a question already has that order."""
    text = re.sub(r"^y a-t-il\b", "il y a", text, flags=re.I)
    text = re.sub(r"^(\w+)(?:-t)?-(ce|il|elle|ils|elles|on)\b", r"\2 \1", text, flags=re.I)
    text = re.sub(r"(?:-t)?-(?:il|elle|ils|elles)\b", "", text)
    subject = r"(?:(?:der|die|das|diese[rs]?|eine?) (?:[a-zäöüß]+e[rs]? )?[A-ZÄÖÜ]\w+|es|er|sie|das|dies)"
    verb = r"(?i:\w+(?:t|te|de)|sind|war|will|kann|muss|soll)"
    if inverted := re.match(rf"({verb}) ({subject})\b(.*)", text):
        return f"{inverted[2]} {inverted[1].lower()}{inverted[3]}"
    return re.sub("[吗嗎か]$", "", text)
