import numpy as np
import pytest
import torch

from laff_core.engine import candidate_search
from laff_core.engine.arrays import Csr, indptr_of, unit
from laff_core.engine.candidate_search import FIRST_RULE, TRAINING_RULE, USUAL_RULE, CandidateSearch
from laff_core.engine.encoders.static import StaticEncoder
from laff_core.engine.mentions import Mentions
from laff_core.engine.segment_network import SegmentNetwork


@pytest.mark.parametrize(("rule", "order"), [(USUAL_RULE, [1, 0, 2]), (FIRST_RULE, [0, 1, 2])])
def test_a_name_that_recurs_passes_a_likelier_one_that_stands_once(rule, order):
    encoder = StaticEncoder(torch.zeros(1, 4), torch.ones(1))
    network = SegmentNetwork(encoder, torch.zeros(3, 4), torch.tensor([1.0, 0, 2]))
    labels = np.array([0, 1, 1, 1, 1], np.int32)
    mentions = Mentions(indptr_of([1] * 5), labels, *np.zeros((6, 5), np.int8))
    search = CandidateSearch(network, np.full(3, 5), rule)
    assert search.find(torch.ones(5, 4), np.array([0, 5]), mentions, 3).tolist() == [order]


@pytest.mark.parametrize(
    ("labels", "once", "searched"),
    [(2_000, 10, 30), (2_000, 50, 2_000), (20_000, 50, 70), (20_000, 150, 20_000)],
)
def test_a_large_vocabulary_is_searched_whole_only_while_many_labels_are_new(
    labels, once, searched
):
    counts = np.zeros(labels, np.int64)
    counts[:20], counts[20 : 20 + once] = 10, 1
    assert len(USUAL_RULE.searched(counts)) == searched


def test_passages_find_what_the_whole_search_does_in_any_batch(monkeypatch):
    # bfloat16 would round the whole search's products, and not those of single segments.
    monkeypatch.setattr(candidate_search, "quick_type", lambda device: torch.float32)
    random, labels = np.random.default_rng(0), candidate_search.FEWEST_FOR_PASSAGES
    queries = torch.from_numpy(unit(random.standard_normal((labels, 256), np.float32)))
    biases = torch.from_numpy(3 * random.standard_normal(labels, np.float32))
    network = SegmentNetwork(StaticEncoder(torch.zeros(1, 256), torch.ones(1)), queries, biases)
    starts = indptr_of([1, 5, 13, 500])
    vectors = torch.from_numpy(unit(random.standard_normal((starts[-1], 256), np.float32)))
    boosts = Csr.marking([[1, 2], [3], [], [4]])

    def find(rule, first=0, end=4, count=64):
        own, some = starts[first : end + 1] - starts[first], vectors[starts[first] : starts[end]]
        mentions = Mentions(indptr_of([0] * len(some)), *np.zeros((7, 0), np.int32))
        search = CandidateSearch(network, np.full(labels, 5), rule)
        return search.find(some, own, mentions, count, boosts.take(np.arange(first, end))).tolist()

    found = find(USUAL_RULE)
    assert found == find(TRAINING_RULE)
    assert found == [find(USUAL_RULE, at, at + 1, 200)[0][:64] for at in range(4)]
