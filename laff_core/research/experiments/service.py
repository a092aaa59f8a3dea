"""Running experiments and reading their results. No run becomes one of the project's models."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from laff_core.errors import InputError
from laff_core.progress import Listener, Progress
from laff_core.research.experiments import data, files, label_tree, running
from laff_core.research.experiments.catalogue import EXPERIMENTS, LABEL_TREE
from laff_core.research.experiments.plan import Run, Setup, fingerprint, keys_of, runs_of
from laff_core.research.experiments.records import Record, Records
from laff_core.research.experiments.results import Result, ResultRow, result_of
from laff_core.roles import allow
from laff_core.store.project_store import ProjectStore
from laff_core.store.tables import now


class Experiments:
    """The service that plans experiments and reads their results.

    An "experiment" job makes the runs. Its parameters are those of a Setup.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._records = Records(store)

    @allow("viewer")
    def setting_keys(self, experiment: str) -> list[str]:
        """The settings that a user may give the experiment."""
        return keys_of(experiment)

    @allow("viewer")
    def remaining(self, setup: Setup) -> list[str]:
        """The arms that running it would train. Raises whatever would keep it from starting."""
        return [run.arm for run in _remaining(self._records, _runs(self._store, setup))]

    @allow("viewer")
    def results(self, experiment: str | None = None) -> list[Result]:
        """The result of every setup that has been started, the latest first."""
        names = [experiment] if experiment else EXPERIMENTS
        records = [x for x in self._records.setups() if x["setup"]["experiment"] in names]
        return sorted(map(self._result, records), key=lambda x: x.started, reverse=True)

    @allow("viewer")
    def result(self, setup: Setup) -> Result | None:
        for record in self._records.setups():
            if _key(Setup(**record["setup"])) == _key(setup):
                return self._result(record)
        return None

    @allow("viewer")
    def export(self, result: Result, published: Sequence[ResultRow], suffix: str) -> bytes:
        """A result as a file, in one of `files.FORMATS`."""
        return files.content(result, published, suffix)

    def discard(self, setup: Setup) -> None:
        """Delete its runs on today's data, also for the experiments that share them."""
        self._records.remove_runs([run.key for run in _runs(self._store, setup)])

    @allow("admin")
    def remove(self, setup: Setup) -> None:
        """Delete its results, except for the runs that another setup shares."""
        self._records.remove_setup(_key(setup))
        self._records.remove_unused_runs()

    def _result(self, record: Record) -> Result:
        setup = Setup(**record["setup"])
        try:
            stale = data.select(self._store, setup.documents, setup.split).digest != record["data"]
        except InputError:
            stale = True
        runs = {arm: self._records.result(key) for arm, key in record["runs"].items()}
        return result_of(record, runs, stale)


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    setup, records = Setup(**params), Records(store)
    listener(Progress("Reading the project", 0))
    selection = data.select(store, setup.documents, setup.split)
    runs = runs_of(setup, selection.digest)
    remaining = _remaining(records, runs)
    record = {
        "setup": setup.as_dict(),
        "data": selection.digest,
        "scope": list(selection.scope),
        "started": now().isoformat(),
        "runs": {run.arm: run.key for run in runs},
    }
    records.save_setup(_key(setup), record)
    records.remove_unused_runs()
    loaded = cache(partial(data.load, store, selection))
    made = []
    for place, run in enumerate(remaining):
        watcher = partial(_report, listener, run.arm, place, len(remaining))
        with records.holding(run.key, watcher):
            if records.result(run.key) is None:
                running.make(records, run, loaded(), store.context, watcher)
                made.append(run.arm)
    return {"made": made, "reused": [run.arm for run in runs if run.arm not in made]}


def _report(listener: Listener, arm: str, place: int, count: int, progress: Progress) -> None:
    """Curves are left out, as those of several runs would be drawn as one."""
    stage = f"Run {place + 1} of {count} ({arm}): {progress.stage}"
    listener(Progress(stage, (place + progress.fraction) / count))


def _runs(store: ProjectStore, setup: Setup) -> list[Run]:
    return runs_of(setup, data.select(store, setup.documents, setup.split).digest)


def _remaining(records: Records, runs: Sequence[Run]) -> list[Run]:
    remaining = [run for run in runs if records.result(run.key) is None]
    if any(run.settings["recipe"] == LABEL_TREE for run in remaining):
        label_tree.require()
    return remaining


def _key(setup: Setup) -> str:
    settings = {key: str(value) for key, value in setup.settings.items()}
    return fingerprint(setup.as_dict() | {"settings": settings})
