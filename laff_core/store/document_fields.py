"""The index of documents' fields, for listing their names and values and for filtering."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, bindparam, delete, func, insert, or_, select

from laff_core.corpus.record_fields import values_of
from laff_core.corpus.records import Fields
from laff_core.store.tables import document_fields, documents, projects, published
from laff_core.store.workspace import Database

_INDEX = document_fields.c
_FORGET = delete(document_fields).where(_INDEX.document_key == bindparam("document"))


def add(db: Database, project: int, by_key: Mapping[int, Fields | None]) -> None:
    rows = [
        {"document_key": key, "name": name, "value": value, "project_id": project}
        for key, fields in by_key.items()
        for name, whole in (fields or {}).items()
        # A field is listed even if it is nothing but separators.
        for value in values_of(whole) or [""]
    ]
    if rows:
        db.execute(insert(document_fields), rows)


def replace(db: Database, project: int, by_key: Mapping[int, Fields | None]) -> None:
    if by_key:
        db.execute(_FORGET, [{"document": key} for key in by_key])
        add(db, project, by_key)


def names(db: Database, project: int) -> list[str]:
    """In order. Each is one step in the index, however many documents have it."""
    found = [""]
    following = select(_INDEX.name).where(_INDEX.project_id == project).order_by(_INDEX.name)
    while (name := db.scalar(following.where(_INDEX.name > found[-1]).limit(1))) is not None:
        found.append(name)
    return found[1:]


def values(db: Database, project: int, name: str, part: str, limit: int) -> list[tuple[str, int]]:
    """A field's commonest values that contain `part`, each with its documents outside the trash."""
    query = select(_INDEX.value, func.count()).join(documents).group_by(_INDEX.value)
    query = query.where(_INDEX.project_id == project, _INDEX.name == name, *_live(project))
    if part:
        # The databases fold the case of ASCII only.
        spellings = {part, part.lower(), part.capitalize(), part.upper()}
        query = query.where(or_(*(_INDEX.value.icontains(x, autoescape=True) for x in spellings)))
    rows = db.execute(query.order_by(func.count().desc(), _INDEX.value).limit(limit))
    return [(value, count) for value, count in rows]


def languages(db: Database, project: int) -> list[tuple[str, int]]:
    """The same for the documents' languages."""
    own = select(language_of(project).label("code")).where(*_live(project)).subquery()
    query = select(own.c.code, func.count()).group_by(own.c.code)
    return [(code, count) for code, count in db.execute(query.order_by(func.count().desc()))]


def having(project: int, name: str, value: str) -> ColumnElement[bool]:
    """Whether a row of `documents` has this among the values of a field."""
    wanted = _INDEX.project_id == project, _INDEX.name == name, _INDEX.value == value
    return documents.c.key.in_(select(_INDEX.document_key).where(*wanted))


def language_of(project: int) -> ColumnElement[str]:
    """That of a row of `documents`: its own, or else the project's."""
    usual = select(projects.c.language).where(projects.c.id == project).scalar_subquery()
    return func.coalesce(documents.c.language, usual)


def _live(project: int) -> tuple[ColumnElement[bool], ...]:
    return documents.c.project_id == project, published(project), documents.c.trashed_at.is_(None)
