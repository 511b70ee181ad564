"""What is drawn on a page beside its text, which shows scans, strokes through words and a table's rules."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

MAX_SEGMENTS = 50_000
"""Past this, a page is a map or a chart, and the rest of its paths are not followed."""
NEARLY_WHITE, PALE, NEARLY_BLACK = 245, 200, 60
LARGEST_CHECKBOX = 22
"""In points."""


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def area(self) -> float:
        return max(0.0, self.right - self.left) * max(0.0, self.top - self.bottom)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top


@dataclass(slots=True)
class Graphics:
    images: list[Box] = field(default_factory=list)
    shapes: list[Box] = field(default_factory=list)
    """Each straight stroke and each filled rectangle that is not white."""
    black: list[Box] = field(default_factory=list)
    """The rectangles that may black words out."""
    backgrounds: list[Box] = field(default_factory=list)
    """All that white text could stand out against."""
    squares: list[Box] = field(default_factory=list)
    """Outlines of a checkbox's size."""
    marks: list[Box] = field(default_factory=list)
    """Slanted strokes and small blots, which may tick one."""
    covers: list[tuple[int, Box]] = field(default_factory=list)
    """White rectangles, each with how many text objects were drawn before it."""
    text_order: dict[bytes, int] = field(default_factory=dict)
    segments: int = 0

    @classmethod
    def of(cls, page: Any, turn: Any) -> "Graphics":
        """`turn` is the matrix that makes the page's text upright."""
        graphics = cls()
        objects = (raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page)))
        graphics._add(objects, turn)
        return graphics

    def _add(self, objects: Iterator[Any], outer: Any) -> None:
        for one in objects:
            if (kind := raw.FPDFPageObj_GetType(one)) == raw.FPDF_PAGEOBJ_TEXT:
                self.text_order[bytes(one)] = len(self.text_order)
                continue
            own, bounds = raw.FS_MATRIX(), [ctypes.c_float() for _ in range(4)]
            raw.FPDFPageObj_GetMatrix(one, own)
            raw.FPDFPageObj_GetBounds(one, *bounds)
            matrix, box = (
                pdfium.PdfMatrix.from_raw(own).multiply(outer),
                Box(*outer.on_rect(*(c.value for c in bounds))),
            )
            if kind == raw.FPDF_PAGEOBJ_FORM:
                self._add(
                    (raw.FPDFFormObj_GetObject(one, n) for n in range(raw.FPDFFormObj_CountObjects(one))),
                    matrix,
                )
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(one, matrix, box)
            else:
                self.backgrounds.append(box)
                self.images += [box] * (kind == raw.FPDF_PAGEOBJ_IMAGE)

    def _add_path(self, path: Any, matrix: Any, box: Box) -> None:
        fill_mode, stroked = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill_mode, stroked)
        shade = shade_of(path) if fill_mode.value else 255
        self.backgrounds += [box] * (shade < NEARLY_WHITE)
        self.segments += raw.FPDFPath_CountSegments(path)
        if self.segments > MAX_SEGMENTS:
            return
        subpaths, width, height = _subpaths(path, matrix), box.right - box.left, box.top - box.bottom
        if max(width, height) < LARGEST_CHECKBOX:
            is_slanted = any(
                min(abs(a[0] - b[0]), abs(a[1] - b[1])) > 1
                for points in subpaths
                for a, b in pairwise(points)
            )
            if is_slanted or shade < PALE:
                self.marks.append(box)
            elif stroked.value and min(width, height) > max(6, 0.85 * max(width, height)):
                self.squares.append(box)
        if (
            fill_mode.value
            and shade >= NEARLY_WHITE
            and len(subpaths) == 1
            and not raw.FPDFPageObj_HasTransparency(path)
        ):
            self.covers.append((len(self.text_order), box))
        for points in subpaths:
            if shade < NEARLY_WHITE and len(points) <= 5:
                self.shapes.append(_around(points))
                self.black += self.shapes[-1:] * (shade < NEARLY_BLACK)
            if stroked.value:
                self.shapes += (_around(points[n : n + 2]) for n in range(len(points) - 1))


def shade_of(page_object: Any) -> int:
    """From 0 for black to 255 for white, or for a fill that lets everything through."""
    parts = [ctypes.c_uint() for _ in range(4)]
    if not raw.FPDFPageObj_GetFillColor(page_object, *parts):
        return 128
    *colour, alpha = (part.value for part in parts)
    return 255 - (255 - sum(colour) // 3) * alpha // 255


def _subpaths(path: Any, matrix: Any) -> list[list[tuple[float, float]]]:
    """Those that have only straight lines."""
    subpaths: list[list[tuple[float, float]]] = []
    x, y, curved = ctypes.c_float(), ctypes.c_float(), set()
    for number in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not subpaths:
            subpaths.append([])
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            curved.add(len(subpaths))
        subpaths[-1].append(matrix.on_point(x.value, y.value))
    return [points for number, points in enumerate(subpaths, 1) if number not in curved]


def _around(points: list[tuple[float, float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))
