"""From a snapshot to a stored model: train, check, compare, and perhaps activate."""

import json
import shutil
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from laff_core.corpus.examples import pick
from laff_core.corpus.writers import replacing
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.errors import InputError, LaffError, NotFoundError
from laff_core.evaluation.metrics import Answer, scores
from laff_core.progress import Listener, Progress, portion, reported
from laff_core.services.models import comparison, increment, preliminary, scoreboard
from laff_core.services.models.info import Comparison, ModelInfo
from laff_core.services.models.live import background
from laff_core.services.models.scoreboard import Rankings
from laff_core.services.models.service import Models
from laff_core.services.models.snapshot import Snapshot, take_snapshot
from laff_core.services.models.stopwatch import Stopwatch
from laff_core.services.models.warming_up import warm_up, warm_up_learner
from laff_core.services.phrases import counted
from laff_core.services.record_fields import SAMPLE, leakage_warnings
from laff_core.store import disk, model_files, models
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.model import Model

# These suit one run, so an update does not take them over from its base.
_PER_RUN = ("epochs", "device")
# The share of a job's progress that a preliminary model takes.
_PRELIMINARY_SHARE = 0.1


def settings_for(given: Mapping[str, Any], base: ModelInfo | None) -> Settings:
    # A preliminary model's were chosen for speed.
    stored = Settings.stored(base.settings).as_dict() if base and not base.preliminary else {}
    inherited = {key: value for key, value in stored.items() if key not in _PER_RUN}
    if given.get("recipe") not in (None, inherited.get("recipe")):
        inherited = {}
    return Settings.parse({**inherited, **given})


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Train a model and store it. An update with nothing new to learn stores none.

    An attempt that follows a crash has the same documents and base model as the first.
    """
    with store.context.folder() as folder:
        if params.get("preliminary") and preliminary.is_worthwhile(store):
            if not Models(store).active():
                _run_preliminary(store, folder, portion(listener, 0, _PRELIMINARY_SHARE))
            listener = portion(listener, _PRELIMINARY_SHARE, 1)
        return _run(store, params, folder, listener)


def _run_preliminary(store: ProjectStore, job_folder: Path, listener: Listener) -> None:
    """Store a preliminary model. Its snapshot, checkpoints and curves are kept from the job's."""
    folder = job_folder / "preliminary"
    folder.mkdir(exist_ok=True)
    own = store.running_in(replace(store.context, scratch=folder))

    def report(progress: Progress) -> None:
        listener(Progress(f"Preliminary model: {progress.stage}", progress.fraction))

    number = _run(own, {}, folder, report, is_preliminary=True)["model"]
    shutil.rmtree(folder, ignore_errors=True)
    listener(Progress("Getting ready for corrections", 1))
    # Only now, while the first suggestions are being read. Someone may have removed it already.
    with suppress(NotFoundError):
        warm_up_learner(Models(store).load(number))


