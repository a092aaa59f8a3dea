"""From a snapshot to a stored model: train, check, compare, and perhaps activate."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from laff_core.corpus.examples import Example, Verdict
from laff_core.curation import comparison
from laff_core.curation.import_report import counted
from laff_core.curation.model_info import Comparison, ModelInfo
from laff_core.curation.models import Models
from laff_core.curation.predictions import keep, rankings
from laff_core.curation.snapshot import Snapshot, take_snapshot
from laff_core.errors import InputError, LaffError
from laff_core.evaluation.metrics import Answer, Frequencies, scores
from laff_core.inference.options import PredictOptions
from laff_core.progress import Listener, Progress, portion
from laff_core.segmentation import segment
from laff_core.store import model_files, models, predictions
from laff_core.store.project_store import ProjectStore
from laff_core.training.recipes import train
from laff_core.training.settings import Settings

if TYPE_CHECKING:
    from laff_core.inference.model import Model

# These suit one run, so an update does not take them over from its base.
_PER_RUN = ("epochs", "device")


def settings_for(given: Mapping[str, Any], base: ModelInfo | None) -> Settings:
    inherited = {k: v for k, v in base.settings.items() if k not in _PER_RUN} if base else {}
    if given.get("recipe") not in (None, inherited.get("recipe")):
        inherited = {}
    return Settings.parse({**inherited, **given})


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    started = time.monotonic()
    catalogue = Models(store)
    base = catalogue.get() if params.get("update") else None
    settings = settings_for(params.get("settings", {}), base)
    listener(Progress("Reading the project", 0))
    snapshot = take_snapshot(store)
    if not snapshot.training_set.labels:
        raise InputError(
            "There is nothing to train on. Import a vocabulary or labelled documents first."
        )
    base_model = catalogue.load(base.number) if base else None
    if base_model and base_model.train_size and not snapshot.training_set.train:
        raise InputError(
            "This project has no training documents, so an update would forget all that the "
            "model knows. Import the documents that it was trained on first."
        )
    model = train(snapshot.training_set, settings, portion(listener, 0.02, 0.94), base=base_model)

    listener(Progress("Checking on dev", 0.94))
    with store.read() as db:
        inherited = models.trained_on(db, base.key) if base else set()
    check = [state for state in snapshot.check if state.header.key not in inherited]
    found = rankings(model, [x.example for x in check], snapshot.settings, snapshot.edition)
    answers = {x.header.key: comparison.answer(x, y) for x, y in zip(check, found, strict=True)}
    changes = _compare_with_active(store, snapshot, model, answers)

    listener(Progress("Trying the model", 0.97))
    _rehearse(model)

    listener(Progress("Saving the model", 0.98))
    with model_files.draft(store) as folder:
        model.save(folder)
        record = {
            "recipe": settings.recipe,
            "settings": model.settings,
            "base": base and base.number,
            "size": model_files.flush(folder),
            "seconds": time.monotonic() - started,
            "documents": len(snapshot.trained),
            "last_correction": snapshot.last_correction,
            "scores": scores(answers.values(), _frequencies(snapshot)),
            "checked": sum(bool(answer.truth) for answer in answers.values()),
            "comparison": changes and asdict(changes),
        }
        listener(Progress("Saving the model", 0.99))
        with store.write() as db:
            project = store.settings(db)
            number = project.last_model + 1
            obstacle = _obstacle(project.active_model if project.pinned else None, changes)
            notes = [*model.notes, *_notes(snapshot, list(answers.values())), *obstacle]
            trained_on = inherited | {state.header.key for state in snapshot.trained}
            models.add(db, store.id, {**record, "number": number, "notes": notes}, trained_on)
            active = project.active_model if obstacle else number
            store.change(db, last_model=number, active_model=active)
            model_files.publish(folder, model_files.model_folder(store, number))
    keep(store, number, [state.header for state in check], found, snapshot.settings)
    return {"model": number, "activated": not obstacle}


def _compare_with_active(
    store: ProjectStore, snapshot: Snapshot, model: "Model", answers: Mapping[int, Answer]
) -> Comparison | None:
    catalogue = Models(store)
    if (rival := catalogue.active()) is None:
        return None
    try:
        older = catalogue.load(rival.number)
    except LaffError:
        # An active model that is damaged must not stand in the way of its replacement.
        return None
    with store.read() as db:
        keys = answers.keys() - models.trained_on(db, rival.key)
        known = {key: row[0] for key, row in predictions.of_model(db, rival.key, keys).items()}
    check = [state for state in snapshot.check if state.header.key in keys]
    missing = [state for state in check if state.header.key not in known]
    found = rankings(older, [x.example for x in missing], snapshot.settings, snapshot.edition)
    known |= {state.header.key: ranking for state, ranking in zip(missing, found, strict=True)}

    taught = comparison.lessons(store, snapshot, rival.last_correction)
    followed = (
        sum(len(wanted) for _, wanted in taught),
        comparison.count_followed(older, taught, snapshot),
        comparison.count_followed(model, taught, snapshot),
    )
    before = [comparison.answer(state, known[state.header.key]) for state in check]
    after = [answers[state.header.key] for state in check]
    frequencies = _frequencies(snapshot)
    return comparison.compare(rival.number, before, after, frequencies, snapshot.edition, followed)


def _rehearse(model: "Model") -> None:
    """Explain one document, as the app will. Code that is compiled on first use is then ready."""
    label = model.lexicon.labels[0]
    spans = segment("", label.name)
    example = Example("", "", label.name, spans, Verdict(frozenset([label.id]), complete=True))
    list(model.predict([example], PredictOptions(assign=True)))


def _frequencies(snapshot: Snapshot) -> Frequencies:
    """Not the model's own counts, since a recipe may know only some of the labels."""
    trained = snapshot.training_set.train
    return Frequencies(Counter(label for x in trained for label in x.labels.accepted), len(trained))


def _obstacle(pinned: int | None, changes: Comparison | None) -> list[str]:
    """Why the new model does not become active, if it does not."""
    if pinned is not None:
        return [f"It did not become active, because model {pinned} was pinned."]
    if changes and changes.verdict == "worse":
        return [
            f"It did not become active, because its {comparison.METRIC} on dev is "
            f"{-changes.difference:.1f} points below that of model {changes.against}."
        ]
    return []


def _notes(snapshot: Snapshot, answers: Sequence[Answer]) -> list[str]:
    notes = []
    if snapshot.held_out:
        spared = counted(snapshot.held_out, "training document")
        notes.append(f"The project has no dev documents, so it held out {spared}.")
    checked = sum(bool(answer.truth) for answer in answers)
    if not checked:
        notes.append("It has no scores, because there are too few dev documents to check it on.")
    elif checked < comparison.FEWEST_TO_TELL:
        notes.append(f"Its scores rest on {counted(checked, 'document')}: too few to tell much.")
    return notes
