import pytest

from laff_core import Edit, InputError, Project
from laff_core.services.documents import DocumentFilter
from laff_core.services.models.snapshot import take_snapshot
from tests import corpora

ID = "inbox-1"


@pytest.fixture
def project(trained_project):
    trained_project.inbox.share(["Ann", "Bo"], [ID], double=1)
    return trained_project


def confirm(project, user, *labels, id=ID):
    return project.corrections.record([Edit("confirm", id, labels=labels)], user)


def queue(project, user):
    return project.documents.ids(DocumentFilter(splits=("inbox",), assignee=user))


def stage(project):
    state = project.documents.get(ID)
    return state.double_indexing.stage, state.split, set(state.example.labels.accepted)


def learned(project):
    """What a training would take from the document."""
    found = [x for x in take_snapshot(project.store).training_set.train if x.id == ID]
    return {
        label for x in found for v in (x.labels, *x.corrections.values()) for label in v.accepted
    }


def test_the_second_person_sees_nothing_of_the_first(project):
    ann, bo = project.acting_as("Ann"), project.acting_as("Bo")
    span = project.documents.get(ID).example.spans[1]
    project.corrections.record([Edit("add", ID, span, [corpora.UNSEEN])], "Ann")
    project.corrections.record([Edit("confirm", ID)], "Ann")
    ann.notes.flag(ID, "Is this about saffron?", "Bo")
    assert ann.documents.for_indexing(ID).label_ids == [corpora.UNSEEN]
    assert (queue(project, "Ann"), queue(project, "Bo")) == ([], [ID])
    assert project.inbox.assignees() == {"Bo": 1}

    example = bo.documents.for_indexing(ID).example
    assert not (example.labels.accepted or example.corrections)
    [row] = bo.documents.find(DocumentFilter(ids=(ID,))).rows
    assert (row.labels, row.suggestions, row.blind) == ((), None, True)
    assert not bo.documents.ids(DocumentFilter(label=corpora.UNSEEN))
    assert not bo.label_profiles.sentences().accepted
    assert not (bo.corrections.history().total or bo.notes.open())
    assert not list(bo.exports.rows("corrections"))
    assert {x.kind for x in bo.history.timeline(document=ID).rows} <= {"import", "assign", "note"}
    assert ann.corrections.history().total == 2
    assert (learned(project), project.corrections.unlearned()) == (set(), 0)

    [entry] = confirm(project, "Bo", "wine")
    assert not project.corrections.notices([entry.key]).conflicts
    assert (bo.corrections.history().total, len(bo.notes.open())) == (3, 1)


def test_a_difference_teaches_nothing_until_it_is_settled(project):
    spans = project.documents.get(ID).example.spans
    project.corrections.record([Edit("add", ID, spans[1], ["tax"])], "Ann")
    project.corrections.record([Edit("add", ID, spans[2], ["wine"])], "Bo")
    confirm(project, "Ann", "honey", "tax")
    confirm(project, "Bo", "honey", "wine")
    assert (stage(project), learned(project)) == (("differs", "inbox", set()), set())
    assert project.documents.ids(DocumentFilter(double_indexing=("differs",))) == [ID]
    assert project.inbox.assignees() == {}

    confirm(project, "Cy", "honey", "tax")
    assert stage(project) == ("settled", "train", {"honey", "tax"})
    assert learned(project) == {"honey", "tax"}
    assert project.documents.get(ID).example.corrections[1].accepted == {"tax"}
    project.corrections.undo("Cy")
    assert stage(project) == ("differs", "inbox", set())


def test_equal_lists_confirm_it_and_an_undo_opens_it_again(project):
    confirm(project, "Ann", "honey")
    confirm(project, "Bo", "honey")
    assert (stage(project), learned(project)) == (("agreed", "train", {"honey"}), {"honey"})
    assert project.inbox.confirmed_count() == 1
    project.corrections.undo("Bo")
    assert (stage(project), queue(project, "Bo")) == (("waiting", "inbox", set()), [ID])


def test_an_exported_log_keeps_a_difference_open(project, tmp_path):
    confirm(project, "Ann", "honey")
    confirm(project, "Bo", "wine")
    project.exports.save("corrections", tmp_path / "log.csv")
    other = Project.open(project.workspace, "other", create=True)
    other.imports.add(corpora.documents("inbox"), corpora.LABELS)
    other.imports.corrections(tmp_path / "log.csv")
    assert stage(other) == ("differs", "inbox", set())
    other.close()


def test_the_unfinished_part_is_handed_on_or_called_off(project):
    confirm(project, "Ann", "honey")
    project.inbox.share(["Ann", "Cy"], [ID], instead_of="Bo")
    assert (project.inbox.assignees(), stage(project)[0]) == ({"Cy": 1}, "waiting")
    project.inbox.assign([ID], None, instead_of="Cy")
    assert stage(project) == ("agreed", "train", {"honey"})
    assert project.agreement.figures() is None


def test_a_share_goes_to_two_people_and_the_loads_stay_even(corpus_project):
    inbox, total = corpus_project.inbox, corpus_project.documents.counts()["inbox"]
    with pytest.raises(InputError, match="two people"):
        inbox.share(["Ann"], double=0.5)
    corpus_project.corrections.record([Edit("add", ID, labels=["honey"])])
    shares = inbox.share(["Ann", "Bo", "Cy"], double=0.5)
    twice = corpus_project.documents.find(DocumentFilter(double_indexing=("waiting",))).rows
    assert len(twice) == (total + 1) // 2
    assert all(x.id != ID and x.assignee != x.second_assignee for x in twice)
    assert shares == inbox.assignees()
    assert sum(shares.values()) == total + len(twice)
    assert max(shares.values()) - min(shares.values()) <= 1


def test_agreement_between_people_and_with_the_model(project):
    row = project.predictions.document(ID)
    selected = {label.id for label in row.labels if label.selected}
    project.inbox.share(["Ann", "Bo"], ["inbox-2"], double=1)
    confirm(project, "Ann", *selected)
    confirm(project, "Bo", *selected, corpora.UNSEEN)
    size, figures = len(selected), project.agreement.figures()
    assert figures.people.shared == 2 * size / (2 * size + 1)
    assert figures.model.shared == 4 * size / (4 * size + 1)
    assert (figures.people.identical, figures.model.identical) == (0, 0.5)
    assert figures.with_model["Ann"].shared == 1
    assert [(x.id, x.documents) for x in figures.disputed] == [(corpora.UNSEEN, 1)]
    assert project.activity.by_month()[0].suggested == 0

    project.configure(figures_by_person=False)
    hidden = project.agreement.figures()
    assert (hidden.people, hidden.pairs, hidden.with_model) == (figures.people, {}, {})
