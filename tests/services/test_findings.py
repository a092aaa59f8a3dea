import csv
import json

import openpyxl
import pytest

from laff_core import Document, Edit, InputError, Label, Span
from laff_core.corpus import writers
from laff_core.services import findings as service
from laff_core.services.documents import DocumentFilter
from tests import corpora
from tests.cli.running import run

BEES, NETS, DONE = "Bees make 🐝 honey.", "Nets are mended.", "That is all."
LABELS = [Label("h", "honey"), Label("f", '=nets, "and" boats'), Label("title", "title")]


def span_of(project, id, text):
    example = project.documents.get(id).example
    return next(span for span in example.spans if example.quote(span) == text)


def brief(project, id, checked=False):
    return {
        x.label: (x.status, [(quote.text, quote.origin) for quote in x.quotes])
        for x in project.findings.of(id, checked)
    }


@pytest.fixture
def small(project):
    text = f"{BEES} {NETS} {DONE}"
    documents = [
        Document("a", "", text, ("f", "title"), split="train"),
        Document("b", "", text + "!"),
    ]
    project.imports.add([*documents, Document("c", "", DONE)], LABELS)
    project.corrections.record(Edit("add", "b", span_of(project, "b", BEES), ["h"]))
    return project


def test_a_label_is_imported_until_a_person_accepts_it(small):
    assert brief(small, "a") == {"f": ("imported", []), "title": ("imported", [])}
    small.corrections.record(Edit("accept", "a", labels=["f"]))
    assert brief(small, "a") == {"f": ("checked", []), "title": ("imported", [])}
    assert brief(small, "a", checked=True) == {"f": ("checked", [])}
    small.corrections.undo()
    assert brief(small, "a", checked=True) == {}
    small.vocabulary.merge("h", "f")
    assert brief(small, "b") == {"f": ("checked", [(BEES, "checked")])}


def test_suggestions_have_quotes_and_give_way_to_a_person(trained_project):
    project, lines = trained_project, [corpora.sentence("honey"), corpora.sentence("wine")]
    project.imports.add([Document("new", "", " ".join([corpora.NOISE[0], *lines]))])
    assert brief(project, "new") == {
        "honey": ("suggested", [(lines[0], "suggested")]),
        "wine": ("suggested", [(lines[1], "suggested")]),
    }
    project.corrections.record(Edit("reject", "new", span_of(project, "new", lines[0]), ["honey"]))
    project.corrections.record(Edit("reject", "new", labels=["wine"]))
    found = brief(project, "new")
    assert "wine" not in found
    assert lines[0] not in [text for text, _ in found.get("honey", ("", []))[1]]

    labelled = brief(project, "test-1")
    assert labelled.keys() == project.documents.get("test-1").example.labels.accepted
    for status, quotes in labelled.values():
        assert status == "imported"
        assert "derived" in [origin for _, origin in quotes]


def test_a_table_is_read_a_piece_at_a_time(small, monkeypatch):
    monkeypatch.setattr(service, "_BATCH", 1)
    first = small.findings.read(small.findings.table(), 0)
    assert (first.read, first.is_whole, [row.id for row in first.rows]) == (1, False, ["a"])
    small.documents.trash(["c"])
    table = small.findings.read(first, 60)
    assert table.is_whole
    assert [row.cells for row in table.having(["h"])] == [{"h": ("checked", 1, 0)}]
    assert service.tally(table.rows)["f"] == {"imported": 1}
    assert small.findings.table(checked=True).documents == ["b"]
    assert small.findings.table(DocumentFilter(splits=("train",))).documents == ["a"]


