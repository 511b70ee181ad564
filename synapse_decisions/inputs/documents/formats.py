"""From one file to the text that offsets refer to. Every command and tool reads a document through here."""

import hashlib
import os
from functools import partial
from pathlib import Path

from synapse_decisions.config.files import read_bounded
from synapse_decisions.core.errors import InputError, input_errors_at
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.sources import Source
from synapse_decisions.core.values import decode_text
from synapse_decisions.inputs.documents.markdown import Extracted

HTML = frozenset({".html", ".htm", ".xhtml"})
TEXT = frozenset({"", ".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".adoc"})
OFFICE = frozenset(
    {".doc", ".docm", ".odt", ".rtf", ".epub", ".ppt", ".pptx", ".xls", ".xlsx", ".pages", ".msg"}
)
DOCUMENTS = HTML | TEXT | OFFICE | {".pdf", ".docx", ".eml"}
MAX_ATTACHMENT_DEPTH = 4
_ATTACHED_TEXT = frozenset({".csv", ".tsv", ".json", ".log", ".ics", ".vcf", ".xml", ".yaml", ".yml"})


def read_document(path: str | os.PathLike[str], *, encoding: str = "utf-8") -> Source:
    """A file's text: as it stands for text and Markdown, and as extracted for other kinds."""
    return read_with_gaps(Path(path), encoding)[0]


def read_with_gaps(path: Path, encoding: str) -> tuple[Source, str | None]:
    """The source, and what part of the file could not be read, if any."""
    return extract_source(display_name(path), read_bounded(path, MAX_INPUT_BYTES, InputError)[0], encoding)


def extract_source(name: str, data: bytes, encoding: str) -> tuple[Source, str | None]:
    """The same for a file's bytes. Its name gives its kind."""
    found = _extract(Path(name).suffix.lower(), data, encoding)
    source = Source(name, found.text, hashlib.sha256(data).hexdigest(), found.lines, found.pages)
    return source, " ".join(found.gaps) or None


def whole_text(path: Path, encoding: str, data: bytes | None = None) -> str:
    """The text of a file that is judged as one, so that a part which cannot be read refuses it all.

    `data` holds its bytes, if the caller has read them from a stream.
    """
    data = read_bounded(path, MAX_INPUT_BYTES, InputError)[0] if data is None else data
    with input_errors_at(f"{display_name(path)}:"):
        found = _extract(path.suffix.lower(), data, encoding)
    if found.gaps:
        raise InputError(f"{display_name(path)} cannot be read whole. {' '.join(found.gaps)}")
    return found.text.removeprefix("\ufeff")


def display_name(path: Path) -> str:
    """A name that JSON can carry, whatever bytes it has on disk."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _extract(suffix: str, data: bytes, encoding: str, depth: int = 0) -> Extracted:
    # Each reader is imported on first need, as its libraries are slow to load.
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        from synapse_decisions.inputs.documents.pdf.document import read_pdf

        return read_pdf(data)
    if suffix == ".docx":
        from synapse_decisions.inputs.documents.word import read_word

        return read_word(data)
    if suffix in OFFICE or (depth and suffix not in DOCUMENTS | _ATTACHED_TEXT):
        raise InputError(f"A {suffix[:20]} file cannot be read. Save it as PDF, .docx or text.")
    if suffix == ".eml":
        from synapse_decisions.inputs.documents.mail import read_mail

        if depth >= MAX_ATTACHMENT_DEPTH:
            raise InputError(f"Mails are attached over {MAX_ATTACHMENT_DEPTH} deep. Save it as a file.")
        return read_mail(data, encoding, partial(_extract, depth=depth + 1))
    text = decode_text(data, "It", encoding)
    if suffix in HTML:
        from synapse_decisions.inputs.documents.markup import read_html

        return read_html(text)
    return Extracted(text)
