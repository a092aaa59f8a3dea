"""Writing a model as one file, for another workspace."""

from dataclasses import asdict
from typing import IO

from laff_core.corpus.records import label_from
from laff_core.services.models.description import FORMAT, Description, Record, Term
from laff_core.services.models.predictions import default_strategy
from laff_core.services.models.service import ModelName, Models
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store import documents, model_archive, model_files, models
from laff_core.store.labels import StoredLabel
from laff_core.store.project_store import ProjectStore


def export_model(store: ProjectStore, stream: IO[bytes], model: ModelName) -> None:
    info = Models(store).get(model)
    # A model whose files are damaged should fail here, and not at the other end.
    loaded = Models(store).load(info.number)
    with store.read() as db:
        settings, edition = store.settings(db), current_edition(store, db)
        memorised, fitted = models.trained_on(db, info.key), models.fitted_to(db, info.key)
        ids = {header.key: header.id for header in documents.headers(db, store.id)}
    description = Description(
        format=FORMAT,
        project=store.name,
        number=info.number,
        language=settings.language,
        segmenter=settings.segmenter,
        strategy=default_strategy(settings, loaded),
        rare=settings.rare,
        learn_fields=settings.learn_fields,
        more=settings.more,
        record=Record.model_validate(info, from_attributes=True),
        labels=[_term(row, edition) for row in edition.stored.values()],
        trained_on=[id for key, id in ids.items() if key in memorised],
        fitted_to=[id for key, id in ids.items() if key in fitted],
    )
    folder = model_files.model_folder(store, info.number)
    model_archive.pack(stream, folder, description.encode())


def _term(row: StoredLabel, edition: Edition) -> Term:
    successor = edition.aliases.get(row.id)
    return Term(**asdict(label_from(row)), withdrawn=bool(row.withdrawn), successor=successor)
