"""Workspaces and projects that tests share. The corpus is in corpora.py."""

import gc
import os
import shutil

import pytest

from laff_core import Project
from tests import corpora
from tests.cache import copy_cached, current_key

# An encoder that needs no download.
OFFLINE = {"encoder": "corpus"}
THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")


def pytest_configure(config):
    """Test processes that run side by side get a thread each, and so does all that they start."""
    current_key()  # Now, since the source may be edited while the tests run.
    if config.getoption("numprocesses", None):
        for library in THREAD_LIMITS:
            os.environ.setdefault(f"{library}_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """Files that use a server go first, so that no process is left with a slow one at the end."""
    slow = {item.path for item in items if {"app", "browser"}.intersection(item.fixturenames)}
    items.sort(key=lambda item: item.path not in slow)


def pytest_collection_finish():
    """Spare the garbage collector from searching all imported libraries again and again."""
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
            pytest.skip("There is no GPU.")


@pytest.fixture(autouse=True)
def no_real_workspace(tmp_path, monkeypatch):
    """No test may touch the workspace of whoever runs it."""
    monkeypatch.setenv("LAFF_WORKSPACE", str(tmp_path / "default-workspace"))
    monkeypatch.delenv("LAFF_PROJECT", raising=False)


@pytest.fixture
def workspace(tmp_path):
    """Where this test's workspace goes. Use at most one of the project fixtures with it."""
    return tmp_path / "workspace"


@pytest.fixture(scope="session")
def empty_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    Project.open(folder, create=True).close()
    return folder


@pytest.fixture(scope="session")
def corpus_workspace(tmp_path_factory):
    """The vocabulary, and the train, dev, test and inbox documents. Copy it before writing."""
    project = project_with_corpus(tmp_path_factory.mktemp("corpus"))
    project.close()
    return project.workspace


@pytest.fixture(scope="session")
def trained_workspace(tmp_path_factory):
    """The same with model 1 active and the inbox tagged. Copy it before writing."""
    return copy_cached(build_trained_workspace, tmp_path_factory.mktemp("trained"))


def project_with_corpus(folder):
    project = Project.open(folder, create=True)
    project.imports.add([*corpora.corpus(), *corpora.documents("inbox")], corpora.LABELS)
    return project


def build_trained_workspace(folder):
    project = project_with_corpus(folder)
    project.train(OFFLINE)
    project.predictions.tag(["inbox"])
    project.close()


@pytest.fixture
def dummy_recipe(monkeypatch):
    """Makes each training in this process a few steps long. The model is real, though weak."""
    from tests import trained

    trained.cut_short(monkeypatch)


def copy(source, target):
    return shutil.copytree(source, target, dirs_exist_ok=True)


def opened(database, source, target):
    project = Project.open(database.copy(source, target))
    yield project
    project.close()


@pytest.fixture
def project(database, empty_workspace, workspace):
    yield from opened(database, empty_workspace, workspace)


@pytest.fixture
def corpus_project(database, corpus_workspace, workspace):
    yield from opened(database, corpus_workspace, workspace)


@pytest.fixture
def trained_project(database, trained_workspace, workspace):
    yield from opened(database, trained_workspace, workspace)
