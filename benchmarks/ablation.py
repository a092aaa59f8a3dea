"""What each signal is worth to the ranker: RP@5 on dev, and its change without the signal.

It takes trained workspaces. The ranker is fitted again by cross-validation, and test is not read.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.reporting import run, table
from laff_core import Project
from laff_core.context import NO_JOB
from laff_core.corpus.examples import evenly_spaced
from laff_core.engine.ranker import Features, fit_ranker
from laff_core.engine.recipes.tuning import hold_out
from laff_core.engine.settings import Settings
from laff_core.engine.training.setup import TrainingSetup

FOLDS, RANK = 3, 5
# The sources of features, which are the first words of the columns' names.
LEFT_OUT = {
    "the network": ("network", "likeness"),
    "name matches": ("names", "record"),
    "spelling": ("spelling",),
    "cue phrases": ("cues",),
    "the linear classifier": ("linear",),
    "similar documents": ("neighbours",),
    "hierarchy and co-occurrence": ("graph",),
}


def ablate(workspace: Path, most: int, seeds: int) -> list[str]:
    """A column of the table."""
    project = Project.open(workspace)
    scorer = project.models.load(project.models.get().number).scorer
    dev = [x for x in project.documents.examples(["dev"]) if x.labels.accepted and x.spans]
    project.close()
    dev = [dev[at] for at in evenly_spaced(len(dev), most) if dev[at].labels.complete]
    parts = hold_out(scorer, dev, TrainingSetup(scorer.lexicon, Settings(), NO_JOB))
    names = list(parts[0].features.columns)
    features = np.concatenate([part.features.table(names) for part in parts])
    right = np.concatenate([part.right for part in parts])
    possible = np.minimum([len(x.labels.accepted) for x in dev], RANK)

    def r_precision(without: tuple[str, ...], seed: int) -> float:
        kept = {name: at for at, name in enumerate(names) if name.split(":")[0] not in without}
        folds = np.random.default_rng(seed).permutation(len(dev)) % FOLDS
        logits = np.zeros(right.shape)
        for fold in range(FOLDS):
            unseen = folds == fold
            seen = features[~unseen].take(list(kept.values()), 2)
            ranker = fit_ranker(seen, right[~unseen], list(kept), seed)
            columns = {name: features[unseen, :, at] for name, at in kept.items()}
            logits[unseen] = ranker.logits(Features(columns, right[unseen].shape, right.shape[1]))
        hits = np.take_along_axis(right, np.argsort(-logits)[:, :RANK], 1).sum(1)
        return float(100 * np.mean(hits / possible))

    whole, *others = (
        np.mean([r_precision(without, seed) for seed in range(seeds)])
        for without in ((), *LEFT_OUT.values())
    )
    return [f"{len(dev):,}", f"{whole:.1f}", *(f"{other - whole:+.1f}" for other in others)]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("workspaces", type=Path, nargs="+")
    parser.add_argument("--documents", type=int, default=3_000, help="the most of dev to use")
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args(arguments)
    titles = ["Documents", "RP@5", *(f"… without {title}" for title in LEFT_OUT)]
    columns = [ablate(x, options.documents, options.seeds) for x in options.workspaces]
    rows = [list(row) for row in zip(titles, *columns, strict=True)]
    print(table(["", *(x.name for x in options.workspaces)], rows))


if __name__ == "__main__":
    run(main)
