import pymarc
from playwright.sync_api import expect

from laff_core import Edit, Label
from tests.browser.pages import main_area, settle, visit
from tests.corpus.catalogues import BEES, HONEY, marc_records, marcxml


def test_records_are_dropped_in_and_go_back_once(page, app, own_project, tmp_path):
    own_project.imports.add([], [Label(HONEY, "Honey"), Label(BEES, "Bees")])
    (path := tmp_path / "month.xml").write_bytes(marcxml(marc_records()))
    visit(page, app.url("inbox", project=own_project.name))
    page.locator('input[type="file"]').set_input_files(path)
    expect(main_area(page)).to_contain_text("2 documents waiting")
    expect(main_area(page)).to_contain_text("1 document were kept as hints")
    own_project.corrections.record([Edit("confirm", "b2", labels=[BEES])])
    settle(page)

    page.get_by_role("button", name="Export").click()
    expect(page.get_by_text("1 document confirmed or released")).to_be_visible()
    for button in ("Download", "Last batch again"):
        with page.expect_download() as download:
            page.get_by_role("button", name=button, exact=True).click()
        [record] = pymarc.parse_xml_to_array(str(download.value.path()))
        assert (record["001"].data, record["650"]["0"]) == ("b2", BEES)
    page.get_by_role("button", name="Download", exact=True).click()
    expect(page.get_by_text("exported already")).to_be_visible()
