"""Finding documents: filters, full-text search and paging."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Select,
    and_,
    case,
    false,
    func,
    literal,
    or_,
    select,
    tuple_,
    union_all,
)

from laff_core.corpus.records import Split
from laff_core.errors import InputError
from laff_core.store import document_fields, export_batches, paging, search_index
from laff_core.store.blind import BLIND
from laff_core.store.documents import by_id, is_due_from
from laff_core.store.id_index import IdIndex
from laff_core.store.predictions import quality_of
from laff_core.store.releases import AWAITS_AUDIT, RELEASED, WAITING
from laff_core.store.tables import contents, document_labels, documents, predictions, published
from laff_core.store.workspace import Database

EXCERPT = 240
# Matches in the text rank between these. The lowest comes first.
_FIRST, _LAST = -1e9, 1e9
_STAGES = {"waiting": WAITING, "released": RELEASED, "audit": AWAITS_AUDIT}
# A query, and what to order it by, if anything.
_Ranked = tuple[Select[Any], ColumnElement[Any] | None]


@dataclass(frozen=True, slots=True)
class DocumentFilter:
    """Which documents to list. Every condition that is set must hold."""

    # Words that must all occur, "a phrase", a prefix*, or any part of a document's id.
    search: str = ""
    label: str | None = None
    splits: tuple[Split, ...] = ()
    review: Literal["new", "started", "confirmed", "unanchored"] | None = None
    # Where the active model's stored suggestions differ from the document's labels.
    errors: Literal["any", "missed", "extra"] | None = None
    # The empty name stands for nobody.
    assignee: str | None = None
    confirmed_since: datetime | None = None
    trashed: bool = False
    # Only these documents, as far as they exist.
    ids: tuple[str, ...] | None = None
    language: str | None = None
    # Names of fields, each with a value that it must have.
    fields: tuple[tuple[str, str], ...] = ()
    # Inbox documents that need a person, that are out with machine labels, or that are both.
    stage: Literal["waiting", "released", "audit"] | None = None
    # Finished documents that have not been exported as they now are, or those that last were.
    batch: Literal["unexported", "last"] | None = None
    # Only those that two people index, at one of these stages.
    double_indexing: tuple[str, ...] = ()
    # The least and the greatest expected quality, from 0 to 1.
    quality: tuple[float, float] | None = None
    # By expected quality, or else best match first when searching, and then oldest first.
    order: Literal["oldest", "best", "worst"] = "oldest"
    # Whether to leave out those that people are to index without suggestions.
    without_blind: bool = False


class Listed(NamedTuple):
    """What a list shows of one document."""

    key: int
    id: str
    split: Split
    review: str
    assignee: str | None
    labels: list[str]
    created_at: datetime
    confirmed_at: datetime | None
    second_assignee: str | None
    double_indexing: str | None
    release: int | None
    machine_labels: dict[str, float] | None
    title: str
    excerpt: str
    spans_size: int


class Search:
    """One filter, applied to one project. `model_key` says whose errors and qualities are meant."""

    def __init__(
        self,
        db: Database,
        project: int,
        filter: DocumentFilter,
        model_key: int | None,
        ids: IdIndex,
    ) -> None:
        self._db = db
        self._filter = filter
        self._id_index = ids
        # Lowest first, with the untagged last.
        sign = -1 if filter.order == "best" else 1
        self._by_quality = func.coalesce(quality_of(model_key) * sign, 2)
        self._conditions = _conditions(project, filter, model_key)
        if filter.ids is not None:
            keys = [header.key for header in by_id(db, project, filter.ids).values()]
            self._conditions.append(documents.c.key.in_(search_index.key_table(db, keys)))

    def count(self) -> int:
        return self._db.scalar(self._select(func.count(), ordered=False)) or 0

    def ids(self) -> list[str]:
        return list(self._db.scalars(self._select(documents.c.id)))

    def keys(self) -> list[int]:
        return list(self._db.scalars(self._select(documents.c.key)))

    def page(self, offset: int, limit: int) -> list[Listed]:
        paged = (
            self._select(documents.c.key).offset(paging.offset(offset)).limit(paging.offset(limit))
        )
        keys = list(self._db.scalars(paged))
        query = select(
            *(documents.c[name] for name in Listed._fields[:-3]),
            contents.c.title,
            func.substr(contents.c.text, 1, EXCERPT),
            func.length(contents.c.spans),
        ).join_from(documents, contents)
        found = {
            row.key: Listed._make(row)
            for batch in paging.batches(keys)
            for row in self._db.execute(query.where(documents.c.key.in_(batch)))
        }
        return [found[key] for key in keys]

    def around(self, key: int) -> tuple[str | None, str | None]:
        """The ids before and after a document, which need not pass the filter any longer."""
        if self._filter.search.strip():
            rows = self._db.execute(self._select(documents.c.key, documents.c.id)).all()
            for place, row in enumerate(rows):
                if row.key == key:
                    after = rows[place + 1].id if place + 1 < len(rows) else None
                    return rows[place - 1].id if place else None, after
        ids = self._select(documents.c.id, ordered=False).limit(1)
        order: list[Any] = [documents.c.key]
        before, after = documents.c.key < key, documents.c.key > key
        if self._filter.order != "oldest":
            order.insert(0, self._by_quality)
            own = tuple(self._db.execute(select(*order).where(documents.c.key == key)).one())
            before, after = tuple_(*order) < own, tuple_(*order) > own
        return (
            self._db.scalar(ids.where(before).order_by(*(x.desc() for x in order))),
            self._db.scalar(ids.where(after).order_by(*order)),
        )

    def _select(self, *columns: Any, ordered: bool = True) -> Select[Any]:
        query = select(*columns).select_from(documents).where(*self._conditions)
        if ordered and self._filter.order != "oldest":
            query = query.order_by(self._by_quality)
        if wanted := self._filter.search.strip():
            named = documents.c.id == wanted
            if self._db.scalar(select(documents.c.key).where(named, *self._conditions)):
                query = query.where(named)
            else:
                match = self._in_ids_or_text if self._keys_by_id else self._in_text
                query, rank = match(query, ordered)
                query = query.order_by(rank) if ordered and rank is not None else query
        return query.order_by(documents.c.key) if ordered else query

    @cached_property
    def _keys_by_id(self) -> list[int]:
        return self._id_index.keys(self._db, self._filter.search.strip().rstrip("*"))

    def _in_text(self, query: Select[Any], ranked: bool) -> _Ranked:
        return _with_phrases(self._db, query, self._filter.search, ranked)

    def _in_ids_or_text(self, query: Select[Any], ranked: bool) -> _Ranked:
        """Like `_in_text`, with matches in ids: last for a plain word, and otherwise first."""
        row = documents.c
        is_word = self._filter.search.strip().rstrip("*").isalpha()
        id_rank = func.length(row.id) + literal(_LAST if is_word else _FIRST)
        in_id = select(row.key, id_rank.label("rank"))
        in_id = in_id.where(row.key.in_(search_index.key_table(self._db, self._keys_by_id)))
        in_text, rank = self._in_text(select(row.key).select_from(documents), ranked)
        in_text = in_text.add_columns(literal(0.0) if rank is None else rank)
        both = union_all(in_id, in_text.where(*self._conditions)).subquery()
        best = select(both.c.key, func.min(both.c.rank).label("rank")).group_by(both.c.key)
        found = best.subquery()
        return query.join(found, found.c.key == row.key), found.c.rank


def having_text(db: Database, project: int, search: str, splits: Sequence[Split]) -> list[int]:
    """The keys of the documents whose title or text has every phrase, oldest first."""
    conditions = _conditions(project, DocumentFilter(splits=tuple(splits)), None)
    query = select(documents.c.key).select_from(documents).where(*conditions)
    return list(db.scalars(_with_phrases(db, query, search, False)[0].order_by(documents.c.key)))


def _with_phrases(db: Database, query: Select[Any], search: str, ranked: bool) -> _Ranked:
    """Narrow a query on `documents` to those whose title or text has every phrase."""
    phrases, rank = search_index.phrases(search), None
    if not phrases:
        return query.where(false()), None
    if unspaced := [phrase for phrase in phrases if phrase.is_unspaced]:
        in_title = [search_index.contains(db, contents.c.title, x) for x in unspaced]
        in_text = [search_index.contains(db, contents.c.text, x) for x in unspaced]
        query = query.join(contents).where(*map(or_, in_title, in_text))
        rank = case((or_(*in_title), -1.0), else_=0.0)
    if indexed := [phrase for phrase in phrases if not phrase.is_unspaced]:
        hits = search_index.hits(db, indexed, ranked)
        return query.join(hits, hits.c.key == documents.c.content_key), hits.c.get("rank")
    return query, rank


def _conditions(
    project: int, filter: DocumentFilter, model_key: int | None
) -> list[ColumnElement[bool]]:
    row = documents.c
    found = [
        row.project_id == project,
        # Adding 0 leaves the index to any other bound on the key.
        published(project, row.key + 0),
        row.trashed_at.is_not(None) if filter.trashed else row.trashed_at.is_(None),
    ]
    if filter.splits:
        found.append(row.split.in_(filter.splits))
    if filter.stage is not None:
        found.append(_STAGES[filter.stage])
    if filter.without_blind:
        found.append(~BLIND)
    if filter.quality is not None:
        found.append(quality_of(model_key).between(*filter.quality))
    if filter.label is not None:
        index = document_labels.c
        labelled = and_(index.project_id == project, index.label == filter.label)
        found.append(row.key.in_(select(index.document_key).where(labelled)))
    if filter.language is not None:
        found.append(document_fields.language_of(project) == filter.language)
    found += (document_fields.having(project, *pair) for pair in filter.fields)
    if filter.review is not None:
        unanchored = filter.review == "unanchored"
        found.append(row.unanchored > 0 if unanchored else row.review == filter.review)
    if filter.batch is not None:
        is_last = filter.batch == "last"
        found.append(export_batches.in_last(project) if is_last else export_batches.UNEXPORTED)
    if name := filter.assignee:
        found += [or_(row.assignee == name, row.second_assignee == name), is_due_from(name)]
    elif name is not None:
        found.append(row.assignee.is_(None))
    if filter.double_indexing:
        found.append(row.double_indexing.in_(filter.double_indexing))
    if filter.confirmed_since is not None:
        found.append(row.confirmed_at >= filter.confirmed_since)
    if filter.errors is not None:
        missed, extra = predictions.c.missed > 0, predictions.c.extra > 0
        kinds = {"any": or_(missed, extra), "missed": missed, "extra": extra}
        if filter.errors not in kinds:
            raise InputError(f"Errors are any, missed or extra, not {filter.errors!r}.")
        wrong = and_(predictions.c.model_key == model_key, kinds[filter.errors])
        found.append(row.key.in_(select(predictions.c.document_key).where(wrong)))
    return found