def _run(
    store: ProjectStore,
    params: dict[str, Any],
    job_folder: Path,
    listener: Listener,
    is_preliminary: bool = False,
) -> dict[str, Any]:
    stopwatch = Stopwatch(job_folder)
    listener = stopwatch.watching(listener)
    service = Models(store)
    base = _base(service, job_folder) if params.get("update") else None
    # It has too little to build on.
    base = None if base and base.preliminary else base
    given = params.get("settings", {})
    settings = preliminary.SETTINGS if is_preliminary else settings_for(given, base)
    listener(Progress("Reading the project", 0))
    known = increment.Base.of(store, base, settings) if base else None
    encoder_notes = _fallback_notes(base, settings)
    if known and encoder_notes and not known.inherited and _has_arrived(settings.encoder, listener):
        base = known = None
        encoder_notes = ["It trained from the start, now that the pretrained encoder is here."]
    reading = portion(listener, 0, 0.02)
    snapshot = take_snapshot(store, job_folder / "snapshot", reading, known, is_preliminary)
    if not snapshot.training_set.labels:
        raise InputError(
            "There is nothing to train on. Import a vocabulary or labelled documents first."
        )
    base_model, standing = known.model if known else None, snapshot.training_set.standing
    if base_model and base_model.train_size and not snapshot.trained and not standing:
        raise InputError(
            "This project has no training documents, so an update would forget all that the "
            "model knows. Import the documents that it was trained on first."
        )
    # An automatic update's model is deleted in time, so it must not name one that a person made.
    if base and not params.get("automatic"):
        same = _already_trained(service, base, snapshot, settings, given)
        if same:
            return _conclude_unchanged(store, same, snapshot)
    trainer, training = store.context.trainer or train, portion(listener, 0.02, 0.94)
    model = trainer(snapshot.training_set, settings, training, base_model, store.context)

    # A training from the start has looked for the encoder itself.
    if not base_model or model.lexicon.reader.tokenizer is base_model.lexicon.reader.tokenizer:
        model = replace(model, notes=[*encoder_notes, *model.notes])
    if is_preliminary:
        model = replace(model, notes=[preliminary.note(len(snapshot.trained)), *model.notes])
    if model.corrected_segments:
        model = model.taught(background(store, model))

    listener(Progress("Checking on dev", 0.94))
    with store.read() as db:
        seen = snapshot.leaked.union(models.trained_on(db, base.key) if base else ())
        fitted = models.fitted_to(db, base.key) if base else set()
    check = snapshot.checked.keys() - seen - fitted
    with model.scorer.encoder.running_on(settings.device):
        found = _rankings(model, snapshot, check, portion(listener, 0.94, 0.96))
    answers = _answers(snapshot, found, check)
    compared = _compare_with_active(store, snapshot, model, answers, portion(listener, 0.96, 0.97))
    changes, earlier = compared or (None, None)

    outdone = [] if standing else _outdone(store, len(snapshot.trained), changes)

    listener(Progress("Trying the model", 0.97))
    warm_up(model)

    listener(Progress("Saving the model", 0.98))
    with model_files.draft(store) as folder:
        model.save(folder)
        record = {
            "recipe": settings.recipe,
            "settings": model.settings,
            "base": base and base.number,
            "size": disk.flush(folder),
            "seconds": stopwatch.seconds,
            "documents": len(standing) + len(snapshot.read),
            "last_correction": snapshot.last_correction,
            "scores": scores(answers.values(), snapshot.frequencies),
            "checked": sum(bool(answer.truth) for answer in answers.values()),
            "strategy": found.strategy,
            "rare": found.rare,
            "more": found.more,
            "digest": snapshot.digest or None,
            "comparison": changes and asdict(changes),
        }
        listener(Progress("Saving the model", 0.99))
        cautions = _notes(snapshot, list(answers.values()))
        with store.write() as db:
            project = store.settings(db)
            number = project.last_model + 1
            obstacle = (
                _obstacle(project.active_model if project.pinned else None, changes) or outdone
            )
            notes = [*model.notes, *cautions, *obstacle]
            record |= {"number": number, "notes": notes}
            models.add(
                db, store.id, record, seen.union(snapshot.trained), fitted.union(snapshot.fitted)
            )
            active = project.active_model if obstacle else number
            store.change(db, last_model=number, active_model=active)
            how = f"as an update of model {base.number}" if base else f"by recipe {settings.recipe}"
            outcome = "It did not become active." if obstacle else "It became active."
            message = f"Trained model {number} {how}. {outcome}"
            store.record_event(db, "model", message, model=number)
            result = {"model": number, "activated": not obstacle}
            if not is_preliminary:
                store.conclude(db, result)
            model_files.publish(folder, model_files.model_folder(store, number))
    # Either model may have been removed already.
    with suppress(NotFoundError):
        increment.save_versions(store, number, snapshot.versions)
        scoreboard.save(store, number, found)
        if changes and earlier:
            scoreboard.save(store, changes.against, earlier)
    return result


def _fallback_notes(base: ModelInfo | None, settings: Settings) -> list[str]:
    """The base model's note that it lacks the pretrained encoder which these settings name."""
    from laff_core.engine.encoders.hub import FALLBACK_NOTE

    is_same = base and base.settings.get("encoder") == settings.encoder
    return [x for x in base.notes if x.startswith(FALLBACK_NOTE)] if base and is_same else []


def _has_arrived(encoder: str, listener: Listener) -> bool:
    from laff_core.engine.encoders import hub

    listener(Progress("Looking for the pretrained encoder", 0))
    return hub.is_available(encoder)


def _already_trained(
    service: Models,
    base: ModelInfo,
    snapshot: Snapshot,
    settings: Settings,
    asked: Mapping[str, Any],
) -> ModelInfo | None:
    """The model that this update would only repeat: its base, or an earlier update of that."""
    ignored = {"device"} if "epochs" in asked else set(_PER_RUN)
    wanted = {key: value for key, value in settings.as_dict().items() if key not in ignored}
    # An update that was kept from becoming active counts only while it still would be.
    updates = [
        x
        for x in service.all()
        if x.base == base.number and _obstacle(base.number if base.pinned else None, x.comparison)
    ]
    for info in (base, *updates):
        if info.digest == snapshot.digest and wanted.items() <= info.settings.items():
            return info
    return None


def _conclude_unchanged(store: ProjectStore, info: ModelInfo, snapshot: Snapshot) -> dict[str, Any]:
    result = {"model": info.number, "activated": info.active, "unchanged": True}
    with store.write() as db:
        # Corrections that were undone, or made on held-out documents, are waiting no longer.
        models.mark_learned(db, info.key, snapshot.last_correction)
        store.conclude(db, result)
    return result


