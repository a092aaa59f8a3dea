"""Queries on the record of each trained model."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sqlalchemy import delete, insert, select, update

from laff_core.store.tables import models
from laff_core.store.workspace import Database

_RECORDS = select(
    *(column for column in models.c if column.name not in ("project_id", "trained_on"))
)
# Fields of a record that have no column, and are stored among its scores.
_WITH_SCORES = ("strategy", "rare", "more", "digest")


def records(db: Database, project: int, number: int | None = None) -> list[dict[str, Any]]:
    """Every model's columns, newest first, or only those of one."""
    query = _RECORDS.where(models.c.project_id == project).order_by(models.c.number.desc())
    if number is not None:
        query = query.where(models.c.number == number)
    found = [dict(row) for row in db.execute(query).mappings()]
    for record in found:
        scores = record["scores"]
        record.update({name: scores.pop(name) for name in _WITH_SCORES if name in scores})
    return found


def key_of(db: Database, project: int, number: int | None) -> int | None:
    this = (models.c.project_id == project, models.c.number == number)
    return db.scalar(select(models.c.key).where(*this))


def add(db: Database, project: int, record: Mapping[str, Any], trained_on: Iterable[int]) -> int:
    packed = np.array(sorted(trained_on), "<u4").tobytes()
    values = dict(record)
    extra = {name: values.pop(name) for name in _WITH_SCORES if name in values}
    values["scores"] = {**values["scores"], **extra}
    statement = insert(models).values(project_id=project, trained_on=packed, **values)
    return db.execute(statement.returning(models.c.key)).scalar_one()


def mark_learned(db: Database, key: int, last_correction: int) -> None:
    """Record that the corrections up to this one have nothing more to teach a model."""
    behind = (models.c.key == key, models.c.last_correction < last_correction)
    db.execute(update(models).where(*behind).values(last_correction=last_correction))


def trained_on(db: Database, key: int) -> set[int]:
    """The keys of the documents that a model has memorised."""
    packed = db.scalar(select(models.c.trained_on).where(models.c.key == key))
    return set(np.frombuffer(packed or b"", "<u4").tolist())


def remove(db: Database, key: int) -> None:
    db.execute(delete(models).where(models.c.key == key))
