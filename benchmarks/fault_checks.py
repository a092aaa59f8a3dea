"""What must hold after every kill. Each check gives the faults that it finds."""

from collections.abc import Iterator

from sqlalchemy import select

from benchmarks.fault_rig import Rig, wait_for
from laff_core.corpus.examples import Example
from laff_core.engine.options import PredictOptions
from laff_core.segmentation import segment
from laff_core.store import jobs, model_files, models
from laff_core.store.tables import corrections
from laff_core.upkeep.doctor import examine

_ALL = 100_000


def faults(rig: Rig) -> list[str]:
    checks = (_lost_corrections, _unsound_database, _half_imports, _half_models, _failures, _mute)
    return [fault for check in checks for fault in check(rig)]


def _lost_corrections(rig: Rig) -> Iterator[str]:
    acknowledged = set(rig.acknowledged)
    with rig.project.store.read() as db:
        lost = acknowledged - set(db.scalars(select(corrections.c.key)))
    if lost:
        yield f"{len(lost)} acknowledged corrections are missing, such as {min(lost)}."


def _unsound_database(rig: Rig) -> Iterator[str]:
    for finding in examine(rig.project.workspace, machine=False):
        if finding.level == "fault":
            yield f"The doctor's check of {finding.check}: {finding.detail}"


def _half_imports(rig: Rig) -> Iterator[str]:
    by_job = sum(job.result is not None for job in rig.project.jobs.recent("import", _ALL))
    for project, confirmed in ((rig.project, by_job), (rig.other, rig.imported_by_command)):
        files, rest = divmod(project.documents.counts()["test"], len(rig.rows))
        if rest:
            yield f"The project {project.name} shows {rest} documents of an unfinished import."
        if files < confirmed:
            yield f"The project {project.name} has {files} of {confirmed} confirmed imports."


def _half_models(rig: Rig) -> Iterator[str]:
    store = rig.project.store
    with store.read() as db:
        records = models.records(db, store.id)
        made = [job for job in jobs.recent(db, store.id, "train", _ALL) if job.result]
    if len(records) != len(made):
        yield f"{len(made)} trainings made {len(records)} models."
    for record in records:
        folder = model_files.model_folder(store, record["number"])
        if sum(path.stat().st_size for path in folder.glob("*")) != record["size"]:
            yield f"Model {record['number']} does not have the size on record."


def _failures(rig: Rig) -> Iterator[str]:
    """A job that is killed again and again rightly gives up."""
    for job in rig.project.jobs.recent(limit=_ALL):
        if job.state == "failed" and not (job.error or "").startswith("It was interrupted"):
            yield f"Job {job.id} ({job.kind}) failed: {job.error}"
    yield from (f"The server refused {refusal}" for refusal in rig.refusals[:3])


def _mute(rig: Rig) -> Iterator[str]:
    """Through the server, and afresh from the files, since the server may have it in memory."""
    from laff_core.engine.model import Model

    text, number = rig.rows[0]["text"], rig.project.models.get().number
    model = Model.load(model_files.model_folder(rig.project.store, number))
    [found] = model.predict([Example("", "", text, segment("", text))], PredictOptions())
    served = wait_for(
        "the server", lambda: rig.refusals or rig.post("predict", {"text": text}), 0.2
    )
    if not found.labels or (isinstance(served, dict) and not served["labels"]):
        yield f"Model {number} suggests nothing."
