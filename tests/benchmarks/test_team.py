"""The team benchmark's two halves, in small."""

from benchmarks import team_browsers
from benchmarks.team_clients import Crowd
from laff_core.store.model_files import model_folder
from tests import corpora
from tests.conftest import OFFLINE


def test_clients_lose_nothing_during_an_import_and_a_training(app, own_project, new_page, tmp_path):
    project = own_project
    project.imports.add(corpora.documents(count=40), corpora.LABELS)
    source = corpora.write_documents(tmp_path / "more.jsonl", corpora.documents(count=600, seed=1))
    busy = Crowd(app, project, clients=20).when_busy(40, source, lambda _: project.train(OFFLINE))
    assert (busy.errors, busy.lost) == ([], 0)
    assert busy.overlapped >= 40 and busy.imported >= 600
    assert project.corrections.history().total == len(busy.acknowledged)

    # With the model's files gone, only the copy that the first browser loaded can serve the others.
    readers = [team_browsers.join(new_page(), app, project, 1)]
    model_folder(project.store, project.models.get().number).rename(tmp_path / "model")
    readers += [team_browsers.join(new_page(), app, project, number) for number in range(2, 6)]
    stored = team_browsers.correct(readers, project, edits=3)
    assert stored == {f"curator-{number}": 3 for number in range(1, 6)}
    project.delete()
