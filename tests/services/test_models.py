import shutil
from dataclasses import replace

import pytest

from laff_core import InputError, LaffError, Project
from laff_core.errors import CancelledError
from laff_core.evaluation.metrics import Answer, Frequencies
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.models.comparison import compare
from laff_core.services.models.snapshot import take_snapshot
from laff_core.services.state.edition import Edition
from laff_core.store import events
from tests import corpora
from tests.conftest import OFFLINE


def test_a_project_with_no_model_says_what_to_do(corpus_project):
    assert corpus_project.models.active() is None
    for attempt in (lambda: corpus_project.predict("Hives."), corpus_project.jobs.tag):
        with pytest.raises(InputError, match=r"no model yet.*laff train"):
            attempt()
    with pytest.raises(InputError, match="no model yet"):
        corpus_project.jobs.train(update=True)


def test_a_model_is_on_record_and_loaded_once(trained_project):
    info = trained_project.models.get("latest")
    assert (info.number, info.active, info.pinned, info.documents) == (1, True, False, 160)
    assert info.scores["RP@5"] > 70
    assert 0 < info.checked < 30
    assert trained_project.models.load() is Project.open(trained_project.workspace).models.load(1)
    with pytest.raises(InputError, match=r"no model 9\. Use latest, or one of: 1"):
        trained_project.models.get("9")


def test_a_model_of_some_labels_is_scored_by_the_frequencies_of_all(corpus_project, dummy_recipe):
    first = corpus_project.train({**OFFLINE, "recipe": "aplc", "epochs": 1})
    part = {**OFFLINE, "recipe": "thesis-document", "branches": "energy", "epochs": 1}
    before = corpus_project.train(part).comparison.before
    assert before["PSP@1"] == pytest.approx(first.scores["PSP@1"])


def test_an_update_with_no_documents_left_is_refused(trained_project):
    ids = [x.id for x in trained_project.documents.examples(["train"])]
    trained_project.documents.trash(ids)
    with pytest.raises(InputError, match="would forget"):
        trained_project.train(update=True)


def test_an_update_follows_corrections_and_says_what_changed(trained_project):
    project = trained_project
    span = project.documents.get("inbox-1").example.spans[1]
    label = project.vocabulary.add("town council")
    project.corrections.record([Edit("confirm", "inbox-1", span, [label.id])])
    assert project.corrections.unlearned() == 1

    def edit_meanwhile(progress):
        if progress.fraction > 0.5:
            project.corrections.record([Edit("reject", "train-2", labels=["wine"], key="late")])

    info = project.train(update=True, listener=edit_meanwhile)
    assert (info.number, info.base, info.active, info.settings["encoder"]) == (2, 1, True, "corpus")
    changes = info.comparison
    assert (changes.corrections, changes.followed_before, changes.followed_after) == (1, 0, 1)
    assert (changes.against, changes.verdict) == (1, "too few")
    assert (changes.before["P@3"], changes.after) == (
        project.models.get(1).scores["P@3"],
        info.scores,
    )
    predicted = project.predictions.document("inbox-1").segments[1].predicted
    assert [x.name for x in predicted if x.selected] == ["town council"]

    assert project.corrections.unlearned() == 1
    project.corrections.undo(document="inbox-1")
    assert project.corrections.unlearned() == 2


def test_an_update_with_nothing_new_stores_no_model(trained_project):
    project = trained_project
    project.corrections.record([Edit("add", "test-1", labels=[corpora.UNSEEN])])
    project.corrections.record([Edit("add", "inbox-1", labels=[corpora.UNSEEN])])
    project.corrections.undo(document="inbox-1")
    project.configure(strategy="voting")
    assert project.train(update=True).number == 1
    assert project.jobs.recent("train")[0].result["unchanged"]
    assert (len(project.models.all()), project.corrections.unlearned()) == (1, 0)

    span = project.documents.get("train-1").example.spans[1]
    changes = [
        lambda: project.vocabulary.rename("honey", "runny honey"),
        lambda: project.documents.trash(["train-2"]),
        lambda: project.corrections.record([Edit("noise", "train-1", span)]),
    ]
    for number, change in enumerate(changes, 2):
        change()
        assert [project.train(update=True).number for _ in range(2)] == [number, number]
    assert [project.train({"seed": 1}, update=True).number for _ in range(2)] == [5, 5]


def test_a_pinned_model_stays_active_and_others_can_be_removed(trained_project):
    models = trained_project.models
    models.activate(1)
    trained_project.vocabulary.add("mead")
    info = trained_project.train(update=True)
    assert not info.active
    assert "pinned" in info.notes[-1]
    assert trained_project.train(update=True) == info
    with pytest.raises(InputError, match="is active"):
        models.remove(1)

    with models.deriving("map", 2) as folder:
        (folder / "points").write_text("1")
        assert models.derived("map", 2) is None
    assert (models.derived("map", 2) / "points").read_text() == "1"
    models.remove(2)
    assert {x.name for x in trained_project.store.folder.glob("*/*")} == {"1"}
    assert (models.derived("map", 1) / "points").read_text() == "1"
    models.unpin()
    info = trained_project.train(update=True)
    assert (info.number, info.active) == (3, True)


