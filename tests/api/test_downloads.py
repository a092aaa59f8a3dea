"""The route behind the app's download buttons, in this process."""

import errno
import threading

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from laff_core.api import downloads
from laff_core.api.access import Access
from laff_core.api.downloads import Offer, attachment, register
from laff_core.api.server import with_api
from laff_core.auth.visitor import ANYONE
from tests.team import PASSWORD, add_team, visitor

CONTENT = bytes(range(256)) * 5000


@pytest.fixture
def client(project):
    app = with_api(Starlette(), project.workspace, Access())
    with TestClient(app, "http://127.0.0.1:8501", follow_redirects=False) as client:
        yield client


def write(stream, listener):
    stream.write(CONTENT)
    return ["A note."]


def finished(client, offer):
    answer = client.get(register(offer))
    while answer.status_code == 202:
        answer = client.get(answer.json()["status"])
    return answer


def test_a_slow_file_is_polled_for_and_then_served_whole(client, project):
    go_on = threading.Event()
    offer = Offer("a.csv", lambda *args: go_on.wait() and write(*args), ANYONE.id)
    assert client.get(register(offer)).status_code == 202
    go_on.set()
    ready = finished(client, offer).json()
    assert ready["notes"] == ["A note."]
    for file in (client.get(ready["file"]), client.get(ready["file"])):
        assert file.content == CONTENT
        assert file.headers["content-length"] == str(len(CONTENT))
        assert file.headers["content-disposition"].startswith('attachment; filename="a.csv"')
        assert "no-store" in file.headers["cache-control"]
    assert client.get(ready["file"], headers={"Origin": "https://a.example"}).status_code == 403


@pytest.mark.parametrize(
    ("error", "message"),
    [(OSError(errno.ENOSPC, "No room"), "The disk is full"), (KeyError("x"), "its log says what")],
)
def test_a_failure_is_a_message_and_no_file(client, error, message):
    def fail(stream, listener):
        stream.write(b"half")
        raise error

    answer = finished(client, Offer("a.csv", fail, ANYONE.id))
    assert answer.status_code == 500
    assert message in answer.text


def test_an_offer_ends_with_its_tab_and_a_file_after_a_while(client, monkeypatch):
    start = register(Offer("a.csv", write, ANYONE.id))
    assert client.get(start).status_code == 410
    monkeypatch.setattr(downloads, "EXPIRY_SECONDS", 0)
    offer = Offer("a.csv", lambda *args: None, ANYONE.id)
    answer = finished(client, offer)
    if answer.status_code == 200:
        answer = client.get(answer.json()["file"])
    assert answer.status_code == 410
    assert "has expired" in answer.text


def test_only_its_account_gets_a_file_and_only_while_it_has_the_role(client, project):
    accounts = add_team(project.workspace)
    offer = Offer("a.laff", write, visitor(accounts, "curator-1").account().id, "curator")

    def log_in(name):
        client.post("/login", data={"name": name, "password": PASSWORD})

    def statuses():
        return {client.get(address).status_code for address in (register(offer), file)}

    log_in("curator-1")
    file = finished(client, offer).json()["file"]
    assert client.get(file).content == CONTENT
    accounts.set_role("curator-1", "viewer")
    assert statuses() == {403}
    log_in("admin-1")
    assert statuses() == {403}
    client.cookies.clear()
    assert statuses() == {401}


def test_any_name_makes_a_safe_header():
    assert attachment('é/蜂"\r\n;.csv') == (
        "attachment; filename=\"e-_--_.csv\"; filename*=UTF-8''%C3%A9-%E8%9C%82%22--%3B.csv"
    )
