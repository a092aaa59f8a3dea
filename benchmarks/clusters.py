"""APLC's output layer against a flat one: parameters, and the time of a training step.

The labels are those of the corpus's training split. The encoder is left out, since it is the same
for both, and the layers take turns so that they meet the same load.
"""

import statistics
import time
from collections import Counter

import torch

from benchmarks.corpus_folder import require
from benchmarks.reporting import corpus_parser, run, table
from laff_core.corpus.readers import read_documents
from laff_core.engine.losses import build_loss
from laff_core.research.networks.aplc import LabelClusters
from laff_core.research.recipes.aplc import cluster_sizes

WIDTH, DIVISOR = 768, 2
LAYERS = {
    "Flat": [1.0],
    "2 equal clusters": [1 / 2] * 2,
    "4 equal clusters": [1 / 4] * 4,
    "0.1, 0.2, 0.7": [0.1, 0.2, 0.7],
}


def main(arguments: list[str] | None = None) -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--steps", type=int, default=40)
    options = parser.parse_args(arguments)
    lists = [x.labels or () for x in read_documents(require(options.corpus, "train.jsonl"))]
    uses = Counter(label for labels in lists for label in labels).most_common()
    numbers = {label: number for number, (label, _) in enumerate(uses)}
    layers = {
        name: LabelClusters(WIDTH, cluster_sizes(len(uses), shares), DIVISOR)
        for name, shares in LAYERS.items()
    }
    optimisers = {name: torch.optim.AdamW(x.parameters(), fused=True) for name, x in layers.items()}
    loss = build_loss("bce", torch.zeros(0), len(lists))
    times: dict[str, list[float]] = {name: [] for name in layers}
    torch.manual_seed(0)
    for _ in range(options.steps):
        right = torch.zeros(options.batch, len(uses), dtype=torch.bool)
        for row, document in enumerate(torch.randint(len(lists), (options.batch,))):
            right[row, [numbers[label] for label in lists[document]]] = True
        hidden, known = torch.randn(len(right), WIDTH).tanh().requires_grad_(), right | True
        for name, layer in layers.items():
            started = time.perf_counter()
            torch.autograd.backward(layer.loss(hidden, right, known, loss).sum())
            optimisers[name].step()
            optimisers[name].zero_grad()
            times[name].append(1000 * (time.perf_counter() - started))

    steps = {name: statistics.median(found) for name, found in times.items()}
    rows = [
        [
            name,
            f"{sum(weight.numel() for weight in layer.parameters()):,}",
            f"{steps[name]:.1f} ({steps[name] / steps['Flat']:.2f}×)",
        ]
        for name, layer in layers.items()
    ]
    print(table([f"{len(uses):,} labels", "Parameters", "Step, ms"], rows))


if __name__ == "__main__":
    run(main)
