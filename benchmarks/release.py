"""How many documents pass without review, and how often they meet the target.

It takes a trained workspace, and leaves it as it is. Its test documents stand for the inbox, and
the rule is chosen on resamples of the part of dev that no model is fitted to.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.reporting import run, table
from laff_core import InputError, Project
from laff_core.evaluation.risk_control import (
    FEWEST_TO_CALIBRATE,
    THRESHOLDS,
    Frontier,
    Rule,
    Tallies,
)
from laff_core.services.models.held_out import held_out
from laff_core.services.models.predictions import rankings

TOLERANCE = 0.01
HEADER = (
    *("Precision, recall", "Calibration documents", "Passes", "Its precision", "Its recall"),
    *("Resampled: passes", "Meet the target", "Within a point", "In hindsight"),
)


def tallies(project: Project, split: str) -> Tallies:
    held = held_out(project.store, split)
    documents = held.documents.values()
    examples = project.documents.examples(ids=[x.id for x in documents], imported=True)
    found = rankings(project.models.load(), examples, project.settings(), held.edition)
    return Tallies.of(
        (x.quality, x.ranking, y.truth) for x, y in zip(found, documents, strict=True)
    )


def outcome(inbox: Tallies, rule: Rule | None) -> tuple[float, float, float]:
    """The share that a rule releases, with its true precision and recall."""
    if rule is None:
        return 0, np.nan, np.nan
    column = np.searchsorted(THRESHOLDS, rule.least_score)
    out = (inbox.quality >= rule.least_quality) & (inbox.selected[:, column] > 0)
    right = inbox.right[out, column].sum()
    return out.mean(), right / inbox.selected[out, column].sum(), right / inbox.true[out].sum()


def in_hindsight(inbox: Tallies, target: tuple[float, float]) -> float:
    """The greatest share that any rule releases while it truly meets the target."""
    best = inbox.take(np.argsort(-inbox.quality))
    out = best.selected > 0
    right, selected, true = (
        x.cumsum(0) for x in (best.right, best.selected, out * best.true[:, None])
    )
    met = (right >= target[0] * selected) & (right >= target[1] * true)
    return float((out.cumsum(0) * met).max() / len(inbox))


def row(dev: Tallies, inbox: Tallies, target: tuple[float, float], resamples: int) -> list[str]:
    """A resample that releases nothing does not count as meeting the target."""
    draws = np.random.default_rng(0).integers(len(dev), size=(resamples, len(dev)))
    whole, *others = (
        outcome(inbox, Frontier(x, inbox).rule(*target)) for x in (dev, *map(dev.take, draws))
    )
    shares, reached = np.array(others)[:, 0], np.array(others)[:, 1:]
    met = ((reached + slack >= target).all(1).sum() for slack in (0, TOLERANCE))
    return [
        f"{target[0]:g}, {target[1]:g}",
        f"{len(dev):,}",
        *(f"{x:.1%}" for x in whole),
        f"{shares.mean():.1%} ({shares.min():.0%} to {shares.max():.0%})",
        *(f"{count} of {resamples}" for count in met),
        f"{in_hindsight(inbox, target):.0%}",
    ]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument(
        "--target", type=float, nargs=2, action="append", required=True, metavar=("P", "R")
    )
    parser.add_argument("--resamples", type=int, default=20)
    options = parser.parse_args(arguments)
    project = Project.open(options.workspace)
    dev, inbox = tallies(project, "dev"), tallies(project, "test")
    project.close()
    if min(len(dev), len(inbox)) < FEWEST_TO_CALIBRATE:
        raise InputError(f"Dev and test each need {FEWEST_TO_CALIBRATE} held-back documents.")
    print(table(HEADER, [row(dev, inbox, (p, r), options.resamples) for p, r in options.target]))


if __name__ == "__main__":
    run(main)
