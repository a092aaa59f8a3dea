from dataclasses import replace

import numpy as np
import pytest

from laff_core.corpus.examples import TrainingSet
from laff_core.corpus.records import Label, Translation
from laff_core.engine.recipes import train
from tests.trained import OFFLINE, document

LABELS = [
    Label("both", "forest management", translations=(Translation("de", "Wald Pflege"),)),
    Label("one", "forest fire"),
    Label("synonym", "silviculture", synonyms=("forests",)),
    Label("wordless", "?"),
]


@pytest.fixture(scope="module")
def features():
    scorer = train(TrainingSet(LABELS, [], []), OFFLINE).scorer

    def features(*documents):
        batch = scorer.encode(documents)
        scores = scorer.score(batch)
        order = scores.candidates.argsort(1)
        columns = scorer.features(batch, scores).columns
        return {
            name: np.take_along_axis(values, order, 1)
            for name, values in columns.items()
            if name.startswith("names")
        }

    return features


def test_a_name_counts_in_each_segment_that_has_all_its_words(features):
    found = features(document("A forest grows. Forests burn. The forest is old. Management helps."))
    assert np.expm1(found["names: segments"][0]) == pytest.approx([0, 0, 3, 0], abs=1e-5)


def test_an_early_use_counts_more_than_a_late_one(features):
    filler = "Nothing much is said here. " * 20
    found = features(document(f"Forests. {filler}"), document(f"{filler}Forests."))
    assert found["names: earliness"][:, 2] == pytest.approx([1, 1 / 21])


def test_each_document_has_its_own_languages_names(features):
    german = replace(document("Dem Wald hilft Pflege."), language="de")
    found = features(german, replace(german, language="en"))
    assert np.expm1(found["names: segments"][:, 0]) == pytest.approx([1, 0], abs=1e-5)
