"""Queries on the record of each trained model."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sqlalchemy import delete, insert, select, update

from laff_core.store.tables import models
from laff_core.store.workspace import Database

_RECORDS = select(*(x for x in models.c if x.name not in ("project_id", "trained_on", "fitted_to")))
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


def add(
    db: Database,
    project: int,
    record: Mapping[str, Any],
    trained_on: Iterable[int],
    fitted_to: Iterable[int],
) -> int:
    values = {**record, "trained_on": _packed(trained_on), "fitted_to": _packed(fitted_to)}
    extra = {name: values.pop(name) for name in _WITH_SCORES if name in values}
    values["scores"] = {**values["scores"], **extra}
    statement = insert(models).values(project_id=project, **values)
    return db.execute(statement.returning(models.c.key)).scalar_one()


def mark_learned(db: Database, key: int, last_correction: int) -> None:
    """Record that the corrections up to this one have nothing more to teach a model."""
    behind = (models.c.key == key, models.c.last_correction < last_correction)
    db.execute(update(models).where(*behind).values(last_correction=last_correction))


def trained_on(db: Database, key: int) -> set[int]:
    """The keys of the documents that a model has memorised."""
    return _unpacked(db.scalar(select(models.c.trained_on).where(models.c.key == key)))


def trained_on_by_newest(db: Database, project: int) -> set[int]:
    query = select(models.c.trained_on).where(models.c.project_id == project)
    return _unpacked(db.scalar(query.order_by(models.c.number.desc()).limit(1)))


def fitted_to(db: Database, key: int) -> set[int]:
    """The keys of the documents that a model's stopping, ranker and thresholds were fitted to."""
    return _unpacked(db.scalar(select(models.c.fitted_to).where(models.c.key == key)))


def seen(db: Database, key: int) -> set[int]:
    """The keys of the documents that are not held back from a model, whatever their split now."""
    return trained_on(db, key) | fitted_to(db, key)


def remove(db: Database, key: int) -> None:
    db.execute(delete(models).where(models.c.key == key))


def _packed(keys: Iterable[int]) -> bytes:
    return np.array(sorted(keys), "<u4").tobytes()


def _unpacked(packed: bytes | None) -> set[int]:
    return set(np.frombuffer(packed or b"", "<u4").tolist())
