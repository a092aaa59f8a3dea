import json
from dataclasses import replace

import numpy as np
import pytest

from laff_core import Document, Edit, InputError
from laff_core.services.documents import DocumentFilter
from laff_core.services.models.snapshot import take_snapshot
from laff_core.services.release.audit import judge
from laff_core.services.release.calibration import Candidate
from laff_core.services.release.plan import plan
from tests import corpora
from tests.cli.running import run
from tests.evaluation.test_risk_control import population

NEW = [replace(x, id=f"new-{x.id}") for x in corpora.documents("test", 40, seed=3)]
TRUTH = {x.id: x.labels for x in NEW}


@pytest.fixture
def ready(trained_project):
    """Enough held-back documents, and an inbox whose true labels are in TRUTH."""
    trained_project.documents.trash(ids(trained_project, "waiting"))
    trained_project.imports.add(corpora.documents("test", 90))
    trained_project.imports.add([replace(x, labels=None, split=None) for x in NEW])
    return trained_project


def ids(project, stage, **more):
    return project.documents.ids(DocumentFilter(stage=stage, **more))


def audit(project, labels_of):
    edits = [Edit("confirm", id, labels=labels_of(id)) for id in ids(project, "audit")]
    project.corrections.record(edits)


def test_too_few_held_back_documents_release_nothing_and_fitted_ones_do_not_count(trained_project):
    done = trained_project.releases.release(0.5)
    assert done.calibration_size == 30 + trained_project.models.get().checked
    assert (done.number, done.documents) == (None, [])
    assert "too few" in done.summary
    assert trained_project.releases.all() == []


@pytest.mark.parametrize("imported", [False, True])
def test_fitted_documents_are_not_held_back_once_they_are_moved_to_test(
    trained_project, tmp_path, imported
):
    project, dev = trained_project, DocumentFilter(splits=("dev",))
    size, moved = project.releases.preview(0.5).calibration_size, project.documents.count(dev)
    assert moved > project.models.get().checked
    if imported:
        project.exports.model(tmp_path / "model.laff")
        # Else the import would find that the project has this model already.
        (project.store.folder / "models" / "1" / "model.json").write_text("{}")
        project.models.activate(project.imports.model(tmp_path / "model.laff").number)
    again = [
        Document(x["id"], x["title"], x["text"], tuple(x["labels"]), split="test")
        for x in project.exports.rows("documents", "dev")
    ]
    project.imports.add(again)
    assert project.documents.count(dev) == 0
    assert project.releases.preview(0.5).calibration_size == size


def test_released_labels_are_marked_never_trained_on_and_can_be_taken_back(ready):
    ready.corrections.record([Edit("add", NEW[0].id, labels=["saffron"])])
    ready.notes.flag(NEW[1].id, "Is this ours?")
    ready.inbox.share(["Ana", "Ben"], [NEW[2].id], double=1)
    digest, service = take_snapshot(ready.store).digest, ready.releases
    assert "too few to vouch" in service.preview(0.999).summary
    planned = service.preview(0.85, 0.7)
    assert ids(ready, "released") == []
    done = service.release(0.85, 0.7, audit=0.1)
    out = {x.id: x.labels for x in done.documents}
    assert out == {x.id: x.labels for x in planned.documents}
    assert len(out) > 30
    assert not out.keys() & {x.id for x in NEW[:3]}, "People have a hand in these."
    right = sum(len({*labels} & {*TRUTH[id]}) for id, labels in out.items())
    assert right >= 0.85 * sum(map(len, out.values()))

    drawn = [x.id for x in done.documents if x.audit]
    assert (ids(ready, "released"), ids(ready, "audit"), len(drawn)) == ([*out], drawn, 4)
    assert set(ids(ready, "waiting")) == TRUTH.keys() - out.keys() | {*drawn}
    assert [id for id in out if ready.documents.is_blind(id)] == drawn
    assert set(ids(ready, "waiting", without_blind=True)) == TRUTH.keys() - {*out, NEW[2].id}
    assert [id for id in out if not ready.findings.of(id)] == drawn
    assert take_snapshot(ready.store).digest == digest
    exported = [x for x in ready.exports.rows("documents") if "machine_labels" in x]
    shown = {id: labels for id, labels in out.items() if id not in drawn}
    assert {x["id"]: x["machine_labels"] for x in exported} == shown
    predicted = {x["id"] for x in ready.exports.rows("predictions", "inbox")}
    assert predicted == TRUTH.keys() - {*drawn, NEW[2].id}
    assert not any("labels" in x or x["labels_complete"] for x in exported)
    assert service.release(0.85, 0.7).documents == []

    first, second, third, *_ = (id for id in out if id not in drawn)
    ready.corrections.record([Edit("reject", first, labels=out[first][:1])])
    [row] = ready.documents.find(DocumentFilter(ids=(first,))).rows
    assert [*ready.documents.get(first).machine_labels] == [*row.machine_labels] == out[first][1:]
    ready.corrections.record([Edit("confirm", first, labels=["wine"])])
    ready.imports.add([Document(second, "", "Quite another text.")])
    assert service.take_back_documents([third, drawn[0]]) == 1
    assert service.take_back(1) == len(out) - 3
    assert (ids(ready, "released"), ready.documents.get(first).label_ids) == ([], ["wine"])
    assert not ready.documents.is_blind(drawn[0])
    assert [x.kind for x in ready.history.timeline(document=third).rows[:2]] == ["release"] * 2


