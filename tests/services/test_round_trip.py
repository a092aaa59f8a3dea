"""Records go back to their catalogue as they came, with subjects added."""

import csv
import io
from datetime import datetime
from importlib.metadata import version

import openpyxl
import pymarc
import pytest
import rispy
from lxml import etree

from laff_core import Document, Edit, InputError, Label, Project
from laff_core.services.documents import DocumentFilter
from laff_core.store import documents
from laff_core.store.tables import releases
from tests.cli.running import run
from tests.corpus import catalogues, files
from tests.corpus.catalogues import BEES, HONEY, binary, marc_records, marcxml

WAX = "http://example.org/terms/wax"
LABELS = [Label(HONEY, "Honey"), Label(BEES, "Bees"), Label(WAX, "Wax"), Label("7", "Mäyrä $5")]
READERS = {
    "marcxml": lambda data: pymarc.parse_xml_to_array(io.BytesIO(data), strict=True),
    "marc": lambda data: list(pymarc.MARCReader(data)),
    "mrk": lambda data: list(pymarc.MARCMakerReader(io.StringIO(data.decode()))),
}
FORMS = {"marcxml": marcxml, "marc": binary, "mrk": lambda x: "\n".join(map(str, x)).encode()}


@pytest.fixture
def load(project, tmp_path):
    project.imports.add([], LABELS)

    def load(name, content, **choices):
        (path := tmp_path / name).write_bytes(
            content if type(content) is bytes else content.encode()
        )
        return project.imports.run(path, **choices)

    return load


def confirm(project, id, *labels):
    project.corrections.record([Edit("confirm", id, labels=labels)])


def release(project, id, scores):
    rule = dict.fromkeys(("precision", "least_quality", "least_score"), 0.5)
    rule |= {"model": 3, "user": "", "calibration_size": 9, "documents": 1}
    key = project.documents.get(id).header.key
    with project.store.write() as db:
        when = datetime(2025, 3, 1, 12).astimezone()
        db.execute(
            releases.insert().values(project_id=project.store.id, number=1, created_at=when, **rule)
        )
        documents.change(db, {key: {"release": 1, "machine_labels": scores}})


def exported(project, format, kind="records", **choices):
    stream = io.BytesIO()
    project.exports.write(kind, stream, format, **choices)
    return stream.getvalue()


def lines(record):
    return [str(x) for x in record.fields]


@pytest.mark.parametrize("came", FORMS)
def test_marc_gains_subjects_and_loses_nothing(project, load, came):
    load("a.dat", FORMS[came](marc_records()))
    confirm(project, "b1", HONEY, BEES, WAX)
    release(project, "b2", {BEES: 0.914})
    first, second = map(lines, marc_records())
    first.insert(-1, f"=650  \\7$aWax$2apis$0{WAX}")
    second += [f"=650  \\7$82\\p$aBees$2apis$0{BEES}"]
    second += [f"=883  0\\$82\\p$aLAFF {version('laff')}, model 3$c0.91$d20250301"]
    for format, reader in READERS.items():
        found = reader(exported(project, format, "documents"))
        assert list(map(lines, found)) == [first, second], format


@pytest.mark.parametrize("uri", ["", "https://d-nb.info/gnd/"])
def test_a_german_record_is_linked_by_gnd_number_and_its_chain_is_not_doubled(project, load, uri):
    honey, wax = f"{uri}4025846-4", f"{uri}4064156-9"
    project.imports.add([], [Label(honey, "Honig"), Label(wax, "Wachs")])
    chain = catalogues.field("689", "00", "$Ds$0(DE-588)4025846-4$aHonig")
    load("a.xml", marcxml([catalogues.record("g", catalogues.field("245", "00", "$aT"), chain)]))
    confirm(project, "g", honey, wax)
    [record] = READERS["marcxml"](exported(project, "marcxml"))
    added = "=650  \\7$aWachs$2gnd$0(DE-588)4064156-9" + f"$0{wax}" * bool(uri)
    assert [str(x) for x in record.get_fields("650", "689")] == [added, str(chain)]


