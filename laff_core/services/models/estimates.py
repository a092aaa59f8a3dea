"""How long a training would take on this hardware."""

import time
from typing import Any

from laff_core.engine import recipes
from laff_core.progress import Listener, Progress, portion
from laff_core.services.models.retraining import settings_for
from laff_core.services.models.service import Models
from laff_core.services.models.snapshot import take_snapshot
from laff_core.store.project_store import ProjectStore


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Time a few steps of a "train" job with these parameters. Nothing is stored."""
    base = Models(store).get() if params["update"] else None
    settings, started = settings_for(params["settings"], base), time.monotonic()
    listener(Progress("Reading the project", 0))
    data = take_snapshot(store).training_set
    reading = time.monotonic() - started
    seconds = reading + recipes.estimate(data, settings, portion(listener, 0.1, 1))
    return {"seconds": round(seconds, 1), "documents": len(data.train)}


def describe_estimate(seconds: float, update: bool, place: str = "this machine") -> str:
    # Only some recipes have a short way to update. The others train afresh.
    subject = "Retraining may need a full training, which takes" if update else "Training will take"
    return f"{subject} {roughly(seconds)} on {place}."


def roughly(seconds: float) -> str:
    """A duration in round words, such as "about 25 minutes"."""
    minutes = round(seconds / 60)
    if minutes < 2:
        return "about a minute" if minutes else "under a minute"
    if minutes < 90:
        return f"about {minutes if minutes < 20 else 5 * round(minutes / 5)} minutes"
    hours = seconds / 3600
    if hours < 48:
        return f"about {round(2 * hours) / 2 if hours < 10 else round(hours):g} hours"
    return f"about {round(hours / 24):,} days"
