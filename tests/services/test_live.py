import pytest

from laff_core import Edit, Project, Span
from laff_core.corpus.records import Document
from laff_core.services.models.live import live_model
from tests import corpora
from tests.engine.learner.test_stack import SMUGGLING

NEW = "Children playing near the weir dug up a zorblat."


def teach(project, split="inbox"):
    labels = None if split == "inbox" else ()
    documents = [Document(f"z{at}", "", x, labels, split=split) for at, x in enumerate(SMUGGLING)]
    project.imports.add(documents)
    edits = [Edit("add", x.id, Span("text", 0, len(x.text)), ["tax"]) for x in documents]
    project.corrections.record(edits, together=True)
    return [x.id for x in documents]


def finds_tax(project, model=None):
    [segment] = project.predict(NEW, model=model).segments
    return any(x.id == "tax" and x.selected for x in segment.predicted)


def test_corrections_count_at_once_but_not_for_a_named_model(trained_project):
    project, scores = trained_project, trained_project.evaluate()
    assert not finds_tax(project)
    teach(project)
    assert (finds_tax(project), finds_tax(project, 1)) == (True, False)
    assert project.evaluate() == scores
    project.imports.add(corpora.documents("inbox", 90, seed=5)[6:])
    other = Project.open(project.workspace)
    assert other.predict(NEW) == project.predict(NEW)
    other.close()


def test_one_correction_reaches_the_same_wording_until_it_is_undone(trained_project):
    project, plan = trained_project, "The island council has sent in a plan for the years to {}."
    project.imports.add([Document("first", "", plan.format(2030))])

    def selected():
        [segment] = project.predict(plan.format(2041)).segments
        return {x.id for x in segment.predicted if x.selected}

    before = selected()
    assert "tax" not in before
    span = Span("text", 0, len(plan.format(2030)))
    project.corrections.record([Edit("confirm", "first", span, ["tax"])])
    assert selected() == {"tax"}
    tax = next(x for x in project.predict(plan.format(2041), top=30).labels if x.id == "tax")
    assert ("like a corrected segment of first", 0) in [x[:2] for x in tax.evidence.reasons]
    project.corrections.undo()
    assert selected() == before


@pytest.mark.parametrize("stored", [False, True])
def test_undo_and_the_trash_take_them_back(trained_project, stored):
    project = trained_project
    ids = teach(project)
    if stored:
        assert finds_tax(project, project.train(update=True).number)
    taught = project.predict(NEW)
    project.documents.trash(ids)
    assert stored or not finds_tax(project)
    assert project.predict(NEW) != taught
    project.documents.restore(ids)
    assert project.predict(NEW) == taught
    project.corrections.undo()
    assert stored or not finds_tax(project)
    assert project.predict(NEW) != taught


def test_confirming_the_document_just_corrected_does_not_fit_the_learner_again(trained_project):
    project = trained_project
    ids = teach(project)
    fitted = live_model(project.store)
    project.corrections.record([Edit("confirm", ids[-1], labels=["tax"])])
    assert live_model(project.store) is fitted

    for edit in (Edit("confirm", ids[0], labels=["tax"]), Edit("reject", ids[0], labels=["tax"])):
        project.corrections.record([edit])
        other = Project.open(project.workspace)
        assert other.predict(NEW) == project.predict(NEW)
        other.close()


def test_a_document_that_the_last_training_missed_teaches_once_it_is_back(trained_project):
    project = trained_project
    ids = teach(project)
    project.documents.trash(ids)
    project.train(update=True)
    assert not finds_tax(project)
    project.documents.restore(ids)
    assert finds_tax(project)


def test_corrections_of_held_out_documents_teach_nothing(trained_project):
    before = trained_project.predict(NEW)
    teach(trained_project, "test")
    assert trained_project.predict(NEW) == before


def test_a_cue_can_be_banned_and_allowed_again(trained_project):
    project = trained_project
    teach(project)

    def cues():
        return [cue.phrase for cue in project.label_profiles.cues("tax")]

    before = cues()
    assert "zorblat" in before
    project.vocabulary.ban_cue("tax", " zorblat ")
    assert ("zorblat" in cues(), project.vocabulary.banned_cues("tax")) == (False, ["zorblat"])
    project.vocabulary.ban_cue("tax", "zorblat", banned=False)
    assert cues() == before


def test_a_purge_does_not_bring_back_what_the_trash_took(trained_project):
    project = trained_project
    ids = teach(project)
    project.train(update=True)
    project.documents.trash(ids)
    forgotten = project.predict(NEW)
    project.documents.purge(ids)
    assert project.predict(NEW) == forgotten
