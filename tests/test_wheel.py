import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.pages import main_area, visit

ROOT = Path(__file__).parents[1]


def files_under(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in paths if "__pycache__" not in path.parts}


def test_the_wheel_is_whole_and_serves_away_from_the_checkout(tmp_path, page, serve):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    shutil.unpack_archive(wheel, site, "zip")

    top = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert top == {"laff_app", "laff_core"}
    for folder in ("pages", "assets", "db"):
        assert files_under(site / "laff_app" / folder) == files_under(ROOT / folder)

    # Without site processing, the editable install cannot stand in for what the wheel lacks.
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    server = serve(
        tmp_path / "workspace",
        program=(sys.executable, "-S", "-m", "laff_core"),
        env={"PYTHONPATH": os.pathsep.join([str(site), *libraries])},
    )
    visit(page, server.url())
    page.get_by_label("Project name").fill("installed")
    page.get_by_role("button", name="Create project").click()
    expect(main_area(page)).to_contain_text("Nothing has been imported yet")
