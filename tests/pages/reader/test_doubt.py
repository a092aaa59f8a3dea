from playwright.sync_api import expect

from tests.corpora import NOISE, sentence
from tests.services.test_threshold import with_a_close_call


def test_doubt_stays_unfolded_and_the_threshold_is_tried_then_saved(page, inspect, served):
    reader = inspect("doubt", with_a_close_call(served, sentence("honey"), *NOISE[:3]))
    reader.press(*"," * 5)
    expect(reader.segments.last.locator(".flag")).to_have_text("too little evidence")
    expect(reader.segments.last.locator(".chip.weak")).to_have_count(1)
    reader.press("f")
    expect(page.locator(".fold")).to_contain_text("3 NOISE segments")
    expect(page.locator(".fold-note")).to_contain_text("3 of 5 segments folded, with")
    expect(page.locator(".segment:visible")).to_have_count(2)

    reader.press(*"." * 10)
    expect(reader.segments.last.locator(".flag")).to_be_empty()
    assert served.settings().more == 0
    try:
        page.get_by_role("button", name="Save for the project").click()
        expect(page.get_by_role("button", name="Save for the project")).to_have_count(0)
        assert served.settings().more == 1
        last = served.predictions.document("doubt").segments[-1]
        selected = [label.name for label in last.predicted if label.selected]
        expect(reader.segments.last.locator(".chip.guess:not(.weak) .name")).to_have_text(selected)
    finally:
        served.configure(more=0)


def test_a_derived_label_gets_a_tick_only_from_a_person(page, inspect):
    reader = inspect("test-2")
    row = reader.segments.filter(has=page.locator(".chip.derived")).first
    expect(row.locator(".line.assigned .caption")).to_have_text("derived")
    expect(row.locator(".chip.derived").first).to_contain_text("≈")
    expect(page.locator(".segment .agree")).to_have_count(0)
    row.locator(".text").click()
    reader.press("c")
    confirmed = reader.segments.filter(has=page.locator(".chip.corrected"))
    expect(confirmed.locator(".line.assigned .caption")).to_have_text("assigned")
    expect(confirmed.locator(".chip.derived")).to_have_count(0)
    expect(confirmed.locator(".chip.corrected").first).to_contain_text("✎")
    reader.press("u")
    reader.saved()
