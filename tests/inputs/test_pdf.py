"""What is read of PDFs that ReportLab and Chromium write."""

import io
import shutil
import subprocess

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

from synapse_decisions.inputs.documents.pdf.document import read_pdf


def drawn(draw):
    canvas = Canvas(file := io.BytesIO())
    draw(canvas)
    canvas.save()
    return read_pdf(file.getvalue())


def rows_of(*rows):
    def draw(canvas):
        for number, row in enumerate(rows):
            for column, text in enumerate(row):
                canvas.drawString(60 + 480 // len(row) * column, 700 - 15 * number, text)

    return drawn(draw).text.rstrip("\f")


def test_columns_written_row_by_row_are_read_one_after_the_other():
    text = rows_of(
        ["The east gate is shut to", "The west gate is open to"],
        ["lorries at night. Its draw-", "Royal Mail vans and non-"],
        ["bridge is new.", "residents all day."],
    )
    assert text == (
        "The east gate is shut to lorries at night. Its drawbridge is new.\n\n"
        "The west gate is open to Royal Mail vans and non-residents all day."
    )


def test_a_table_keeps_its_blank_cells_in_place():
    text = rows_of(["Room", "Bath", "Balcony"], ["Attic", "", "Yes"], ["Garden", "Yes", ""])
    assert text == "| Room | Bath | Balcony |\n|---|---|---|\n| Attic |  | Yes |\n| Garden | Yes |  |"


def test_a_ruled_table_is_read_by_its_rules():
    def draw(canvas):
        rows = [["Site", "Sales", ""], ["", "May", "June"], ["Ely", "", "9"], ["", "4", "7"]]
        merged = [("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 0), (0, 1)), ("SPAN", (0, 2), (0, 3))]
        style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("ALIGN", (1, 2), (-1, -1), "RIGHT"), *merged]
        table = Table(rows, 120, style=style)
        table.wrapOn(canvas, 500, 500)
        table.drawOn(canvas, 60, 600)

    assert (
        drawn(draw).text
        == "| Site | Sales May | Sales June |\n|---|---|---|\n| Ely |  | 9 |\n| Ely | 4 | 7 |\f"
    )


def test_a_drawn_box_is_ticked_or_not():
    def draw(canvas):
        for y, label in ((700, "Keys returned"), (670, "Meter read")):
            canvas.rect(60, y - 1, 10, 10)
            canvas.drawString(78, y, label)
        canvas.line(60, 699, 70, 709)

    assert drawn(draw).text == "[x] Keys returned\n\n[ ] Meter read\f"


def test_justified_text_is_no_table():
    def draw(canvas):
        lines = [
            "The parties will keep all of",
            "their confidential",
            "business information",
            "to themselves.",
        ]
        width = canvas.stringWidth(lines[0])
        for number, line in enumerate(lines):
            stretch = (width - canvas.stringWidth(line)) / line.count(" ") * (number < 3)
            canvas.drawString(60, 700 - 14 * number, line, wordSpace=stretch)

    assert (
        drawn(draw).text
        == "The parties will keep all of their confidential business information to themselves.\f"
    )


def test_only_what_a_reader_sees_is_read():
    def draw(canvas):
        for y, text in ((700, "Struck."), (680, "Underlined."), (660, "Blacked."), (-50, "Off the page.")):
            canvas.drawString(60, y, text)
        canvas.line(60, 704, 100, 704)
        canvas.line(60, 678, 125, 678)
        canvas.rect(58, 656, 55, 15, fill=1)
        canvas.rect(50, 590, 200, 40, fill=1)
        canvas.setFillGray(1)
        canvas.drawString(60, 640, "White.")
        canvas.drawString(60, 605, "White on black.")

    assert drawn(draw).text.split("\n\n") == ["Underlined.", "White on black.\f"]


def test_a_form_gives_its_values_beside_their_labels():
    def draw(canvas):
        canvas.drawString(60, 700, "Deposit:")
        canvas.acroForm.textfield(name="f1", value="900 euros", x=120, y=695, width=100, height=18)
        for y, label, checked in ((660, "Keys returned", True), (630, "Meter read", False)):
            canvas.drawString(85, y, label)
            canvas.acroForm.checkbox(name=f"c{y}", checked=checked, x=60, y=y - 4, size=16)
        canvas.acroForm.textfield(name="pet_name", value="Rex", x=300, y=300, width=100, height=18)
        canvas.showPage()

    assert drawn(draw).text.split("\n\n") == [
        "Deposit: 900 euros",
        "[x] Keys returned",
        "[ ] Meter read",
        "pet name: Rex\f",
    ]


@pytest.mark.parametrize(("mode", "is_unread"), [(0, True), (3, False)])
def test_a_scan_with_a_stamp_is_unread_and_one_with_ocr_is_not(mode, is_unread):
    def draw(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (8, 8), 200)), 0, 40, 590, 800)
        text = canvas.beginText(60, 60)
        text.setTextRenderMode(mode)
        text.textLine("Scanned with a phone")
        canvas.drawText(text)

    found = drawn(draw)
    assert (found.text, bool(found.gaps)) == ("Scanned with a phone\f", is_unread)


def test_a_page_that_lies_on_its_side_reads_the_same():
    def draw(canvas):
        canvas.rotate(90)
        canvas.drawString(60, -100, "The rent is due on")
        canvas.drawString(60, -114, "the first of the month.")

    assert drawn(draw).text == "The rent is due on the first of the month.\f"


def test_a_browsers_print_keeps_headings_tables_powers_and_deletions(tmp_path):
    (page := tmp_path / "page.html").write_text(
        "<h1>Tariff</h1><p>It holds 10<sup>6</sup> litres, and costs <s>40</s> 55 euros a year to rent.</p>"
        "<h2>Plans</h2><table border=1 cellpadding=4><tr><th>Plan<th width=90>Support<th>Export"
        "<tr><td>Solo<td>By mail on working days only<td><tr><td>Team<td>By phone<td>Yes</table>"
    )
    command = [shutil.which("chromium"), "--headless", "--no-sandbox", "--no-pdf-header-footer"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    files = [f"--user-data-dir={tmp_path}/profile", f"--print-to-pdf={tmp_path}/page.pdf", page]
    subprocess.run([*command, *offline, *files], check=True, capture_output=True, timeout=120)
    assert read_pdf((tmp_path / "page.pdf").read_bytes()).text.rstrip("\f").split("\n\n") == [
        "# Tariff",
        "It holds 10^6 litres, and costs 55 euros a year to rent.",
        "## Plans",
        "| Plan | Support | Export |\n|---|---|---|\n"
        "| Solo | By mail on working days only |  |\n| Team | By phone | Yes |",
    ]