def test_what_came_back_is_neither_doubled_nor_taken_for_a_persons(project, load, tmp_path):
    for name, content, id in [
        ("a.mrc", binary(marc_records()), "b2"),
        ("a.xml", catalogues.OAI, "oai:x:2"),
        ("a.ris", catalogues.RIS, "10.1/x"),
    ]:
        own = Project.open(project.workspace, name, create=True)
        (path := tmp_path / name).write_bytes(
            content if type(content) is bytes else content.encode()
        )
        own.imports.add([], LABELS)
        own.imports.run(path)
        release(own, id, {BEES: 0.9})
        own.exports.save("records", path)
        once = path.read_bytes()
        own.imports.run(path)
        state = own.documents.get(id)
        assert (state.split, state.label_ids) == ("inbox", [])
        assert state.example.fields["machine subjects"] == ["Bees"]
        own.exports.save("records", path)
        assert path.read_bytes().count(b"Bees") == once.count(b"Bees")


@pytest.mark.parametrize("kind, format", [("records", "csv"), ("documents", "jsonl")])
def test_a_column_of_machine_labels_is_never_read_as_labels(project, load, kind, format):
    load("a.csv", "id,abstract\n1,Bees hum.\n")
    release(project, "1", {BEES: 0.9})
    report = load(f"b.{format}", exported(project, format, kind))
    state = project.documents.get("1")
    assert (state.split, state.label_ids, [*state.machine_labels]) == ("inbox", [], [BEES])
    assert not any("machine" in note for note in report.notes)

    project.corrections.record([Edit("add", "1", labels=[WAX])])
    load(f"b.{format}", exported(project, format, kind))
    state = project.documents.get("1")
    assert (state.split, state.label_ids, state.example.labels.complete) == ("inbox", [WAX], False)


def test_a_machine_subject_that_a_person_left_out_gets_a_note(project, load):
    load("a.mrc", binary(marc_records()))
    release(project, "b2", {BEES: 0.9})
    load("a.mrc", exported(project, "marc"))
    confirm(project, "b2", WAX)
    [note] = project.exports.write("records", io.BytesIO(), "marc")
    assert "a person has rejected, starting with 'b2'" in note


def test_a_record_keeps_its_encoding(project, load):
    load("a.mrc", catalogues.MARC_8)
    load("a.mrk", catalogues.MRK)
    for id in ("m1", "k1"):
        confirm(project, id, "7")
    data = exported(project, "marc")
    assert data[9:10] == b" " and b"Br\xe8ucke in \xa1\xe2od\xe2z, &#x03B2;\x1e" in data
    assert [x.get_fields("650")[-1]["a"] for x in READERS["marc"](data)[:2]] == ["Mäyrä $5"] * 2
    text = exported(project, "mrk").decode()
    assert "Caf{acute}e and caf{eacute}" in text and "$aM{uml}ayr{uml}a {dollar}5$2" in text


def test_a_document_without_a_record_gets_a_brief_one(project):
    text = "Bees hum. " * 12_000
    project.imports.add([Document("d", "Hum\x01", text, ("D01",))], [Label("D01", "Bees")])
    project.configure(subject_scheme="mesh", uri_prefix="http://id.example.org/")
    stream = io.BytesIO()
    [note] = project.exports.write("documents", stream, "marcxml")
    [record] = READERS["marcxml"](stream.getvalue())
    assert "did not come as MARC" in note and (record["001"].data, record.title) == ("d", "Hum")
    assert len(record["008"].data) == 40
    assert " ".join(x["a"] for x in record.get_fields("520")) == text.strip()
    assert str(record["650"]) == "=650  \\7$aBees$2mesh$0http://id.example.org/D01"
    with pytest.raises(InputError, match="too long for binary MARC"):
        exported(project, "marc")


