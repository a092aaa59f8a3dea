"""Downloads that fail, from a hub on loopback."""

import pytest

from laff_core import Edit
from laff_core.engine.encoders import hub
from laff_core.errors import InputError
from tests import model_hub, tiny_transformers


@pytest.fixture
def mock_hub(tmp_path, monkeypatch):
    folder = tiny_transformers.write(tmp_path / "encoder", "bert")
    with model_hub.serving(folder, tmp_path / "cache", monkeypatch) as mock_hub:
        yield mock_hub


@pytest.mark.parametrize(
    ("refusal", "message"),
    [
        ("gated", "is gated.*HF_TOKEN"),
        ("unknown", "no such one.*HF_TOKEN"),
        ("blocked", r"out of reach \(.*403.*HTTPS_PROXY"),
    ],
)
def test_a_failed_download_names_its_cause(mock_hub, refusal, message):
    mock_hub.refusal = refusal
    with pytest.raises(InputError, match=message):
        hub.load("library/encoder")


def test_a_project_does_without_its_encoder_only_until_that_can_be_had(
    mock_hub, corpus_project, dummy_recipe
):
    def retrain():
        corpus_project.train(update=True)
        return corpus_project.models.all()[0]

    mock_hub.refusal = "blocked"
    corpus_project.train()
    [note] = [x for x in corpus_project.models.get(1).notes if "could not be downloaded" in x]
    assert "403" in note

    corpus_project.corrections.record([Edit("add", "train-1", None, ["saffron"])])
    update = retrain()
    assert (update.number, update.base, update.notes[0]) == (2, 1, note)

    # Nothing has been corrected since, and yet there is something to gain.
    mock_hub.refusal = None
    mended = retrain()
    assert (mended.number, mended.base) == (3, None)
    assert "now that the pretrained encoder is here" in mended.notes[0]
    assert note not in mended.notes
    assert corpus_project.models.load(3).scorer.encoder.width == tiny_transformers.WIDTH
