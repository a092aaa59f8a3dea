"""The jobs that set a project up with a published corpus."""

from laff_core.jobs.queue import Jobs, Params
from laff_core.services.documents import Documents
from laff_core.services.models.service import Models
from laff_core.store.project_store import ProjectStore


def queue_set_up(store: ProjectStore, kind: str, params: Params) -> None:
    """Queue the import, a job of this `kind`, and the training, unless they are done or running."""
    jobs, is_trained = Jobs(store), any(not model.preliminary for model in Models(store).all())
    if is_trained or jobs.unfinished(kind) or jobs.unfinished("train"):
        return
    if any(Documents(store).counts().values()):
        jobs.train(preliminary=True)
        return
    # It comes first, so that it runs beside the import and does not wait for it.
    if not jobs.unfinished("warm-up"):
        jobs.submit("warm-up")
    jobs.train(after=jobs.submit(kind, params).id, preliminary=True)
