from itertools import pairwise, product

import numpy as np
import pytest
import torch

from laff_core.segmentation.tagger import crf


def case(length, tags=3):
    """Random scores, and the score of every sequence of tags, added up one term at a time."""
    random = np.random.default_rng(length)
    emissions, transitions = random.normal(0, 2, (length, tags)), random.normal(0, 2, (tags, tags))
    scores = {
        path: sum(emissions[place, tag] for place, tag in enumerate(path))
        + sum(transitions[a, b] for a, b in pairwise(path))
        for path in product(range(tags), repeat=length)
    }
    return emissions, transitions, scores


@pytest.mark.parametrize("length", range(1, 9))
def test_scores_the_partition_and_its_gradient_match_brute_force(length):
    emissions, transitions, scores = case(length)
    total = np.log(np.exp(list(scores.values())).sum())
    batch = torch.tensor(np.stack([emissions, emissions + 1]), requires_grad=True)
    found = crf.log_partition(batch, torch.tensor(transitions))
    assert found.tolist() == pytest.approx([total, total + length])

    found[0].backward()
    marginals = np.zeros_like(emissions)
    for path, score in scores.items():
        marginals[range(length), path] += np.exp(score - total)
    assert batch.grad[0].numpy() == pytest.approx(marginals)

    copies = torch.tensor(emissions).expand(len(scores), -1, -1)
    each = crf.path_score(copies, torch.tensor(transitions), torch.tensor(list(scores)))
    assert each.tolist() == pytest.approx(list(scores.values()))


@pytest.mark.parametrize("length", range(1, 9))
def test_decoding_matches_brute_force_also_with_a_tag_ruled_out(length):
    emissions, transitions, scores = case(length)
    best = max(scores, key=scores.get)
    assert tuple(crf.decode(emissions, transitions)) == best

    middle = length // 2
    emissions[middle, best[middle]] = -np.inf
    allowed = [path for path in scores if path[middle] != best[middle]]
    assert tuple(crf.decode(emissions, transitions)) == max(allowed, key=scores.get)