def test_what_a_release_leaves_over_is_no_cause_for_alarm():
    held_back = population("none").take(np.arange(400))
    poor = [Candidate(n, str(n), 0.2, [("a", 0.35, True)]) for n in range(99)]
    planned = plan(held_back, poor, 0.9, 0.5)
    assert "Leave them to people" in planned.summary and planned.notes == []
    sure = Candidate(99, "sure", 0.85, [(str(n), 0.99, True) for n in range(6)])
    planned = plan(held_back, [*poor, sure], 0.999, 0.5)
    assert "Leave them to people" in planned.summary
    [note] = plan(held_back, [*poor, sure], 0.7, 0.5).notes
    assert "other subjects" in note


def test_a_preview_that_may_not_tag_waits_for_the_job(ready):
    assert ready.releases.preview_if_tagged(0.85) is None
    planned = ready.releases.preview(0.85)
    assert ready.releases.preview_if_tagged(0.85) == planned


def test_the_audit_stands_beside_the_promise(ready):
    released = {x.id: x.labels for x in ready.releases.release(0.85, 0.7).documents}
    assert (ready.releases.all()[0].to_audit, ready.releases.all()[0].audit) == (10, None)
    audit(ready, released.get)
    [release] = ready.releases.all()
    assert (release.to_audit, release.audit.documents, release.audit.outcome) == (0, 10, "holds")
    assert ready.releases.warnings() == []


def test_an_inbox_from_another_subject_fails_its_audit(ready):
    """Its texts use the words that the model knows, and are about the revenue from those trades."""
    ready.documents.trash(TRUTH)
    preface = "Accounts of the treasury"
    ready.imports.add([Document(f"money-{x.id}", preface, x.text) for x in NEW])
    ready.releases.release(0.85, 0.7)
    audit(ready, lambda id: ["tax"])
    assert ready.releases.all()[0].audit.outcome == "short"
    [warning] = ready.releases.warnings()
    assert warning.startswith("Release 1 falls short of the promised 85% precision and 70% recall.")
    ready.releases.take_back(1)
    assert ready.releases.warnings() == []
    assert ready.releases.all()[0].audit.documents == 10


def test_an_audit_that_is_watched_as_it_goes_seldom_warns_falsely():
    """The release just keeps its promise, and the Inbox looks after each of 18 documents."""
    documents = population("none")
    counts = np.column_stack([documents.right[:, 55], documents.selected[:, 55], documents.true])
    right, *totals = counts.sum(0)
    kept = right / np.array(totals)
    audits = np.random.default_rng(0).choice(counts, (200, 18)).tolist()

    def warns(audit, promised):
        return any(judge(audit[:n], promised, n == 18).outcome == "short" for n in range(1, 19))

    assert sum(warns(x, kept) for x in audits) <= 20
    assert sum(judge(x, kept + 0.12, finished=True).outcome == "short" for x in audits) >= 150


def test_an_unfinished_audit_warns_only_of_a_gross_shortfall(ready):
    ready.releases.release(0.85, 0.7)
    wrong = [Edit("confirm", id, labels=["saffron"]) for id in ids(ready, "audit")]
    ready.corrections.record(wrong[:3])
    assert ready.releases.warnings() == ready.month_reports.get().warnings == []
    ready.corrections.record(wrong[3:9])
    assert len(ready.releases.warnings()) == 1


def test_small_releases_fail_their_audits_together(ready):
    ready.predictions.tag(["inbox"])
    best = ids(ready, "waiting", order="best")
    for start in range(6):
        assert ready.releases.release(0.55, ids=best[start::8], audit=0.01).number
    audit(ready, lambda id: ["saffron"])
    [warning] = ready.releases.warnings()
    assert warning.startswith("The latest 6 releases fall short")


def test_the_inbox_is_sorted_and_filtered_by_expected_quality(ready):
    untagged = ids(ready, "waiting")
    ready.predictions.tag(["inbox"])
    ready.imports.add([Document("late", "", "Nobody has tagged this yet.")])
    for order in ("best", "worst"):
        listed = DocumentFilter(stage="waiting", order=order)
        *rows, last = ready.documents.find(listed).rows
        qualities = [x.quality for x in rows]
        assert (qualities, last.id) == (sorted(qualities, reverse=order == "best"), "late")
        assert ready.documents.neighbours(rows[5].id, listed) == (rows[4].id, rows[6].id)
        assert ready.documents.neighbours("late", listed) == (rows[-1].id, None)
    good = {x.id for x in rows if x.quality >= qualities[9]}
    assert set(ids(ready, "waiting", quality=(qualities[9], 1))) == good < {*untagged}


@pytest.mark.parametrize("target", [(90,), (0,), (0.9, -1), (float("nan"),), ("0.9",), (None,)])
def test_a_target_is_a_share(project, target):
    with pytest.raises(InputError, match=r"such as 0\.9"):
        project.releases.release(*target)


def test_the_commands(ready):
    def rows(*words):
        status, out, err = run(*words, "--workspace", ready.workspace)
        assert status == 0, err
        return list(map(json.loads, out.splitlines()))

    planned = rows("release", "--precision", "0.85", "--dry-run")
    assert planned
    assert rows("releases") == []
    assert rows("release", "--precision", "0.85", "--audit", "0") == planned
    assert [x["out"] for x in rows("releases")] == [len(planned)]
    assert [x["out"] for x in rows("releases", "--take-back", "1")] == [0]
