from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from laff_core.corpus.examples import TrainingSet
from laff_core.engine import settings
from laff_core.engine.arrays import unit
from laff_core.engine.encoders import hub, pretrained
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.errors import InputError
from laff_core.progress import ignore
from tests import corpora, tiny_transformers
from tests.trained import document, predict


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LAFF_CACHE", str(tmp_path / "cache"))


def test_an_encoder_in_a_folder_is_distilled_once_and_trains(tmp_path):
    folder = tiny_transformers.write(tmp_path / "encoder", "bert")
    _, vectors = pretrained.distilled(str(folder), ignore)
    assert vectors.shape == (len(tiny_transformers.tokenizer("bert")), tiny_transformers.WIDTH)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)

    stages = []
    data = TrainingSet(corpora.LABELS, corpora.examples(count=5), [])
    model = train(data, Settings(encoder=str(folder)), lambda report: stages.append(report.stage))
    assert not any("encoder" in stage for stage in stages)
    assert predict(document("All about honey."), model).labels[0].id == "honey"


def test_trainings_that_start_together_prepare_an_encoder_once(tmp_path):
    folder, reports = str(tiny_transformers.write(tmp_path / "encoder", "bert")), []
    with ThreadPoolExecutor(3) as pool:
        tables = [x for _, x in pool.map(pretrained.distilled, [folder] * 3, [reports.append] * 3)]
    assert sum(report.stage.startswith("Preparing") for report in reports) == 1
    np.testing.assert_array_equal(tables[0], tables[2])


def test_a_large_tokenizer_has_its_input_embeddings_taken_and_nothing_read(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "MOST_TO_READ", 10)
    folder, stages = str(tiny_transformers.write(tmp_path / "encoder", "bert")), []
    _, vectors = pretrained.distilled(folder, lambda report: stages.append(report.stage))
    assert not any(stage.startswith("Preparing") for stage in stages)
    inputs = unit(hub.load(folder)[1].get_input_embeddings().weight.detach().numpy())
    inputs = unit(inputs - inputs.mean(0))
    np.testing.assert_allclose(vectors @ vectors.T, inputs @ inputs.T, atol=1e-4)


def test_a_named_encoder_that_cannot_load_is_an_error(tmp_path):
    with pytest.raises(InputError, match="encoder=corpus"):
        train(TrainingSet(corpora.LABELS, [], []), Settings(encoder=str(tmp_path)))


def test_without_the_default_encoder_training_goes_on_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "DEFAULT_ENCODER", str(tmp_path))
    model = train(TrainingSet(corpora.LABELS, [], []), Settings(encoder=str(tmp_path)))
    assert "could not be downloaded" in model.notes[0]
