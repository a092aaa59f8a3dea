import errno
import gc
import io
import sys
import tempfile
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


def test_more_rows_than_excel_holds_are_refused(monkeypatch):
    monkeypatch.setattr(writers, "_EXCEL_ROWS", 3)
    stream = io.BytesIO()
    with pytest.raises(InputError, match="holds 3 rows"):
        writers.write_table(stream, "xlsx", {"id": str}, [{"id": "a"}] * 3)
    assert not stream.getvalue()


def test_a_text_too_long_for_excel_is_cut_marked_and_named(tmp_path):
    texts = {"fits": "x" * 32_767, "long": "x" * 32_768, "bees": "x" + "🐝" * 16_384}
    with writers.replacing(path := tmp_path / "a.xlsx") as stream:
        rows = ({"id": id, "text": text} for id, text in texts.items())
        [note] = writers.write_table(stream, "xlsx", {"id": str, "text": str}, rows)
    assert [row["text"] for _, row in raw_rows(path)] == [
        texts["fits"],
        "x" * 32_760 + " […cut]",
        "x" + "🐝" * 16_379 + " […cut]",
    ]
    assert note.startswith("2 cells were cut")
    assert "the text of 'long', the text of 'bees'." in note


class SmallDisk(io.BytesIO):
    writelines = io.IOBase.writelines

    def write(self, data):
        if self.tell() + len(data) > 1000:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(data)


@pytest.mark.parametrize("format", writers.TABLE_FORMATS)
def test_a_full_disk_is_one_error_and_leaves_nothing(tmp_path, monkeypatch, format):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    gc.collect()
    monkeypatch.setattr(sys, "unraisablehook", (tracebacks := []).append)
    rows = ({"id": f"document {number}"} for number in range(2000))
    with pytest.raises(OSError, match="No space left"):
        writers.write_table(SmallDisk(), format, {"id": str}, rows)
    gc.collect()
    assert (tracebacks, list(tmp_path.iterdir())) == ([], [])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(InputError), writers.replacing(path) as stream:
        stream.write(b"new")
        raise InputError("Stop.")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
