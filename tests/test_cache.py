import pytest

from tests import cache


def test_a_folder_is_built_once_for_each_state_of_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "ROOT", tmp_path)
    monkeypatch.setattr(cache, "FOLDER", tmp_path / "cache")
    monkeypatch.setattr(cache, "current_key", cache.current_key.__wrapped__)
    (source := tmp_path / "laff_core" / "number.py").parent.mkdir()
    builds = []

    def build(folder):
        builds.append(source.read_text())
        (folder / "made").write_text(source.read_text())
        int(source.read_text())

    def copied(number):
        source.write_text(number)
        made = cache.copy_cached(build, tmp_path / "copy") / "made"
        text = made.read_text()
        made.write_text("changed by a test")
        return text

    assert [copied("1"), copied("1"), copied("2")] == ["1", "1", "2"]
    for _ in range(2):
        with pytest.raises(ValueError, match="half"):
            copied("half")
    assert builds == ["1", "2", "half", "half"]
