import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.manual import PAGES, anchors, prose


def links(page):
    """Each relative link or image, as its file and anchor."""
    words = re.sub(r"`[^`\n]+`", "", prose(page))
    for link in map(urlsplit, re.findall(r"\]\(([^)\s]+)", words)):
        if not link.scheme:
            target = PAGES[page].parent / unquote(link.path) if link.path else PAGES[page]
            yield target.resolve(), link.fragment


@pytest.mark.parametrize("page", PAGES)
def test_links_and_images_resolve(page):
    broken = [
        f"{target.name}#{anchor}".rstrip("#")
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target.name))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {target.name for target, _ in links("README.md")} <= {"README.md"}
