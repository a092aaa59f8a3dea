"""Logins and tokens over HTTP, in this process. A stand-in takes the place of the app's pages."""

import re
import subprocess
import sys

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from laff_core.api.access import Access
from laff_core.api.login import own_path
from laff_core.api.server import ROUTERS, with_api
from laff_core.auth.service import Accounts
from laff_core.auth.tokens import Tokens
from laff_core.errors import LaffError
from tests.team import PASSWORD, add_team

BASE = "http://127.0.0.1:8501"
SOCKET = "ws://127.0.0.1:8501/socket"
CATALOGUE = "https://catalogue.example"
EDIT = {"action": "add", "document": "inbox-1", "labels": ["honey"]}
# Each route that is not a GET: the least role that it serves, and a request that it takes.
POSTS = {
    "suggest": ("viewer", {"data": {"text": "Hives."}}),
    "suggest_batch": ("viewer", {"json": {"documents": [{"text": "Hives."}]}}),
    "predict": ("viewer", {"json": {"text": "Hives."}}),
    "detect_language": ("viewer", {"json": {"text": "Hives.", "languages": ["en"]}}),
    "learn": ("curator", {"json": [{"text": "Hives.", "subjects": [{"uri": "honey"}]}]}),
    "add_documents": ("curator", {"json": {"documents": [{"id": "new", "text": "Wax."}]}}),
    "record_corrections": ("curator", {"json": {"edits": [EDIT]}}),
    "queue_job": ("curator", {"json": {"kind": "tag"}}),
    "cancel_job": ("curator", {}),
    "release": ("admin", {"json": {"precision": 0.9}}),
    "take_back": ("admin", {}),
}


async def echo(socket):
    await socket.accept()
    async for text in socket.iter_text():
        await socket.send_text(text)


def client_of(workspace, base=BASE):
    page = Route("/{path:path}", lambda _: PlainTextResponse("a page"), methods=["GET", "PUT"])
    pages = Starlette(routes=[WebSocketRoute("/socket", echo), page])
    app = with_api(pages, workspace, Access(origins=frozenset({CATALOGUE})))
    return TestClient(app, base, follow_redirects=False)


@pytest.fixture
def accounts(trained_project):
    return add_team(trained_project.workspace)


@pytest.fixture
def client(accounts):
    return client_of(accounts.folder)


def bearer(accounts, role):
    return {"Authorization": f"Bearer {Tokens(accounts).create(f'{role}-1', 'test')[1]}"}


def log_in(client, name, password=PASSWORD, **options):
    return client.post("/login", data={"name": name, "password": password}, **options)


def test_every_route_refuses_whom_it_should_and_serves_the_rest(client, accounts, trained_project):
    job = trained_project.jobs.submit("map")
    known = {"project_id": "default", "document_id": "inbox-1", "job_id": job.id, "number": 1}
    viewer, curator = bearer(accounts, "viewer"), bearer(accounts, "curator")
    calls = []
    for route in (route for router in ROUTERS for route in router.routes):
        [method] = route.methods
        query = {"params": {"search": "honey"}} if route.name == "find_labels" else {}
        role, options = ("viewer", query) if method == "GET" else POSTS[route.name]
        calls.append((method, route.path.format(**known), role, options))

    def state():
        return trained_project.settings(), trained_project.jobs.recent()

    before = state()
    for method, path, role, options in [*calls, ("GET", "/v1/openapi.json", "viewer", {})]:
        for headers in ({}, {"Authorization": "Bearer laff_wrong"}, {"Authorization": "Basic !"}):
            refused = client.request(method, path, headers=headers, **options)
            assert (refused.status_code, refused.json()["status"]) == (401, 401), path
            assert "Basic" in refused.headers["WWW-Authenticate"]
        answer = client.request(method, path, headers=viewer, **options)
        assert answer.status_code == (200 if role == "viewer" else 403), (path, answer.text)
    assert state() == before
    for method, path, role, options in calls:
        if role == "curator":
            assert client.request(method, path, headers=curator, **options).is_success, path
        elif role == "admin":
            assert client.request(method, path, headers=curator, **options).status_code == 403, path


def test_corpora_and_training_settings_need_an_admin(client, accounts):
    labelled = {"documents": [{"id": "new", "text": "Wax.", "labels": ["honey"]}]}
    training = {"kind": "train", "settings": {"epochs": 2}}
    for path, body, status in (("documents", labelled, 200), ("jobs", training, 202)):
        for role, expected in (("curator", 403), ("admin", status)):
            headers = bearer(accounts, role)
            answer = client.post(f"/v1/projects/default/{path}", json=body, headers=headers)
            assert answer.status_code == expected, answer.text


def test_a_token_signs_corrections_until_it_is_revoked(client, accounts):
    token, secret = Tokens(accounts).create("curator-1", "catalogue")
    request = {
        "json": {"edits": [EDIT]},
        "auth": ("x", secret),
        "headers": {"LAFF-User": "admin-1"},
    }
    [entry] = client.post("/v1/projects/default/corrections", **request).json()["stored"]
    assert entry["user"] == "curator-1"
    Tokens(accounts).revoke(token.id)
    assert client.post("/v1/projects/default/corrections", **request).status_code == 401


def test_passwords_cookies_and_tokens_do_not_stand_in_for_each_other(client, accounts):
    assert client.get("/v1/projects", auth=("admin-1", PASSWORD)).status_code == 401
    assert client.get("/inbox", headers=bearer(accounts, "admin")).status_code == 401
    log_in(client, "admin-1")
    assert client.get("/v1/projects").status_code == 200
    assert client.post("/v1/projects/default/jobs", json={"kind": "tag"}).status_code == 401


