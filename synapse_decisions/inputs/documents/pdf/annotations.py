"""What a reader added to a page: the values of its form's fields, typed notes, and text marked as struck."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pypdfium2 import raw

from synapse_decisions.inputs.documents.markdown import TICKED, UNTICKED
from synapse_decisions.inputs.documents.pdf.graphics import Box

_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_VALUES = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13


class Field(NamedTuple):
    box: Box
    value: str
    name: str


@dataclass(slots=True)
class Annotations:
    fields: list[Field] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)

    @classmethod
    def of(cls, page: Any, form: Any, turn: Any) -> "Annotations":
        """`form` is the document's form environment, if it has a form."""
        found = cls()
        for number in range(raw.FPDFPage_GetAnnotCount(page)):
            if annotation := raw.FPDFPage_GetAnnot(page, number):
                if not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                    found._add(annotation, form, turn)
                raw.FPDFPage_CloseAnnot(annotation)
        return found

    def _add(self, annotation: Any, form: Any, turn: Any) -> None:
        kind, rect = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, rect)
        box = Box(*turn.on_rect(rect.left, rect.bottom, rect.right, rect.top))
        if kind in (raw.FPDF_ANNOT_STRIKEOUT, raw.FPDF_ANNOT_REDACT):
            self.struck += [Box(*turn.on_rect(*one)) for one in _quads(annotation)] or [box]
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            self.fields.append(Field(box, _text(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"), ""))
        elif kind == raw.FPDF_ANNOT_WIDGET and (value := _value(annotation, form)):
            names = (raw.FPDFAnnot_GetFormFieldAlternateName, raw.FPDFAnnot_GetFormFieldName)
            name = next(filter(None, (_text(get, form, annotation) for get in names)), "") if form else ""
            self.fields.append(Field(box, value, name))


def _value(annotation: Any, form: Any) -> str:
    if not form:  # Some programs leave the fields on the page, and drop the form that lists them.
        state = _text(raw.FPDFAnnot_GetStringValue, annotation, b"AS")
        return (
            (UNTICKED if state == "Off" else TICKED)
            if state
            else _text(raw.FPDFAnnot_GetStringValue, annotation, b"V")
        )
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in _BOXES:
        return TICKED if raw.FPDFAnnot_IsChecked(form, annotation) else UNTICKED
    is_shown = kind in _VALUES and not raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD
    return _text(raw.FPDFAnnot_GetFormFieldValue, form, annotation) if is_shown else ""


def _quads(annotation: Any) -> Iterator[tuple[float, float, float, float]]:
    for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        yield min(xs), min(ys), max(xs), max(ys)


def _text(get: Any, *arguments: Any) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", errors="replace").split())
