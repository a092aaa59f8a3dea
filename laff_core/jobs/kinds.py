"""The kinds of job. A new one is a function and a line here."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from laff_core.errors import InputError
from laff_core.progress import Listener
from laff_core.store.project_store import ProjectStore

Handler = Callable[[ProjectStore, dict[str, Any], Listener], dict[str, Any]]

# A worker runs one job of each lane at a time, so nothing that a page waits for is stuck behind a
# training. Quick jobs run inside the worker. Any other gets a process of its own, which gives its
# memory back, can be stopped at any moment, and takes nothing else with it if it dies.
QUICK = "quick"

# What a job can need, besides a device by name.
CPU, ANY, GPU_PREFERRED = "cpu", "any", "gpu-preferred"


class JobKind(NamedTuple):
    """A kind of job: its handler, and how it is scheduled."""

    # "module:function" of a Handler. It is imported only when the job runs.
    handler: str
    lane: str | Callable[[Mapping[str, Any]], str] = QUICK
    # Whether its project's later jobs wait for it.
    blocks: bool = False
    # What it needs of a worker. See matching.py.
    needs: Callable[[ProjectStore, Mapping[str, Any]], str] | None = None


def _tagging_lane(params: Mapping[str, Any]) -> str:
    return QUICK if params.get("splits") == ["inbox"] else "analysis"


def _training_needs(store: ProjectStore, params: Mapping[str, Any]) -> str:
    from laff_core.services.models.retraining import settings_for
    from laff_core.services.models.service import Models

    base = Models(store).active() if params.get("update") else None
    settings = settings_for(params.get("settings", {}), base)
    if settings.device != "auto":
        return settings.device
    return ANY if settings.quick else GPU_PREFERRED


def _experiment_needs(store: ProjectStore, params: Mapping[str, Any]) -> str:
    device = str(params.get("settings", {}).get("device", "auto"))
    return GPU_PREFERRED if device == "auto" else device


KINDS = {
    "import": JobKind("laff_core.services.imports.service:run_job", blocks=True),
    "tag": JobKind("laff_core.services.models.predictions:run_job", lane=_tagging_lane),
    "calibrate": JobKind("laff_core.services.release.calibration:run_job"),
    "train": JobKind(
        "laff_core.services.models.retraining:run_job", "training", needs=_training_needs
    ),
    "warm-up": JobKind("laff_core.services.models.warming_up:run_job", lane="analysis"),
    "segmenter": JobKind("laff_core.services.segmenting.service:run_job", lane="analysis"),
    "review": JobKind("laff_core.services.curation.review.service:run_job", lane="analysis"),
    "similar": JobKind("laff_core.services.curation.similar.service:run_job", lane="analysis"),
    "map": JobKind("laff_core.services.map.service:run_job", lane="analysis"),
    "report": JobKind("laff_core.services.models.reports:run_job", lane="reports"),
    "estimate": JobKind(
        "laff_core.services.models.estimates:run_job", "estimates", needs=_training_needs
    ),
    "experiment": JobKind(
        "laff_core.research.experiments.service:run_job", "experiments", needs=_experiment_needs
    ),
    "demo": JobKind("laff_core.samples.demo:run_job", blocks=True),
    "eurlex57k": JobKind("laff_core.samples.eurlex:run_job", blocks=True),
    "resegment": JobKind("laff_core.services.segmenting.resegmenting:run_job", blocks=True),
}


def kind_named(name: str) -> JobKind:
    if name not in KINDS:
        raise InputError(f"There is no kind of job called {name!r}. Use: {', '.join(KINDS)}.")
    return KINDS[name]


def handler_of(name: str) -> Handler:
    module, function = kind_named(name).handler.split(":")
    return getattr(import_module(module), function)


def lane_of(name: str, params: Mapping[str, Any]) -> str:
    """The lane of a job. One of an unknown kind goes where it fails soonest."""
    lane = KINDS[name].lane if name in KINDS else QUICK
    return lane if isinstance(lane, str) else lane(params)


def needs_of(store: ProjectStore, name: str, params: Mapping[str, Any]) -> str:
    needs = kind_named(name).needs
    return needs(store, params) if needs else CPU
