from dataclasses import replace

from laff_core import Document, Label
from laff_core.services.curation.corrections.service import Edit
from tests import corpora

SITE = "http://example.org/"


def edition(**changes):
    """The vocabulary, with labels changed, added, or left out where they are None."""
    labels = {label.id: label for label in corpora.LABELS} | changes
    return [label for label in labels.values() if label]


def deprecated(id, *heirs):
    return Label(id, id, deprecated=True, replaced_by=heirs)


def test_a_new_edition_keeps_the_model_and_corrections_working(trained_project):
    project = trained_project
    span = project.documents.get("inbox-1").example.spans[1]
    project.corrections.record([Edit("add", "inbox-1", span, ["honey", "wine"])])
    honeyed = project.vocabulary.counts()["honey"]
    labels = edition(
        honey=deprecated("honey", "bees"),
        bees=Label("bees", "bee products"),
        wine=deprecated("wine"),
        cheese=Label("cheese", "dairy cheese"),
    )
    report = project.imports.add([], labels)
    assert (report.labels_added, report.labels_updated, report.labels_withdrawn) == (1, 1, 2)

    def best(label):
        return project.predict(corpora.sentence(label)).labels

    assert (best("honey")[0].id, best("honey")[0].name) == ("bees", "bee products")
    assert best("cheese")[0].name == "dairy cheese"
    assert "wine" not in [label.id for label in best("wine")]
    assert project.documents.get("inbox-1").example.corrections[1].accepted == {"bees"}
    assert project.vocabulary.counts()["bees"] == honeyed
    assert not project.documents.get("train-1").example.labels.later

    project.imports.add([], corpora.LABELS)
    assert project.documents.get("inbox-1").example.corrections[1].accepted == {"honey", "wine"}


def test_an_edition_with_uris_is_the_same_vocabulary(corpus_project):
    labels = [
        replace(x, id=SITE + x.id, parents=tuple(SITE + id for id in x.parents))
        for x in corpora.LABELS
    ]
    report = corpus_project.imports.add([Document("d", "", "Text.", (f"{SITE}007",))], labels)
    assert (report.labels_added, list(corpus_project.vocabulary.labels())) == (0, corpora.LABELS)
    assert corpus_project.documents.get("d").label_ids == ["007"]


def test_a_bare_list_of_names_takes_no_hierarchy_away(corpus_project):
    corpus_project.imports.add([], [Label("fishing", "angling")])
    expected = Label("fishing", "angling", ("food", "sea"), ("fishery",))
    assert corpus_project.vocabulary.get("fishing") == expected


def test_documents_may_come_before_the_vocabulary_that_they_name(project):
    documents = [Document("d", "", "Text.", ("Aviation", "railroad")), Document("e", "", "No.", ())]
    project.imports.add(documents)
    project.imports.add([], corpora.LABELS)
    assert set(project.documents.find().rows[0].labels) == {"007", "railway"}
    assert len(project.vocabulary.labels()) == len(corpora.LABELS)
    assert not project.documents.get("e").example.labels.later
    assert project.imports.add(documents).unchanged == 2


def test_missing_labels_stay_unless_they_are_to_be_withdrawn(corpus_project):
    vocabulary = corpus_project.vocabulary
    own = vocabulary.add("kites").id
    labels = edition(wine=None, olive=None, food=Label("food", "food", synonyms=("Olive oil",)))
    assert corpus_project.imports.add([], labels).labels_missing == 2
    assert not vocabulary.aliases()
    corpus_project.imports.add([], labels, retire_missing=True)
    assert vocabulary.aliases() == {"wine": None, "olive": "food"}
    assert own in vocabulary.by_id()


def test_importing_again_takes_back_nothing_that_a_person_did(corpus_project):
    vocabulary, labels = corpus_project.vocabulary, edition(wine=deprecated("wine"))
    corpus_project.imports.add([], labels)
    vocabulary.restore("wine")
    vocabulary.retire("olive")
    corpus_project.imports.add([], labels)
    assert vocabulary.aliases() == {"olive": None}


def test_replacements_that_go_in_a_circle_end_somewhere(corpus_project):
    corpus_project.vocabulary.merge("solar", "wind")
    labels = edition(
        wind=deprecated("wind", "solar"),
        wine=deprecated("wine", "olive"),
        olive=deprecated("olive", "wine"),
        tax=deprecated("tax", "food", "sea"),
    )
    corpus_project.imports.add([], labels)
    aliases = {"wind": "solar", "wine": None, "olive": None, "tax": None}
    assert corpus_project.vocabulary.aliases() == aliases


def test_a_document_that_uses_a_deprecated_label_gets_its_replacement(project):
    labels = [Label("new", "new"), deprecated("old", "new"), deprecated("gone")]
    report = project.imports.add([Document("d", "", "Text.", ("old", "gone"))], labels)
    assert (report.labels_added, project.documents.get("d").label_ids) == (1, ["new"])
    assert "1 retired label" in report.notes[-1]


def test_the_preview_says_when_labels_come_to_share_a_name(project, tmp_path):
    def namesakes(*rows):
        path = tmp_path / "labels.csv"
        path.write_text("\n".join(["id,name,deprecated", *rows]))
        return [x for x in project.imports.preview([], path).report.notes if "same name" in x]

    project.imports.add([], [Label("1", "honey"), Label("2", "wax"), Label("3", "mead")])
    project.imports.add([], [deprecated("2")])
    project.vocabulary.add("Wax", "own")
    assert "'honey' (1, 4)" in namesakes("4,HONEY,")[0]
    assert "'wax' (2, own)" in namesakes("2,wax,")[0]
    assert "'honey' (1, 3)" in namesakes("3,honey,")[0]
    assert not namesakes("1,honey,true", "4,honey,")
    project.imports.add([], [Label("4", "honey")])
    assert not namesakes("1,honey,", "4,honey,")
