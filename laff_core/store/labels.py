"""Queries on a project's vocabulary, and on how documents use its labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, exists, func, insert, select

from laff_core.corpus.languages import UNDETERMINED
from laff_core.corpus.records import Label, label_attributes, label_from
from laff_core.corpus.translations import in_language
from laff_core.store import paging
from laff_core.store.tables import document_labels, documents, labels, published
from laff_core.store.workspace import Database

_use = document_labels.c


class StoredLabel(NamedTuple):
    """A row of the `labels` table. Snapshots keep it by position, so a new column goes last."""

    id: str
    position: int
    name: str
    parents: list[str]
    synonyms: list[str]
    origin: str
    since: int
    renamed: bool = False
    withdrawn: int = 0
    successor: str | None = None
    notation: str = ""
    deprecated: bool = False
    dropped_synonyms: list[str] | None = None
    definition: str = ""
    redefined: bool = False
    related: list[str] = []  # noqa: RUF012 (no row is ever changed in place)
    collections: list[str] = []  # noqa: RUF012
    language: str = ""
    translations: list[Any] = []  # noqa: RUF012
    retranslated: list[str] | None = None
    banned_cues: list[str] | None = None


def new_row(label: Label, position: int, origin: str, since: int) -> StoredLabel:
    """The row of a label that is new to the project. `label_from` reads it back."""
    return StoredLabel(position=position, origin=origin, since=since, **label_attributes(label))


def row_in_language(row: StoredLabel, language: str, unstated: str = UNDETERMINED) -> StoredLabel:
    """The row with this language's wording as its own. A person's edits go with their language."""
    label = label_from(row)
    if (turned := in_language(label, language, unstated)) is label:
        return row
    edited = {*(row.retranslated or ())}
    edited.update([row.language or unstated] if row.renamed or row.redefined else ())
    return row._replace(
        **label_attributes(turned),
        renamed=language in edited,
        redefined=language in edited,
        retranslated=sorted(edited - {language}) or None,
    )


def load(db: Database, project: int, revision: int) -> dict[str, StoredLabel]:
    """The vocabulary at the project's current revision."""
    query = select(*(labels.c[name] for name in StoredLabel._fields))
    query = query.where(labels.c.project_id == project, labels.c.revision <= revision)
    rows = db.execute(query.order_by(labels.c.position, labels.c.revision)).all()
    return {row[0]: StoredLabel(*row) for row in rows}


def add(db: Database, project: int, revision: int, rows: Sequence[StoredLabel]) -> None:
    """Once the project reaches `revision`, these replace the labels with the same ids."""
    shared = {"project_id": project, "revision": revision}
    db.execute(insert(labels), [{**shared, **row._asdict()} for row in rows])


def needless(db: Database, project: int, revision: int) -> list[tuple[str, int]]:
    """The id and revision of each row that `revision` has replaced, or that lies beyond it."""
    row, newer = labels.c, labels.alias().c
    same = (newer.project_id == project, newer.id == row.id)
    replaced = exists().where(*same, newer.revision > row.revision, newer.revision <= revision)
    query = select(row.id, row.revision).where(row.project_id == project)
    return [(id, at) for id, at in db.execute(query.where(replaced | (row.revision > revision)))]


def remove(db: Database, project: int, rows: Sequence[tuple[str, int]]) -> None:
    one = (labels.c.id == bindparam("label"), labels.c.revision == bindparam("at"))
    statement = delete(labels).where(labels.c.project_id == project, *one)
    db.execute(statement, [{"label": id, "at": revision} for id, revision in rows])


def counts(db: Database, project: int, split: str | None) -> dict[str, int]:
    """How many documents now have each label, in one split or in all."""
    wanted = _use.split == split if split else _use.split != "trash"
    query = select(_use.label, func.count()).where(_use.project_id == project, wanted)
    query = query.where(published(project, _use.document_key))
    return {row[0]: row[1] for row in db.execute(query.group_by(_use.label)).all()}


def companions(db: Database, project: int, label: str, limit: int) -> list[tuple[str, int]]:
    """The labels that share most training documents with this one, and how many they share."""
    other = document_labels.alias()
    query = (
        select(other.c.label, func.count())
        .join_from(document_labels, other, other.c.document_key == _use.document_key)
        .where(_use.project_id == project, _use.label == label, _use.split == "train")
        .where(other.c.label != label, published(project, _use.document_key))
        .group_by(other.c.label)
        .order_by(func.count().desc(), other.c.label)
    )
    return [(id, count) for id, count in db.execute(query.limit(paging.offset(limit)))]


def sample_documents(db: Database, project: int, label: str, limit: int) -> list[str]:
    """Some documents that have the label: always the same ones, and no two near-duplicates."""
    query = (
        select(func.min(documents.c.id))
        .join_from(document_labels, documents)
        .where(_use.project_id == project, _use.label == label, _use.split != "trash")
        .where(published(project, _use.document_key))
        .group_by(documents.c.family)
        .order_by(documents.c.family)
    )
    return list(db.scalars(query.limit(paging.offset(limit))))
