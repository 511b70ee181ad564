"""A PDF's text, page by page, and the pages that could not be read."""

from itertools import accumulate
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.locks import Lock
from synapse_decisions.inputs.documents.markdown import Extracted, check_length
from synapse_decisions.inputs.documents.pdf.annotations import Annotations
from synapse_decisions.inputs.documents.pdf.graphics import Box, Graphics
from synapse_decisions.inputs.documents.pdf.lattice import with_ruled_tables
from synapse_decisions.inputs.documents.pdf.lines import drawn_boxes, lines_of, with_fields
from synapse_decisions.inputs.documents.pdf.paragraphs import PageBlock, blocks_of, page_texts
from synapse_decisions.inputs.documents.pdf.words import Characters, upright

MAX_PAGES = 5000
MAX_PAGE_CHARACTERS, MAX_PAGE_ANNOTATIONS = 50_000, 2000
STAMP_CHARACTERS = 300
"""A page that is mostly an image, with less text than this, is a scan with a stamp or a footer on it."""
OUTLINED_SEGMENTS = 2000
SCAN = "an image with little or no text. Run OCR on it."
GARBLED = "its fonts do not say which letters they draw. Run OCR on it."
CROWDED = f"over {MAX_PAGE_CHARACTERS:,} characters or {MAX_PAGE_ANNOTATIONS:,} annotations. Save it as text."
_PDFIUM = Lock()  # The library is not safe across threads.


def read_pdf(data: bytes) -> Extracted:
    pages, faults, length = [], dict[str, list[int]](), 0
    with _PDFIUM:
        try:
            with pdfium.PdfDocument(data) as document:
                if len(document) > MAX_PAGES:
                    raise InputError(f"It has over {MAX_PAGES:,} pages. Split it.")
                _load_form(document)
                for number, page in enumerate(document, 1):
                    text_page = page.get_textpage()
                    check_length(length := length + text_page.count_chars())
                    blocks, fault = _read_page(page, text_page, document.formenv)
                    page.close()
                    pages.append(blocks)
                    if fault:
                        faults.setdefault(fault, []).append(number)
        except pdfium.PdfiumError:
            raise InputError("It is damaged, needs a password or is not a PDF. Save a plain copy.") from None
    gaps = [f"Page {', '.join(map(str, numbers))}: {fault}" for fault, numbers in faults.items()]
    if not gaps and not length and not any(pages):
        gaps = ["It has no text layer. Run OCR on it."]
    texts = [f"{text}\f" for text in page_texts(pages)]
    return Extracted(
        "".join(texts), pages=tuple(accumulate(map(len, texts[:-1]), initial=0)), gaps=tuple(gaps)
    )


def _load_form(document: Any) -> None:
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise InputError("It is an XFA form, whose pages only its viewer can draw. Print it to a new PDF.")
    document.init_forms()


def _read_page(page: Any, text_page: Any, form: Any) -> tuple[list[PageBlock], str | None]:
    if (
        text_page.count_chars() > MAX_PAGE_CHARACTERS
        or raw.FPDFPage_GetAnnotCount(page) > MAX_PAGE_ANNOTATIONS
    ):
        return [], CROWDED
    turn = upright(text_page)
    sheet, characters = Box(*turn.on_rect(*page.get_bbox())), Characters(text_page, turn)
    graphics, annotations = Graphics.of(page, turn), Annotations.of(page, form, turn)
    seen = characters.seen(sheet, graphics, annotations.struck)
    lines = lines_of(characters.words(seen), graphics.shapes)
    lines = with_fields(lines, [*annotations.fields, *drawn_boxes(lines, graphics, annotations.fields)])
    return list(blocks_of(with_ruled_tables(lines, graphics.shapes))), _fault(characters, graphics, sheet)


def _fault(characters: Characters, graphics: Graphics, sheet: Box) -> str | None:
    count, covered = len(characters.texts), sum(box.area for box in graphics.images) / max(sheet.area, 1)
    if 3 * sum(text == "\ufffd" or not text.isprintable() for text in characters.texts) > count:
        return GARBLED
    if count >= STAMP_CHARACTERS or characters.is_invisible.any():
        return None
    is_drawn = graphics.segments > OUTLINED_SEGMENTS
    return SCAN if covered > 0.3 or is_drawn or (graphics.images and not count) else None
