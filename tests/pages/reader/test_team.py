"""The reader when others edit too, and when the server cannot save."""

import sys
from contextlib import contextmanager

import psutil
import pytest
import requests
from playwright.sync_api import expect

from laff_core.corpus.records import Document

LINES = ["The quay was swept.", "The hives were moved.", "Nothing else was done."]


def test_the_later_of_two_people_is_told_in_the_reader_and_through_the_api(
    page, inspect, served, app
):
    def through_api(**edit):
        address = app.url(f"v1/projects/{served.name}/corrections")
        edits = [{"document": "shared", "start": 0, "end": len(LINES[0]), **edit}]
        headers = {"LAFF-User": "<b>catalogue</b>"}
        return requests.post(address, json={"edits": edits}, headers=headers, timeout=60).json()

    reader = inspect("shared", *LINES)
    first = through_api(action="accept", labels=["honey"], seen=0)
    assert (first["conflicts"], first["trashed"]) == ([], [])
    reader.press("x")
    conflict = page.locator(".alert.conflict")
    expect(conflict).to_contain_text(
        "On “The quay was swept.”, <b>catalogue</b> accepted honey. "
        "Your edit came later and overrules that. Now: NOISE."
    )
    conflict.get_by_role("button", name="Show").click()
    expect(reader.current).to_contain_text(LINES[0])

    [told] = through_api(action="add", labels=["wine"], seen=first["stored"][0]["id"])["conflicts"]
    assert [entry["action"] for entry in told["theirs"]] == ["noise"]
    assert (told["overruled"], told["stands"][0]["labels"]) == (True, ["wine"])
    assert served.corrections.history("shared").total == 3

    served.imports.add([Document("shared", "", " ".join(["A new start.", *LINES]))])
    served.documents.trash(["shared"])
    reader.press("Escape", "End", "x")
    expect(page.locator(".alert.trashed")).to_contain_text("Your edit is saved")
    expect(conflict).to_have_count(0)
    expect(reader.segments).to_have_count(4)
    expect(reader.segments.last.locator(".flag")).to_have_text("NOISE ✎")


@contextmanager
def full_disk(server):
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, usual)


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the server's file sizes.")
def test_edits_wait_out_a_full_disk_and_a_reload(page, inspect, served, app):
    reader = inspect("waiting", *LINES)
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    with full_disk(app):
        reader.press("x", "x")
        expect(page.locator(".alert.trouble")).to_contain_text("2 edits are not saved")
        page.reload()
        expect(page.locator(".flag", has_text="NOISE ✎")).to_have_count(2)
        expect(page.locator(".alert.trouble")).to_contain_text("2 edits are not saved")
        assert (warnings, served.corrections.history("waiting").total) == (["beforeunload"], 0)
    expect(page.locator(".alert")).to_have_count(0)
    assert served.corrections.history("waiting").total == 2
    page.goto("about:blank")
    assert len(warnings) == 1
