"""The product's main job, from an upload to a model that has learned a correction."""

import psutil
from playwright.sync_api import expect

from tests.browser.reader import Reader
from tests.corpora import NOISE, sentence

UNTAUGHT = "Pickers gathered purple stigmas at dawn and dried them over charcoal."


def test_upload_correct_restart_and_retrain(page, new_page, app, url, served, tmp_path):
    upload = tmp_path / "harvest.txt"
    upload.write_text(" ".join([NOISE[0], sentence("honey"), UNTAUGHT]))
    reader = Reader(page).open(url("inspect"))
    page.get_by_role("button", name="Upload or paste").click()
    page.locator('input[type="file"]').set_input_files(upload)

    expect(reader.segments.last).to_contain_text(UNTAUGHT)
    expect(page.locator(".notice")).to_contain_text("no assigned labels until you accept some")
    expect(reader.segments.first.locator(".flag")).to_have_text("NOISE")
    expect(reader.names(2, "predicted")).to_have_text(["honey"])
    expect(page.locator(".line.assigned")).to_have_count(0)
    expect(reader.names(3, "predicted").filter(has_text="saffron")).to_have_count(0)
    expect(page.get_by_role("dialog")).to_have_count(0)

    reader.segments.last.locator(".text").click()
    reader.add_label("crocus")
    reader.saved()
    page.wait_for_url("**segment=3**")
    address = page.url

    # The server hangs and is killed under this edit, whose tab is gone before it is back.
    context, other = page.context, Reader(new_page()).open(url("inspect", document="dev-3"))
    alert = other.page.locator(".alert.trouble")
    psutil.Process(app.process.pid).suspend()
    try:
        reader.press("Home", "x")
        expect(page.locator(".saving")).to_contain_text("1 edit not saved yet")
        page.close()
        app.process.kill()
        # Another tab stays open throughout, and goes on working.
        expect(alert).to_contain_text("The connection is lost. All of your edits are saved.")
        other.press("x")
        expect(alert).to_contain_text("The connection is lost. 1 edit is not saved.")
    finally:
        app.process.kill()
        app.restart()
    other.saved()
    expect(alert).to_have_count(0)
    assert served.corrections.history("dev-3").total == 1
    other.page.close()

    page = context.new_page()
    reader = Reader(page).open(address)
    expect(reader.current).to_contain_text(UNTAUGHT)
    expect(reader.current.locator(".chip.corrected")).to_contain_text("saffron")
    expect(reader.segments.first.locator(".flag")).to_have_text("NOISE ✎")
    history = served.corrections.history(reader.root.get_attribute("data-document")).rows
    assert [entry.action for entry in history] == ["noise", "add"]

    waiting = served.corrections.unlearned()
    expect(page.locator(".training")).to_contain_text(f"{waiting} corrections since this model")
    page.get_by_role("button", name="Retrain").click()
    expect(page.locator(".training")).to_contain_text("Model 2 is now active", timeout=120_000)
    expect(page.locator(".facts")).to_contain_text("model 2")
    expect(reader.names(3, "predicted")).to_have_text(["saffron"])
    expect(page.locator(".training")).to_contain_text("0 corrections since this model")
