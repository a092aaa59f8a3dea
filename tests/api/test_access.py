"""Other web pages cannot drive the server. All hosts here are names in headers, never reached."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import requests
from starlette.datastructures import Headers

from laff_core.api.access import Access

ACCESS = Access(frozenset({"indexing.example"}), frozenset({"https://catalogue.example"}))
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "c2l4dGVlbiBieXRlcyBvaw==",
}


def refusal(to_api=True, host="127.0.0.1:8501", **headers):
    given = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
    return ACCESS.refusal(Headers({"host": host, **given}), to_api)


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("127.0.0.1:8501", None),
        ("127.0.0.1:8501", "http://127.0.0.1:8501"),
        ("LOCALHOST:8501", "http://localhost:8501"),
        ("[::1]:8501", "http://[::1]:8501"),
        ("indexing.example", "https://indexing.example"),
    ],
)
def test_the_app_itself_and_scripts_are_served(host, origin):
    assert refusal(host=host, origin=origin) is None


@pytest.mark.parametrize(
    "origin", ["http://other.example", "http://127.0.0.1:3000", "http://localhost:8501", "null", ""]
)
def test_other_pages_are_refused(origin):
    assert "other web pages" in refusal(origin=origin)


@pytest.mark.parametrize("host", ["other.example:8501", "localhost.other.example", "[::1", ""])
def test_a_name_that_is_not_ours_is_refused_even_from_its_own_page(host):
    assert "--allow-host" in refusal(host=host, origin=f"http://{host}")


def test_an_allowed_page_gets_the_api_and_not_the_app():
    assert refusal(origin="https://catalogue.example") is None
    assert refusal(to_api=False, origin="https://catalogue.example")
    assert refusal(origin="http://catalogue.example")


def test_other_pages_may_link_but_not_embed():
    assert refusal(sec_fetch_site="cross-site", sec_fetch_dest="document") is None
    assert refusal(sec_fetch_site="same-origin", sec_fetch_dest="script") is None
    for kind in ("script", "image", "iframe", "empty"):
        assert refusal(sec_fetch_site="same-site", sec_fetch_dest=kind)


@pytest.mark.parametrize(
    ("method", "path", "headers"),
    [
        ("GET", "", {}),
        ("GET", "_stcore/stream", HANDSHAKE),
        ("GET", "_stcore/health", {}),
        ("PUT", "_stcore/upload_file/tab/file", {}),
        ("GET", "media/export.csv", {}),
        ("GET", "v1/projects", {}),
        ("OPTIONS", "v1/projects/default/learn", {"Access-Control-Request-Method": "POST"}),
        ("POST", "v1/projects/default/suggest", {}),
    ],
)
def test_everything_that_is_served_is_guarded(app, method, path, headers):
    for foreign in ({"Origin": f"http://127.0.0.1:{app.port + 1}"}, {"Host": "other.example"}):
        response = requests.request(method, app.url(path), headers=headers | foreign, timeout=60)
        assert response.status_code == 403
        assert "Access-Control-Allow-Origin" not in response.headers
        if "Upgrade" not in headers:
            # Streamlit has refusals of its own.
            assert "LAFF does not" in response.text
            assert ("problem+json" in response.headers["Content-Type"]) == path.startswith("v1")


def test_the_app_itself_connects_and_cannot_be_framed(app):
    own = HANDSHAKE | {"Origin": f"http://127.0.0.1:{app.port}"}
    with requests.get(app.url("_stcore/stream"), headers=own, stream=True, timeout=60) as response:
        assert response.status_code == 101
    assert requests.get(app.url(), timeout=60).headers["X-Frame-Options"] == "SAMEORIGIN"


@pytest.fixture
def other_site(tmp_path):
    (tmp_path / "index.html").write_text("<title>Another site</title>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


ADD_A_DOCUMENT = """
([url, mode]) => fetch(url, {
  method: "POST",
  mode,
  headers: {"Content-Type": "application/json", "LAFF-User": "a page"},
  body: JSON.stringify({documents: [{id: "from-a-page", text: "Hives."}]}),
}).then(response => response.status, () => "refused")
"""


def test_in_a_browser_only_an_allowed_page_can_write(app, serve, page, other_site, project):
    page.goto(other_site)
    for mode, outcome in (("cors", "refused"), ("no-cors", 0)):
        url = app.url("v1/projects/default/documents")
        assert page.evaluate(ADD_A_DOCUMENT, [url, mode]) == outcome
    assert requests.get(f"{url}/from-a-page", timeout=60).status_code == 404

    allowing = serve(project.workspace, "--allow-origin", f"{other_site}/")
    url = allowing.url("v1/projects/default/documents")
    assert page.evaluate(ADD_A_DOCUMENT, [url, "cors"]) == 200
    assert project.documents.ids() == ["from-a-page"]
