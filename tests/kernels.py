"""Compile the engine's inner loops into their cache, so that no two test processes both do.

The training that does so also fills the cache of the shared workspace.
"""

from contextlib import closing
from tempfile import TemporaryDirectory

from laff_core import Edit, Project
from tests import corpora
from tests.cache import copy_cached
from tests.conftest import build_trained_workspace

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        copy_cached(build_trained_workspace, folder)
        with closing(Project.open(folder)) as project:
            span = project.documents.get("train-1").example.spans[1]
            project.corrections.record([Edit("add", "train-1", span, [corpora.UNSEEN])])
            project.train(update=True)
