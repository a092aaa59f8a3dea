from dataclasses import replace

import pytest

from laff_core import InputError
from laff_core.research.experiments import data
from laff_core.services.curation.corrections.service import Edit
from tests import corpora


def selected(project, size=None, split=None):
    return data.select(project.store, size, split)


def ids(headers):
    return [header.id for header in headers]


def test_corrections_change_nothing(corpus_project):
    project, before = corpus_project, selected(corpus_project)
    first = corpora.documents()[0]
    span = project.documents.get(first.id).example.spans[1]
    edits = [
        Edit("reject", first.id, None, [first.labels[0]]),
        Edit("add", first.id, span, [corpora.UNSEEN]),
        Edit("add", "test-1", None, [corpora.UNSEEN]),
        Edit("confirm", "inbox-1", None, ["honey"]),
    ]
    project.corrections.record(edits)
    assert project.documents.get("inbox-1").split == "train"
    after = selected(project)
    assert (after.digest, after.frequencies) == (before.digest, before.frequencies)
    loaded = data.load(project.store, after)
    assert [(x.id, x.labels.accepted, x.corrections) for x in loaded.training_set.train] == [
        (x.id, set(x.labels), {}) for x in corpora.documents()
    ]
    assert corpora.UNSEEN not in loaded.scored[0].labels.accepted


def test_every_change_to_the_data_is_noticed(corpus_project):
    project, train, test = corpus_project, corpora.documents()[0], corpora.documents("test")[0]
    changes = [
        lambda: project.imports.add([replace(train, text=f"{train.text} More honey.")]),
        lambda: project.imports.add([replace(test, labels=(corpora.UNSEEN,))]),
        lambda: project.imports.add(corpora.documents("dev", 70)[60:]),
        lambda: project.documents.trash(["train-2"]),
        lambda: project.vocabulary.merge("wind", "solar"),
        lambda: project.configure(language="de"),
    ]
    digests = [selected(project).digest]
    for change in changes:
        change()
        digests.append(selected(project).digest)
    assert len(set(digests)) == len(digests)


def test_text_that_changes_under_a_running_experiment_is_refused(corpus_project):
    selection = selected(corpus_project)
    corpus_project.imports.add([replace(corpora.documents()[0], text="Other words.")])
    with pytest.raises(InputError, match="changed while the experiment ran"):
        data.load(corpus_project.store, selection)


def test_subsets_are_nested_and_keep_the_whole_splits_propensities(corpus_project):
    small, large, whole = (selected(corpus_project, size) for size in (20, 80, None))
    assert (len(small.train), len(large.train), len(whole.train)) == (20, 80, 160)
    assert set(ids(small.train)) < set(ids(large.train))
    assert ids(small.train) != ids(whole.train)[:20]
    assert small.frequencies == whole.frequencies
    assert "20 of 160 documents" in str(small.scope) and "seed 0" in str(small.scope)
    assert selected(corpus_project, 1000).digest == whole.digest


@pytest.mark.parametrize("splits", [("train",), ("train", "dev"), ("train", "dev", "test")])
def test_scored_documents_neither_train_nor_tune(project, splits):
    project.imports.add([x for split in splits for x in corpora.documents(split)], corpora.LABELS)
    found = selected(project)
    every = ids([*found.train, *found.fit, *found.scored])
    assert found.scored and len(set(every)) == len(every)
    assert found.scope.split == ("test" if "test" in splits else "dev")


def test_missing_documents_are_named(project):
    with pytest.raises(InputError, match="Import labelled documents first"):
        selected(project)
    project.imports.add(corpora.documents(), corpora.LABELS)
    with pytest.raises(InputError, match="no labelled test documents"):
        selected(project, split="test")
