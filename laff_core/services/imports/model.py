"""Importing a model from another workspace, with the labels that it needs here."""

import filecmp
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.records import Span
from laff_core.engine.options import PredictOptions
from laff_core.errors import InputError, LaffError
from laff_core.segmentation import SEGMENTERS
from laff_core.segmentation.availability import check_ready
from laff_core.services.models.description import FORMAT, Description, Version
from laff_core.services.models.encoder_names import could_be_path
from laff_core.services.models.service import ModelInfo, Models
from laff_core.services.phrases import counted, dial_positions
from laff_core.services.preferences import change_settings
from laff_core.services.state.edition import Edition
from laff_core.services.vocabulary.matching import LabelMatcher
from laff_core.services.writing.bulk_change import bulk_change
from laff_core.store import disk, documents, model_archive, model_files, models
from laff_core.store.labels import StoredLabel, new_row
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

if TYPE_CHECKING:
    from laff_core.engine.model import Model


def import_model(store: ProjectStore, path: Path, add_labels: bool) -> ModelInfo:
    """Store the model in a file, unless it is here already. It becomes active if no model is."""
    with model_files.draft(store) as folder:
        described = _described(path, model_archive.unpack(path, folder))
        size = disk.flush(folder)
        if identical := _identical_model(store, folder, size):
            return identical
        known, strategies = _validated(path, folder, described)
        with bulk_change(store) as change:
            edition = change.lock_project()
            rows, notes = _labels_for(path, described, known, edition, add_labels)
            change.stage_labels(edition, rows)
            with store.read() as db:
                trained_on, fitted_to = (
                    [header.key for header in documents.by_id(db, store.id, ids).values()]
                    for ids in (described.trained_on, described.fitted_to)
                )
            with change.commit() as db:
                settings = store.settings(db)
                notes += _adopt_settings(store, db, described, edition)
                notes += _adopt_ranking(store, db, described, strategies)
                number = settings.last_model + 1
                origin = (
                    f"It was model {described.number} of the project {described.project[:100]!r}."
                )
                record = described.record.model_dump()
                record.update(number=number, size=size)
                if could_be_path(record["settings"].get("encoder", "auto")):
                    # An update would load it, and a file must not name a path on this server.
                    record["settings"]["encoder"] = "auto"
                    notes.append(
                        "Its encoder was a folder on another machine, so training afresh takes "
                        "the usual one."
                    )
                record |= {"last_correction": 0, "notes": [origin, *notes, *described.record.notes]}
                models.add(db, store.id, record, trained_on, fitted_to)
                store.change(db, last_model=number)
                if settings.active_model is None:
                    store.change(db, active_model=number)
                message = f"Imported model {number}"
                message += f", with {counted(len(rows), 'new label')}." if rows else "."
                message += " It became active." * (settings.active_model is None)
                store.record_event(db, "model", message, model=number)
                store.touch(db)
                model_files.publish(folder, model_files.model_folder(store, number))
    return Models(store).get(number)


def _described(path: Path, data: bytes) -> Description:
    try:
        if Version.model_validate_json(data).format > FORMAT:
            raise InputError(f"{path.name} is from a newer version of LAFF. Upgrade to import it.")
        described = Description.model_validate_json(data)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))[:80] or "its description"
        raise _damaged(path, f"{where} is not valid") from None
    in_use = {term.id for term in described.labels if not term.withdrawn}
    if len({term.id for term in described.labels}) < len(described.labels):
        raise _damaged(path, "two of its labels have one id")
    if any(
        x.successor and (x.successor not in in_use or not x.withdrawn) for x in described.labels
    ):
        raise _damaged(path, "a label is merged into one that it lacks")
    return described


def _identical_model(store: ProjectStore, folder: Path, size: int) -> ModelInfo | None:
    names = [file.name for file in folder.iterdir()]
    for info in Models(store).all():
        other = model_files.model_folder(store, info.number)
        if info.size == size and filecmp.cmpfiles(folder, other, names, False)[0] == names:
            return info
    return None


