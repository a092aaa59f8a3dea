"""Editing, importing again and searching labels' definitions."""

from dataclasses import replace

import pytest

from laff_core import InputError, Label
from laff_core.services.vocabulary.search import DefinitionSearch
from laff_core.store import events

HONEY = Label("h", "honey", definition="What bees make from nectar.")
WAX = Label("w", "wax", definition="One two three four five six bees build combs of it.")


def test_a_persons_definition_outlives_an_import_and_shows_in_history(project):
    project.imports.add([], [HONEY, WAX])
    project.vocabulary.define("h", "  Sweet  food. \r\n\r\nNot syrup.")
    project.vocabulary.define("w", WAX.definition + " ")
    project.imports.add(
        [], [replace(x, name=x.name.title(), definition="New.") for x in (HONEY, WAX)]
    )
    assert [(x.name, x.definition) for x in project.vocabulary.labels()] == [
        ("Honey", "Sweet food.\nNot syrup."),
        ("Wax", "New."),
    ]
    project.vocabulary.define("h", "")
    project.imports.add([], [HONEY])
    assert project.vocabulary.get("h").definition == ""
    with project.store.read() as db:
        logged = [x for x in events.everything(db, project.store.id) if x.kind == "vocabulary"]
    assert [(x.message, x.labels) for x in logged] == [
        ("Defined “honey” as “Sweet food. Not syrup.”", ["h"]),
        ("Deleted the definition of “Honey”.", ["h"]),
    ]


def test_a_renamed_label_takes_a_new_definition_and_a_deprecated_one_keeps_its_own(project):
    project.imports.add([], [HONEY, WAX])
    project.vocabulary.rename("h", "mel")
    project.imports.add([], [replace(HONEY, definition="New."), Label("w", "w", deprecated=True)])
    assert project.vocabulary.get("h") == Label("h", "mel", definition="New.")
    assert project.vocabulary.get("w") == WAX


def test_a_definition_must_be_text(project):
    assert project.vocabulary.add("mead", definition="A drink.").definition == "A drink."
    for wrong in (None, "\ud800"):
        with pytest.raises(InputError, match="definition"):
            project.vocabulary.define("mead", wrong)
        with pytest.raises(InputError, match="definition"):
            project.imports.add([], [Label("a", "a", definition=wrong)])


def test_definitions_are_found_after_names_and_synonyms(project):
    hive = Label("v", "hive", synonyms=("house of bees",), definition="Where bees live.")
    project.imports.add([], [WAX, HONEY, hive, Label("b", "bees")])
    find = project.label_search.find
    assert [(x.id, x.excerpt) for x in find("bees")] == [
        ("b", None),
        ("v", None),
        ("h", HONEY.definition),
        ("w", "…three four five six bees build combs of it."),
    ]
    assert [x.id for x in find("bees", 3)] == ["b", "v", "h"]
    assert [x.definition for x in find("NECT honey")] == [HONEY.definition]
    assert find("nectar combs") == find("ne") == []
    project.vocabulary.define("b", "They gather nectar.")
    project.vocabulary.retire("h")
    assert [x.id for x in find("nectar")] == ["b"]


@pytest.mark.parametrize("labels", [[], [Label("a", "a")], [Label("a", "+", definition="?")]])
def test_a_vocabulary_without_words_in_definitions_finds_nothing(labels):
    assert DefinitionSearch(labels).find("honey", 5) == []
