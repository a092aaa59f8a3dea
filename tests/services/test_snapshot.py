from laff_core.atomic_write import PREFIX
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.models import held_out
from laff_core.services.models.snapshot import take_snapshot
from tests import corpora


def contents(snapshot):
    data = snapshot.training_set
    parts = [list(part) for part in (data.labels, data.train, data.fit, snapshot.check)]
    facts = snapshot.trained, snapshot.checked, snapshot.frequencies, snapshot.last_correction
    return parts, facts, snapshot.settings, snapshot.edition.labels, snapshot.edition.aliases


def test_a_resumed_job_sees_the_project_as_it_was(corpus_project, tmp_path):
    project = corpus_project
    first, second = (label.id for label in corpora.LABELS[:2])
    project.vocabulary.merge(first, second)
    project.corrections.record([Edit("add", "train-1", None, [corpora.UNSEEN])])
    (tmp_path / f"{PREFIX}killed").mkdir()
    (tmp_path / f"{PREFIX}killed" / "train.examples").write_text("cut short")
    before = contents(take_snapshot(project.store, tmp_path / "snapshot"))

    project.corrections.record([Edit("noise", "train-2")])
    project.documents.trash(["train-3"])
    project.vocabulary.add("a newcomer")
    project.configure(language="de")
    assert contents(take_snapshot(project.store, tmp_path / "snapshot")) == before
    assert len(take_snapshot(project.store).trained) == len(before[1][0]) - 1


def test_a_temporary_snapshot_lasts_as_long_as_any_part_of_it(corpus_project):
    project = corpus_project
    data = take_snapshot(project.store).training_set
    folder, some = data.folder, data.train[:2]
    del data
    assert [example.text for example in some] == [
        project.documents.get(x.id).example.text for x in some
    ]
    del some
    assert not folder.exists()


def test_a_huge_dev_split_is_checked_in_part(corpus_project, monkeypatch):
    project = corpus_project
    whole = take_snapshot(project.store)
    monkeypatch.setattr(held_out, "MOST_TO_CHECK", 3)
    capped = take_snapshot(project.store)
    assert len(capped.check) == 3 < len(whole.check)
    assert capped.checked.items() < whole.checked.items()
    assert list(capped.training_set.fit) == list(whole.training_set.fit)
