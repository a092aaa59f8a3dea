"""The reader's parts, for tests and scripts that drive it."""

from playwright.sync_api import expect


class Reader:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".reader")
        self.segments = page.locator(".segment")
        self.current = page.locator(".segment.current")
        self.toast = page.locator(".reader .toast")

    def open(self, url):
        self.page.goto(url)
        expect(self.current).to_be_visible()
        return self

    def shows(self, document):
        expect(self.root).to_have_attribute("data-document", document)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def add_label(self, query):
        """Type and press Enter without waiting for the hits, as a quick typist does."""
        self.press("/")
        self.page.keyboard.type(query)
        self.press("Enter")
        expect(self.page.locator("dialog.palette")).to_have_count(0)

    def saved(self):
        expect(self.page.locator(".saving")).to_have_text("Saved")

    def label(self, name):
        """A row of the document's labels."""
        tick = self.page.get_by_role("checkbox", name=name, exact=True)
        return self.page.locator(".label").filter(has=tick)

    def names(self, number, line):
        """The labels on one line, such as "assigned", of a segment. Segments count from 1."""
        chips = f".line.{line} .chip:not(.rejected, .weak) .name"
        return self.segments.nth(number - 1).locator(chips)
