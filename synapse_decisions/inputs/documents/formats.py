"""From one file to the text that offsets refer to."""

import hashlib
import os
import threading
from itertools import accumulate
from pathlib import Path

from synapse_decisions.config.files import read_bounded
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_CHARACTERS, MAX_INPUT_BYTES
from synapse_decisions.core.sources import Source
from synapse_decisions.core.values import decode_text
from synapse_decisions.inputs.documents.markup import visible_text

HTML = frozenset({".html", ".htm", ".xhtml"})
TEXT = frozenset({"", ".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".adoc"})
OFFICE = frozenset({".doc", ".docx", ".odt", ".rtf", ".epub", ".ppt", ".pptx", ".xls", ".xlsx", ".pages"})
DOCUMENTS = HTML | TEXT | OFFICE | {".pdf"}
_PDFIUM = threading.Lock()  # The library is not safe across threads.


def read_document(path: str | os.PathLike[str]) -> Source:
    """A file's text: as it stands for text and Markdown, and as extracted for HTML and PDF."""
    return read_with_gaps(Path(path))[0]


def read_with_gaps(path: Path) -> tuple[Source, str | None]:
    """The source, and what part of the file could not be read, if any."""
    name, suffix = display_name(path), path.suffix.lower()
    if suffix in OFFICE:
        raise InputError(f"A {suffix} file cannot be read. Save it as PDF or text.")
    data, _ = read_bounded(path, MAX_INPUT_BYTES, InputError)
    sha256 = hashlib.sha256(data).hexdigest()
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        pages, scans = _pdf_pages(data)
        starts = tuple(accumulate(map(len, pages[:-1]), initial=0))
        gap = f"Page {', '.join(map(str, scans))}: an image with no text. Run OCR on it." if scans else None
        if not gap and not any(map(str.strip, pages)):
            gap = "It has no text layer. Run OCR on it."
        return Source(name, "".join(pages), sha256, pages=starts), gap
    text = decode_text(data, "It")
    text, lines = visible_text(text) if suffix in HTML else (text, ())
    return Source(name, text, sha256, lines), None


def display_name(path: Path) -> str:
    """A name that JSON can carry, whatever bytes it has on disk."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _pdf_pages(data: bytes) -> tuple[list[str], list[int]]:
    """Each page's text, ending in a form feed, and the numbers of the pages that are only images."""
    import pypdfium2 as pdfium

    pages, scans, length = [], [], 0
    with _PDFIUM:
        try:
            with pdfium.PdfDocument(data) as document:
                for number, page in enumerate(document, 1):
                    # The library marks a hyphen that breaks a word across lines.
                    text = page.get_textpage().get_text_range().replace("\ufffe", "").replace("\r\n", "\n")
                    if not text.strip() and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                        scans.append(number)
                    page.close()
                    pages.append(text + "\f")
                    if (length := length + len(text)) > MAX_CHARACTERS:
                        raise InputError(f"It holds over {MAX_CHARACTERS:,} characters of text. Split it.")
        except pdfium.PdfiumError:
            raise InputError("It is damaged, needs a password or is not a PDF. Save a plain copy.") from None
    return pages, scans
