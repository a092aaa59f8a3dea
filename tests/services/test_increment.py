from dataclasses import replace

import pytest

from laff_core import Edit, Project
from laff_core.corpus.records import Document
from laff_core.engine.recipes import updating
from laff_core.services.models import retraining
from tests import corpora
from tests.conftest import OFFLINE

POTS = [
    Document(
        f"pots-{x}", "", f"The kilns and glazes of {x} need clay.", ("saffron",), split="train"
    )
    for x in ("Tarn", "Kelby", "Wexby", "Garrow")
]


@pytest.fixture
def imported(project, trained_workspace, tmp_path):
    source = Project.open(trained_workspace)
    source.exports.model(tmp_path / "harbour.laff")
    source.close()
    project.imports.model(tmp_path / "harbour.laff")
    project.imports.add(POTS)
    return project


def suggested(project, text):
    return {label.id for label in project.predict(text).labels if label.selected}


def test_an_update_reads_the_changes_and_a_sample_and_forgets_nothing(trained_project, monkeypatch):
    project, read, train = trained_project, [], retraining.train
    monkeypatch.setattr(updating, "FEWEST_REPLAYED", 20)
    monkeypatch.setattr(
        retraining, "train", lambda x, *rest: read.extend(x.train) or train(x, *rest)
    )
    first, second = corpora.documents()[:2]
    project.imports.add([replace(first, labels=("saffron",)), POTS[0]])
    project.corrections.record([Edit("add", second.id, None, ["saffron"])])
    project.documents.trash(["train-3"])
    info = project.train(update=True)
    ids = {example.id for example in read}
    assert len(ids) == 23
    assert {first.id, second.id, POTS[0].id} < ids
    model = project.models.load(info.number)
    assert (info.documents, model.train_size, model.label_counts["saffron"]) == (160, 160, 3)
    assert "train-3" not in model.scorer.documents.ids
    assert project.train(update=True).number == info.number


def test_updates_build_on_an_imported_model(imported):
    assert (imported.train(update=True).active, imported.models.get().documents) == (True, 164)
    imported.documents.trash([POTS[0].id])
    imported.documents.purge([POTS[0].id])
    assert imported.train(update=True).documents == 163
    assert "saffron" in suggested(imported, "The kilns and glazes of Lowick need clay.")
    assert suggested(imported, corpora.sentence("tax")) == {"tax"}


def test_a_model_of_the_few_documents_here_does_not_replace_an_imported_one(imported, dummy_recipe):
    info = imported.train(OFFLINE)
    assert not info.active
    assert "160 documents that this project lacks" in info.notes[-1]