def test_an_allowed_page_may_send_a_token_and_read_its_refusal(client):
    asking = {
        "Access-Control-Request-Method": "GET",
        "Access-Control-Request-Headers": "authorization",
    }
    assert (
        client.options("/v1/projects", headers={"Origin": CATALOGUE, **asking}).status_code == 200
    )
    refused = client.get("/v1/projects", headers={"Origin": CATALOGUE})
    assert (refused.status_code, refused.headers["Access-Control-Allow-Origin"]) == (401, CATALOGUE)
    assert log_in(client, "admin-1", headers={"Origin": CATALOGUE}).status_code == 403


def test_the_cookie_is_hidden_from_scripts_and_secure_behind_https(client, accounts):
    plain = log_in(client, "admin-1").headers["Set-Cookie"]
    assert re.fullmatch(
        r"laff_login_8501=[\w-]{43}; HttpOnly; Max-Age=1209600; Path=/; SameSite=lax", plain
    )
    proxied = log_in(client, "admin-1", headers={"Origin": "https://127.0.0.1:8501"})
    direct = log_in(client_of(accounts.folder, "https://localhost"), "admin-1")
    assert all(x.headers["Set-Cookie"].endswith("; Secure") for x in (proxied, direct))


def test_a_new_login_ends_the_browsers_earlier_one(client, accounts):
    earlier = log_in(client, "admin-1").cookies["laff_login_8501"]
    log_in(client, "viewer-1")
    assert accounts.logged_in(earlier) is None


def test_an_open_tab_can_tell_that_its_role_or_login_has_changed(client, accounts):
    standings = []
    for change in (
        lambda: log_in(client, "viewer-1"),
        lambda: accounts.set_role("viewer-1", "curator"),
        lambda: log_in(client, "viewer-1"),
        lambda: accounts.remove("viewer-1"),
    ):
        change()
        standings += [client.get("/login/standing").text for _ in range(2)]
    assert standings[::2] == standings[1::2]
    assert len(set(standings)) == 4


def test_a_wrong_login_gives_no_hint_and_soon_has_to_wait(client):
    pages = [log_in(client, name, "a guess") for name in ("admin-1", "admin-2")]
    assert [page.status_code for page in pages] == [401, 401]
    assert pages[0].text.replace("admin-1", "admin-2") == pages[1].text
    assert "<script>" not in log_in(client, '"><script>', "a guess").text
    assert log_in(client, "viewer-1", "x" * 30_000).status_code == 401
    for _ in range(4):
        log_in(client, "admin-1", "a guess")
    waiting = log_in(client, "admin-1")
    assert waiting.status_code == 429
    assert 0 < int(waiting.headers["Retry-After"]) <= 300
    assert not client.cookies


def test_a_login_leads_only_to_this_server(client):
    wanted = "/inspect?project=a+b&document=%2F%2Fx"
    login = client.get(wanted, headers={"Accept": "text/html"}).headers["Location"]
    form = {"name": "viewer-1", "password": PASSWORD}
    assert client.post(login, data=form).headers["Location"] == wanted
    hosts = ["//other.example", "/\\other.example", "/\t/other.example", "https://other.example"]
    for foreign in (*hosts, "javascript:1", "/a\r\nX: y", "/login", ""):
        assert own_path(foreign) == "/"


def test_an_upload_needs_a_curator(client):
    for name, status in (("nobody", 401), ("viewer-1", 403), ("curator-1", 200)):
        log_in(client, name)
        assert client.put("/upload", content=b"text").status_code == status


def test_a_websocket_needs_a_login_for_as_long_as_it_lasts(client, accounts):
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(SOCKET):
        pass
    log_in(client, "viewer-1")
    with client.websocket_connect(SOCKET) as socket:
        socket.send_text("before")
        assert socket.receive_text() == "before"
        accounts.remove("viewer-1")
        socket.send_text("after")
        with pytest.raises(WebSocketDisconnect):
            socket.receive_text()


def test_a_running_server_shuts_when_accounts_appear_and_never_opens_again(workspace, monkeypatch):
    client = client_of(workspace)

    def statuses():
        return [client.get(path).status_code for path in ("/inbox", "/v1/projects", "/health")]

    assert statuses() == [200, 200, 200]
    assert client.get("/login").headers["Location"] == "/"
    accounts = add_team(workspace)
    assert statuses() == [401, 401, 200]
    log_in(client, "admin-1")
    accounts.remove_all()
    assert statuses() == [401, 401, 200]

    def unusable(*_):
        raise LaffError(f"{workspace} is locked.")

    monkeypatch.setattr(Accounts, "workspace", unusable)
    assert statuses() == [503, 503, 200]
    assert str(workspace) not in client.get("/inbox").text


@pytest.mark.parametrize(
    "headers", [{"X-Forwarded-For": "192.0.2.7"}, {"Forwarded": "for=x"}, {"Host": "192.0.2.7"}]
)
def test_without_accounts_nothing_is_served_through_a_proxy(workspace, headers):
    for path in ("/inbox", "/v1/projects"):
        refused = client_of(workspace).get(path, headers=headers)
        assert refused.status_code == 403
        assert "laff users add" in refused.text


def test_hugging_face_reports_no_usage():
    code = "import laff_core, huggingface_hub.constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    done = subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr
