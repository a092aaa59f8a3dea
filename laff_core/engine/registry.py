"""The engine's recipes and signals, by name. Listing them imports nothing heavy.

Models store these names, so none may change.
"""

from typing import Literal, NamedTuple

# The signals of the default recipe, as "module:Class", in the order in which they fit and score.
# The first is the network, which picks the candidates.
SIGNALS = {
    "network": "laff_core.engine.signals.network:NetworkSignal",
    "names": "laff_core.engine.signals.names:NamesSignal",
    "linear": "laff_core.engine.signals.linear:LinearSignal",
    "neighbours": "laff_core.engine.signals.neighbours:NeighboursSignal",
    "graph": "laff_core.engine.signals.graph:GraphSignal",
    "cues": "laff_core.engine.signals.cues:CuesSignal",
    "spelling": "laff_core.engine.signals.spelling:SpellingSignal",
    "fields": "laff_core.engine.signals.fields:FieldsSignal",
}
# Those of a preliminary model. The others take long to compile, and gain little from a sample.
PRELIMINARY_SIGNALS = ("network", "names", "neighbours")
# What other recipes have in the network's place.
OTHER_NETWORKS = {
    "interaction": "laff_core.research.networks.signal:PaperSignal",
    "aplc": "laff_core.research.networks.signal:PaperSignal",
}

COMMON = ("epochs", "encoder", "encoding", "loss", "gamma", "batch", "window", "encoder_rate")
COMMON_LAST = ("seed", "device")
GRAPH = ("branches", "label_width")
DERIVING = ("noise", "clusters", "probes", "neighbours", "neighbour_labels")
APLC_RATES = ("hidden_rate", "output_rate", "warm_up")
APLC = ("clusters", "proportions", "divisor", "hidden_width", *APLC_RATES)


class Recipe(NamedTuple):
    """A way to train. `module` has `train` and `dry_run`, as recipes/default.py does."""

    summary: str
    module: str
    own: tuple[str, ...] = ()  # The settings that it takes beside the common ones.
    loss: str = "bce"
    # Whether it fine-tunes an encoder that the user names, and whether it does so by default.
    fine_tunes: Literal["never", "when named", "always"] = "when named"
    # What it fine-tunes by default for English on a GPU, if not the usual encoder.
    gpu_encoder: str | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        """The settings that it takes."""
        return (*COMMON, *self.own, *COMMON_LAST)


RECIPES = {
    "fast": Recipe(
        "Segment attention, name matches and similar documents. Trains in minutes on a laptop.",
        "laff_core.engine.recipes.default",
        fine_tunes="never",
    ),
    "transformer": Recipe(
        "The same model on a fine-tuned transformer. A large corpus needs a GPU.",
        "laff_core.engine.recipes.default",
        fine_tunes="always",
    ),
    "thesis": Recipe(
        "The thesis's method: derive each segment's labels, learn those, and let segments vote.",
        "laff_core.research.recipes.thesis",
        (*GRAPH, *DERIVING),
        loss="focal",
    ),
    "thesis-document": Recipe(
        "The thesis's network, trained on whole documents.",
        "laff_core.research.recipes.thesis",
        GRAPH,
        loss="focal",
    ),
    "aplc": Recipe(
        "APLC-XLNet: whole documents, and labels in clusters by frequency.",
        "laff_core.research.recipes.aplc",
        APLC,
        gpu_encoder="xlnet/xlnet-base-cased",
    ),
}
