"""One real server with accounts, in a real browser."""

import re
import shutil

import pytest
import requests
from annif_client import AnnifClient
from playwright.sync_api import expect

from laff_app.app import GROUPS
from laff_core import Project
from laff_core.auth.tokens import Tokens
from laff_core.services.curation.corrections.service import Edit
from tests.browser.pages import main_area, press, settle, upload
from tests.browser.reader import Reader
from tests.browser.server import Server
from tests.team import PASSWORD, add_team

MARKUP = "<b>*x*</b> :smile: $1$"
# Each page, and its buttons that a viewer finds locked.
LOCKED = {
    "inbox": ["Share out"],
    "inspect": [],
    "review": [],
    "documents": ["Move to trash"],
    "labels": ["Add a label", "Edit"],
    "map": [],
    "train": ["Import a model", "Retrain", "Train a model", "Settings", "Export", "Pin"],
    "evaluate": ["Use these"],
    "start": [],
    "history": ["Import", "Revert"],
    "settings": ["Save", "Save the prefix", "Delete…"],
}


@pytest.fixture(scope="module")
def shared(trained_workspace, tmp_path_factory):
    project = Project.open(
        shutil.copytree(trained_workspace, tmp_path_factory.mktemp("team") / "w")
    )
    project.corrections.record([Edit("add", "inbox-2", None, ["honey"])], "curator-1")
    # Each would take a process of its own if the pages had to ask for it.
    project.jobs.run("review")
    for split in ("dev", "test"):
        project.jobs.run("report", {"model": 1, "split": split, "corrected": False})
    return project


@pytest.fixture(scope="module")
def accounts(shared):
    return add_team(shared.workspace)


@pytest.fixture(scope="module")
def server(accounts):
    with Server(accounts.folder) as server:
        yield server


def log_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()


def enter(page, url, name):
    page.goto(url)
    log_in(page, name)
    who(page).wait_for()
    settle(page)
    return page


def who(page):
    return page.locator(".st-key-laff_account")


def go_to(page, name):
    page.locator(".st-key-laff_menu").get_by_role("link", name=name.title()).click()
    expect(page).to_have_title(f"{name.title()} · LAFF")
    settle(page)


def button(area, name):
    named = re.compile(rf"(^|\s|[a-z]){re.escape(name)}\s*(expand_more)?$")
    return area.locator("button:visible").filter(has_text=named).first


def test_without_a_login_only_the_login_page_and_the_health_check_answer(server):
    pages = ["", "account", *(entry.name for group in GROUPS.values() for entry in group)]
    inner = ["health", "host-config", "metrics", "stream", "bidi-components/laff_reader/a.js"]
    files = ["index.html", "favicon.png", "media/a.csv", "app/static/a", "login/x", "health/x"]
    for path in (*pages, *files, *(f"_stcore/{x}" for x in (*inner, "upload_file/tab/file"))):
        for method in ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"):
            assert requests.request(method, server.url(path), timeout=60).status_code == 401, path
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "c2l4dGVlbiBieXRlcyBvaw==",
    }
    assert (
        requests.get(server.url("_stcore/stream"), headers=upgrade, timeout=60).status_code == 403
    )
    assert requests.get(server.url("health"), timeout=60).text == "ok"
    assert requests.get(server.url("login/standing"), timeout=60).text == ""


def test_annifs_client_logs_in_with_a_token_in_its_address(server, accounts):
    secret = Tokens(accounts).create("viewer-1", "catalogue")[1]
    annif = AnnifClient(server.url("v1/").replace("//", f"//laff:{secret}@"))
    assert annif.suggest("default", "Beekeepers moved their hives.")[0]["label"] == "honey"


def test_a_viewer_reads_every_page_and_nothing_is_asked_of_another_site(new_page, server, shared):
    # The server's policy would stop such a request before it could be seen.
    page, addresses = new_page(bypass_csp=True), []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url.replace("ws:", "http:")))
    before = shared.settings()
    enter(page, server.url("labels", label="honey"), "viewer-1")
    assert LOCKED.keys() == {entry.name for group in GROUPS.values() for entry in group}
    for name in sorted(LOCKED, key=lambda name: name != "labels"):
        if name != "labels":
            go_to(page, name)
        if name == "evaluate":
            page.get_by_role("radio", name="Ranks and strategies").click()
            page.get_by_role("tab", name="Rare-label dial and defaults").click()
        for text in LOCKED[name]:
            expect(button(main_area(page), text)).to_be_disabled()
        if name in ("inspect", "review"):
            expect(Reader(page).current).to_be_visible()
            Reader(page).press("x", "a", "u")
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
        expect(page.get_by_test_id("stFileUploader").locator("visible=true")).to_have_count(0)
    assert shared.settings() == before
    assert [x for x in addresses if not re.match(rf"{server.url()}|data:|blob:", x)] == []


