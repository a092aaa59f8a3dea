import pytest

from laff_core import Edit
from laff_core.engine.registry import PRELIMINARY_SIGNALS, SIGNALS
from laff_core.engine.settings import DEFAULT_ENCODER
from laff_core.errors import CancelledError
from laff_core.samples import demo
from laff_core.services.models import preliminary

pytestmark = pytest.mark.usefixtures("dummy_recipe")

PARAMS = {"settings": {}, "update": False, "preliminary": True}


@pytest.fixture
def large(corpus_project, monkeypatch):
    """A project that has the least number of documents to get a preliminary model."""
    size = corpus_project.documents.counts()["train"] // preliminary.LEAST_RATIO
    monkeypatch.setattr(preliminary, "TRAINED", size)
    return corpus_project


def stop_after_preliminary(project):
    def stop(progress):
        if project.models.active():
            raise CancelledError

    with pytest.raises(CancelledError):
        project.jobs.run("train", PARAMS, stop)


def test_a_preliminary_model_suggests_until_the_full_one_takes_its_place(large):
    heard, standing = [], {}

    def watch(progress):
        heard.append(progress)
        if not standing and (active := large.models.active()):
            labels = large.predictions.document(large.documents.ids()[-1]).labels
            standing.update(model=active, labels=labels, job=large.jobs.recent("train")[0])

    assert large.jobs.run("train", PARAMS, watch).result == {"model": 2, "activated": True}
    first, full = standing["model"], large.models.active()
    assert (first.preliminary, first.documents) == (True, preliminary.TRAINED)
    assert standing["labels"][0].evidence and standing["job"].result is None
    assert (full.preliminary, full.documents) == (False, large.documents.counts()["train"])
    signals = [tuple(large.models.load(number).scorer.signals) for number in (1, 2)]
    assert signals == [PRELIMINARY_SIGNALS, tuple(SIGNALS)]
    assert not any(x.curves for x in heard if x.stage.startswith("Preliminary"))
    assert (fractions := [x.fraction for x in heard]) == sorted(fractions)


@pytest.mark.parametrize("params", [PARAMS, {"settings": {}, "update": True}])
def test_the_next_training_after_a_preliminary_model_is_a_full_one(large, params):
    id = large.documents.ids()[1]
    large.corrections.record([Edit("noise", id, large.documents.get(id).example.spans[0])])
    stop_after_preliminary(large)
    assert large.corrections.unlearned() == 1

    assert large.jobs.run("train", params).result["model"] == 2
    full = large.models.get(2)
    assert (full.preliminary, full.documents) == (False, large.documents.counts()["train"])
    assert tuple(large.models.load(2).scorer.signals) == tuple(SIGNALS)
    assert (full.base, full.settings["encoder"]) == (None, DEFAULT_ENCODER)


def test_a_preliminary_model_is_not_taken_for_a_full_one(large):
    stop_after_preliminary(large)
    # Its own encoder could not be run.
    assert large.jobs.is_long(large.jobs.training_params({"encoding": "frozen"}, update=True))
    assert "preliminary" in large.releases.preview(0.5).notes[0]
    demo.set_up(large.store)
    assert [job.kind for job in large.jobs.unfinished()] == ["train"]


def test_a_small_project_gets_the_full_model_at_once(corpus_project):
    assert corpus_project.jobs.run("train", PARAMS).result["model"] == 1
    assert not corpus_project.models.get().preliminary


def test_a_warm_up_needs_no_documents_and_stores_no_model(project):
    assert project.jobs.run("warm-up").state == "done"
    assert project.models.all() == []
