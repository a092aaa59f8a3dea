import io
import zipfile

import openpyxl
import pytest

from laff_core import InputError
from laff_core.corpus import writers
from laff_core.corpus.readers import raw_rows, read, read_documents
from laff_core.corpus.records import Document, Rejected

CELLS = ["=1+1", "+1", "-1", "@a", "{=1+1}", "007", "http://example.org/", "<r>a & b</r>", "'=1"]


def test_excel_holds_text_as_text(tmp_path):
    path = tmp_path / "a.xlsx"
    with writers.replacing(path) as stream:
        rows = ({"id": "a", "text": cell} for cell in CELLS)
        writers.write_table(stream, "xlsx", {"id": str, "text": str}, rows)
    assert [row["text"] for _, row in raw_rows(path)] == CELLS
    with zipfile.ZipFile(path) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"</f>" not in sheet
    assert b"hyperlink" not in sheet


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_text_that_reads_as_an_error_comes_back(tmp_path, format):
    path, columns = tmp_path / f"a.{format}", {"id": str, "text": str, "labels": list}
    cells = ["#N/A", "'#N/A", "#REF!", "#N/A too"]
    with writers.replacing(path) as stream:
        rows = ({"id": cell, "text": cell, "labels": [cell]} for cell in cells)
        writers.write_table(stream, format, columns, rows)
    assert list(read_documents(path)) == [Document(x, "", x, (x,)) for x in cells]


def test_a_real_error_in_a_workbook_is_rejected(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "text"], ["a", "#N/A"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    [rejected] = (x.record for x in read(tmp_path / "a.xlsx") if isinstance(x.record, Rejected))
    assert "spreadsheet error #N/A" in rejected.reason


@pytest.mark.parametrize(
    ("texts", "message"), [(["🐝" * 16_384], "text of 'a' is longer"), ("abc", "holds 3 rows")]
)
def test_what_excel_cannot_hold_is_refused_and_not_cut(monkeypatch, texts, message):
    monkeypatch.setattr(writers, "_EXCEL_ROWS", 3)
    rows = ({"id": "a", "text": text} for text in texts)
    with pytest.raises(InputError, match=message):
        writers.write_table(io.BytesIO(), "xlsx", {"id": str, "text": str}, rows)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(InputError), writers.replacing(path) as stream:
        stream.write(b"new")
        raise InputError("Stop.")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
