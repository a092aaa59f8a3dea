"""One small Ray cluster, on loopback, gives what one process gives."""

import socket
import sys
import zipfile
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.cli.cluster import cluster_at, training_on
from laff_core.cli.predict import predict
from laff_core.distributed import connection
from laff_core.distributed.predicting import divide
from laff_core.distributed.tagging import File
from laff_core.errors import CancelledError, InputError, LaffError
from laff_core.evaluation.metrics import Answer, Frequencies, scores
from tests import corpora


@pytest.fixture(scope="module")
def cluster():
    if find_spec("ray") is None:
        pytest.skip("Ray is not installed")
    others = set(psutil.Process().children(recursive=True))
    with connection.connected("local", 2):
        yield lambda: set(psutil.Process().children(recursive=True)) - others


def quality(model):
    unseen = corpora.examples("test", 200)
    answers = [
        Answer(known.labels.accepted, [x.id for x in found.labels], frozenset())
        for known, found in zip(unseen, model.predict(unseen), strict=True)
    ]
    return scores(answers, Frequencies(model.label_counts, model.train_size))["RP@5"]


def test_training_comes_within_a_point_of_one_process(cluster, corpus_project):
    project, reports, reached, commands = corpus_project, [], set(), []
    chosen = {"encoder": "corpus", "batch": 32, "epochs": 3}
    project.train(chosen)

    def watch(progress):
        reports.append(progress)
        for process in cluster() if progress.curves else ():
            with suppress(psutil.Error):
                reached.update(end.ip for x in process.net_connections() for end in x[3:5] if end)
                commands.extend(process.cmdline())

    with training_on("local", 2) as context:
        project.running_in(context).train(chosen, listener=watch)
    alone, together = map(project.models.load, (1, 2))
    assert quality(together) == pytest.approx(quality(alone), abs=1)
    assert together.settings == alone.settings
    losses = [report.curves["training loss"] for report in reports if report.curves]
    # The loss is of whole batches, and falls as it does in one process.
    first = project.jobs.recent("train")[-1].curves
    assert losses == pytest.approx([point["training loss"] for point in first], rel=0.25)
    assert reached
    assert reached <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not any(word.endswith("dashboard.py") for word in commands)


def test_bulk_prediction_matches_one_process(cluster, trained_project, tmp_path, capsys):
    (folder := tmp_path / "files").mkdir()
    for document in corpora.documents("inbox", 12):
        (folder / f"{document.id}.txt").write_text(document.text)
    (folder / "talk.txt").write_text("and then the honey was sold " * 20)
    (folder / "inbox-1.key").write_text("honey\n")
    (folder / "inbox-5.docx").write_bytes(b"\0\1\2" * 99)
    # Large enough for both workers to share it.
    with corpora.write_documents(folder / "many.jsonl", corpora.documents()).open("a") as file:
        file.write('{"id": broken\n{"id": "last", "text": "Honey and wine."}\n')
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("a.txt", "Cheese from the dairies.")

    def outcome(*paths, **options):
        try:
            predict(paths, workspace=trained_project.workspace, **options)
        except InputError as error:
            capsys.readouterr()
            return str(error)
        return capsys.readouterr()

    out, err = expected = outcome(folder, skip_rejected=True)
    assert (len(out.splitlines()), len(err.splitlines())) == (13 + 161 + 1, 3)
    assert "1 document has no punctuation" in err
    assert outcome(folder, skip_rejected=True, ray="local", workers=2) == expected
    broken = folder / "inbox-5.docx"
    for paths in ([broken], [broken, broken]):
        assert outcome(*paths, ray="local", workers=1) == outcome(*paths) == err.splitlines()[0]
    assert "each worker needs one" in outcome(folder, ray="local", workers=1000)


def test_a_cancelled_training_gives_its_room_back(cluster, corpus_project):
    import ray

    def cancel(progress):
        if progress.stage == "Starting the workers":
            raise CancelledError

    with training_on("local", 1) as context, pytest.raises(CancelledError):
        corpus_project.running_in(context).train({"encoder": "corpus"}, listener=cancel)
    assert corpus_project.jobs.recent()[0].state == "cancelled"
    assert {group["state"] for group in ray.util.placement_group_table().values()} == {"REMOVED"}


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 10**7), min_size=1), st.integers(1, 40))
def test_every_file_is_dealt_out_once_and_in_order(sizes, workers):
    files = [File(None, str(number), size) for number, size in enumerate(sizes)]
    runs, stripes = zip(*divide(files, workers), strict=True)
    assert list(chain(*runs)) == files
    assert all(1 <= count <= workers for count in stripes)


def test_a_cluster_that_cannot_be_used_is_explained(monkeypatch):
    def enter(address, workers=None):
        with cluster_at(address, workers):
            pass

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(LaffError, match=r"No Ray cluster answers at 127\.0\.0\.1"):
            enter(f"127.0.0.1:{silent.getsockname()[1]}")
    for address in ("", "head", "ray://head:10001", "head:99999"):
        with pytest.raises(InputError, match="not a Ray address"):
            enter(address)
    with pytest.raises(InputError, match="Add --ray"):
        enter(None, 2)
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(LaffError, match=r"pip install '\.\[ray\]'"):
        enter("local")