def _base(service: Models, job_folder: Path) -> ModelInfo:
    """The model that was active when the job first started."""
    note = job_folder / "base.json"
    if note.exists():
        return service.get(json.loads(note.read_bytes()))
    base = service.get()
    with replacing(note) as file:
        file.write(json.dumps(base.number).encode())
    return base


def _rankings(model: "Model", snapshot: Snapshot, keys: Set[int], listener: Listener) -> Rankings:
    """A model's rankings of those of the check documents."""
    places = {at: text for at, (key, text) in enumerate(snapshot.checked.items()) if key in keys}
    examples = reported(pick(snapshot.check, places), len(places), "Checking on dev", listener)
    texts = zip(places.values(), examples, strict=True)
    return scoreboard.rank(model, texts, snapshot.settings, snapshot.edition)


def _answers(snapshot: Snapshot, found: Rankings, keys: Set[int]) -> dict[int, Answer]:
    return {
        key: found.answer(text, example.labels.accepted)
        for (key, text), example in zip(snapshot.checked.items(), snapshot.check, strict=True)
        if key in keys
    }


def _compare_with_active(
    store: ProjectStore,
    snapshot: Snapshot,
    model: "Model",
    answers: Mapping[int, Answer],
    listener: Listener,
) -> tuple[Comparison, Rankings] | None:
    """The comparison, and the active model's rankings behind it."""
    service = Models(store)
    if (active := service.active()) is None:
        return None
    try:
        older = service.load(active.number)
    except LaffError:
        # An active model that is damaged must not stand in the way of its replacement.
        return None
    with store.read() as db:
        unseen = snapshot.checked.keys() - models.seen(db, active.key)
    stored = scoreboard.load(store, active.number, snapshot.settings, snapshot.edition)
    known = stored.labels if stored else {}
    missing = {key for key in unseen if snapshot.checked[key] not in known}
    found = _rankings(older, snapshot, missing, listener)
    found = found._replace(labels=known | found.labels)
    earlier = _answers(snapshot, found, unseen & answers.keys())

    corrected = comparison.corrected_since(store, snapshot, active.last_correction)
    followed = (
        sum(len(wanted) for _, wanted in corrected),
        comparison.count_followed(older, corrected, snapshot),
        comparison.count_followed(model, corrected, snapshot),
    )
    before, after = list(earlier.values()), [answers[key] for key in earlier]
    frequencies, edition = snapshot.frequencies, snapshot.edition
    return comparison.compare(active.number, before, after, frequencies, edition, followed), found


def _obstacle(pinned: int | None, changes: Comparison | None) -> list[str]:
    """Why the new model does not become active, if it does not."""
    if pinned is not None:
        return [f"It did not become active, because someone had pinned model {pinned}."]
    if changes and changes.verdict == "worse":
        return [
            "It did not become active, because on held-back documents its first five suggestions "
            f"score {-changes.difference:.1f} points below those of model {changes.against}."
        ]
    return []


def _outdone(store: ProjectStore, documents: int, changes: Comparison | None) -> list[str]:
    """Why a model of the few documents here does not replace an imported one, if it does not."""
    service = Models(store)
    if changes is None or changes.verdict == "better":
        return []
    active = service.get(changes.against)
    elsewhere = len(increment.inherited(store, active, service.load(active.number)))
    if elsewhere <= documents:
        return []
    return [
        f"It did not become active, because model {active.number} learned from "
        f"{counted(elsewhere, 'document')} that this project lacks. An update builds on those."
    ]


def _notes(snapshot: Snapshot, answers: Sequence[Answer]) -> list[str]:
    data = snapshot.training_set
    sample = data.train[:: len(data.train) // SAMPLE + 1] if data.fields else ()
    records = [(x.fields, x.labels.accepted) for x in sample]
    notes = leakage_warnings(records, data.fields, snapshot.edition)
    if snapshot.held_out:
        spared = counted(snapshot.held_out, "training document")
        notes.append(
            f"No documents were set aside for checking, so it kept back {spared} for that."
        )
    if snapshot.leaked:
        notes.append(
            f"Its scores leave out {counted(len(snapshot.leaked), 'held-back document')}, "
            "because it learned from near copies of them in the inbox."
        )
    checked = sum(bool(answer.truth) for answer in answers)
    if not checked:
        notes.append("It has no scores for whole documents, as no labelled ones were held back.")
    elif checked < comparison.FEWEST_TO_TELL:
        notes.append(f"It was checked on {counted(checked, 'document')}: too few to tell much.")
    return notes