def test_excel_has_the_table_the_quotes_and_the_totals(small, tmp_path):
    small.exports.save("findings", tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    table, quotes, totals, key = ([list(row) for row in sheet.values] for sheet in book)
    assert table == [
        ["document", "title", "split", '=nets, "and" boats [f]', "honey [h]", "title [title]"],
        ["a", None, "train", "imported", None, "imported"],
        ["b", None, "inbox", None, "checked", None],
        ["c", None, "inbox", None, None, None],
    ]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    [quote] = (dict(zip(quotes[0], row, strict=True)) for row in quotes[1:])
    assert (quote["document"], quote["name"], quote["origin"]) == ("b", "honey", "checked")
    assert Span(quote["field"], quote["start"], quote["end"]) == span_of(small, "b", BEES)
    assert totals[2] == ["h", "honey", 1, 0, 0, 1]
    assert "status" not in quote
    assert {"checked", "imported", "suggested", "derived"} <= {term for term, _ in key}
    assert book["Findings"].freeze_panes == "B2"
    assert book["Quotes"].cell(2, quotes[0].index("quote") + 1).alignment.wrap_text


def test_the_key_says_how_far_suggestions_can_be_trusted(trained_project, tmp_path):
    def key(**choices):
        project.exports.save("findings", tmp_path / "a.xlsx", split="inbox", **choices)
        return dict(openpyxl.load_workbook(tmp_path / "a.xlsx")["Key"].values)

    project, unlabelled = trained_project, corpora.documents("inbox", 25)
    project.imports.add(unlabelled)
    assert "not been measured" in key()["Model 1"]
    rows = map(corpora.sentence_labels, unlabelled)
    project.imports.corrections(corpora.write_jsonl(tmp_path / "sentences.jsonl", rows))
    scores = project.progress.curve().points[-1][1]
    assert f"About {scores.precision:.0f}% of" in key()["Model 1"]
    assert not {"Model 1", "suggested"} & key(checked=True).keys()


def test_a_checked_sentence_assigns_its_label_to_no_other_in_an_open_list(trained_project):
    project = trained_project
    lines = [corpora.sentence("honey"), f"Again: {corpora.sentence('honey')}"]
    project.imports.add([Document("new", "", " ".join(lines))])
    project.corrections.record(Edit("accept", "new", span_of(project, "new", lines[0]), ["honey"]))
    assert brief(project, "new")["honey"][1] == [(lines[0], "checked"), (lines[1], "suggested")]
    project.corrections.record(Edit("confirm", "new", labels=["honey"]))
    assert brief(project, "new")["honey"][1][1] == (lines[1], "derived")


def test_a_long_list_is_not_a_labels_best_evidence(small):
    inventory = f"Stock: {'nets and ropes and ' * 22}honey."
    small.imports.add([Document("0", "", inventory)])
    small.corrections.record(Edit("add", "0", Span("text", 0, len(inventory)), ["h"]))
    assert [x.quote.text for x in small.label_profiles.evidence("h")] == [BEES, inventory]


def test_the_command_filters_and_keeps_a_heading_as_text(small):
    def export(*arguments):
        return run("export", *arguments, "--workspace", small.workspace)

    heading, *rows = csv.reader(export("findings", "--format", "csv").out.splitlines())
    assert (heading[3], len(heading), len(rows)) == ('\'=nets, "and" boats [f]', 6, 3)
    rows = map(json.loads, export("findings", "--checked").out.splitlines())
    assert [[x["id"] for x in row["labels"]] for row in rows] == [[], ["h"], []]
    assert json.loads(export("quotes", "--label", "honey").out)["quote"] == BEES
    assert export("quotes", "--label", "f").out == ""
    assert "honey" in export("findings", "--format", "table").out
    for wrong, cause in (
        (("findings", "--label", "wax"), "'wax' is not"),
        (("documents", "--checked"), "Only findings and quotes"),
    ):
        outcome = export(*wrong)
        assert (outcome.status, cause in outcome.err) == (2, True)


def test_a_table_too_wide_for_excel_is_refused(small, tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "_EXCEL_COLUMNS", 5)
    with pytest.raises(InputError, match="5 columns"):
        small.exports.save("findings", tmp_path / "a.xlsx")
    assert not (tmp_path / "a.xlsx").exists()


def test_counts_follow_corrections_in_every_split(small):
    def counts():
        return small.vocabulary.counts(None).get("h"), *(x["h"] for x in profiles.sentences())

    profiles = small.label_profiles
    assert counts() == (1, 1, 0)
    small.corrections.record(Edit("add", "a", span_of(small, "a", BEES), ["h"]))
    small.corrections.record(Edit("reject", "a", span_of(small, "a", NETS), ["h"]))
    assert counts() == (2, 2, 1)
    small.corrections.undo()
    small.documents.trash(["b"])
    assert counts() == (1, 1, 0)
    small.vocabulary.merge("h", "f")
    assert profiles.sentences().accepted == {"f": 1}
