"""Nothing is dropped, merged or doubled unless the preview says so, and History has each import."""

import random
from dataclasses import replace

import pytest

from laff_core import Document
from laff_core.corpus.records import Span
from laff_core.services.curation.corrections.service import Edit
from laff_core.store import events
from tests import corpora
from tests.services.test_import_files import table

HONEY = Document("d", "", "Ghana sent a plan. Done at Brussels.", ("honey", "ghana"))
ROWS = ["Bees make hony. They hum.", "Wax melts in the sun.", "Trains were late again."]


def texts(project):
    return {id: project.documents.get(id).example.text for id in project.documents.ids()}


def history(project):
    with project.store.read() as db:
        found = events.everything(db, project.store.id)
    return [x for x in found if x.kind in ("import", "documents")]


@pytest.fixture
def upload(project):
    return lambda name, text: project.imports.keep_upload(name, text.encode())


@pytest.fixture
def sheet(tmp_path):
    return lambda *rows: table(tmp_path / "sheet.csv", ["text"], *([row] for row in rows))


@pytest.mark.parametrize("names", [("a.txt", "a.txt"), ("a.txt", "a.md")])
def test_files_with_one_name_are_both_stored_and_found_again(project, upload, names):
    files = [upload(names[0], "Bees."), upload(names[1], "Wax."), upload("a.txt", "Bees.")]
    assert "'a (2)'" in project.imports.preview(files).report.notes[0]
    project.imports.run(files)
    assert project.imports.run(files[1::-1]).unchanged == 2
    assert project.imports.run(files[1]).unchanged == 1
    assert texts(project) == {"a": "Bees.", "a (2)": "Wax."}


def test_a_file_with_a_stored_name_replaces_it_unless_both_are_kept(project, upload):
    project.imports.run(upload("a.txt", "Bees."))
    other = upload("a.txt", "Wax.")
    preview = project.imports.preview(other)
    assert (preview.namesakes, preview.report.amended) == (["a"], 1)
    assert "--keep-both" in preview.report.notes[0]
    assert project.imports.run(other, keep_both=True).ids == ["a (2)"]
    assert project.imports.run(other, keep_both=True).unchanged == 1
    project.imports.run(upload("a.txt", "Bees hum."))
    assert texts(project) == {"a": "Bees hum.", "a (2)": "Wax."}


def test_a_preview_tells_of_corrections_that_would_lose_their_place(project, upload):
    project.imports.run(upload("a.txt", "Bees."))
    project.corrections.record([Edit("noise", "a", Span("text", 0, 5))])
    assert project.imports.preview(upload("a.txt", "Wax.")).report.unanchored == 1


def test_a_copy_under_another_name_and_a_repeated_id_are_pointed_out(project, upload):
    project.imports.run(upload("a.txt", "Bees."))
    copy = project.imports.preview(upload("b.txt", "Bees."))
    assert copy.drops_or_doubles and "'b', a copy of 'a'" in copy.report.notes[0]
    assert project.imports.preview(upload("c.csv", "id,text\n1,Wax.\n1,Mead.")).drops_or_doubles
    assert not project.imports.preview(upload("d.txt", "Mead.")).drops_or_doubles


def test_a_mended_row_is_pointed_out_and_keeps_its_corrections_if_matched(project, sheet):
    id = project.imports.run(sheet(*ROWS)).ids[0]
    project.corrections.record([Edit("noise", id, Span("text", 16, 25))])
    mended = ["Bees make honey. They hum.", *ROWS[1:], "Owls hunt by night."]
    warned = project.imports.preview(sheet(*mended)).report
    assert (warned.added, "--match-similar" in warned.notes[0]) == (2, True)
    place = "sheet.csv, line 2"
    assert warned.similar == [{"place": place, "id": id, "stored": ROWS[0], "new": mended[0]}]

    preview = project.imports.preview(sheet(*mended), match_similar=True)
    report = project.imports.run(sheet(*mended), match_similar=True)
    assert (report, preview.documents[0].id) == (preview.report, id)
    assert (report.added, report.amended, report.reanchored) == (1, 1, 1)
    example = project.documents.get(id).example
    assert [example.quote(example.spans[x]) for x in example.corrections] == ["They hum."]
    assert project.imports.run(sheet(*mended)).unchanged == 4
    assert list(texts(project).values()) == mended