def _validated(path: Path, folder: Path, described: Description) -> tuple[set[str], Sequence[str]]:
    """Load the model and have it explain a text. Gives its labels and its strategies."""
    from laff_core.engine.model import Model

    try:
        model = Model.load(folder)
        _try_predicting(model, described)
        known = set(model.label_ids)
    except MemoryError:
        raise
    except LaffError as error:
        raise InputError(f"{path.name}: {str(error).replace(str(folder), 'this file')}") from error
    except Exception as error:
        raise _damaged(path, "its weights do not fit its description") from error
    if not known <= {term.id for term in described.labels}:
        raise _damaged(path, "it suggests labels that it does not describe")
    if described.strategy not in (None, *model.strategies):
        raise _damaged(path, "it lacks the strategy that it names")
    return known, model.strategies


def _try_predicting(model: "Model", described: Description) -> None:
    text = " ".join(term.name for term in described.labels[:20]).strip()
    labels = Verdict(frozenset(model.label_ids[:1]), complete=True)
    example = Example("", "", text, [Span("text", 0, len(text))], labels)
    list(model.predict([example], PredictOptions(assign=True)))


def _labels_for(
    path: Path, described: Description, known: set[str], edition: Edition, add: bool
) -> tuple[list[StoredLabel], list[str]]:
    """The labels to add, so that all that the model suggests is here, if only as retired."""
    since, matcher = edition.revision + 1, LabelMatcher(edition.stored.values())
    add = add or not edition.controlled
    heirs = {term.successor for term in described.labels if term.id in known}
    terms = [x for x in described.labels if x.id in known or x.id in heirs or not edition.stored]
    origin = "documents" if edition.stored else "vocabulary"
    rows: list[StoredLabel] = []
    foreign = 0
    for term in (term for term in terms if term.id not in edition.stored):
        row = new_row(term, len(edition.stored) + len(rows), origin, since)
        same = matcher.same_id(term.id)
        heir = same[0] if len(same) == 1 else matcher.find(term.name) or term.successor
        if heir or term.withdrawn or not add:
            # Marked so, it comes into use if a later vocabulary has it.
            row = row._replace(withdrawn=since, successor=heir, deprecated=True)
            foreign += not heir and not term.withdrawn
        rows.append(row)
    if foreign and foreign == sum(not term.withdrawn for term in terms):
        raise InputError(
            f"{path.name} has no label in common with this project's vocabulary. Import it into "
            "a new project, or let the import add its labels (--add-labels)."
        )
    lacking = f"It will not suggest {counted(foreign, 'label')} that this vocabulary lacks."
    return rows, [lacking] if foreign else []


def _adopt_settings(
    store: ProjectStore, db: Database, described: Description, edition: Edition
) -> list[str]:
    """Give an empty project the model's language, fields and segmenter, or note what differs."""
    if not edition.stored and not any(documents.counts(db, store.id).values()):
        change_settings(store, db, language=described.language, learn_fields=described.learn_fields)
        if _available(described.segmenter, described.language):
            change_settings(store, db, segmenter=described.segmenter)
    settings = store.settings(db)
    return [
        f"Its project's {name} was {theirs[:40]!r}, and this one's is {ours!r}."
        for name in ("language", "segmenter")
        if (theirs := getattr(described, name)) != (ours := getattr(settings, name))
    ]


def _adopt_ranking(
    store: ProjectStore, db: Database, described: Description, strategies: Sequence[str]
) -> list[str]:
    """Take on the strategy and dials of a project's first model, or note where they differ."""
    if described.rare is None:
        return []
    settings = store.settings(db)
    if settings.active_model is None:
        # A dial that someone has set here already stands.
        change_settings(
            store,
            db,
            strategy=described.strategy,
            rare=settings.rare or described.rare,
            more=settings.more or described.more,
        )
        settings = store.settings(db)
    theirs, ours = (
        f"strategy {x.strategy if x.strategy in strategies else strategies[0]} "
        f"and {dial_positions(x.rare or 0, x.more)}"
        for x in (described, settings)
    )
    if theirs == ours:
        return []
    return [f"Its project used {theirs}, and this one uses {ours}, so it ranks differently here."]


def _available(segmenter: str, language: str) -> bool:
    try:
        check_ready(segmenter, language)
    except InputError:
        return False
    return segmenter in SEGMENTERS


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path.name} is damaged: {cause}. Export the model again.")