def test_dublin_core_and_ris(project, load):
    load("a.xml", catalogues.OAI)
    load("a.ris", catalogues.RIS)
    for id in ("oai:x:1", "r1"):
        confirm(project, id, HONEY, BEES)

    def parts(data):
        record = next(etree.fromstring(data).iter("{*}record"))
        return [(etree.QName(x).localname, (x.text or "").strip()) for x in record.iter()]

    before = parts(catalogues.OAI.encode())
    before.insert(before.index(("subject", "Honey; Wax")) + 1, ("subject", "Bees"))
    assert parts(exported(project, "dc")) == before
    stream = io.BytesIO()
    notes = project.exports.write("records", stream, "ris", within=DocumentFilter(ids=("r1",)))
    written = stream.getvalue().decode()
    assert written.replace("KW  - Bees\r\n", "") in catalogues.RIS
    assert rispy.loads(written)[0]["keywords"] == ["Honey", "Wax", "Bees"]
    assert "a person has rejected" in notes[0]


def test_the_users_table_gains_a_column(project, load):
    table = 'Note;id;Abstract;;Note\r\n-5;007;"Bees; and\nwax.";x;=1+1\r\n;8;Rain.;;\r\n'
    load("a.csv", table)
    confirm(project, "007", HONEY, WAX)
    rows = list(
        csv.reader(io.StringIO(exported(project, "csv").decode("utf-8-sig")), delimiter=";")
    )
    assert rows == [
        ["Note", "id", "Abstract", "", "Note", "LAFF subjects"],
        ["-5", "007", "Bees; and\nwax.", "x", "'=1+1", "Honey|Wax"],
        ["", "8", "Rain.", "", "", ""],
    ]


def test_a_workbooks_cells_keep_their_types(project, load):
    row = [1, "Bees.", datetime(2024, 2, 1), 2.5]
    load("a.xlsx", files.xlsx({"A": [["id", "text", "Received", "Price"], row]}))
    release(project, "1", {BEES: 0.9})
    header, found = openpyxl.load_workbook(io.BytesIO(exported(project, "xlsx"))).active.values
    assert header[4:] == ("LAFF subjects", "LAFF machine subjects")
    assert list(found) == [*row, None, "Bees"]


def test_a_newer_record_replaces_the_kept_one_and_a_table_does_not(project, load):
    load("a.mrc", binary(marc_records()))
    load("a.mrc", binary(marc_records()).replace(b"Shelf 4", b"Shelf 5"))
    load("a.csv", exported(project, "csv", "documents"))
    assert READERS["marc"](exported(project, "marc"))[1]["945"]["a"] == "Shelf 5"
    project.documents.trash(["b1", "b2"])
    project.documents.purge()
    assert project.exports.record_formats() == []


def test_each_finished_document_is_exported_once(project, load, tmp_path):
    def batch(*flags):
        path = tmp_path / "batch.mrc"
        run("export", "records", *flags, "-o", path, "--workspace", project.workspace)
        return [x["001"].data for x in READERS["marc"](path.read_bytes())]

    load("a.mrc", binary(marc_records()), hints=True)
    assert batch("--unexported") == []
    confirm(project, "b1", HONEY)
    with pytest.raises(InputError):
        project.exports.save("records", tmp_path / "missing" / "a.mrc", unexported=True)
    for flags in (("--unexported", "--format", "table"), ("-o", tmp_path / "no-ending")):
        assert run("export", "documents", *flags, "--workspace", project.workspace).status == 2
    assert batch() == ["b1", "b2"]
    assert (batch("--unexported"), batch("--unexported"), batch("--again")) == (["b1"], [], ["b1"])
    release(project, "b2", {BEES: 0.9})
    assert batch("--unexported") == batch("--again") == ["b2"]
    confirm(project, "b1", HONEY, WAX)
    confirm(project, "b2", WAX)
    assert batch("--unexported") == ["b1", "b2"]


def test_hints_are_no_labels_and_are_not_added_twice(project, load):
    report = load("a.mrc", binary(marc_records()), hints=True)
    state = project.documents.get("b1")
    assert report.splits == {"inbox": 2} and state.label_ids == []
    assert state.example.fields["hints"] == ["Honey", "Bees"]
    confirm(project, "b1", HONEY)
    assert lines(READERS["marc"](exported(project, "marc"))[0]) == lines(marc_records()[0])
