"""The most similar training documents, by the heaviest terms of each, and their labels' votes."""

from typing import NamedTuple

import numpy as np

from laff_core.engine import spill
from laff_core.engine.arrays import Array, Rows, best, kernel, look_up, owners, starts_of

KEPT_TERMS = 128
NEIGHBOURS = 30
# Among more documents than this, a term lists only those where it weighs most. A search then
# takes about the same time however many there are.
EXACT_UP_TO, MOST_HOLDERS = 100_000, 2_000
VOTES = ("vote", "close vote", "sharp vote", "nearest with", "nearest without", "first place")


class Nearest(NamedTuple):
    """[documents, NEIGHBOURS] rows of the index, nearest first. Similarity 0 marks no neighbour."""

    rows: Array
    similarities: Array


NOBODY = Nearest(np.zeros((0, 0), np.int64), np.zeros((0, 0), np.float32))


def index_documents(documents: Rows, width: int, voters: Array) -> Rows:
    """For each term, the documents where it is among the heaviest.

    Only `voters` are listed: a neighbour votes against every label that it lacks, so its list
    must be complete.
    """

    def listed(first: int, end: int) -> Rows:
        heaviest = Rows(*_heaviest(spill.between(documents, first, end)))
        return _only(heaviest, voters[first + owners(heaviest.starts)])

    by_document = spill.stacked(listed(*run) for run in spill.ranges(documents.starts))
    index = spill.transposed(by_document, width)
    return spill.stacked((trimmed(x, len(voters)) for x in spill.blocks(index)), spill.MODEL_ROOM)


def trimmed(terms: Rows, size: int) -> Rows:
    """Some rows of an index of `size` documents, with no more holders than they may list."""
    if size <= EXACT_UP_TO:
        return terms
    kept = np.ones(len(terms.columns), bool)
    for term in np.flatnonzero(np.diff(terms.starts) > MOST_HOLDERS):
        low, high = terms.starts[term : term + 2]
        kept[low + np.argsort(-terms.values[low:high], kind="stable")[MOST_HOLDERS:]] = False
    return _only(terms, kept)


def find_nearest(index: Rows, size: int, documents: Rows, skipped: Array) -> Nearest:
    """Each document's neighbours among `size` indexed ones, leaving out its row in `skipped`."""
    queries = Rows(*_heaviest(documents))
    if size <= EXACT_UP_TO:
        return Nearest(*_search(index, size, queries, skipped))
    # Unlike a kernel's, NumPy's zeros cost nothing until they are touched.
    return Nearest(*_search_touched(index, np.zeros(size, np.float32), queries, skipped))


def _only(rows: Rows, kept: Array) -> Rows:
    return Rows(starts_of(kept)[rows.starts], rows.columns[kept], rows.values[kept])


@kernel
def _heaviest(documents: Rows) -> tuple[Array, Array, Array]:
    starts = np.zeros_like(documents.starts)
    columns = np.empty((len(starts) - 1) * KEPT_TERMS, np.int32)
    values = np.empty(len(columns), np.float32)
    for row in range(len(starts) - 1):
        low, size = documents.starts[row], starts[row]
        for at in best(documents.values[low : documents.starts[row + 1]], KEPT_TERMS):
            columns[size], values[size] = documents.columns[low + at], documents.values[low + at]
            size += 1
        kept = values[starts[row] : size]
        kept /= np.sqrt((kept * kept).sum()) + np.float32(1e-12)
        starts[row + 1] = size
    return starts, columns[: starts[-1]], values[: starts[-1]]


