"""The BiLSTM that scores each word's tags, and the CRF's transitions between them."""

import torch
from torch import Tensor, nn

from laff_core.segmentation.tagger import counts, crf, repetition_features

# A word's place in its sentence. OUTSIDE is for the edge between two texts.
FIRST, INSIDE, LAST, OUTSIDE = range(4)
EMBEDDING, HIDDEN, CLUES = 64, 96, counts.WIDTH + repetition_features.WIDTH
WORD_DROPOUT = 0.12


class Network(nn.Module):
    """The tagger's BiLSTM-CRF."""

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(rows, EMBEDDING, sparse=True)
        nn.init.normal_(self.embedding.weight, std=0.05)
        self.lstm = nn.LSTM(EMBEDDING + CLUES, HIDDEN, batch_first=True, bidirectional=True)
        self.emit = nn.Sequential(
            nn.Linear(2 * HIDDEN + CLUES, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, OUTSIDE + 1)
        )
        transitions = torch.zeros(OUTSIDE + 1, OUTSIDE + 1)
        transitions[[INSIDE, LAST, LAST, FIRST], [FIRST, INSIDE, LAST, FIRST]] = -8
        self.transitions = nn.Parameter(transitions)

    def forward(self, rows: Tensor, clues: Tensor) -> Tensor:
        """[batch, length, 5] and [batch, length, CLUES] give emissions: [batch, length, tags]."""
        own = rows[..., :1]
        if self.training:
            own = torch.where(torch.rand(own.shape) < WORD_DROPOUT, rows[..., 1:2], own)
        # Looking each row up once keeps the sparse gradient small.
        used, places = torch.cat([own, rows[..., 2:]], -1).unique(return_inverse=True)
        bags = nn.functional.embedding_bag(places.flatten(0, 1), self.embedding(used), mode="sum")
        words = bags.unflatten(0, rows.shape[:2])
        states, _ = self.lstm(torch.cat([words, clues], -1))
        return self.emit(torch.cat([states, clues], -1))

    def loss(self, rows: Tensor, clues: Tensor, tags: Tensor) -> Tensor:
        """The negative log-likelihood of the tags, per word."""
        emissions = self(rows, clues)
        total = crf.log_partition(emissions, self.transitions)
        return (total - crf.path_score(emissions, self.transitions, tags)).sum() / tags.numel()
