"""One training as the app runs it, in a worker's child, and what a user does next.

Its argument may name an encoder. The usual one is a download.
"""

import sys
import time
from contextlib import closing
from tempfile import TemporaryDirectory

from laff_core import Edit, Project
from laff_core.child_process import ChildProcess, python_module
from laff_core.engine.encoders.hub import FALLBACK_NOTE
from tests import corpora


def finish(project, worker, job):
    while (job := project.jobs.get(job.id)).state in ("queued", "running"):
        assert worker.poll() is None, "The worker died."
        time.sleep(0.5)
    assert job.state == "done", job.error
    print(f"{job.kind}: done", flush=True)


def main(encoder=None):
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        closing(Project.open(folder, create=True)) as project,
    ):
        project.imports.add(corpora.corpus(), corpora.LABELS)
        command = python_module("laff_core", "worker", "--exit-with-stdin", "--workspace", folder)
        with ChildProcess(command) as worker:
            finish(project, worker, project.jobs.train({"encoder": encoder} if encoder else {}))
            finish(project, worker, project.jobs.submit("map"))
        assert not any(note.startswith(FALLBACK_NOTE) for note in project.models.get().notes)

        example = project.documents.get("train-1").example
        project.corrections.record([Edit("noise", "train-1", example.spans[1])])
        assert project.similar.neighbours("train-1", example.spans[1])
        unseen = corpora.documents("test", 20)
        right = sum(project.predict(x.text).labels[0].id in x.labels for x in unseen)
        print(f"The first suggestion is right for {right} of {len(unseen)} documents.")
        assert right > len(unseen) / 2


if __name__ == "__main__":
    main(*sys.argv[1:])