def test_a_curator_logs_in_corrects_moves_files_and_logs_out(page, server, accounts, shared):
    accounts.add(MARKUP, PASSWORD)
    wanted = server.url("inspect", project="default", document="inbox-3")
    page.goto(wanted)
    log_in(page, MARKUP, "a wrong guess")
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    expect(page.get_by_label("Name")).to_have_value(MARKUP)
    log_in(page, MARKUP)
    reader = Reader(page)
    reader.shows("inbox-3")
    assert MARKUP[:17] in who(page).inner_text().replace("\u2060", "")
    expect(page.get_by_label("Your name")).to_have_count(0)
    assert "laff_login" not in page.evaluate("document.cookie")
    expect(reader.current).to_be_visible()
    reader.press("x")
    reader.saved()
    assert shared.corrections.history().rows[0].user == MARKUP

    go_to(page, "inbox")
    labelled = b'{"id": "new", "text": "Wax.", "labels": ["honey"]}'
    upload(main_area(page), {"name": "a.jsonl", "mimeType": "text/plain", "buffer": labelled})
    expect(main_area(page)).to_contain_text("were kept as hints")
    expect(page.get_by_text("Their keywords are finished labels")).to_have_count(0)

    go_to(page, "history")
    with page.expect_download() as download:
        press(main_area(page), "Export CSV")
    assert "inbox-3" in download.value.path().read_text(encoding="utf-8")
    assert requests.get(download.value.url, timeout=60).status_code == 401

    [secret] = (x["value"] for x in page.context.cookies() if x["name"].startswith("laff_login"))
    press(who(page), "Log out")
    expect(page).to_have_title("Log in · LAFF")
    assert accounts.logged_in(secret) is None


def test_a_tab_that_still_shows_its_buttons_obeys_the_new_role(page, server, accounts, shared):
    accounts.add("admin-2", PASSWORD, "admin")
    # Until this is lifted, the tab hears of no change.
    page.route("**/login/standing", lambda route: route.abort())
    enter(page, server.url("settings"), "admin-2")
    press(main_area(page), "Delete…")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox").fill("default")
    accounts.set_role("admin-2", "curator")
    press(dialog, "Delete for good")
    expect(dialog).to_contain_text("Only an admin can do this, and your role is curator.")

    page.keyboard.press("Escape")
    go_to(page, "inspect")
    reader, entries = Reader(page), shared.corrections.last()
    reader.current.click()
    accounts.set_role("admin-2", "viewer")
    reader.press("x")
    expect(reader.root).to_contain_text("Only a curator or an admin can do this")
    assert shared.corrections.last() == entries

    accounts.remove("admin-2")
    page.unroute("**/login/standing")
    expect(page).to_have_title("Log in · LAFF")


def test_an_admin_manages_accounts_and_tokens(page, server, accounts):
    accounts.add("admin-3", PASSWORD, "admin")
    main = main_area(enter(page, server.url("account"), "admin-3"))
    press(main, "Add an account")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox", name="Name").fill("curator-2")
    dialog.locator("input[type=password]").fill(PASSWORD)
    press(dialog, "Add the account")
    expect(dialog).to_have_count(0)
    row = page.locator(f".st-key-account_{accounts.get('curator-2').id}")
    row.get_by_role("combobox").click()
    page.get_by_role("option", name="Viewer").click()
    expect(page.get_by_text("now has the role viewer")).to_be_visible()
    assert accounts.get("curator-2").role == "viewer"
    press(row, "Remove")
    press(dialog, "Remove the account")
    expect(row).to_have_count(0)

    page.get_by_role("tab", name="API tokens").click()
    page.get_by_label("What it is for").fill("nightly")
    press(main, "Create a token")
    headers = {"Authorization": f"Bearer {main.locator('pre code').inner_text()}"}
    assert requests.get(server.url("v1/projects"), headers=headers, timeout=60).ok
    press(main, "Revoke")
    expect(main.locator("pre code")).to_have_count(0)
    assert requests.get(server.url("v1/projects"), headers=headers, timeout=60).status_code == 401

    page.get_by_role("tab", name="Password").click()
    page.get_by_label("Current password").fill(PASSWORD)
    for label in ("New password", "New password again"):
        page.get_by_label(label, exact=True).fill("another few words")
    press(main, "Change the password")
    expect(main).to_contain_text("Your password is changed.")
    assert accounts.is_password("admin-3", "another few words", "")
    accounts.set_password("admin-3", PASSWORD)
    expect(page.get_by_role("status")).to_have_text("You have been logged out.")
