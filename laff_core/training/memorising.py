"""Fits the parts that stand beside the network: word weights, neighbours and the match record."""

import numpy as np
import torch
from scipy import sparse

from laff_core.models.arrays import Array, Rows, owners
from laff_core.models.linear import fit_linear
from laff_core.models.names import ABBREVIATED
from laff_core.models.neighbours import index_documents
from laff_core.models.reading import Reading
from laff_core.models.scorer import Memory
from laff_core.models.terms import TermWeights
from laff_core.progress import Listener
from laff_core.training.targets import RIGHT, UNKNOWN, WRONG, Verdicts


def memorise(
    ids: list[str],
    reading: Reading,
    verdicts: Verdicts,
    likeliest: Array,
    width: int,
    listener: Listener,
) -> Memory:
    """`likeliest` holds the labels that the network found hardest to rule out for each document."""
    terms = TermWeights.fit([reading.terms])
    documents = terms.weigh(reading.terms)
    examples = linear_examples(verdicts, likeliest, width)
    linear = fit_linear(documents, examples, len(terms.idf), torch.get_num_threads(), listener)
    index = index_documents(documents, len(terms.idf), verdicts.complete)
    record = _match_record(reading, verdicts, width)
    return Memory(ids, verdicts.accepted(), terms, index, linear, record)


def linear_examples(verdicts: Verdicts, likeliest: Array, width: int) -> Rows:
    """For each label, +1 for its documents and -1 for those that it is known not to fit."""
    rows, slots = np.nonzero(verdicts.states(np.arange(len(likeliest)), likeliest) == WRONG)
    shape = (len(likeliest), width)
    wrong = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, likeliest[rows, slots])), shape
    )
    return Rows.of((verdicts.accepted().matrix(width) - wrong).T)


def _match_record(reading: Reading, verdicts: Verdicts, width: int) -> Array:
    mentions = reading.mentions
    segments = owners(mentions.starts)
    pairs = owners(reading.segment_starts)[segments] * width + mentions.labels
    whole = mentions.kinds <= ABBREVIATED
    columns = []
    for counted in (whole, whole & reading.in_title[segments]):
        documents, labels = np.divmod(np.unique(pairs[counted]), width)
        states = verdicts.states(documents, labels[:, None])[:, 0]
        columns += [
            np.bincount(labels[kept], minlength=width)
            for kept in (states != UNKNOWN, states == RIGHT)
        ]
    return np.stack(columns, axis=1).astype(np.float32)
