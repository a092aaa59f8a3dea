"""A trained project on the shared server. Each test brings its own documents.

Each file has its own, since corrections change its predictions at once.
"""

from contextlib import closing
from functools import partial

import pytest

from laff_core import Project
from laff_core.corpus.records import Document
from tests import corpora
from tests.browser.reader import Reader


@pytest.fixture(scope="module")
def served(app, request, tmp_path_factory):
    project = Project.open(app.workspace, f"reader-{request.path.stem}", create=True)
    project.imports.add([*corpora.corpus(), *corpora.documents("inbox")], corpora.LABELS)
    file = tmp_path_factory.mktemp("served") / "model.laff"
    with closing(Project.open(app.workspace)) as trained:
        trained.exports.model(file)
    project.imports.model(file)
    project.predictions.tag(["inbox"])
    yield project
    project.close()


@pytest.fixture
def url(app, served):
    """Makes the address of a page of that project. The server must log no fault meanwhile."""
    start = len(app.log)
    yield partial(app.url, project=served.name)
    assert "Traceback" not in app.log[start:], app.log[start:]


@pytest.fixture
def inspect(page, url, served):
    """Opens a document in the reader. Given sentences, it first puts them in the inbox."""

    def open_document(id, *sentences, title="", **address):
        if sentences:
            served.imports.add([Document(id, title, " ".join(sentences))])
        return Reader(page).open(url("inspect", document=id, **address))

    return open_document
