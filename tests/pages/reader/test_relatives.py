from playwright.sync_api import expect

from tests.corpora import sentence


def test_a_key_swaps_a_label_for_a_broader_term_and_a_click_for_any(page, inspect, served):
    def verdict():
        reader.saved()
        known = served.documents.get("swap").example.labels
        return known.accepted, known.rejected

    reader = inspect("swap", sentence("honey"))
    # The second key waits for the terms.
    reader.press("l", "b")
    assert verdict() == ({"food"}, {"honey"})
    narrower = reader.label("food").locator('[data-kind="narrower"]')
    expect(narrower.get_by_role("button").first).to_contain_text("honey")
    expect(narrower.locator("small")).to_have_count(4)
    reader.press("w")
    expect(reader.toast).to_have_text("“food” has no related term.")
    narrower.get_by_role("button", name="2 more").click()
    narrower.get_by_role("button", name="saffron").click()
    assert verdict() == ({"saffron"}, {"honey", "food"})
    reader.press("u")
    assert verdict() == ({"food"}, {"honey"})
