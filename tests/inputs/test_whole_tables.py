"""Every record of a table is judged or reported, and a workbook's cell reads as it is displayed."""

import datetime

import openpyxl
import pytest
from openpyxl.styles.numbers import BUILTIN_FORMATS

from synapse_decisions import InputError, Noul
from synapse_decisions.inputs.number_formats import shown_date, shown_number
from synapse_decisions.inputs.records import read_records
from synapse_decisions.runs.export import write_records
from synapse_decisions.runs.job import Job
from synapse_decisions.runs.source import Input


def read(tmp_path, name, text, fields=("source", "claim")):
    (path := tmp_path / name).write_text(text)
    return [(record.error and "error") or record.values[fields[0]] for record in read_records(path, fields)]


@pytest.mark.parametrize(
    "second", ["id,source,claim\n3,c,z", "\nid,source,claim,notes\n3,c,z,new", "\nClaim,Source\nz,c"]
)
def test_a_second_header_loses_no_row(tmp_path, second):
    assert read(tmp_path, "a.csv", f"id,source,claim\n1,a,x\n2,b,y\n{second}\n") == ["a", "b", "c"]


def test_records_above_the_header_refuse_the_file(tmp_path):
    with pytest.raises(InputError, match="above its header"):
        read(tmp_path, "a.csv", "1,a,x\n2,b,y\n3,c,z\n\nid,source,claim\n4,d,w\n")


@pytest.mark.parametrize(
    ("separator", "joined"), [("\t", ["a", "b", "c"]), (",", ["error"] * 3), (";", ["error"] * 3)]
)
def test_two_stray_quotes_merge_no_rows(tmp_path, separator, joined):
    text = 'id,source,claim\n1,a,"Best\n2,b,y\n3,c,27"\n4,d,"one\ntwo"\n'.replace(",", separator)
    assert read(tmp_path, "a.csv", text) == [*joined, "d"]


def test_a_one_column_file_with_no_header_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("Thanks\nIt came late.\n")
    with pytest.raises(InputError, match="could be a row"):
        Input(path, Job(questions={"q": Noul("Late?")}))


@pytest.mark.parametrize("depth", [100, 600, 5000])
def test_a_deep_record_is_its_own_error(tmp_path, depth):
    text = f'{{"text": "a"}}\n{{"text": {"[" * depth}{"]" * depth}}}\n{{"text": "b"}}\n'
    assert read(tmp_path, "a.jsonl", text, ["text"]) == ["a", "error", "b"]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.15, "0%", "15%"),
        (0.12345, "0.0%", "12.3%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-5, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_)', "$(5)"),
        (-5, "0;[Red]0", "-5"),
        (2.5, "0", "3"),
        (1234.5, BUILTIN_FORMATS[44], "$1,234.50"),
        (0, BUILTIN_FORMATS[43], "-"),
        (7, "000", "007"),
        (5551234, "000-0000", "555-1234"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1 1/2"),
        (5, '[>=10]0" many";0" kg"', "5 kg"),
        (0.1 + 0.2, "General", "0.3"),
        (1e6, "General", "1000000"),
    ],
)
def test_a_number_reads_as_displayed(value, code, shown):
    assert shown_number(value, code) == shown


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("dd/mm/yyyy", "04/03/2026"),
        ("[$-409]dddd, mmmm d, yyyy", "Wednesday, March 4, 2026"),
        ("d-mmm-yy h:mm AM/PM", "4-Mar-26 5:07 PM"),
        ("mm:ss", "07:09"),
        ("mm-dd-yy", "2026-03-04"),
    ],
)
def test_a_date_reads_as_displayed(code, shown):
    assert shown_date(datetime.datetime(2026, 3, 4, 17, 7, 9), code) == shown


def test_a_workbook_is_read_by_its_content_and_a_bad_cell_is_its_rows_error(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in (["text", "sum"], [0.15, "=1+1"], ["=A2", 1], ["#N/A", 1]):
        sheet.append(row)
    sheet["A2"].number_format = sheet["XFD1"].number_format = "0%"
    sheet["A1048576"] = "Last"
    book.save(path := tmp_path / "a.xlsx")
    first, unsaved, failed, last = read_records(path, ["text"])
    assert (first.values["text"], last.values["text"], last.line) == ("15%", "Last", 1048576)
    assert ("no saved value" in unsaved.error, "error" in failed.error) == (True, True)


def test_an_export_stays_text_in_a_spreadsheet_of_any_locale(tmp_path):
    write_records(path := tmp_path / "a.csv", [{"id": "x;=1+1"}, {"id": ["y;@z"]}])
    assert path.read_text().splitlines()[:2] == ["id", "x;'=1+1"]
    assert ";@" not in path.read_text()
    write_records(path, [{"id": "a"}, {"id": "Zoë"}])
    assert path.read_bytes().startswith(b"\xef\xbb\xbfid")
