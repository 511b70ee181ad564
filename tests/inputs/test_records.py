"""Files are read as people save them, and a bad row spoils only itself."""

import csv
import datetime
import io
import json

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.records import read_records

ROWS = [{"id": "007", "text": "NA"}, {"id": "8", "text": "Late, again"}]


@pytest.fixture
def read(tmp_path):
    def run(name, content, fields=("text",), **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_records(path, fields, optional=["id"], **options))

    return run


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n007,NA\n8,"Late, again"\n',
        '\ufeffID , Text \r\n007, NA\r\n\r\n   \r\n8, "Late, again"\r\n,\r\n',
        "id;text\r007;NA\r8;Late, again",
        "sep=;\nid;text;\n007;NA;\n8;Late, again;\n",
        "text\tid\nNA\t007\nLate, again\t8\n",
        'Tickets\n\nExported,today\nBy,support\n\nid,text\n007,NA\n8,"Late, again"\n',
        'Text,\n,\nid,text\n007,NA\n8,"Late, again"\n',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(read, content):
    records = read("a.CSV", content)
    assert [(record.index, record.values) for record in records] == list(enumerate(ROWS))


def test_a_row_of_group_names_is_not_the_header(read):
    [record] = read("a.csv", "Details,,,Values\nid,text,day,n\n007,NA,1,2\n")
    assert record.values == {"id": "007", "text": "NA", "day": "1", "n": "2"}


def test_a_single_column_keeps_its_commas_and_quotes(read):
    records = read("a.csv", 'text\nLate, again\n"Never" again\n"a, b"\n')
    assert [record.values["text"] for record in records] == ["Late, again", '"Never" again', "a, b"]


def test_a_bad_csv_row_spoils_only_itself(read):
    records = read("a.csv", b'id,text\n1,"open\n2,fine\n3,a,b\n4\n5,caf\xe9\n6,"two\nlines"\n7,end\n')
    assert [(record.line, record.values.get("id")) for record in records] == [
        *[(2, None), (3, "2"), (4, None), (5, None), (6, None), (7, "6"), (9, "7")]
    ]
    assert "quote" in records[0].error
    assert "3 cell(s)" in records[2].error
    assert "encoding. Name that" in records[4].error


def test_another_encoding_is_read_when_named_and_refused_when_not(read):
    content = "id\ttext\n1\tcafé\n".encode("utf-16")
    assert read("a.txt", content, encoding="utf-16")[0].values["text"] == "café"
    with pytest.raises(InputError, match="`encoding`"):
        read("a.txt", content)


def test_a_bad_json_line_spoils_only_itself(read):
    lines = [
        '{"Text": "a", "n": NaN}',
        "{oops",
        "",
        "3",
        '{"text": 1, "text": 2}',
        "[" * 99999,
        '{"text": "b"}',
    ]
    records = read("a.jsonl", "\n".join(lines))
    assert [record.values for record in records] == [{"text": "a", "n": None}, {}, {}, {}, {}, {"text": "b"}]
    assert [record.line for record in records if record.error] == [2, 4, 5, 6]


def test_a_json_array_reads_like_json_lines(read):
    assert [record.values for record in read("a.json", json.dumps(ROWS, indent=1))] == ROWS


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "id,label\n1,text\n2,ham\n"), ("a.jsonl", '{"id": 1}\n{"label": "text"}\n')],
)
def test_a_misspelt_field_lists_the_real_ones_even_if_a_value_has_its_name(read, name, content):
    with pytest.raises(InputError, match=r"no field 'text'\. Its fields are: 'id', 'label'"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "\n", "empty"),
        ("a.jsonl", "", "empty"),
        ("a.xlsx", "id,text", "not an xlsx"),
        ("a.xls", "x", "Use .csv"),
        ("a.csv", "text,text\na,b\n", "more than one column"),
        ("a.jsonl", "text\nhello\n", "no record that can be read"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_workbook_gives_the_text_that_its_cells_show(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("Data")
    for row in (["Title"], [], ["ID", "Text", "Day"], [7, "NA", datetime.date(2024, 2, 1)], [], [8.0, True]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(path)
    assert [(record.line, record.values) for record in read_records(path, ["id", "text"])] == [
        (4, {"id": "007", "text": "NA", "Day": "2024-02-01"}),
        (6, {"id": "8", "text": "TRUE", "Day": ""}),
    ]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="`sheet`"):
        list(read_records(path, ["text"]))
    assert len(list(read_records(path, ["text"], sheet="data"))) == 2


def test_a_data_frame_gives_plain_values():
    import pandas as pd

    frame = pd.DataFrame({"id": ["007", "8"], "text": ["NA", None], "n": [1, 2]}).set_index("id")
    assert [record.values for record in read_records(frame, ["text"])] == [
        {"id": "007", "text": "NA", "n": 1},
        {"id": "8", "text": None, "n": 2},
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;\t|"\né'), min_size=1), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_wrote_is_read_back(read, texts, separator):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert [record.values["text"] for record in read("a.csv", buffer.getvalue())] == [
        t.strip() for t in texts
    ]
