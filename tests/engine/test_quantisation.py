import numpy as np
import pytest
from safetensors.numpy import load_file

from laff_core.corpus.examples import TrainingSet
from laff_core.engine.files import WEIGHTS
from laff_core.engine.model import Model
from laff_core.engine.quantisation import dequantise, quantise
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from tests import corpora


@pytest.mark.parametrize("size", [0, 1e-7, 1e-3, 0.0127, 1, 300])
def test_a_table_is_rounded_closely_and_only_once(size):
    table = size * np.random.default_rng(0).standard_normal((500, 32), np.float32)
    rounded = dequantise(*quantise(table))
    assert np.abs(rounded - table).max() <= max(np.abs(table).max() / 250, 1e-4)
    np.testing.assert_array_equal(dequantise(*quantise(rounded)), rounded)


@pytest.mark.parametrize(("nudge", "stored"), [(0, np.int8), (1e-6, np.float32)])
def test_piece_vectors_are_stored_in_bytes_where_that_loses_nothing(tmp_path, nudge, stored):
    data = TrainingSet(corpora.LABELS, corpora.examples(count=2), [])
    model = train(data, Settings(encoder="corpus"))
    table = model.scorer.encoder.vectors.weight
    table += nudge
    model.save(tmp_path)
    assert load_file(tmp_path / WEIGHTS)["network/encoder.vectors.weight"].dtype == stored
    np.testing.assert_array_equal(Model.load(tmp_path).scorer.encoder.vectors.weight, table)
