"""Queries on stored suggestions. They are a cache: any row can be computed again."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ScalarSelect, Select, bindparam, delete, exists, func, insert, select, update

from laff_core.evaluation.rankings import Ranking
from laff_core.store.paging import batches
from laff_core.store.releases import RELEASED
from laff_core.store.tables import documents, models, predictions, published
from laff_core.store.workspace import Database


class Tagged(NamedTuple):
    """A ranking, its numbers of missed and extra labels, and its expected quality."""

    labels: Ranking
    missed: int
    extra: int
    # None if release 0.1 stored it.
    quality: float | None


_row = predictions.c
_OF_DOCUMENTS = select(_row.model_key, _row.document_key, _row.labels).where(
    _row.document_key.in_(bindparam("keys", expanding=True))
)
_ONE = (_row.model_key == bindparam("model"), _row.document_key == bindparam("document"))
_RECOUNT = update(predictions).where(*_ONE)


def save(db: Database, model_key: int, rows: Mapping[int, Tagged]) -> None:
    for batch in batches(rows):
        forget(db, model_key, batch)
        values = [
            {**rows[key]._asdict(), "document_key": key, "labels": list(rows[key].labels)}
            for key in batch
        ]
        db.execute(insert(predictions).values(model_key=model_key), values)


def of_model(db: Database, model_key: int | None, keys: Iterable[int]) -> dict[int, Tagged]:
    query = select(_row.document_key, *(_row[name] for name in Tagged._fields))
    return {
        key: Tagged(*columns)
        for batch in batches(keys)
        for key, *columns in db.execute(
            query.where(_row.model_key == model_key, _row.document_key.in_(batch))
        )
    }


def of_documents(db: Database, keys: Sequence[int]) -> list[tuple[int, int, Ranking]]:
    """Model key, document key and ranking, for every model that has tagged these documents."""
    rows = db.execute(_OF_DOCUMENTS, {"keys": keys})
    return [(model, document, ranking) for model, document, ranking in rows]


def recount(db: Database, rows: Sequence[tuple[int, int, int, int]]) -> None:
    """Set the missed and extra counts of each model key and document key."""
    if rows:
        names = ("model", "document", "missed", "extra")
        db.execute(_RECOUNT, [dict(zip(names, row, strict=True)) for row in rows])


def quality_of(model_key: int | None) -> ScalarSelect[float]:
    """The expected quality of a row of `documents`, which is null until it is tagged."""
    own = (_row.model_key == model_key, _row.document_key == documents.c.key)
    return select(_row.quality).where(*own).scalar_subquery()


def _untagged(project: int, model_key: int, splits: Sequence[str]) -> Select[int]:
    # The Inbox sorts and filters by the expected quality, which release 0.1 did not store.
    is_whole = (documents.c.split != "inbox") | _row.quality.is_not(None)
    query = select(documents.c.key).where(
        documents.c.project_id == project,
        published(project),
        documents.c.trashed_at.is_(None),
        ~RELEASED,
        ~exists().where(
            _row.model_key == model_key, _row.document_key == documents.c.key, is_whole
        ),
    )
    return query.where(documents.c.split.in_(splits)) if splits else query


def untagged(db: Database, project: int, model_key: int, splits: Sequence[str]) -> list[int]:
    return sorted(db.scalars(_untagged(project, model_key, splits)))


def count_untagged(db: Database, project: int, model_key: int, splits: Sequence[str]) -> int:
    query = _untagged(project, model_key, splits).with_only_columns(func.count(documents.c.key))
    return db.scalar(query) or 0


def tagged(db: Database, project: int) -> Sequence[int]:
    """The keys of the documents that any model has tagged."""
    query = select(_row.document_key).where(_row.model_key.in_(_models_of(project)))
    return array("q", db.scalars(query.distinct()))


def _models_of(project: int) -> Select[int]:
    return select(models.c.key).where(models.c.project_id == project)


def forget(db: Database, model_key: int, keys: Iterable[int]) -> None:
    for batch in batches(keys):
        theirs = (_row.model_key == model_key, _row.document_key.in_(batch))
        db.execute(delete(predictions).where(*theirs))


def forget_documents(db: Database, keys: Iterable[int]) -> None:
    for batch in batches(keys):
        db.execute(delete(predictions).where(_row.document_key.in_(batch)))


def forget_project(db: Database, project: int) -> None:
    db.execute(delete(predictions).where(_row.model_key.in_(_models_of(project))))