@pytest.mark.parametrize("order", [1, -1])
def test_a_sheet_that_has_both_wordings_gives_both(project, sheet, order):
    both = [ROWS[0], "Bees make honey. They hum."][::order]
    project.imports.run(sheet(ROWS[0]))
    assert not project.imports.preview(sheet(*both)).report.similar
    project.imports.run(sheet(ROWS[0].replace("hony", "honey")), match_similar=True)
    project.imports.run(sheet(*both))
    assert project.imports.run(sheet(*both)).unchanged == 2
    assert sorted(texts(project).values()) == sorted(both)


def test_a_typo_anywhere_is_matched_to_its_own_row_which_stays_in_its_split(project, tmp_path):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(500)]
    rows = [" ".join(rng.choices(words, k=rng.choice([4, 20, 300]))) for _ in range(120)]

    def write(rows):
        return table(tmp_path / "a.csv", ("text", "labels"), *((x, "honey") for x in rows))

    first = project.imports.run(write(rows[:100]))
    places = [rng.choice([0, len(x) - 1, rng.randrange(len(x))]) for x in rows]
    mended = [f"{x[:at]}z{x[at + 1 :]}" for x, at in zip(rows, places, strict=True)]
    report = project.imports.run(write(mended), match_similar=True)
    assert (report.ids[:100], report.added, report.moved) == (first.ids, 20, 0)


def test_a_confirmation_overrules_the_file_and_the_report_says_so(project):
    project.imports.add([replace(HONEY, labels=None), replace(HONEY, id="e")])
    project.corrections.record([Edit("confirm", x, labels=["honey"]) for x in "de"])
    report = project.imports.add([replace(HONEY, id=x, labels=("ghana",)) for x in "de"])
    assert report.summary() == (
        "Read 2 documents (2 unchanged): 2 in train. "
        "A person's confirmation overrules the file on 2 documents."
    )
    assert project.documents.get("d").label_ids == ["honey"]
    assert project.imports.add([replace(HONEY, labels=("honey",))]).overruled == 0


def test_a_correction_that_outlasts_the_file_is_noted(project):
    project.imports.add([HONEY])
    project.corrections.record([Edit("reject", "d", labels=["ghana"])])
    report = project.imports.add([replace(HONEY, labels=("honey", "ghana", "wax"))])
    assert (report.relabelled, report.overruled) == (1, 0)
    assert "corrections still apply" in report.notes[0]


def test_history_has_what_changed_something_and_nothing_else(project, tmp_path):
    ann = project.acting_as("Ann")
    segments = [{"start": 0, "end": 18, "labels": ["honey"]}]
    answers = corpora.write_jsonl(tmp_path / "s.jsonl", [{"id": "d", "segments": segments}])
    for _ in range(2):
        ann.imports.add([], corpora.LABELS)
        ann.imports.add([replace(HONEY, labels=None), Document("e", "", "Bees hum. Wax melts.")])
        ann.imports.corrections(answers)
        ann.configure(segmenter="lines")
        ann.jobs.run("resegment")
    ann.imports.add([Document("d", "", "Ghana sent a plan.")])
    assert [(x.user, x.message, x.documents) for x in history(project)] == [
        ("Ann", f"Imported {len(corpora.LABELS)} new labels.", []),
        ("Ann", "Imported 2 new documents.", ["d", "e"]),
        ("Ann", "Imported 1 correction.", ["d"]),
        ("Ann", "Segmented the documents again, with the lines segmenter.", []),
        ("Ann", "Imported changes to 1 document.", ["d"]),
    ]


def test_a_text_that_an_export_to_excel_cut_is_pointed_out(project, tmp_path):
    project.imports.add([Document("long", "", "Bees hum. " * 4000), HONEY])
    project.exports.save("documents", tmp_path / "documents.xlsx")
    preview = project.imports.preview(tmp_path / "documents.xlsx")
    assert preview.drops_or_doubles
    assert "1 text ended in […cut], starting with 'long'" in " ".join(preview.report.notes)
