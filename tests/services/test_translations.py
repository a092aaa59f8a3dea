"""Vocabularies in several languages: reading, display, search, edits and later editions."""

import pytest

from laff_core import Document, InputError, Label, Project
from laff_core.corpus.records import Translation

SKOS = """@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
:honey a s:Concept ; s:prefLabel "Honig"@de, "honey"@en, "honung"@sv ; s:related :bees ;
  s:altLabel "Bienenhonig"@de, "runny honey"@en-GB ; s:exactMatch :other ; s:inScheme :all ;
  s:definition "Süßer Saft."@de, "What bees make."@en .
:bees a s:Concept ; s:prefLabel "Bienen"@de, "bees"@en ; s:historyNote "New." ; s:exactMatch :x .
:gift a s:Concept ; s:prefLabel "Gift"@de, "poison"@en .
:present a s:Concept ; s:prefLabel "Geschenk"@de, "gift"@en .
:mead a s:Concept ; s:prefLabel "Met"@de .
:food a s:Collection ; s:prefLabel "Essen"@de, "Food"@en ; s:member :honey, :mead .
:tour a s:OrderedCollection ; s:prefLabel "Rundgang"@de ; s:memberList (:bees :honey) .
"""
HONEY, BEES, GIFT, PRESENT, MEAD = (
    f"http://example.org/{x}" for x in ("honey", "bees", "gift", "present", "mead")
)
TABLE = (
    "id\tname\tsynonyms\tname_en\tsynonyms_en\tremark\n"
    "1\tGeschichte der Landwirtschaft\tAgrargeschichte\thistory of farming\tagrarian history\n"
    "2\tSchutz der Gewässer und Wälder\t\t\t\tchecked\n"
)


@pytest.fixture
def load(project, tmp_path):
    def load(text, name="vocabulary.tsv", **choices):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return project.imports.run([], tmp_path / name, **choices)

    return load


@pytest.fixture
def german(project, load):
    project.configure(language="de")
    load(SKOS, "a.ttl")
    return project


def names(project, query):
    return [hit.name for hit in project.label_search.find(query)]


def test_skos_keeps_each_language_relation_and_collection(german, load):
    honey = german.vocabulary.get(HONEY)
    assert (honey.name, honey.language, honey.related) == ("Honig", "de", (BEES,))
    assert honey.collections == ("Essen", "Rundgang")
    assert honey.translations == (
        Translation("en", "honey", ("runny honey",), "What bees make.", ("Food", "Rundgang")),
        Translation("sv", "honung"),
    )
    assert german.vocabulary.languages() == ["de", "en", "sv"]
    hierarchy = german.label_profiles.hierarchy()
    assert (hierarchy.related(BEES), hierarchy.members("Essen")) == ([HONEY], [HONEY, MEAD])
    report = load(SKOS, "a.ttl")
    assert not report.labels_updated
    assert report.notes[-1].endswith("each: skos:exactMatch (2), skos:historyNote (1).")


def test_a_table_keeps_each_language_and_names_what_it_does_not(project, load):
    assert any(x.endswith("had each: remark (1).") for x in load(TABLE, language="de").notes)
    assert project.vocabulary.languages() == ["de", "en"]
    first, second = project.vocabulary.labels()
    assert first.translations == (Translation("en", "history of farming", ("agrarian history",)),)
    assert (first.synonyms, second.translations) == (("Agrargeschichte",), ())


def test_plain_names_become_a_translation_where_the_projects_language_has_a_column(project, load):
    project.configure(language="en")
    load(TABLE)
    first, second = project.vocabulary.labels()
    assert (first.name, first.synonyms) == ("history of farming", ("agrarian history",))
    assert first.translations == (
        Translation("de", "Geschichte der Landwirtschaft", ("Agrargeschichte",)),
    )
    assert (second.language, project.vocabulary.languages()) == ("de", ["en", "de"])


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_export_imports_again(german, tmp_path, format):
    german.vocabulary.add("Wachs")
    german.exports.save("vocabulary", path := tmp_path / f"again.{format}")
    copy = Project.open(german.workspace, "copy", create=True)
    copy.configure(language="de")
    assert not copy.imports.run([], path).notes
    assert copy.vocabulary.labels() == german.vocabulary.labels()
    row = next(copy.acting_as("ann", "en").exports.rows("vocabulary"))
    assert [row["name"], row["name_sv"], *row["synonyms_en"]] == ["Honig", "honung", "runny honey"]


