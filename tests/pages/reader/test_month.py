"""A month in an indexing department, from the catalogue's records back to the catalogue."""

from dataclasses import replace

import pymarc
from playwright.sync_api import expect

from laff_core.services.documents import DocumentFilter
from tests import corpora
from tests.browser.pages import as_person, main_area, press, settle, visit
from tests.browser.reader import Reader
from tests.corpus.catalogues import field, marcxml, record

EASY = {f"b{n}": x for n, x in enumerate(corpora.documents("test", 12, seed=7))}
# The model finds nothing in it, so it is left to people.
HARD = record("hard", field("245", "00", "$aMinutes"), field("520", "  ", f"$a{corpora.NOISE[3]}"))


def catalogue_records():
    for id, x in EASY.items():
        yield record(id, field("245", "00", f"$a{x.title}"), field("520", "  ", f"$a{x.text}"))
    yield HARD


def index_blind(page, id, labels):
    reader = Reader(page)
    reader.shows(id)
    expect(page.locator(".label, .segment .chip")).to_have_count(0)
    for label in labels:
        reader.add_label(corpora.NAMES[label])
    reader.press("a")
    reader.saved()


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).first.click()
    return started.value.path()


def test_a_month(page, url, served, tmp_path):
    def ids(stage):
        return served.documents.ids(DocumentFilter(stage=stage))

    served.documents.trash(ids("waiting"))
    served.imports.add([replace(x, id=f"more-{x.id}") for x in corpora.documents("test", 80, 2)])
    (path := tmp_path / "month.xml").write_bytes(marcxml(catalogue_records()))
    as_person(page, url("inbox"), "Ann")
    page.locator('input[type="file"]').set_input_files(path)
    expect(main_area(page).get_by_text("expected", exact=True)).to_have_count(13)
    settle(page)

    page.get_by_role("radio", name="Release", exact=True).click()
    expect(main_area(page)).to_contain_text("12 pass at 90% precision and 50% recall")
    expect(page.get_by_text("Would pass")).to_be_visible()
    page.get_by_role("spinbutton", name="Of which to audit").fill("1")
    page.keyboard.press("Enter")
    settle(page)
    press(page, "Release 12 documents")
    page.get_by_role("link", name="1 to audit").click()
    [audited] = ids("audit")
    index_blind(page, audited, EASY[audited].labels)

    visit(page, url("inbox"))
    page.get_by_role("button", name="Share out").click()
    page.get_by_role("textbox", name="Share 1 unassigned document").fill("Ann, Bo")
    page.get_by_role("spinbutton", name="Percent to give to two people").fill("100")
    page.get_by_role("button", name="Assign", exact=True).click()
    expect(main_area(page)).to_contain_text("Bo · 1")
    for name, labels in (("Ann", ["tax"]), ("Bo", ["tax", "wine"])):
        as_person(page, url("inbox"), name)
        press(page, "Start curating")
        index_blind(page, "hard", labels)
    visit(page, url("inbox"))
    page.get_by_role("link", name="Settle the differences").click()
    reader = Reader(page)
    expect(reader.label("wine")).to_contain_text("only Bo")
    reader.press("a")
    reader.saved()

    visit(page, url("inbox"))
    expect(main_area(page)).to_contain_text("2 documents confirmed and 11 released")
    page.get_by_role("button", name="Export").click()
    exported = {
        x["001"].data: x for x in pymarc.parse_xml_to_array(str(download(page, "Download")))
    }
    subjects = {id: {x["a"] for x in one.get_fields("650")} for id, one in exported.items()}
    assert subjects.pop("hard") == {corpora.NAMES["tax"]}
    true = {id: {corpora.NAMES[label] for label in x.labels} for id, x in EASY.items()}
    right = sum(len(subjects[id] & true[id]) for id in EASY)
    assert right >= 0.9 * sum(map(len, subjects.values())) > 0
    by_machine = [id for id, one in exported.items() if one.get_fields("883")]
    assert by_machine == [id for id in EASY if id != audited]

    visit(page, url("history", view="activity"))
    report = download(page, "Download the report").read_text(encoding="utf-8")
    assert "Released without review</dt><dd>11<" in report
    assert "On 1 audited document" in report
    assert "with each other on" in report
