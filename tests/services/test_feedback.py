from laff_core.jobs.worker import Worker
from laff_core.learning import MOST_UPDATES, Indexed
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.models.snapshot import take_snapshot
from tests import corpora

TEXT = "Red threads were plucked from purple flowers at dawn."


def learn(project, text, labels, user="catalogue", **options):
    return project.learning.learn([Indexed("", text, labels)], user, **options)


def newest(project):
    return project.documents.get(project.documents.ids()[-1])


def seen(project):
    """What a model would train on, fit to and be checked against."""
    snapshot = take_snapshot(project.store)
    parts = (snapshot.training_set.train, snapshot.training_set.fit, snapshot.check)
    return [{x.id: x.labels for x in part} for part in parts]


def test_a_list_is_confirmed_trains_and_can_be_undone(corpus_project):
    before = seen(corpus_project)
    texts = [corpora.sentence(id) for id in ("honey", "wine", "wind", "tax", "birds")]
    items = [Indexed(f"Number {x}", text, ["honey"]) for x in range(6) for text in texts]
    corpus_project.learning.learn([*items, Indexed("", TEXT, [])], "catalogue")
    train, *held = seen(corpus_project)
    assert (len(train), held) == (len(before[0]) + 31, before[1:])
    last = newest(corpus_project)
    assert (last.split, last.example.labels.complete, last.label_ids) == ("train", True, [])
    corpus_project.corrections.undo("catalogue")
    assert seen(corpus_project) == before


def test_text_without_a_list_waits_in_the_inbox(corpus_project):
    before = seen(corpus_project)
    learn(corpus_project, TEXT, None)
    assert (newest(corpus_project).example.text, newest(corpus_project).split) == (TEXT, "inbox")
    assert seen(corpus_project) == before


def test_a_repeat_is_stored_once_and_restores_no_rejected_label(corpus_project):
    learn(corpus_project, TEXT, ["honey", "wine"])
    id = newest(corpus_project).example.id
    corpus_project.corrections.record([Edit("reject", id, labels=["wine"])], "indexer")
    learn(corpus_project, f" {TEXT}\r\n", ["wine", "honey"])
    assert corpus_project.corrections.history().total == 2
    assert newest(corpus_project).label_ids == ["honey"]
    for labels in (["tax"], ["honey", "wine"]):
        learn(corpus_project, TEXT, labels)
        assert (newest(corpus_project).example.id, newest(corpus_project).label_ids) == (id, labels)


def test_text_that_is_stored_already_is_corrected_in_place(corpus_project):
    document, count = corpora.documents("inbox")[0], corpus_project.documents.count()
    learn(corpus_project, f"{document.title}\n\n{document.text}", ["tax"])
    assert corpus_project.documents.get(document.id).label_ids == ["tax"]
    assert corpus_project.documents.count() == count


def test_held_out_text_and_its_near_duplicates_reach_no_model(corpus_project):
    before = seen(corpus_project)
    for split in ("dev", "test"):
        document = corpora.documents(split)[0]
        for ending in ("", " Amended."):
            learn(corpus_project, f"{document.title} {document.text}{ending}", ["saffron"])
        assert corpus_project.documents.get(document.id).label_ids == ["saffron"]
        assert (newest(corpus_project).split, newest(corpus_project).label_ids) == (
            split,
            ["saffron"],
        )
    assert seen(corpus_project) == before
    assert corpus_project.corrections.unlearned() == 0


def test_an_update_is_queued_only_where_it_would_be_used(trained_project):
    assert learn(trained_project, TEXT, ["honey"], update=False) is None
    trained_project.models.activate(1)
    assert learn(trained_project, TEXT, ["wine"]) is None
    trained_project.models.unpin()
    assert learn(trained_project, TEXT, ["wine"]) is None
    first, second = (learn(trained_project, TEXT, [id]) for id in ("tax", "wind"))
    assert (first.state, first.id) == ("queued", second.id)


def test_updates_that_nobody_asked_for_do_not_pile_up(project, dummy_recipe):
    project.imports.add(corpora.documents("train", 8), corpora.LABELS)
    project.train({"encoder": "corpus"})
    for number in range(MOST_UPDATES + 1):
        learn(project, f"{number} {TEXT}", ["saffron"])
        Worker(project.workspace).drain()
    assert [model.number for model in project.models.all()] == [5, 4, 3, 1]
