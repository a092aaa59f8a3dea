"""The experiments: what each trains, and which claims it tests. A new one is an entry here."""

from collections.abc import Mapping
from typing import NamedTuple

from laff_core.errors import NotFoundError

# It takes a recipe's place in an arm, but makes no LAFF model.
LABEL_TREE = "label-tree"
DOCUMENT, PLAIN, RERANKED = "document", "plain", "reranked"
SEGMENT_STRATEGIES = ("voting", "probability", "first-label")

_PSP = ("PSP@1", "PSP@3", "PSP@5", "PSP@7")
_P = ("P@1", "P@3", "P@5", "P@7")


class Arm(NamedTuple):
    """One model to train. Arms with equal settings are one run, whatever their experiment."""

    name: str
    settings: Mapping[str, str]


class Side(NamedTuple):
    """One side of a claim: an arm under one strategy."""

    arm: str
    strategy: str = DOCUMENT


class Claim(NamedTuple):
    """A claim that one side scores above the other on each of `metrics`."""

    text: str
    ahead: Side
    behind: Side
    metrics: tuple[str, ...] = _PSP


class Experiment(NamedTuple):
    """A set of arms to train, and the claims that they test.

    `varies` are the settings that tell its arms apart, which a user may not set.
    """

    title: str
    about: str
    arms: tuple[Arm, ...]
    varies: tuple[str, ...]
    claims: tuple[Claim, ...]


def _sentences(name: str, noise: str = "true") -> Arm:
    return Arm(name, {"recipe": "thesis", "loss": "focal", "noise": noise})


def _documents(name: str, loss: str = "focal") -> Arm:
    return Arm(name, {"recipe": "thesis-document", "loss": loss})


def _aplc(name: str, clusters: int, **more: str) -> Arm:
    return Arm(name, {"recipe": "aplc", "clusters": str(clusters), **more})


def _strategy_claim(ahead: str, behind: str, ranks: str, metrics: tuple[str, ...]) -> Claim:
    text = f"{ahead} beats {behind} {ranks}"
    return Claim(text, Side("with NOISE", ahead), Side("with NOISE", behind), metrics)


_FURTHER_LOSSES = ("class-balanced", "distribution-balanced")
_SENTENCES, _DOCUMENTS, _TREE = "sentence level", "document level", "label tree"

EXPERIMENTS = {
    "focal-loss": Experiment(
        "Focal loss against cross-entropy",
        "Section 5.2 of the thesis: its network on whole documents, trained with each loss.",
        (_documents("cross-entropy", "bce"), _documents("focal")),
        ("loss",),
        (Claim("focal beats cross-entropy", Side("focal"), Side("cross-entropy")),),
    ),
    "other-losses": Experiment(
        "Two further losses",
        "The losses that the thesis names as future work, beside its focal loss, on whole "
        "documents.",
        (_documents("focal"), *(_documents(loss, loss) for loss in _FURTHER_LOSSES)),
        ("loss",),
        tuple(Claim(f"{loss} beats focal", Side(loss), Side("focal")) for loss in _FURTHER_LOSSES),
    ),
    "noise": Experiment(
        "With and without NOISE",
        "Section 5.3.2 of the thesis: whether learning which segments support no label helps.",
        (_sentences("with NOISE"), _sentences("without NOISE", noise="false")),
        ("noise",),
        tuple(
            Claim(f"NOISE helps {name}", Side("with NOISE", name), Side("without NOISE", name))
            for name in SEGMENT_STRATEGIES
        ),
    ),
    "strategies": Experiment(
        "The three strategies",
        "Section 5.3.2 of the thesis: three ways from one model's segment predictions to a "
        "document's labels. The claims are its findings on EURLEX57K. On Medline, it found "
        "first-label best at nearly every rank.",
        (_sentences("with NOISE"),),
        ("noise",),
        (
            _strategy_claim("first-label", "voting", "at rank 1", _PSP[:1]),
            _strategy_claim("first-label", "probability", "at rank 1", _PSP[:1]),
            _strategy_claim("voting", "probability", "from rank 3", _PSP[1:]),
            _strategy_claim("voting", "first-label", "from rank 3", _PSP[1:]),
        ),
    ),
    "sentence-level": Experiment(
        "Sentence against document level",
        "Section 5.3.2 of the thesis: the same network, trained on segments and on whole "
        "documents.",
        (_sentences(_SENTENCES), _documents(_DOCUMENTS)),
        ("noise",),
        (
            *(
                Claim(f"{name} beats {_DOCUMENTS} at rank 1", *sides, _PSP[:1])
                for name in SEGMENT_STRATEGIES
                for sides in [(Side(_SENTENCES, name), Side(_DOCUMENTS))]
            ),
            *(
                Claim(f"{_DOCUMENTS} beats {name} from rank 3", *sides, _PSP[1:])
                for name in SEGMENT_STRATEGIES
                for sides in [(Side(_DOCUMENTS), Side(_SENTENCES, name))]
            ),
        ),
    ),
    "pfastrexml": Experiment(
        "Against a stand-in for PfastreXML",
        "Section 5.1 of the thesis. PfastreXML itself is not run. Its stand-in is napkinXC's "
        "probabilistic label tree on TF-IDF features, reranked by inverse propensity.",
        (_documents(_DOCUMENTS), Arm(_TREE, {"recipe": LABEL_TREE})),
        (),
        (Claim("the reranked tree beats document level", Side(_TREE, RERANKED), Side(_DOCUMENTS)),),
    ),
    "aplc-clusters": Experiment(
        "APLC: the number of clusters",
        "Labels are divided by frequency into clusters of equal size, the head included. More "
        "clusters need fewer parameters.",
        tuple(_aplc(f"{count} clusters", count) for count in range(2, 7)),
        ("clusters", "proportions"),
        (Claim("2 clusters beat 6", Side("2 clusters"), Side("6 clusters"), _P),),
    ),
    "aplc-proportions": Experiment(
        "APLC: the clusters' proportions",
        "The paper's three divisions of the labels into a head and two tail clusters.",
        (
            _aplc("large head", 3, proportions="0.7,0.2,0.1"),
            _aplc("equal thirds", 3),
            _aplc("small head", 3, proportions="0.1,0.2,0.7"),
        ),
        ("clusters", "proportions"),
        (Claim("a large head beats a small one", Side("large head"), Side("small head"), _P),),
    ),
}


def experiment_named(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise NotFoundError(f"There is no experiment {name!r}. Use: {', '.join(EXPERIMENTS)}.")
    return EXPERIMENTS[name]
