from playwright.sync_api import expect

from laff_core.services.documents import DocumentFilter
from tests.browser.pages import as_person, main_area, press, settle, visit
from tests.browser.reader import Reader


def index(page, *labels):
    press(page, "Start curating")
    reader = Reader(page)
    expect(reader.root).to_contain_text("without seeing suggestions or each other's labels")
    expect(page.locator(".label, .segment .chip")).to_have_count(0)
    for label in labels:
        reader.add_label(label)
    reader.press("a")
    reader.saved()
    return reader


def test_two_people_index_blind_and_the_difference_is_settled(page, url, served):
    one, other, *rest = served.documents.ids(DocumentFilter(splits=("inbox",)))
    served.documents.trash([other, *rest])
    as_person(page, url("inbox"), "Ann")
    page.get_by_role("button", name="Share out").click()
    page.get_by_role("textbox", name="Share 1 unassigned document").fill("Ann, Bo")
    page.get_by_role("spinbutton", name="Percent to give to two people").fill("100")
    page.get_by_role("button", name="Assign", exact=True).click()
    expect(main_area(page)).to_contain_text("Bo · 1")
    settle(page)
    reader = index(page, "honey", "wine")
    reader.press("g")
    page.get_by_label("What should be looked at?").fill("Wine, or *cheese*?")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".notice.from-colleague")).to_contain_text("From Ann: Wine, or *cheese*?")

    as_person(page, url("inbox"), "Bo")
    expect(main_area(page)).not_to_contain_text("flag")
    index(page, "honey", "cheese")
    visit(page, url("inbox"))
    expect(main_area(page)).to_contain_text("1 flag from colleagues")
    page.get_by_role("link", name="Settle the differences").click()
    expect(reader.label("wine")).to_contain_text("only Ann")
    press(page.locator(".notice.from-colleague"), "Resolve")
    page.get_by_role("checkbox", name="cheese", exact=True).click()
    reader.press("a")
    reader.saved()
    state = served.documents.get(one)
    assert (state.split, set(state.label_ids)) == ("train", {"honey", "cheese"})

    served.documents.restore([other])
    reader.open(url("inspect", document=other)).press("a")
    reader.saved()
    visit(page, url("history", view="agreement"))
    expect(main_area(page)).to_contain_text("on 50% of labels")
    page.get_by_role("radio", name="Activity").click()
    expect(main_area(page)).to_contain_text("Released without review")
    expect(main_area(page)).to_contain_text("1 of 1 document")
    assert [(x.documents, x.timing.documents) for x in served.activity.by_person()] == [
        (1, 1),
        (2, 2),
    ]
    with page.expect_download() as download:
        press(page, "Download the report")
    assert "with each other on 50% of labels" in download.value.path().read_text(encoding="utf-8")
