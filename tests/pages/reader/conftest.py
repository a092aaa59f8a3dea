"""One trained project and one server for all of these tests. Each brings its own documents."""

import shutil

import pytest

from laff_core import Project
from laff_core.corpus.records import Document
from tests.browser.reader import Reader
from tests.browser.server import Server


@pytest.fixture(scope="session")
def reader_server(trained_workspace, tmp_path_factory):
    workspace = shutil.copytree(trained_workspace, tmp_path_factory.mktemp("reader") / "workspace")
    with Server(workspace) as server:
        yield server
        assert "Traceback" not in server.log, server.log


@pytest.fixture
def served(reader_server):
    return Project.open(reader_server.workspace)


@pytest.fixture
def inspect(page, reader_server, served):
    """Opens a document in the reader. Given sentences, it first puts them in the inbox."""

    def open_document(id, *sentences, title="", **address):
        if sentences:
            served.imports.add([Document(id, title, " ".join(sentences))])
        return Reader(page).open(reader_server.url("inspect", document=id, **address))

    return open_document
