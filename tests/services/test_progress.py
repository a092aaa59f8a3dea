from dataclasses import replace

from laff_core import Edit
from tests import corpora

INBOX = corpora.documents("inbox", 30)


def confirm(project, tmp_path, documents):
    rows = map(corpora.sentence_labels, documents)
    project.imports.corrections(corpora.write_jsonl(tmp_path / "sentences.jsonl", rows))


def test_memorised_documents_give_no_estimate(trained_project, tmp_path):
    confirm(trained_project, tmp_path, corpora.documents("train", 20))
    curve = trained_project.progress.curve()
    assert (curve.corrections > 50, list(curve.points)) == (True, [])


def test_corrections_that_teach_nothing_general_do_not_raise_it(trained_project):
    """Repeating its own corrections would score 100."""
    project, labels = trained_project, [label.id for label in corpora.LABELS]
    project.imports.add(INBOX)
    places = [(x.id, span) for x in project.documents.examples(["inbox"]) for span in x.spans]
    edits = [Edit("confirm", *place, [labels[at * 7 % 22]]) for at, place in enumerate(places)]
    project.corrections.record(edits)
    curve = project.progress.curve()
    assert [size for size, _ in curve.points][:: len(curve.points) - 1] == [0, len(edits)]
    assert curve.points[-1][1].f1 < 25
    assert curve.needy[0].missed > 1


def test_spot_checks_are_the_queues_random_sentences(trained_project):
    project = trained_project
    project.documents.trash(project.documents.ids())
    project.imports.add(corpora.documents("inbox", 60, seed=3)[6:])
    project.jobs.run("review")
    items = project.review.find(limit=60).items
    project.corrections.record([Edit("confirm", x.document, x.span, ["honey"]) for x in items])
    curve = project.progress.curve()
    drawn = sum(item.reason == "random" for item in items)
    assert drawn <= curve.spot_checks.segments < curve.points[-1][1].segments == 60


def test_amending_documents_does_not_misalign_it(trained_project, tmp_path):
    project = trained_project
    project.imports.add(INBOX)
    confirm(project, tmp_path, INBOX)
    project.train(update=True)
    before = project.progress.curve().points[-1][1].f1
    project.imports.add([replace(x, text=f"Hear ye all. {x.text}") for x in INBOX])
    assert project.progress.curve().points[-1][1].f1 > before - 10 > 50
