"""Telling what a mail's writer wrote from the earlier mail that it quotes."""

import re

_HISTORY = re.compile(
    r"^[ \t]*+(?:"
    r"[-_]{2,80} ?(?:Original|Forwarded) message|Begin forwarded message:|"
    r"(?:On|Am|Le|El|Em|Il) [^\n]{4,200}?\n?[^\n]{0,100}?"
    r"\b(?:wrote|schrieb[^\n:]{0,100}|a écrit|escribió|escreveu|ha scritto) ?:|"
    r"(?:From|Von|De|Da): [^\n]{1,200}\n(?:Sent|Date|To|Gesendet|Envoyé|Enviado|Inviato) ?:"
    r")",
    re.MULTILINE | re.IGNORECASE,
)
_QUOTED_LINE = re.compile(r"^[ \t]*+>(?!=| ?\d).*+\n?", re.MULTILINE)
_HEADERS = re.compile(r"(?:[\w-]{1,30}: .*+\n)*+\s*+")


def without_quoted_mail(text: str) -> str | None:
    """The newest message alone. None if nothing is quoted, or if there is nothing but a quotation."""
    headers = _HEADERS.match(text)
    start = headers.end() if headers and re.match(r"(?i)(?:from|to|subject|date):", text) else 0
    history = _HISTORY.search(text, start)
    if _QUOTED_LINE.search(text):  # A reply may stand below or between the lines that it answers.
        newest = _HISTORY.sub("", _QUOTED_LINE.sub("", text[start:]))
    else:
        newest = text[start : history.start()] if history else ""
    return (text[:start] + newest).strip() if any(map(str.isalpha, newest)) else None
