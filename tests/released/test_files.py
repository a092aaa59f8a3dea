"""Files that an earlier release wrote still open, and mean what they meant.

If one of these fails, add a migration or keep reading the old format. Never replace the files.
"""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from laff_core import Edit, Project
from laff_core.auth.service import Accounts
from laff_core.auth.tokens import Tokens
from laff_core.corpus.readers import raw_rows
from laff_core.progress import ignore
from laff_core.services.documents import DocumentFilter
from laff_core.store import backup_file, copying, opening, schema, search_index
from laff_core.store.log_entries import ACTIONS
from laff_core.upkeep.moving import move
from tests import trained
from tests.cli.running import run
from tests.released import readings
from tests.released.make import EXPORTS, STRATEGIES, releases

# Processors round differently.
TOLERANCE = 0.02


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text(encoding="utf-8"))


def as_released(now, then):
    """`now`, without the keys that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_released(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def rows_in(path):
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    return [dict(row) for _, row in raw_rows(path)]


def check_exports(project, files, kinds=EXPORTS, without=""):
    for kind in kinds:
        again = files / f"again-{EXPORTS[kind]}"
        project.exports.save(kind, again)
        then = rows_in(files / EXPORTS[kind])
        then = [{key: value for key, value in row.items() if key != without} for row in then]
        assert as_released(rows_in(again), then) == then


def check_scores(now, then):
    for found, labels in zip(now, then, strict=True):
        assert as_released(found, labels) == pytest.approx(labels, abs=TOLERANCE)


def check_model(project, expected, recipe="fast"):
    model = expected.get("model")
    for strategy, then in expected["scores"][recipe].items():
        check_scores(readings.scores(project, strategy, 30, model), then)
    if recipe == "fast" and "sentence_scores" in expected:
        check_scores(readings.sentence_scores(project, model), expected["sentence_scores"])
        assert readings.taught_by(project, model) == expected["taught_by"]


def check_inbox(project):
    """Its suggestions are kept, and the tagging that a worker does adds what they lack."""
    inbox = DocumentFilter(ids=("inbox-2", "inbox-3", "inbox-4"))
    assert all(row.suggestions for row in project.documents.find(inbox).rows)
    project.predictions.tag(["inbox"])
    assert project.predictions.missing(["inbox"]) == 0
    assert project.documents.count(replace(inbox, quality=(0, 1))) == 3


def check_workspace(folder, files, expected):
    [status] = run("status", "--workspace", folder).rows
    assert as_released(status, expected["status"]) == expected["status"]
    with closing(Project.open(folder)) as project:
        check_exports(project, files)
        check_model(project, expected)
        assert readings.corrected_segments(project) == expected["segments"]
        if then := expected.get("beyond_the_exports"):
            assert as_released(readings.beyond_the_exports(project), then) == then
        assert dict(project.vocabulary.aliases()) == {"shipping": "fishing", "wine": None}
        check_inbox(project)
        assert project.documents.restore(["train-40"]) == 1
    accounts = Accounts(folder)
    assert accounts.log_in("admin-1", expected["password"], "")
    assert Tokens(accounts).holder(expected["token"]).role == "viewer"


def test_a_release_is_kept():
    assert releases()


def test_the_log_has_every_kind_of_correction(release, files):
    found = {row["action"] for row in rows_in(files / "corrections.jsonl")}
    assert found == set(ACTIONS) if release == releases()[-1] else found <= set(ACTIONS)


def check_upgrade(files, expected):
    """The workspace is still in the release's schema, and is backed up in it as it opens."""
    folder, then = files / "workspace", backup_file.describe(files / "backup.zip")
    check_workspace(folder, files, expected)
    backups = [backup_file.describe(path) for path in folder.glob("backups/*")]
    wanted = [] if then.schema == schema.latest() else [(then.schema, then.rows)]
    assert [(x.schema, x.rows) for x in backups] == wanted


def test_a_workspace_opens(files, expected):
    check_upgrade(files, expected)


def test_a_workspace_opens_in_postgresql(files, expected, postgres):
    """Its rows are put there in the release's schema, as the release would have had them."""
    folder = files / "workspace"
    with (
        closing(opening.find(folder, None)) as source,
        opening.NewDatabase(folder, postgres.new_url()) as new,
    ):
        with source.read() as old, new.filling() as db:
            copying.copy((source, old), (new.database, db), ignore)
            search_index.fill(db, ignore)
        new.install()
    (folder / "laff.db").unlink()
    check_upgrade(files, expected)


def test_a_workspace_is_moved_to_postgresql(files, expected, postgres):
    move(files / "workspace", postgres.new_url())
    check_workspace(files / "workspace", files, expected)


def test_a_backup_is_restored(files, expected):
    assert run("restore", "backup.zip", "--workspace", "restored").status == 0
    check_workspace(files / "restored", files, expected)


def test_work_goes_on_in_an_old_workspace(files, monkeypatch):
    trained.hurry(monkeypatch)
    with closing(Project.open()) as project:
        [undone] = project.corrections.undo("curator-1", "train-4")
        project.corrections.record([Edit("confirm", "inbox-4", labels=["mead"])])
        model = project.train(update=True)
        assert (undone.document, model.id, model.base) == ("train-4", 2, 1)
        assert project.corrections.unlearned(model.id) == 0


@pytest.mark.parametrize("recipe", STRATEGIES)
def test_a_model_file_is_imported(files, expected, recipe):
    with closing(Project.open("other", create=True)) as project:
        assert project.imports.model(f"{recipe}.laff").recipe == recipe
        check_model(project, expected, recipe)


@pytest.mark.parametrize("release", releases()[:1], ids=["0.1"])
def test_an_old_model_reads_another_language_as_it_did(files):
    text = "Der Rat tagte am 3. Oktober im Saal. Die Imkerei wird weiter gefördert."
    with closing(Project.open()) as project:
        found = project.predict(text)
        assert len(found.segments) == 3
        assert found == project.predict(text, language="en")


def test_exports_are_imported(files, expected):
    with closing(Project.open("other", create=True)) as project:
        project.imports.run("documents.jsonl", "vocabulary.csv")
        project.imports.corrections("corrections.jsonl")
        # Machine labels belong to their release, which stays behind.
        check_exports(project, files, ["documents", "vocabulary"], without="machine_labels")
        assert readings.corrected_segments(project) == expected["segments"]
        keys = [row["key"] for row in rows_in(files / "corrections.jsonl")]
        assert [row["key"] for row in project.exports.rows("corrections")] == keys
