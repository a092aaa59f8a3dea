"""A document's own language, and the one that a first import proposes for its project."""

import json

import pytest

from laff_core import Document, InputError, Project
from laff_core.corpus.languages import detect_language
from laff_core.store import documents
from tests.services.test_translations import HONEY, SKOS, TABLE

GERMAN = "Der Rat tagte am 3. Oktober im Saal. Die Imkerei wird weiter gefördert."
ENGLISH = "The council met in the hall. It will go on paying for the keeping of bees."
FINNISH = "Valtuusto kokoontui salissa. Mehiläisten hoitoa tuetaan edelleen."


@pytest.fixture
def load(project, tmp_path):
    def load(*rows, vocabulary=None, preview=False, **choices):
        rows = [x if isinstance(x, dict) else {"text": x} for x in rows]
        lines = (json.dumps({"id": str(at), **row}) for at, row in enumerate(rows))
        (path := tmp_path / "records.jsonl").write_text("\n".join(lines))
        if vocabulary:
            (tmp_path / "terms").write_text(vocabulary, encoding="utf-8")
        call = project.imports.preview if preview else project.imports.run
        return call([path] if rows else [], vocabulary and tmp_path / "terms", **choices)

    return load


def languages(project):
    return [row["language"] for row in project.exports.rows("documents")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"\0\x85\ud800\uffff {GERMAN}", "de"),
        ("השופט קבע כי החוזה תקף ושני הצדדים חייבים לקיים אותו", "he"),
        ("Kurz.", None),
        ("12 345 678 90 -- 12 345 678 90 -- 12 345 678 90", None),
        (f"{GERMAN * 3} {ENGLISH * 3}", None),
    ],
    ids=["control characters", "renamed code", "short", "numbers", "mixed"],
)
def test_detection(text, expected):
    assert detect_language(text) == expected


def test_a_language_is_given_or_detected_or_else_the_projects(project, load):
    project.configure(language="sv")
    given = [{"text": GERMAN, "language": x} for x in ("fin", ["en-GB"], "ger; eng", "und")]
    report = load(GERMAN, "Kurz.", *given)
    assert languages(project) == ["de", "sv", "fi", "en", "de", "de"]
    assert "2 of the languages, such as 'ger; eng' on line 5" in report.notes[0]
    assert project.documents.get("4").example.fields == {"language": "ger; eng"}
    assert [len(project.documents.get(id).example.spans) for id in "03"] == [2, 3]
    project.configure(language="da")
    assert languages(project)[:2] == ["de", "da"]


def test_importing_again_keeps_a_given_language_until_the_text_changes(project, load, tmp_path):
    load({"text": GERMAN, "language": "nl"}, "Kurz.")
    assert load(GERMAN, "Kurz.").unchanged == 2
    project.exports.save("documents", tmp_path / "again.csv")
    assert project.imports.run(tmp_path / "again.csv").unchanged == 2
    load(FINNISH)
    assert languages(project)[0] == "fi"


def test_python_is_refused_a_language_that_is_none(project):
    with pytest.raises(InputError, match="Document 'd': 'Klingon' is not a language code"):
        project.imports.add(Document("d", "", GERMAN, language="Klingon"))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([FINNISH, FINNISH, GERMAN], "fi"),
        ([ENGLISH, ENGLISH, GERMAN], "de"),
        ([ENGLISH] * 3 + [GERMAN], "en"),
        (["Short."] * 9 + [GERMAN], "en"),
    ],
)
def test_the_first_import_proposes_the_projects_language(project, load, texts, expected):
    notes = load(*texts, preview=True).report.notes
    assert any("the project's language" in note for note in notes) == (expected != "en")
    assert project.settings().language == "en"
    load(*texts)
    load(*[FINNISH] * 20)
    assert project.settings().language == expected


def test_no_choice_is_overruled_and_one_pasted_text_decides_nothing(project, load):
    project.imports.paste(GERMAN)
    assert project.settings().language == "en"
    project.configure(language="en")
    load(GERMAN)
    assert project.settings().language == "en"


@pytest.mark.parametrize("together", [True, False])
def test_labels_go_by_the_language_that_is_proposed(project, load, together):
    if not together:
        load(vocabulary=SKOS)
    report = load(GERMAN, vocabulary=SKOS if together else None)
    assert not any("no name in" in note for note in report.notes)
    assert project.vocabulary.languages() == ["de", "en", "sv"]
    assert [project.vocabulary.names(x)[HONEY] for x in (None, "en")] == ["Honig", "honey"]


@pytest.mark.parametrize(("text", "name"), [(GERMAN, "Geschichte der"), (ENGLISH, "history of")])
def test_plain_names_stand_until_documents_say_otherwise(project, load, text, name):
    load(vocabulary=TABLE)
    assert project.vocabulary.name("1").startswith("Geschichte der")
    load(text)
    assert project.vocabulary.name("1").startswith(name)
    assert project.vocabulary.names("de")["1"].startswith("Geschichte der")


def test_segmenting_again_detects_what_an_earlier_release_stored(project):
    project.configure(language="en")
    project.imports.add(
        [Document(str(at), "", x, language="en") for at, x in enumerate([GERMAN, ENGLISH])]
    )
    with project.store.write() as db:
        documents.change(db, {x: {"language": None} for x in documents.keys(db, project.id)})
    assert project.jobs.run("resegment").result["changed"] == 1
    assert languages(Project.open(project.workspace)) == ["de", "en"]
    assert project.history.timeline(kind="documents").total == 1
