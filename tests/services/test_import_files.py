"""Previews, columns, rejected rows, withdrawals and dates."""

import csv
from dataclasses import replace

import pytest

from laff_core import Document, InputError
from laff_core.services.curation.corrections.service import Edit
from tests import corpora


def table(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def everything(project):
    with project.store.read() as db:
        return list(db.connection.driver_connection.iterdump())


def pubmed(path, *parts):
    def xml(part):
        if part < 0:
            return f"<DeleteCitation><PMID>{-part}</PMID></DeleteCitation>"
        article = f"<Article><ArticleTitle>Study {part} of hives.</ArticleTitle></Article>"
        citation = f"<MedlineCitation><PMID>{part}</PMID>{article}</MedlineCitation>"
        return f"<PubmedArticle>{citation}</PubmedArticle>"

    path.write_text(f"<PubmedArticleSet>{''.join(map(xml, parts))}</PubmedArticleSet>")
    return path


@pytest.mark.sqlite_only
def test_a_preview_stores_nothing_and_foretells_the_import(corpus_project, tmp_path):
    first, second, third, fourth = corpora.documents("train", 4)
    documents = [
        replace(first, text="Quite another text."),
        replace(second, labels=("Aviation", "unicorns")),
        replace(third, split="test"),
        fourth,
        Document("new", "", "Fresh."),
    ]
    path = corpora.write_documents(tmp_path / "a.jsonl", documents)
    before = everything(corpus_project)
    refused = corpus_project.imports.preview(path)
    assert (refused.finished, refused.report.unknown_labels[0]["label"]) == (True, "unicorns")
    assert "a.jsonl, line 2" in refused.refusal

    preview = corpus_project.imports.preview(path, add_labels=True)
    assert everything(corpus_project) == before
    assert (preview.refusal, preview.documents[1].labels) == (None, ("aviation", "unicorns"))
    assert preview.report.new_labels == [{"id": "unicorns", "name": "unicorns"}]
    assert preview.report.summary(done=False) == (
        "Read 5 documents (1 new, 3 updated, 1 unchanged): 3 in train, 1 in test, 1 in inbox. "
        "Updates: 1 with other text, 1 with other labels, 1 in another split. "
        "Would make 1 label from the documents."
    )
    done = corpus_project.imports.run(path, add_labels=True)
    assert done == preview.report


def test_columns_that_cannot_be_told_are_offered_and_can_be_mapped(project, tmp_path):
    path = table(tmp_path / "a.csv", ("Nr", "A", "B", "C"), ("007", "Hives.", "Wax.", "NA"))
    preview = project.imports.preview(path)
    assert not preview.finished
    assert "--column" in preview.refusal
    assert preview.layouts[-1][1].columns == ("Nr", "A", "B", "C")
    project.imports.run(path, columns={"id": "Nr", "text": ["A", "B"], "labels": "C"})
    state = project.documents.get("007")
    assert (state.example.text.split(), state.label_ids) == (["Hives.", "Wax."], ["NA"])


def test_a_vocabulary_beside_documents_has_columns_of_its_own(project, tmp_path):
    labels = table(tmp_path / "v.csv", ("P", "Q", "R"), ("x", "1", "honey"), ("x", "2", "wax"))
    path = table(tmp_path / "a.csv", ("key", "text", "labels"), ("d", "Hives.", "Wax"))
    mapped = {"columns": {"id": "key"}, "vocabulary_columns": {"id": "Q", "name": "R"}}
    project.imports.run(path, labels, **mapped)
    assert project.documents.get("d").label_ids == ["2"]


def test_every_rejected_row_is_listed_whether_or_not_the_rest_is_imported(project, tmp_path):
    lines = [f'{{"id": "{n}", "text": "{"" if n % 2 else "Hives."}"}}' for n in range(24)]
    path = tmp_path / "a.jsonl"
    path.write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"(?s)line 2: .*line 20: .*2 more.*--skip-rejected"):
        project.imports.run(path)
    assert project.documents.count() == 0
    report = project.imports.run(path, skip_rejected=True)
    assert [x["place"] for x in report.rejected] == [f"a.jsonl, line {n}" for n in range(2, 25, 2)]
    assert (project.documents.count(), "Skipped 12" in report.summary()) == (12, True)


def test_unknown_labels_can_be_dropped_or_all_labels_ignored(project):
    document = Document("d", "", "Hives.", ("honey", "7"))
    report = project.imports.add([document], corpora.LABELS, drop_labels=True)
    assert report.unknowns() == [
        "Document 'd': the vocabulary lacks the label '7' (did you mean '007'?)."
    ]
    assert project.documents.get("d").label_ids == ["honey"]
    assert project.imports.add([replace(document, id="e")], ignore_labels=True).splits == {
        "inbox": 1
    }


def test_a_withdrawn_citation_goes_to_the_trash_with_its_corrections(project, tmp_path):
    project.imports.run(pubmed(tmp_path / "baseline.xml", 1, 2, 3))
    project.corrections.record([Edit("noise", "2")])
    update = pubmed(tmp_path / "update.xml", 4, -2, -4, -3, 3, -99)
    report = project.imports.run(update)
    assert (report.deleted, project.documents.ids()) == (2, ["1", "3"])
    assert "1 document that the project lacks" in report.notes[-1]
    assert project.imports.run(update).deleted == 0
    project.imports.run(tmp_path / "baseline.xml")
    assert project.documents.counts()["trash"] == 2
    project.documents.restore(["2"])
    assert project.documents.get("2").review == "confirmed"
    assert project.imports.run(pubmed(tmp_path / "only.xml", -1)).deleted == 1


def dated(*dates):
    documents = corpora.documents("train", len(dates))
    return [replace(x, date=date) for x, date in zip(documents, dates, strict=True)]


def test_a_split_by_date_holds_out_the_newest_and_divides_no_day(project):
    documents = dated(None, *(f"{year}-06" for year in range(2019, 1999, -1) for _ in range(2)))
    report = project.imports.add(documents, split="date")
    assert report.splits == {"train": 33, "dev": 4, "test": 4}
    assert report.notes[0] == "Split by date: dev from 2016-06-01, and test from 2018-06-01."
    assert project.documents.get("train-1").split == "train"
    assert project.imports.add(documents, split="date").updated == 0


def test_a_split_by_date_can_be_told_where_to_cut(project):
    documents = dated("2017-12-31", "2018", "2018-12", "2019-01-01")
    project.imports.add(documents, dev_from="2018-01-01", test_from="2019")
    assert [project.documents.get(x.id).split for x in documents] == ["train", "dev", "dev", "test"]


@pytest.mark.parametrize(
    ("documents", "choices", "message"),
    [
        (dated(None), {"split": "date"}, "None of the labelled documents has a date"),
        (dated("2019", "2019"), {"split": "date"}, "All of these documents are dated 2019"),
        (dated("24.3.2019"), {}, "not a date"),
        (dated("2019"), {"test_from": "2019-13"}, "not a date"),
        (dated("2019"), {"dev_from": "2019", "test_from": "2018"}, "before test"),
        (dated("2019"), {"split": "dev", "test_from": "2018"}, "Choose one"),
        (dated("2019"), {"add_labels": True, "drop_labels": True}, "not both"),
        (dated("2019"), {"colour": "red"}, "no option 'colour'"),
    ],
)
def test_a_choice_that_cannot_be_followed_is_refused(project, documents, choices, message):
    with pytest.raises(InputError, match=message):
        project.imports.add(documents, **choices)
    assert project.documents.count() == 0
