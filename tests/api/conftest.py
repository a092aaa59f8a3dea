"""Clients of the shared server. Tests that write get a project of their own on it."""

from urllib.parse import quote

import pytest
import requests

from laff_core import Project
from tests import corpora
from tests.conftest import OFFLINE


class Client:
    """Calls routes under one address, and checks the status and the kind of each answer."""

    def __init__(self, base):
        self.base = base

    def under(self, project):
        return Client(f"{self.base}projects/{quote(project.name, safe='')}/")

    def send(self, method, path, status, **options):
        response = requests.request(method, self.base + path, timeout=120, **options)
        assert response.status_code == status, response.text
        if status >= 400:
            assert response.headers["Content-Type"] == "application/problem+json"
            assert response.json()["status"] == status
        return response

    def get(self, path, **params):
        return self.send("GET", path, 200, params=params).json()

    def post(self, path, json=None, status=200, **options):
        return self.send("POST", path, status, json=json, **options).json()

    def refusal(self, path, json=None, status=400, **options):
        """Why a POST was refused."""
        return self.post(path, json, status, **options)["detail"]


@pytest.fixture(scope="session")
def api(app):
    return Client(app.url("v1/"))


@pytest.fixture(scope="session")
def trained(api):
    """The project with a model. It is shared, so it is only for reading."""
    return Client(f"{api.base}projects/default/")


@pytest.fixture
def small_project(own_project):
    """The vocabulary and the inbox, with no model."""
    own_project.imports.add(corpora.documents("inbox"), corpora.LABELS)
    return own_project


@pytest.fixture
def small(api, small_project):
    return api.under(small_project)


@pytest.fixture(scope="session")
def learner(app):
    """A project with a model, which tests may change. Its name needs encoding."""
    project = Project.open(app.workspace, "häfen/api 100%", create=True)
    project.imports.add(corpora.documents("train", 40), corpora.LABELS)
    project.train(OFFLINE)
    return project
