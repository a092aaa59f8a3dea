"""Which of a tab's uploaded files have been handed to an import, and which still wait."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from laff_core.frontend import Job


class Submission(NamedTuple):
    """The files that were handed to one import job."""

    files: frozenset[str]
    generation: int


@dataclass
class UploadQueue:
    """One tab's uploaded files, and the imports that they went to.

    Files go by Streamlit's ids. `generation` counts how often the uploaders were emptied.
    """

    generation: int = 0
    # The imports that are on screen, by job.
    submissions: dict[int, Submission] = field(default_factory=dict)
    # Files that were imported before those, or discarded.
    settled: set[str] = field(default_factory=set)
    # Files whose import failed or was cancelled. They wait for a person.
    returned: set[str] = field(default_factory=set)

    def waits(self, file: str) -> bool:
        return file not in self.settled

    def submit(self, job: int, files: Iterable[str], earlier: Sequence[Job]) -> None:
        """Hand files to a job. Its report replaces failures, and those of emptied uploaders."""
        for old in earlier:
            held, generation = self.submissions[old.id]
            if not held or (old.finished and generation < self.generation):
                del self.submissions[old.id]
        self.submissions[job] = Submission(frozenset(files), self.generation)
        self.settled |= self.submissions[job].files

    def take_back(self, jobs: Iterable[Job]) -> None:
        """Let the files of imports that did not succeed wait again."""
        for job in jobs:
            if job.finished and job.state != "done":
                files, generation = self.submissions[job.id]
                self.settled -= files
                self.returned |= files
                self.submissions[job.id] = Submission(frozenset(), generation)