def test_each_change_to_models_and_settings_is_in_history(trained_project, tmp_path):
    def recorded():
        with project.store.read() as db:
            return events.everything(db, project.store.id)

    project = trained_project.acting_as("head")
    before = len(recorded())
    project.train({"seed": 1}, update=True)
    project.exports.model(tmp_path / "second.laff")
    for _ in range(2):
        project.train(update=True)
        project.configure(strategy="voting", rare=0.5, language="en")
    for _ in range(2):
        project.models.activate(1)
    for _ in range(2):
        project.models.unpin()
    with pytest.raises(InputError, match="is active"):
        project.models.remove(1)
    project.models.remove(2)
    project.imports.model(tmp_path / "second.laff")
    assert {event.user for event in recorded()[before:]} == {"head"}
    assert [(event.model, event.message) for event in recorded()[before:]] == [
        (2, "Trained model 2 as an update of model 1. It became active."),
        (
            None,
            "Changed the strategy from each model's own to voting, "
            "and the rare-label dial from 0 to 0.5.",
        ),
        (1, "Made model 1 active, and pinned it."),
        (1, "Unpinned model 1."),
        (2, "Removed model 2."),
        (3, "Imported model 3."),
    ]


def test_a_clearly_worse_model_does_not_become_active(trained_project):
    documents = corpora.documents()
    spoiled = [replace(x, labels=("saffron", "sea", "food", "energy", "nature")) for x in documents]
    trained_project.imports.add([*spoiled, *corpora.documents("dev", 250)])
    # Dev's labels would teach the ranker to ignore the spoiled network.
    fit = {example.id for example in take_snapshot(trained_project.store).training_set.fit}
    trained_project.documents.trash(fit)
    info = trained_project.train({**OFFLINE, "epochs": 1})
    assert (info.comparison.verdict, info.active) == ("worse", False)
    assert info.comparison.lost[0].before > info.comparison.lost[0].after
    assert "points below" in info.notes[-1]


@pytest.mark.parametrize(
    ("documents", "before", "after", "verdict"),
    [
        (10, 10, 0, "too few"),
        (100, 80, 79, "same"),
        (100, 80, 60, "worse"),
        (100, 60, 80, "better"),
    ],
)
def test_a_difference_must_stand_out_from_chance(documents, before, after, verdict):
    def answers(right):
        found = ["a" if number < right else "b" for number in range(documents)]
        return [Answer(frozenset("a"), [x], frozenset(x)) for x in found]

    setting = (Frequencies({"a": 5}, 10), Edition({}, 0), (0, 0, 0))
    assert compare(1, answers(before), answers(after), *setting).verdict == verdict


def test_a_cancelled_training_leaves_no_model(trained_project):
    def cancel_while_saving(progress):
        if progress.fraction >= 0.99:
            raise CancelledError("Stop.")

    with pytest.raises(CancelledError):
        trained_project.train({"seed": 1}, update=True, listener=cancel_while_saving)
    assert [info.number for info in trained_project.models.all()] == [1]
    assert {x.name for x in trained_project.store.folder.glob("*/*")} == {"1"}
    assert trained_project.jobs.recent()[0].state == "cancelled"


def test_a_model_whose_files_are_spoilt_is_reported_and_can_be_replaced(trained_project):
    (trained_project.store.folder / "models" / "1" / "tokenizer.json").write_text("{}")
    with pytest.raises(LaffError, match="damaged"):
        trained_project.predict("Hives.")
    shutil.rmtree(trained_project.store.folder / "models")
    with pytest.raises(LaffError, match="missing"):
        trained_project.predict("Hives.")
    trained_project.documents.trash(trained_project.documents.ids()[5:])
    assert trained_project.train(OFFLINE).active


def test_five_documents_give_a_model_that_says_it_is_unchecked(project):
    with pytest.raises(InputError, match="nothing to train on"):
        project.train(OFFLINE)
    project.imports.add([replace(x, split=None) for x in corpora.documents(count=5)])
    info = project.train(OFFLINE)
    assert (info.documents, info.scores, info.active) == (5, {}, True)
    assert "no scores" in info.notes[-1]
    assert project.predict(corpora.sentence("honey")).labels
    assert info.learned_from == "5 documents"


def test_a_vocabulary_gives_a_model_that_says_so(project):
    project.imports.add([], corpora.LABELS)
    assert project.train(OFFLINE).learned_from == "the vocabulary alone"
    board = project.reports.scoreboard()
    assert (board.documents, board.rows, board.pending) == ((), {}, [])
