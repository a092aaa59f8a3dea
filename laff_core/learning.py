"""Learning from finished indexing, with no person there to press Retrain."""

from collections.abc import Sequence
from contextlib import suppress

from laff_core.errors import InputError
from laff_core.jobs.queue import Job, Jobs
from laff_core.roles import allow
from laff_core.services.curation import feedback
from laff_core.services.curation.corrections.service import Corrections
from laff_core.services.curation.feedback import Indexed
from laff_core.services.models.service import Models
from laff_core.store.project_store import ProjectStore

__all__ = ["Indexed", "Learning"]

# A catalogue may send every record that it saves, and a model for each would fill the disk.
KEPT_UPDATES = 3
_RECENT_JOBS = 100


class Learning:
    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._jobs, self._models = Jobs(store), Models(store)

    @allow("curator")
    def learn(self, items: Sequence[Indexed], user: str, update: bool = True) -> Job | None:
        """Store the lists as confirmed, and give the update that will learn them, if one will."""
        stored = feedback.record(self._store, items, user)
        if not (update and stored and self._updates_itself()):
            return None
        self._remove_old_updates()
        return self._jobs.submit("train", {"settings": {}, "update": True, "automatic": True})

    def _updates_itself(self) -> bool:
        """No update would replace a pinned model, and slow recipes are for a person to start."""
        from laff_core.services.models.retraining import settings_for

        active = self._models.active()
        if active is None or active.pinned or not settings_for({}, active).quick:
            return False
        return Corrections(self._store).unlearned() > 0

    def _remove_old_updates(self) -> None:
        made = [
            job.result["model"]
            for job in self._jobs.recent("train", _RECENT_JOBS)
            if job.params.get("automatic") and job.result
        ]
        for number in {x.number for x in self._models.all()}.intersection(made[KEPT_UPDATES - 1 :]):
            # It stays while it is active, or a job needs it.
            with suppress(InputError):
                self._models.remove(number)
