"""Fits the parts that stand beside the network: word weights, neighbours and the match record."""

import numpy as np
import torch
from scipy import sparse

from laff_core.engine import spill
from laff_core.engine.arrays import Array, Rows, owners
from laff_core.engine.linear import fit_linear
from laff_core.engine.names import ABBREVIATED
from laff_core.engine.neighbours import index_documents
from laff_core.engine.reading import Reading
from laff_core.engine.scorer import Memory
from laff_core.engine.terms import TermWeights
from laff_core.engine.training.targets import RIGHT, UNKNOWN, WRONG, Verdicts
from laff_core.progress import Listener


def memorise(
    ids: list[str],
    reading: Reading,
    verdicts: Verdicts,
    likeliest: Array,
    width: int,
    listener: Listener,
) -> Memory:
    """`likeliest` holds the labels that the network found hardest to rule out for each document."""
    terms = TermWeights.fit(list(spill.blocks(reading.terms)))
    documents = weigh_all(terms, reading.terms)
    examples = linear_examples(verdicts, likeliest, width)
    linear = fit_linear(documents, examples, len(terms.idf), torch.get_num_threads(), listener)
    index = index_documents(documents, len(terms.idf), verdicts.complete)
    record = _match_record(reading, verdicts, width)
    return Memory(ids, verdicts.accepted(), terms, index, linear, record)


def weigh_all(terms: TermWeights, counts: Rows) -> Rows:
    """The vectors of any number of documents."""
    return spill.stacked(map(terms.weigh, spill.blocks(counts)))


def linear_examples(verdicts: Verdicts, likeliest: Array, width: int) -> Rows:
    """For each label, +1 for its documents and -1 for those that it is known not to fit."""
    accepted, step = verdicts.accepted(), max(spill.BLOCK // max(likeliest.shape[1], 1), 1)

    def by_document(first: int) -> Rows:
        labels = likeliest[first : first + step].astype(np.int64)
        end = first + len(labels)
        rows, slots = np.nonzero(verdicts.states(np.arange(first, end), labels) == WRONG)
        entries = np.ones(len(rows), np.float32), (rows, labels[rows, slots])
        wrong = sparse.csr_array(entries, (len(labels), width))
        return Rows.of(spill.between(accepted, first, end).matrix(width) - wrong)

    return spill.transposed(spill.stacked(map(by_document, range(0, len(likeliest), step))), width)


def _match_record(reading: Reading, verdicts: Verdicts, width: int) -> Array:
    starts, record = reading.segment_starts, np.zeros((width, 4), np.int64)
    # Each segment and each mention is an entry to count.
    for first, end in spill.ranges(starts + reading.mentions.starts[starts], weight=4):
        own = np.arange(starts[first], starts[end])
        mentions = reading.mentions.take(own)
        segments = owners(mentions.starts)
        pairs = (first + owners(starts[first : end + 1]))[segments] * width + mentions.labels
        whole = mentions.kinds <= ABBREVIATED
        for at, counted in enumerate((whole, whole & reading.in_title[own[segments]])):
            documents, labels = np.divmod(np.unique(pairs[counted]), width)
            states = verdicts.states(documents, labels[:, None])[:, 0]
            np.add.at(record[:, 2 * at], labels[states != UNKNOWN], 1)
            np.add.at(record[:, 2 * at + 1], labels[states == RIGHT], 1)
    return record.astype(np.float32)
