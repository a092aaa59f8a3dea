"""The protocol, with the real server on this Python and a stand-in for the library."""

import io
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from laff_core.errors import InputError, LaffError
from laff_core.segmentation import segment
from laff_core.segmentation.side import installation, process, setting_up
from laff_core.segmentation.side.server import WordLists
from tests.segmentation.texts import assert_sound, pieces

pytestmark = pytest.mark.usefixtures("bare_machine")

# It starts a sentence at the word that its checkpoint holds, and prints as real libraries do.
STAND_IN = """
import os, runpy, sys, types

class DeepSegment:
    def __init__(self, lang_code, checkpoint_path, params_path, utils_path):
        assert lang_code is None
        [self.opener] = open(checkpoint_path).read().split()

    def segment_long(self, text, n_window):
        os.write(1, b"predicting\\n")
        if "crash" in text:
            os._exit(3)
        if "refuse" in text:
            raise ValueError("no such word")
        return " ".join(text.split()).replace(f" {self.opener} ", f"\\n{self.opener} ").split("\\n")

sys.modules["deepsegment"] = types.SimpleNamespace(DeepSegment=DeepSegment)
runpy.run_path(SERVER, run_name="__main__")
"""


def write_model(folder, opener, prefix=""):
    folder.mkdir(parents=True)
    for name in installation.DEEPSEGMENT_FILES:
        (folder / f"{prefix}{name}").write_text(opener)
    return folder


@pytest.fixture
def stand_in(bare_machine, tmp_path, monkeypatch):
    (script := tmp_path / "stand_in.py").write_text(f"SERVER = {str(process.SERVER)!r}{STAND_IN}")
    monkeypatch.setattr(process, "SERVER", script)
    monkeypatch.setenv("LAFF_SIDE_PYTHON", sys.executable)
    write_model(tmp_path / "home" / ".DeepSegment_en", "then")


def test_offsets_cross_the_pipe(stand_in):
    expected = ["🐝 e\u0301  flew", "then\xa0it  fed", "蜂 slept", "then woke"]
    assert pieces("{} \t{}\r\n\r\n{} {}".format(*expected), "deepsegment") == expected
    assert "deepsegment" not in sys.modules


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text(max_size=4) | st.sampled_from([" then ", "\n", "so on " * 150])))
def test_any_text_is_covered(stand_in, parts):
    text = "".join(parts)
    assert_sound("", text, segment("", text, "deepsegment"))


def test_threads_get_their_own_answers(stand_in):
    sentences = [["a" * size, "then b"] for size in range(1, 40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda x: pieces(" ".join(x), "deepsegment"), sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "cause"), [("crash", "stopped, saying predicting"), ("refuse", "no such word")]
)
def test_a_failure_is_explained_and_the_next_text_is_served(stand_in, text, cause):
    with pytest.raises(LaffError, match=cause):
        pieces(text, "deepsegment")
    assert pieces("now then later", "deepsegment") == ["now", "then later"]


def test_a_model_replaces_the_last_only_if_it_loads(stand_in, tmp_path):
    for opener in ("but", "so"):
        setting_up.keep_deepsegment_model(write_model(tmp_path / opener, opener, "en_"), "en")
        assert pieces(f"a then {opener} b", "deepsegment") == ["a then", f"{opener} b"]
    with pytest.raises(LaffError, match="ValueError"):
        setting_up.keep_deepsegment_model(write_model(tmp_path / "broken", ""), "en")
    with pytest.raises(InputError, match="no file called checkpoint"):
        setting_up.keep_deepsegment_model(tmp_path, "en")
    assert pieces("a so b", "deepsegment") == ["a", "so b"]
    with pytest.raises(InputError, match=r"no model for the language 'fi'.*--deepsegment-corpus"):
        pieces("a so b", "deepsegment", language="fi")


def test_deepsegments_word_lists_cannot_run_code():
    assert WordLists(io.BytesIO(b"ccollections\nCounter\n(]tR.")).load() == {}
    with pytest.raises(ValueError, match=r"holds builtins\.print"):
        WordLists(io.BytesIO(b"cbuiltins\nprint\n(tR.")).load()


@pytest.mark.skipif(not hasattr(tarfile, "data_filter"), reason="It needs Python 3.11.4.")
def test_an_archive_must_hold_a_model_and_stay_in_its_folder(tmp_path):
    (archive := tmp_path / "model.tar.gz").write_text("a page that says the file has moved")
    with pytest.raises(InputError, match="not a sound"):
        setting_up.keep_blackstone_model(archive)
    for member, cause in (("../outside", "not a sound"), ("README", "no spaCy model")):
        with tarfile.open(archive, "w:gz") as file:
            file.addfile(tarfile.TarInfo(member))
        with pytest.raises(InputError, match=cause):
            setting_up.keep_blackstone_model(archive)
    assert installation.blackstone_model() is None


@pytest.mark.parametrize("segmenter", ["blackstone", "deepsegment"])
def test_a_missing_interpreter_is_named_with_the_remedy(segmenter, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=f"{segmenter} .* Run `laff segmenters setup`"):
        pieces("Text.", segmenter)
    monkeypatch.setenv("LAFF_SIDE_PYTHON", str(tmp_path / "gone"))
    with pytest.raises(InputError, match="gone is missing"):
        pieces("Text.", segmenter)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in installer is a shell script")
def test_setup_without_an_installer_or_with_one_that_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for variable in ("MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(InputError, match="micromamba, mamba or conda"):
        setting_up.install()
    (installer := tmp_path / "conda").write_text('#!/bin/sh\nshift 4; echo "cannot do $@"; exit 1')
    installer.chmod(0o755)
    with pytest.raises(LaffError, match=r"--override-channels --channel conda-forge .*setup\.log"):
        setting_up.install()
    assert installation.find_python() is None
