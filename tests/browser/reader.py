"""The reader's parts, for tests and scripts that drive it."""

from contextlib import contextmanager

from playwright.sync_api import expect


class Network:
    """A tab's websocket, whose messages to the server can be held back, or which can be cut."""

    def __init__(self, page):
        self.page = page
        self._held = None
        self._cut = False
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, socket):
        if self._cut:
            socket.close()
            return
        self._socket, self._server = socket, socket.connect_to_server()
        socket.on_message(self._send)

    def _send(self, message):
        if self._held is None:
            self._server.send(message)
        else:
            self._held.append(message)

    @contextmanager
    def slow(self):
        """The server hears nothing until the block ends."""
        self._held = []
        try:
            yield
        finally:
            held, self._held = self._held, None
            for message in held:
                self._server.send(message)

    @contextmanager
    def offline(self):
        alert = self.page.locator(".alert.trouble")
        self._cut = True
        self.page.route("**/_stcore/health", lambda route: route.abort())
        self._socket.close()
        self._server.close()
        expect(alert).to_contain_text("The connection is lost")
        yield
        self._cut = False
        self.page.unroute("**/_stcore/health")
        expect(alert).to_have_count(0)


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

    def open_by_sidebar(self, name):
        """The link keeps the focus, as it does for a person."""
        self.page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
        self.page.wait_for_url(f"**/{name.lower()}?*")
        expect(self.root).to_have_attribute("data-page", name.lower())
        expect(self.current).to_be_visible()
        return self

    def tool(self, key):
        """What the toolbar says that a key does."""
        cap = self.page.locator("kbd").get_by_text(key, exact=True)
        return self.page.locator(".tools button").filter(has=cap).locator("span")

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
        """Keys that wait their turn have made no edit yet."""
        expect(self.page.locator(".type-ahead")).to_be_empty()
        expect(self.page.locator(".saving")).to_have_text("Saved")

    def label(self, name):
        """A row of the document's labels."""
        tick = self.page.get_by_role("checkbox", name=name, exact=True)
        return self.page.locator(".label").filter(has=tick)

    def names(self, number, line):
        """The labels on one line, such as "assigned", of a segment. Segments count from 1."""
        chips = f".line.{line} .chip:not(.rejected, .weak) .name"
        return self.segments.nth(number - 1).locator(chips)


def verdicts(project, id):
    """Each corrected segment's accepted labels, rejected labels and completeness, by its text."""
    example = project.documents.get(id).example
    return {
        example.quote(example.spans[position]): (set(v.accepted), set(v.rejected), v.complete)
        for position, v in example.corrections.items()
    }