@kernel
def _search(index: Rows, size: int, queries: Rows, skipped: Array) -> tuple[Array, Array]:
    rows = np.zeros((len(skipped), NEIGHBOURS), np.int64)
    similarities = np.zeros(rows.shape, np.float32)
    scores = np.zeros(size, np.float32)
    for query in range(len(skipped)):
        scores[:] = 0
        for at in range(queries.starts[query], queries.starts[query + 1]):
            term, weight = queries.columns[at], queries.values[at]
            holders = index.columns[index.starts[term] : index.starts[term + 1]]
            weights = index.values[index.starts[term] : index.starts[term + 1]]
            for entry in range(len(holders)):
                scores[np.uint32(holders[entry])] += weight * weights[entry]
        if skipped[query] >= 0:
            scores[skipped[query]] = 0
        for place, row in enumerate(best(scores, NEIGHBOURS)):
            rows[query, place], similarities[query, place] = row, scores[row]
    return rows, similarities


@kernel
def _search_touched(
    index: Rows, scores: Array, queries: Rows, skipped: Array
) -> tuple[Array, Array]:
    """The same search, looking only at the documents that share a term with the query."""
    rows = np.zeros((len(skipped), NEIGHBOURS), np.int64)
    similarities = np.zeros(rows.shape, np.float32)
    for query in range(len(skipped)):
        room = count = 0
        for term in queries.columns[queries.starts[query] : queries.starts[query + 1]]:
            room += index.starts[term + 1] - index.starts[term]
        touched = np.empty(room, np.uint32)
        for at in range(queries.starts[query], queries.starts[query + 1]):
            term, weight = queries.columns[at], queries.values[at]
            for entry in range(index.starts[term], index.starts[term + 1]):
                row = touched[count] = np.uint32(index.columns[entry])
                count += scores[row] == 0
                scores[row] += weight * index.values[entry]
        if skipped[query] >= 0:
            scores[skipped[query]] = 0
        found = np.empty(count, np.float32)
        for at in range(count):
            found[at], scores[touched[at]] = scores[touched[at]], 0
        for place, top in enumerate(best(found, NEIGHBOURS)):
            rows[query, place], similarities[query, place] = touched[top], found[top]
    return rows, similarities


@kernel
def neighbour_votes(nearest: Nearest, labels: Rows, candidates: Array) -> Array:
    """[documents, candidates, VOTES]: what the neighbours' labels say of each candidate."""
    votes = np.zeros((candidates.shape[0], candidates.shape[1], len(VOTES)), np.float32)
    votes[:, :, 5] = NEIGHBOURS
    for document in range(len(candidates)):
        similarities = nearest.similarities[document]
        relative = similarities / (similarities[0] + 1e-9)
        broad, close, sharp = relative, relative**4, relative**16
        broad, close = broad / (broad.sum() + 1e-9), close / (close.sum() + 1e-9)
        sharp = sharp / (sharp.sum() + 1e-9)
        for slot, label in enumerate(candidates[document]):
            vote = votes[document, slot]
            for place in range(NEIGHBOURS):
                if similarities[place] <= 0:
                    break
                if look_up(labels, nearest.rows[document, place], label):
                    vote[0] += broad[place]
                    vote[1] += close[place]
                    vote[2] += sharp[place]
                    vote[3] = max(vote[3], similarities[place])
                    vote[5] = min(vote[5], place)
                else:
                    vote[4] = max(vote[4], similarities[place])
    return votes


@kernel
def nominations(nearest: Nearest, labels: Rows, width: int) -> tuple[Array, Array, Array]:
    """For each document, logits to add so that its neighbours' labels become candidates."""
    starts = np.zeros(len(nearest.rows) + 1, np.int64)
    columns, values = [np.int32(0)][:0], [np.float32(0)][:0]
    shares = np.zeros(width, np.float32)
    for document in range(len(nearest.rows)):
        weights = nearest.similarities[document] ** 2
        total = weights.sum()
        for place, row in enumerate(nearest.rows[document]):
            if weights[place] > 0:
                for label in labels.columns[labels.starts[row] : labels.starts[row + 1]]:
                    if shares[label] == 0:
                        columns.append(label)
                    shares[label] += weights[place] / total
        for label in columns[starts[document] :]:
            values.append(np.float32(np.log1p(40 * shares[label])))
            shares[label] = 0
        starts[document + 1] = len(columns)
    return starts, np.array(columns, np.int32), np.array(values, np.float32)
