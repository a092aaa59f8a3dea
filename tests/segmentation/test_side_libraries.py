"""Blackstone and DeepSegment themselves, wherever the side interpreter has been set up."""

import shutil
import subprocess

import pytest

from laff_core.segmentation.side import installation, setting_up
from laff_core.segmentation.training_data import gather
from tests import corpora
from tests.segmentation.texts import SPOKEN, TRANSCRIPT, pieces

PYTHON = installation.find_python()
pytestmark = pytest.mark.skipif(PYTHON is None, reason="`laff segmenters setup` has not been run")

# The published model is a spaCy pipeline with a parser, in a package of this layout.
MAKE_MODEL = """
import spacy, sys
nlp = spacy.blank("en")
nlp.add_pipe(nlp.create_pipe("parser"))
nlp.get_pipe("parser").add_label("dep")
nlp.begin_training()
nlp.to_disk(sys.argv[1])
"""


@pytest.fixture(autouse=True)
def no_models(bare_machine, monkeypatch):
    monkeypatch.setenv("LAFF_SIDE_PYTHON", str(PYTHON))


def test_blackstone_by_its_rules_and_with_a_model(tmp_path):
    sentences = ["🐝 See Doe [1932] 2 K. B. 56 on hives.", "The appeal fails."]
    assert pieces(" ".join(sentences), "blackstone") == sentences

    model = tmp_path / "package" / "en_model" / "en_model-0.0.1"
    model.parent.mkdir(parents=True)
    subprocess.run([PYTHON, "-I", "-c", MAKE_MODEL, model], check=True)
    archive = shutil.make_archive(tmp_path / "model", "gztar", tmp_path, "package")
    setting_up.keep_blackstone_model(tmp_path / archive)
    assert (installation.blackstone_model() / "parser").is_dir()
    # The parser is untrained, so only what the rules fix is certain.
    assert any("K. B." in piece for piece in pieces(" ".join(sentences), "blackstone"))


def test_deepsegment_trains_a_model_and_segments_with_it():
    setting_up.train_deepsegment(gather((x.text for x in corpora.documents()), "en"), "en")
    found = pieces(TRANSCRIPT, "deepsegment")
    assert " ".join(found) == TRANSCRIPT
    assert sum(piece in SPOKEN for piece in found) >= 0.7 * len(SPOKEN)
