"""Markup, script and formulas in all that users write stay text, on every page and in exports."""

import csv
import io
from dataclasses import replace

import openpyxl
import pytest
from playwright.sync_api import expect

from laff_app.app import GROUPS
from laff_core import Label, Project
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.exports.rows import COLUMNS
from laff_core.services.map import service as maps
from tests import corpora
from tests.browser.pages import main_area, settle, upload, visit
from tests.browser.reader import Reader
from tests.conftest import OFFLINE

# It comes first in every text, since pages cut long ones. Either kind of markup strikes out a Q.
SHOWN = "=~~Q~~<s>Q"
ODD = f"{SHOWN}<img src=Q onerror=reportFault(1)>"
INTERPRETED = 's, del, img[src="Q"], tspan[style*="line-through"]'
USER, DOCUMENT, LABEL = f"{SHOWN}user", f"{ODD}train-1", f"{ODD}honey"
# What else each page needs in its address, to show users' text.
ADDRESSES = {
    "inspect": [{"document": DOCUMENT, "label": LABEL}],
    "documents": [{"label": LABEL}, {"view": "findings"}],
    "history": [{}, {"view": "activity"}],
    "labels": [{}, {"label": LABEL}],
}


def odd(texts):
    return texts and tuple(f"{ODD}{text}" for text in texts)


def odd_document(x):
    text = f"{ODD} " + x.text.replace(". ", f". {ODD} ")
    assignee = USER if x.split == "inbox" else None
    changes = {"id": ODD + x.id, "title": ODD + x.title, "text": text, "assignee": assignee}
    return replace(x, labels=odd(x.labels), **changes)


@pytest.fixture(scope="module")
def project(app):
    project = Project.open(app.workspace, "odd", create=True)
    sizes = {"train": 40, "dev": 15, "inbox": 3}
    documents = [x for split, size in sizes.items() for x in corpora.documents(split, size)]
    labels = [
        Label(ODD + x.id, f"{ODD} {x.name}", odd(x.parents), odd(x.synonyms))
        for x in corpora.LABELS
    ]
    project.imports.add(map(odd_document, documents), labels)
    span = project.documents.get(DOCUMENT).example.spans[1]
    project.corrections.record([Edit("add", DOCUMENT, span, [LABEL])], user=USER)
    done = Edit("confirm", f"{ODD}inbox-3", labels=[LABEL], suggested=[f"{ODD}wine"], seconds=9)
    project.corrections.record([done], user=USER)
    project.acting_as(USER).notes.flag(DOCUMENT, ODD, ODD)
    project.acting_as(USER).notes.propose(f"{ODD}kelp", ODD, DOCUMENT)
    project.train({**OFFLINE, "epochs": 2})
    project.predictions.tag(["inbox"])
    project.jobs.run("report", {"model": 1, "split": "dev", "corrected": False})
    project.jobs.run("review")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(maps, "MOST_SEGMENTS", 60)
        project.jobs.run("map")
    yield project
    project.close()


def shows_text(page):
    """Whether any of it is on the page. None of it may have been interpreted."""
    settle(page)
    assert page.locator(INTERPRETED).count() == 0, page.url
    return page.get_by_text(SHOWN[:6]).count() > 0


def test_on_every_page(page, app, project):
    showing = set()
    for name in [entry.name for group in GROUPS.values() for entry in group]:
        for address in ADDRESSES.get(name, [{}]):
            visit(page, app.url(name, project=project.name, **address))
            if name in ("inspect", "review"):
                expect(Reader(page).current).to_be_visible()
            if name == "map":
                expect(page.locator(".legendtext").first).to_be_visible()
            showing |= {name} if shows_text(page) else set()
    assert showing >= {"inbox", "inspect", "review", "documents", "labels", "map", "history"}


def test_in_the_name_of_an_uploaded_file_and_in_its_faults(page, app, project, tmp_path):
    path = tmp_path / f"{ODD}.jsonl"
    corpora.write_jsonl(path, [{"text": ODD, "labels": [f"{ODD}new"]}, {"id": ODD}])
    visit(page, app.url("start", project=project.name))
    upload(main_area(page), path)
    expect(main_area(page)).to_contain_text("line 2")
    assert shows_text(page)


def test_in_a_report(page, project):
    page.set_content(project.exports.report(DOCUMENT))
    assert page.locator(INTERPRETED).count() == 0
    expect(page.locator("body")).to_contain_text(f"{ODD} honey")


@pytest.mark.parametrize("kind", COLUMNS)
def test_in_spreadsheets(project, tmp_path, kind):
    for name in ("a.csv", "a.xlsx"):
        project.exports.save(kind, tmp_path / name)
    rows = csv.reader(io.StringIO((tmp_path / "a.csv").read_bytes().decode(), newline=""))
    cells = [cell for row in rows for cell in row]
    assert any(ODD in cell for cell in cells)
    assert not [cell for cell in cells if cell.startswith("=")]
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    assert any(str(cell.value).startswith(ODD) for cell in cells)
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