def test_any_language_finds_a_label_and_the_display_language_comes_first(german):
    [hit] = german.label_search.find("runny")
    assert (hit.name, hit.synonym) == ("Honig", "runny honey")
    assert names(german, "gift") == ["Gift", "Geschenk"]
    english = german.acting_as("ann", "en")
    assert names(english, "gift") == ["gift", "poison"]
    assert names(english, "what bees make") == ["honey"]
    assert [english.vocabulary.name(id) for id in (HONEY, MEAD)] == ["honey", "Met"]
    assert german.vocabulary.name(HONEY) == "Honig"


def test_documents_may_name_labels_in_any_language(german):
    german.imports.add(Document("d", "", "Text.", ("Honung", "bees", "Gift")))
    assert german.documents.get("d").label_ids == [HONEY, BEES, GIFT]


def test_an_edit_is_of_the_display_language_and_outlives_an_import(german, load):
    english = german.acting_as("ann", "en")
    english.vocabulary.rename(HONEY, "bee honey", ["nectar"])
    english.vocabulary.define(MEAD, "A drink.")
    with pytest.raises(InputError, match="already a label called 'poison'"):
        english.vocabulary.rename(BEES, "Poison")
    load(SKOS.replace("honung", "bihonung").replace('"Honig"', '"Blütenhonig"'), "a.ttl")
    honey = german.vocabulary.get(HONEY)
    assert [honey.name, *(x.name for x in honey.translations)] == [
        *("Blütenhonig", "bee honey", "bihonung")
    ]
    assert english.vocabulary.get(HONEY).synonyms == ("nectar",)
    assert [x.vocabulary.get(MEAD).definition for x in (english, german)] == ["A drink.", ""]


def test_a_merged_label_passes_on_its_translations_and_relations(german):
    german.vocabulary.merge(BEES, GIFT)
    assert names(german, "bees")[0] == "Gift"
    assert german.vocabulary.get(HONEY).related == (GIFT,)
    english = german.acting_as("ann", "en")
    english.vocabulary.rename(GIFT, "poison", [])
    assert english.vocabulary.get(GIFT).synonyms == ()
    assert german.vocabulary.get(GIFT).synonyms == ("Bienen",)


def test_a_file_of_one_language_adds_it_or_updates_it(project, load):
    project.configure(language="de")
    load(TABLE)
    load("id\tname_sv\n1\tjordbrukshistoria\n2\tnaturskydd\n")
    load("id\tname_en\n1\tfarming history\n")
    first = project.vocabulary.get("1")
    assert (first.name, first.synonyms) == ("Geschichte der Landwirtschaft", ("Agrargeschichte",))
    assert first.translations == (
        Translation("en", "farming history", ("agrarian history",)),
        Translation("sv", "jordbrukshistoria"),
    )


def test_choosing_another_language_keeps_a_persons_wording(german, load):
    german.vocabulary.rename(HONEY, "Imkerhonig")
    load(SKOS, "a.ttl", language="en")
    assert german.vocabulary.languages()[0] == "en"
    assert [german.vocabulary.names(x)[HONEY] for x in (None, "de")] == ["honey", "Imkerhonig"]


@pytest.mark.parametrize("given", [("en", "a"), (Translation("English", "a"),)])
def test_bad_translations_are_refused(project, given):
    with pytest.raises(InputError, match="Label '1'"):
        project.imports.add([], [Label("1", "a", translations=given)])
