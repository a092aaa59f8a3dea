"""A scorer as a description and named arrays, and back again."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from laff_core.corpus.records import Label
from laff_core.engine.arrays import Array, Rows
from laff_core.engine.encoders import hub
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.encoders.static import StaticEncoder
from laff_core.engine.encoders.transformer import Frame, TransformerEncoder
from laff_core.engine.network import SegmentNetwork
from laff_core.engine.scorer import Memory, Scorer
from laff_core.engine.scores import BaseScorer, Seen
from laff_core.engine.terms import TermWeights
from laff_core.research.networks.aplc import AplcNetwork
from laff_core.research.networks.derivation import Derivation, DocumentMapping
from laff_core.research.networks.interaction import InteractionNetwork
from laff_core.research.networks.scorer import PaperScorer

Parts = dict[str, dict[str, Any]]

PAPER_NETWORKS: dict[str, Any] = {"interaction": InteractionNetwork, "aplc": AplcNetwork}
SEARCH_SETTINGS = ("probes", "neighbours", "neighbour_labels")
SEARCH_ARRAYS = ("centres", "points", "rows")


def tensors(arrays: Mapping[str, Array]) -> dict[str, torch.Tensor]:
    """A state dictionary."""
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def scorer_parts(scorer: BaseScorer) -> tuple[dict[str, Any], Parts]:
    """What JSON can hold, and the arrays or tensors of each part."""
    description: dict[str, Any] = {"encoder": scorer.encoder.describe()}
    parts: Parts = {
        "terms": {"buckets": scorer.memory.terms.buckets, "idf": scorer.memory.terms.idf},
        "document_labels": scorer.memory.labels._asdict(),
    }
    if isinstance(scorer, Scorer):
        names = scorer.name_vectors.astype(np.float16)
        return description | {"network": "segments"}, parts | {
            "network": scorer.network.state_dict(),
            "index": scorer.memory.index._asdict(),
            "linear": scorer.memory.linear._asdict(),
            "labels": {"match_record": scorer.memory.match_record, "name_vectors": names},
        }
    assert isinstance(scorer, PaperScorer)
    network = scorer.network
    kind = next(name for name, kind in PAPER_NETWORKS.items() if isinstance(network, kind))
    description |= {"network": kind, "shape": network.shape}
    parts |= {"network": network.state_dict(), "labels": {"directions": scorer.directions}}
    if derivation := scorer.derivation:
        description["derivation"] = {name: getattr(derivation, name) for name in SEARCH_SETTINGS}
        parts["derivation"] = {name: getattr(derivation, name) for name in SEARCH_ARRAYS}
        parts["mapping"] = derivation.mapping.state_dict()
    return description, parts


def assemble_scorer(
    description: Mapping[str, Any], parts: Parts, labels: Sequence[Label], ids: list[str]
) -> BaseScorer:
    """The inverse of `scorer_parts`."""
    weights, by_label = tensors(parts["network"]), parts["labels"]
    encoder = _encoder(description["encoder"], weights)
    seen = ids, Rows(**parts["document_labels"]), TermWeights(**parts["terms"])
    if description["network"] == "segments":
        own = SegmentNetwork(encoder, weights["queries.weight"], weights["biases.weight"][:, 0])
        own.load_state_dict(weights, assign=True)
        index, linear = Rows(**parts["index"]), Rows(**parts["linear"])
        memory = Memory(*seen, index, linear, by_label["match_record"])
        return Scorer(labels, by_label["name_vectors"], own, memory)

    network = PAPER_NETWORKS[description["network"]](encoder, **description["shape"])
    network.load_state_dict(weights, assign=True)
    derivation = None
    if "derivation" in description:
        weights, arrays = tensors(parts["mapping"]), parts["derivation"]
        encoder = _encoder(description["encoder"], weights)
        mapping = DocumentMapping(encoder, arrays["points"].shape[1])
        mapping.load_state_dict(weights, assign=True)
        derivation = Derivation(mapping, **arrays, **description["derivation"])
    return PaperScorer(labels, network, Seen(*seen), by_label["directions"], derivation)


def _encoder(description: Mapping[str, Any], weights: Mapping[str, torch.Tensor]) -> Encoder:
    if description["kind"] == "static":
        return StaticEncoder(weights["encoder.vectors.weight"], weights["encoder.weights"])
    body = hub.untrained_body(description["config"], sum(x.numel() for x in weights.values()))
    return TransformerEncoder(body, Frame(**description["frame"]), description["frozen"])
