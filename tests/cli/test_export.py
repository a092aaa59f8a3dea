from laff_core import Document
from tests.cli.running import run


def test_a_text_too_long_for_excel_is_cut_with_a_warning(project, tmp_path):
    project.imports.add([Document("long", "", "Honey is sweet. " * 2100)])
    path = tmp_path / "a.xlsx"
    outcome = run("export", "documents", "-o", path, "--workspace", project.workspace)
    assert (outcome.status, path.exists()) == (0, True)
    assert "1 cell was cut" in outcome.err
    assert "the text of 'long'" in outcome.err
