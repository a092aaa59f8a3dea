"""Steps that browser tests and scripts share."""

import re

from playwright.sync_api import expect

VIEWPORT = {"width": 1280, "height": 800}
SETTLED = """
document.querySelector('[data-test-script-state="notRunning"]')
  && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
"""


def settle(page):
    """Wait until the app has run and drawn all that it has."""
    page.wait_for_function(SETTLED)


def visit(page, url):
    page.goto(url)
    page.get_by_label("Your name").wait_for()
    settle(page)
    return page


def main_area(page):
    return page.get_by_test_id("stMain")


def press(area, name):
    """Click the button whose text is `name`, whatever its icon."""
    area.get_by_role("button").filter(has_text=re.compile(rf"{re.escape(name)}\s*$")).first.click()


def choose(page, label, option):
    """Pick from a select box."""
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def upload(area, *paths):
    """Give files to the first uploader in `area`, and wait until the server has them."""
    area.locator('input[type="file"]').first.set_input_files(paths)
    expect(area.get_by_test_id("stFileChip").first).to_be_visible()
    expect(area.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)


def as_person(page, url, name):
    visit(page, url)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_function("name => document.cookie.includes(`=${name}`)", arg=name)
    return visit(page, url)
