from dataclasses import replace

import pytest

from laff_core import Project
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.models.snapshot import take_snapshot
from tests import corpora


def unsplit(count):
    return [replace(document, split=None) for document in corpora.documents(count=count)]


def splits(project):
    return {row.id: row.split for row in project.documents.find(limit=2000).rows}


def parts(project):
    snapshot = take_snapshot(project.store)
    train, fit = snapshot.training_set.train, snapshot.training_set.fit
    return [{x.id: x for x in part} for part in (train, fit, snapshot.check)]


@pytest.mark.parametrize(("count", "fewest", "most"), [(5, 0, 0), (50, 1, 10), (500, 30, 70)])
def test_the_automatic_split_suits_the_size(project, count, fewest, most):
    found = project.imports.add(unsplit(count)).splits
    assert fewest <= found.get("dev", 0) <= most
    assert fewest <= found.get("test", 0) <= most


def test_the_split_ignores_order_and_outlives_growth(project, workspace):
    project.imports.add(unsplit(200))
    other = Project.open(workspace, "other", create=True)
    other.imports.add(unsplit(200)[::-1])
    first = splits(project)
    assert splits(other) == first
    project.imports.add(unsplit(300))
    assert first.items() <= splits(project).items()


def test_near_duplicates_stay_together_also_when_they_come_later(project):
    originals = unsplit(100)
    copies = [
        [replace(x, id=f"{x.id} {mark}", text=f"{x.text} Ref. {mark}") for x in originals]
        for mark in ("7", "8")
    ]
    project.imports.add(originals + copies[0])
    project.imports.add(copies[1])
    found = splits(project)
    assert set(found.values()) == {"train", "dev", "test"}
    assert all(split == found[id.split()[0]] for id, split in found.items())


def test_a_corpus_of_one_repeated_text_is_all_for_training(project):
    [first] = unsplit(1)
    assert project.imports.add([replace(first, id=str(n)) for n in range(60)]).splits == {
        "train": 60
    }


def test_dev_is_divided_stably_and_its_corrections_reach_no_model(corpus_project):
    train, fit, check = parts(corpus_project)
    assert (len(train), len(fit) + len(check)) == (160, 60)
    assert 5 <= len(check) <= 20
    held = [next(iter(fit)), next(iter(check)), "test-1"]
    corpus_project.corrections.record([Edit("confirm", id, labels=["saffron"]) for id in held])
    corpus_project.imports.add(corpora.documents("dev", 90))
    later_train, later_fit, later_check = parts(corpus_project)
    assert later_train == train
    assert fit.items() <= later_fit.items()
    assert check.items() <= later_check.items()


def test_inbox_documents_train_once_corrected_but_never_as_complete(corpus_project):
    span = corpus_project.documents.get("inbox-1").example.spans[1]
    corpus_project.corrections.record([Edit("add", "inbox-1", span, ["honey"])])
    corpus_project.documents.trash(["train-1"])
    train = parts(corpus_project)[0]
    assert [id for id in train if id.startswith("inbox")] == ["inbox-1"]
    assert not train["inbox-1"].labels.complete
    assert "train-1" not in train


def test_without_dev_some_are_held_out_but_not_those_with_corrections(project):
    project.imports.add(corpora.documents(count=300))
    train, fit, check = parts(project)
    assert 15 <= len(fit) + len(check) <= 45
    assert len({**train, **fit, **check}) == len(train) + len(fit) + len(check) == 300
    corrected = next(iter(fit))
    project.corrections.record([Edit("noise", corrected, fit[corrected].spans[1])])
    assert parts(project)[0].keys() == {*train, corrected}
