"""A linear-chain conditional random field.

A sequence of tags scores the sum of each position's emission for its tag, and of
`transitions[a, b]` wherever tag b follows tag a.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


def path_score(emissions: Tensor, transitions: Tensor, tags: Tensor) -> Tensor:
    """The unnormalised log-probability of each sequence of tags.

    [batch, length, tags], [tags, tags] and [batch, length] give [batch].
    """
    emitted = emissions.gather(2, tags[..., None]).sum((1, 2))
    return emitted + transitions[tags[:, :-1], tags[:, 1:]].sum(1)


def log_partition(emissions: Tensor, transitions: Tensor) -> Tensor:
    """The log of the sum of exp(score) over all sequences of tags: [batch].

    The forward algorithm is a product of matrices in log space. Multiplying neighbours in pairs
    takes log2(length) large steps, which is far quicker than `length` small ones.
    """
    forward = emissions[:, 0]  # [batch, tags]
    steps = transitions + emissions[:, 1:, None, :]  # [batch, length - 1, from, to]
    while steps.shape[1]:
        if steps.shape[1] % 2:
            forward = torch.logsumexp(forward[..., None] + steps[:, 0], dim=1)
            steps = steps[:, 1:]
        else:
            steps = torch.logsumexp(steps[:, 0::2, :, :, None] + steps[:, 1::2, None], dim=3)
    return torch.logsumexp(forward, dim=1)


def decode(emissions: NDArray[np.float32], transitions: NDArray[np.float32]) -> NDArray[np.intp]:
    """The best sequence of tags for [length, tags], by Viterbi. -inf rules a tag out."""
    # Sums grow with the length, and single precision would lose their differences.
    best = emissions.astype(np.float64)
    for position in range(1, len(best)):
        best[position] += (best[position - 1, :, None] + transitions).max(0)
    came_from = (best[:-1, :, None] + transitions).argmax(1).tolist()
    tags = [int(best[-1].argmax())]
    for choices in reversed(came_from):
        tags.append(choices[tags[-1]])
    return np.array(tags[::-1])
