"""Setting a project up with published data."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from laff_core.jobs.queue import Jobs
from laff_core.roles import allow
from laff_core.samples import demo, eurlex
from laff_core.store.project_store import ProjectStore


class Sample(NamedTuple):
    """A published corpus: its project's name, the kind of job that imports it, and its credit."""

    project: str
    kind: str
    credit: str


DEMO = Sample(demo.PROJECT, demo.KIND, demo.CREDIT)
EURLEX57K = Sample(eurlex.PROJECT, eurlex.KIND, eurlex.CREDIT)
EURLEX57K_FILES = (eurlex.DOCUMENTS, eurlex.CONCEPTS)


class Samples:
    """The published corpora that a project can be set up with."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def started(self) -> list[Sample]:
        """The samples whose import has been queued in this project."""
        jobs = Jobs(self._store)
        return [sample for sample in (DEMO, EURLEX57K) if jobs.recent(sample.kind, limit=1)]

    @allow("admin")
    def set_up(self, sample: Sample, files: Sequence[Path] = ()) -> None:
        """Queue the import and the training. EURLEX57K's own `files` replace its download."""
        if sample == EURLEX57K:
            eurlex.set_up(self._store, files)
        else:
            demo.set_up(self._store)
