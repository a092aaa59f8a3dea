import pytest

from laff_core import Document, Edit, InputError, Label
from laff_core.engine.rules import Rules
from laff_core.services.documents import DocumentFilter
from laff_core.services.state.edition import current_edition
from laff_core.services.state.rules import rules_of
from tests import corpora
from tests.corpus.ontologies import EUROVOC

TEXT = " ".join(map(corpora.sentence, ("honey", "cheese", "railway")))


def selected(project):
    return {x.id for x in project.predict(TEXT).labels if x.selected}


def test_an_excluded_label_is_suggested_nowhere_and_can_be_assigned(trained_project):
    project, mine = trained_project, DocumentFilter(ids=("mine",))
    project.imports.add([Document("mine", "", TEXT)])
    project.predictions.tag(["inbox"])
    assert selected(project) == {"honey", "cheese", "railway"}
    before, board = project.evaluate(), project.reports.scoreboard()
    project.configure(exclude="honey|Railway")
    found = project.predict(TEXT, top=12)
    named = {x.id for part in (found.labels, *(x.predicted for x in found.segments)) for x in part}
    assert (len(found.labels), named & {"honey", "railway"}) == (12, set())
    project.predictions.tag(["inbox"])
    assert [x.id for x in project.documents.find(mine).rows[0].suggestions if x.selected] == [
        "cheese"
    ]
    assert project.evaluate()["RP@5"] < before["RP@5"]
    assert (board.pending, project.reports.scoreboard().pending) == ([], [1])
    assert not {"honey", "railway"} & {x.label for x in project.review.upcoming(40)}
    project.corrections.record([Edit("add", "mine", labels=["honey"])])
    assert [x.id for x in project.predictions.document("mine").missed] == ["honey"]
    project.configure(exclude="")
    assert "honey" in selected(project)


def test_branches_collections_and_limits_follow_the_vocabulary(trained_project):
    project = trained_project
    project.configure(exclude_branches="food")
    assert selected(project) == {"railway"}
    project.predictions.tag(["inbox"])
    project.imports.add([], [Label("cheese", "cheese", ("honey",), collections=("Dairy",))])
    assert project.predictions.missing(["inbox"]) == 6
    project.configure(exclude_branches=[], exclude_collections="Dairy")
    assert selected(project) == {"honey", "railway"}
    project.configure(exclude_collections=None, most_specific="true")
    assert selected(project) == {"cheese", "railway"}
    best = project.predict(TEXT).labels[0].id
    project.configure(max_labels="1")
    assert selected(project) <= {best, "cheese"}
    assert len(selected(project)) == 1


def test_a_narrower_term_takes_the_place_of_any_term_above_it():
    parents = {"bee": ["insect"], "insect": ["animal"], "wasp": ["insect"]}
    rules = Rules(frozenset(["wasp"]), 2, parents)
    assert rules.select(["animal", "oak", "elm", "bee", "insect"])[0] == {"bee", "oak"}
    assert rules.select(["wasp", "insect"]) == ({"insect"}, {"animal"})


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"exclude": "honey|mead"}, "'mead' is not"),
        ({"exclude_collections": "Drinks"}, "no collection called 'Drinks'"),
        ({"max_labels": "0"}, "whole number"),
        ({"max_labels": 2.5}, "whole number"),
        ({"most_specific": "perhaps"}, "true or false"),
    ],
)
def test_a_bad_rule_is_refused(corpus_project, choice, message):
    with pytest.raises(InputError, match=message):
        corpus_project.configure(**choice)


def test_the_terms_around_a_label_are_scored_for_the_document(trained_project):
    wine = Label("wine", "wine", ("food",), related=("honey",))
    trained_project.imports.add([Document("mine", "", TEXT)], [wine])
    found = trained_project.relatives.of(["honey", "food"], "mine")
    assert {kind: [x.id for x in terms] for kind, terms in found["honey"].items()} == {
        "broader": ["food"],
        "narrower": [],
        "related": ["wine"],
    }
    scores = {x.id: x.score for x in trained_project.predict(TEXT, top=30).labels}
    narrower = found["food"]["narrower"]
    assert {x.id for x in narrower[:2]} == {"honey", "cheese"}
    assert all(x.score == pytest.approx(scores[x.id], abs=0.001) for x in narrower)


def test_the_upper_levels_of_eurovoc_are_not_suggested_until_an_admin_says(project, tmp_path):
    def excluded():
        edition = current_edition(project.store)
        return {edition.name(id) for id in rules_of(project.settings(), edition).excluded}

    (path := tmp_path / "eurovoc.ttl").write_text(EUROVOC)
    project.imports.run([], path)
    assert excluded() == {"5631 farming", "56 AGRICULTURE"}
    project.configure(language="de")
    assert len(excluded()) == 2
    project.configure(exclude_collections=[])
    path.write_text(EUROVOC.replace('wax"', 'beeswax"'))
    project.imports.run([], path)
    assert not excluded()
