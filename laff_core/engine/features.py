"""Describes each candidate label to the ranker. A feature's name starts with its source."""

from typing import NamedTuple

import numpy as np

from laff_core.engine.arrays import Array, kernel, sigmoid
from laff_core.engine.label_graph import RELATIONS, relations
from laff_core.engine.names import ABBREVIATED, KINDS
from laff_core.engine.neighbours import VOTES, neighbour_votes
from laff_core.engine.scorer import Scorer
from laff_core.engine.scores import CANDIDATES, Scores

BY_SEGMENT = (
    "network: best segment",
    "network: second segment",
    "network: first segment",
    "network: mean segment",
    "network: top share",
    "network: position",
    "network: first places",
    "likeness: best segment",
    "likeness: first segment",
    "likeness: mean segment",
    *(f"names: kind {kind}" for kind in KINDS),
    "names: in title",
    "names: loosely in title",
    "names: first position",
    "names: last position",
    "names: share of segments",
    "names: length",
    "names: preferred",
)


class Features(NamedTuple):
    """Features by name, each [documents, candidates] or broadcastable to that."""

    columns: dict[str, Array]
    # Only this many candidates set the scene, so asking for more changes no label's score.
    usual: int

    def table(self, names: list[str]) -> Array:
        """[documents, candidates, features], with the named features in order."""
        table = np.empty((*self.columns["network: logit"].shape, len(names)), np.float32)
        for at, name in enumerate(names):
            table[:, :, at] = self.columns[name]
        return table


def describe(scorer: Scorer, scores: Scores) -> Features:
    """Every feature of every candidate."""
    candidates, logits, margins = scores.candidates, scores.document_logits, scores.margins
    usual = min(CANDIDATES, scores.ranked)
    votes = neighbour_votes(scores.nearest, scorer.memory.labels, candidates)
    beliefs = (2 * sigmoid(logits) + sigmoid(4 * margins) + votes[:, :, 1])[:, :usual] / 4
    related = relations(scorer.graph, candidates, beliefs)
    by_segment = _by_segment(scores, usual)
    named, right, titled, title_right = np.moveaxis(scorer.memory.match_record[candidates], 2, 0)
    counts = scorer.graph.counts[candidates]
    columns = {
        "network: logit": logits,
        "network: behind best": logits - logits[:, :usual].max(1, keepdims=True),
        "network: rank": _log_rank(logits, usual),
        "network: expected labels": sigmoid(logits[:, :usual]).sum(1, keepdims=True),
        **{name: by_segment[:, :, at] for at, name in enumerate(BY_SEGMENT)},
        "record: precision": (right + 0.3) / (named + 1),
        "record: title precision": (title_right + 0.6) / (titled + 1),
        "record: recall": (right + 0.5) / (counts + 1),
        "record: matches": np.log1p(named),
        "linear: margin": margins,
        "linear: behind best": margins - margins[:, :usual].max(1, keepdims=True),
        "linear: rank": _log_rank(margins, usual),
        **{f"neighbours: {name}": votes[:, :, at] for at, name in enumerate(VOTES)},
        "neighbours: nearest": scores.nearest.similarities[:, :1],
        "neighbours: tenth nearest": scores.nearest.similarities[:, 9:10],
        **{f"graph: {name}": related[:, :, at] for at, name in enumerate(RELATIONS)},
        "graph: expected labels": beliefs.sum(1, keepdims=True),
        "label: documents": np.log1p(counts),
        "label: children": np.log1p(scorer.graph.children[candidates]),
        "label: segments": np.log(np.diff(scores.segment_starts))[:, None],
    }
    return Features(columns, usual)


def _log_rank(values: Array, usual: int) -> Array:
    return np.asarray(np.log1p((values[:, None, :usual] > values[:, :, None]).sum(2)))


@kernel
def _by_segment(scores: Scores, usual: int) -> Array:
    found = np.zeros((*scores.candidates.shape, len(BY_SEGMENT)), np.float32)
    for document in range(len(found)):
        first, end = scores.segment_starts[document], scores.segment_starts[document + 1]
        share = np.float32(1 / (end - first))
        rows = found[document]
        rows[:, 0:2], rows[:, 7], rows[:, 18] = -20, -1, 1
        rows[:, 2], rows[:, 8] = scores.segment_logits[first], scores.likeness[first]
        for segment in range(first, end):
            position = (segment - first) * share
            rows[scores.segment_logits[segment, :usual].argmax(), 6] += share
            for slot in range(len(rows)):
                row, logit = rows[slot], scores.segment_logits[segment, slot]
                row[1] = max(row[1], min(row[0], logit))
                row[0] = max(row[0], logit)
                row[3] += logit * share
                row[4] = max(row[4], scores.attention[segment, slot])
                row[5] += scores.attention[segment, slot] * position
                row[7] = max(row[7], scores.likeness[segment, slot])
                row[9] += scores.likeness[segment, slot] * share
                kind, mention = scores.kinds[segment, slot], scores.places[segment, slot]
                if kind >= 0:
                    row[10 + kind] += 1
                    if scores.in_title[segment]:
                        row[16 if kind <= ABBREVIATED else 17] = 1
                    row[18], row[19] = min(row[18], position), position + share
                    row[20] += share
                    row[21] = max(row[21], min(scores.mentions.lengths[mention], 6))
                    row[22] = max(row[22], scores.mentions.variants[mention] == 0)
        rows[:, 10:16] = np.log1p(rows[:, 10:16])
    return found
