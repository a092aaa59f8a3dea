"""A record's other columns: reading, filtering, exporting, and the warning of leakage."""

import pytest

from laff_core import Document, InputError, Label, Project
from laff_core.corpus.readers import read_documents
from laff_core.services.documents import DocumentFilter
from laff_core.services.models.snapshot import take_snapshot
from tests import corpora
from tests.cli.running import run

ROWS = [
    {
        "id": "a",
        "text": "A.",
        "labels": ["x"],
        "keywords": ["wax", "a|b"],
        "year": 2019,
        "empty": "",
    },
    {"id": "b", "text": "B.", "keywords": "=Wachs; wax", "fields": {"text": "t"}, "language": "de"},
    {"id": "c", "text": "C.", "open": True, "place": {"town": "Ülm\0"}},
]
FIELDS = [
    {"keywords": ["wax", "a|b"], "year": "2019"},
    {"keywords": "=Wachs; wax", "text": "t"},
    {"open": "true", "place": '{"town": "Ülm\\u0000"}'},
]


@pytest.fixture
def load(project, tmp_path):
    project.configure(language="en")
    return lambda rows, **choices: project.imports.run(
        corpora.write_jsonl(tmp_path / "rows.jsonl", rows), **choices
    )


def fields(project):
    return [row["fields"] for row in project.exports.rows("documents")]


def test_other_columns_are_kept_and_keywords_beside_labels_are_no_labels(project, load):
    assert load(ROWS).splits == {"train": 1, "inbox": 2}
    assert fields(project) == FIELDS
    assert project.documents.get("a").header.date == "2019"
    assert load([{"id": "d", "text": "D.", "keywords": ["mead"]}]).splits == {"inbox": 1}
    assert [label.id for label in project.vocabulary.labels()] == ["x"]


def test_a_file_to_predict_has_its_fields(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,keywords,year,split\nA.,wax,2019,test\n")
    [document] = read_documents(path, text_only=True)
    assert (document.labels, document.fields) == (None, {"keywords": "wax", "year": "2019"})


def test_ignored_labels_do_not_become_a_field(project, load):
    load([{"text": "A.", "subjects": ["x"], "series": "s"}], ignore_labels=True)
    assert fields(project) == [{"series": "s"}]


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_export_imports_again(project, load, tmp_path, format):
    load(ROWS)
    project.exports.save("documents", path := tmp_path / f"again.{format}")
    assert project.imports.run(path).unchanged == 3
    copy = Project.open(project.workspace, "copy", create=True)
    copy.imports.run(path)
    assert fields(copy) == FIELDS


@pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)
def test_filters_follow_imports_and_the_trash(project, load):
    def ids(**conditions):
        return project.documents.ids(DocumentFilter(**conditions))

    load(ROWS)
    assert project.fields.names() == ["keywords", "open", "place", "text", "year"]
    assert project.fields.values("keywords") == [("wax", 2), ("=Wachs", 1), ("a|b", 1)]
    assert project.fields.values("place", "ülm")[0][1] == 1
    assert project.fields.values("keywords", "%") == []
    assert project.fields.languages() == [("en", 2), ("de", 1)]
    assert ids(fields=(("keywords", "wax"),)) == ["a", "b"]
    assert ids(fields=(("keywords", "wax"),), language="en") == ["a"]

    assert load([{"id": "a", "text": "A.", "keywords": "mead\0"}]).updated == 1
    assert fields(project)[0] == {"keywords": "mead\0", "year": "2019"}
    assert ids(fields=(("keywords", "mead\0"), ("year", "2019"))) == ["a"]
    project.documents.trash(["b"])
    assert project.fields.values("keywords") == [("mead\0", 1)]
    project.documents.purge()
    assert "text" not in project.fields.names()


def test_a_field_beyond_the_limits_is_named(project, load):
    report = load([{"id": "a", "text": "A.", "vector": [0.125] * 3000, "kind": "book"}])
    assert "Not kept as fields, starting on line 1: vector." in report.notes[-1]
    assert fields(project) == [{"kind": "book"}]
    with pytest.raises(InputError, match="its field 'long' cannot be kept"):
        project.imports.add(Document("b", "", "B.", fields={"long": "x" * 10_001}))
    with pytest.raises(InputError, match="as a dictionary"):
        project.imports.add(Document("b", "", "B.", fields=["x"]))


def test_only_chosen_fields_reach_a_training(project, load):
    load(ROWS)
    before = take_snapshot(project.store)
    assert (before.training_set.fields, before.training_set.train[0].fields) == ((), {})
    with pytest.raises(InputError, match="No document has a field called 'Year'"):
        project.configure(learn_fields="Year")
    project.configure(learn_fields="year|open")
    after = take_snapshot(project.store)
    assert after.training_set.train[0].fields == {"year": "2019"}
    assert after.digest != before.digest
    project.configure(learn_fields="")
    assert project.settings().learn_fields == []


def test_a_field_that_gives_the_answer_away_gets_a_warning(project):
    labels = [Label(f"http://example.org/{at}", f"topic {x}") for at, x in enumerate("abcdef")]
    documents = []
    for at in range(60):
        first, second = labels[at % 6], labels[(at % 6 + 1) % 6]
        own = {
            "names": f"{first.name}, {second.name}",
            "main": first.id,
            "shelf": f"S{at % 6 * 7 + 20}",
            "type": "book",
            "author": f"writer w{at % 7}",
            "keywords": [first.name if at % 2 else "other", "more"],
        }
        documents.append(Document(str(at), "", "Text.", (first.id, second.id), fields=own))
    project.imports.add(documents, labels, split="train")
    assert project.fields.warnings(["type", "author", "keywords"]) == []
    names, main, shelf = project.fields.warnings(["names", "main", "shelf"])
    assert "it names 100%" in names
    assert "100% of its values are labels" in main
    assert "with an F1 of 100%" in shelf
    done = run("configure", "learn_fields=shelf|type", "--workspace", project.workspace)
    assert done.rows[0]["learn_fields"] == ["shelf", "type"]
    assert "'shelf' gives the answer away" in done.err
