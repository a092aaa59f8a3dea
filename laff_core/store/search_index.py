"""The full-text index over `contents`, which finds and ranks alike on both databases.

On SQLite it is FTS5, kept current by triggers. PostgreSQL's own search stems differently, and
loses its place in a long text. So there each text is stored as its stems, in which a phrase is a
substring. An index of the distinct stems picks the candidates, and the ranking is FTS5's BM25.

The index knows a word by the spaces around it. In scripts that have none, the text is scanned.
"""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    CTE,
    ColumnElement,
    Connection,
    Select,
    cast,
    column,
    func,
    select,
    table,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY

from laff_core.progress import Listener, Progress
from laff_core.store.column_types import Int64, Json
from laff_core.store.paging import batches
from laff_core.store.stems import stemmed
from laff_core.store.tables import contents

_FTS5 = table("content_search", column("rowid"), column("rank"), column("content_search"))

# A tsvector holds a megabyte, and 2,046 bytes a term. A text with more is always a candidate.
_MOST_TERM_BYTES, _LONGEST_TERM, _ANY_TERM = 900_000, 100, "*"
_MOST_QUERY_TERMS = 32
# Thai, Lao, Myanmar, Khmer, kana and Han. Also Hangul, which joins particles to its words.
_UNSPACED = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    r"\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]"
)

_ADD = """INSERT INTO content_search (key, size, terms, title, text)
    VALUES (%s, %s, array_to_tsvector(string_to_array(%s, ' ')), %s, %s)"""
_COPY = """INSERT INTO content_search (key, size, terms, title, text)
    SELECT %s, size, terms, title, text FROM content_search WHERE key = %s"""
_MATCHES = """
    FROM content_search WHERE terms @@ CAST(:candidates AS tsquery) AND NOT EXISTS (
        SELECT FROM unnest(CAST(:needles AS text[])) AS needle
        WHERE strpos(title, needle) = 0 AND strpos(text, needle) = 0)"""
# A word counts for five times as much in a title. BM25's k1 is 1.2, and its b 0.75.
_RANK = """-(
    SELECT sum(rarity * uses * 2.2 / (uses + 1.2 * (0.25 + 0.75 * size / CAST(:usual AS float8))))
    FROM (
        SELECT rarity, (
            5 * (octet_length(title) - octet_length(replace(title, needle, '')))
            + octet_length(text) - octet_length(replace(text, needle, ''))
        ) / octet_length(needle) AS uses
        FROM unnest(CAST(:needles AS text[]), CAST(:rarities AS float8[])) AS x (needle, rarity)
        OFFSET 0) AS counted)"""


class Phrase(NamedTuple):
    """One term of a search: a word, a phrase or a prefix."""

    words: str
    is_prefix: bool

    @property
    def is_unspaced(self) -> bool:
        """Whether it is in a script that the index cannot split into words."""
        return _UNSPACED.search(self.words) is not None


def phrases(search: str) -> list[Phrase]:
    """A user's words, "phrases" and prefixes*. Nothing else that they type is an operator."""
    found = re.findall(r'"([^"]*)"|([^\s"]+)', search.replace("\0", " "))
    return [
        Phrase(quoted or bare, bare.endswith("*"))
        for quoted, bare in found
        if any(character.isalnum() for character in quoted or bare)
    ]


def needles_of(wanted: Sequence[Phrase]) -> list[str]:
    """The phrases as substrings of a `stemmed` text."""
    stems = stemmed([phrase.words for phrase in wanted])
    return [x[:-1] if y.is_prefix else x for x, y in zip(stems, wanted, strict=True) if x]


def hits(db: Connection, wanted: Sequence[Phrase], ranked: bool) -> CTE:
    """The `key` of each content that has every phrase and, if asked, its `rank`: lowest is best."""
    if _is_fts5(db):
        query = " ".join(f'"{words}"' + "*" * is_prefix for words, is_prefix in wanted)
        ranks = [_FTS5.c.rank] if ranked else []
        found = select(_FTS5.c.rowid.label("key"), *ranks)
        hits = found.where(_FTS5.c.content_search.match(query)).cte("hits")
    else:
        hits = _stem_hits(db, wanted, ranked)
    # Or the database may search the index again for every document.
    return hits.prefix_with("MATERIALIZED")


def contains(db: Connection, field: ColumnElement[str], phrase: Phrase) -> ColumnElement[bool]:
    """Whether a field holds the phrase as a substring, whatever the case of its ASCII letters."""
    part = phrase.words.strip().rstrip("*").encode()
    if part.lower() != part.upper():
        field = func.lower(field)
    position = func.instr if _is_fts5(db) else func.strpos
    return position(field, part.lower().decode()) > 0


def key_table(db: Connection, keys: Sequence[int]) -> Select[int]:
    """Any number of keys as a query with one parameter. Its column is `value`."""
    if _is_fts5(db):
        return select(func.json_each(json.dumps(list(keys))).table_valued("value").c.value)
    return select(func.unnest(cast(list(keys), ARRAY(Int64))).label("value"))


def as_list(db: Connection, values: ColumnElement[Any]) -> ColumnElement[Any]:
    """An aggregate of all values as a list. With no rows, it is empty or None."""
    return (func.json_group_array if _is_fts5(db) else func.json_agg)(values, type_=Json)


def add(db: Connection, rows: Iterable[tuple[int, str, str]]) -> None:
    """Index new contents, each given as its key, title and text."""
    if _is_fts5(db):
        return
    for batch in batches(rows):
        stems = stemmed([field for row in batch for field in row[1:]])
        values = [
            (key, title.count(" ") + body.count(" "), _terms(title + body), title, body)
            for (key, _, _), title, body in zip(batch, stems[::2], stems[1::2], strict=True)
        ]
        db.exec_driver_sql(_ADD, values)


def copy(db: Connection, key: int, new_key: int) -> None:
    """Index a content that has the wording of another."""
    if not _is_fts5(db):
        db.exec_driver_sql(_COPY, (new_key, key))


def fill(db: Connection, listener: Listener) -> None:
    """Index the contents that were copied from another database."""
    if _is_fts5(db):
        return
    keys = db.scalars(select(contents.c.key).order_by(contents.c.key)).all()
    wording = select(contents.c.key, contents.c.title, contents.c.text)
    for at, batch in enumerate(batches(keys, 200)):
        listener(Progress("Indexing the text", at * 200 / len(keys)))
        rows = db.execute(wording.where(contents.c.key.between(batch[0], batch[-1])))
        add(db, [(key, title, body) for key, title, body in rows])
    db.exec_driver_sql("ANALYZE content_search")


def _is_fts5(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


def _stem_hits(db: Connection, wanted: Sequence[Phrase], ranked: bool) -> CTE:
    needles = needles_of(wanted)
    if not ranked:
        matches = text(f"SELECT key {_MATCHES}").bindparams(**_query_params(needles))
        return matches.columns(column("key")).cte("hits")
    total, usual = db.execute(text("SELECT count(*), avg(size) FROM content_search")).one()
    # The rarity of a single phrase scales every rank alike.
    rarities = {x: _rarity(db, x, total) if len(needles) > 1 else 1.0 for x in set(needles)}
    matches = text(f"SELECT key, {_RANK} AS rank {_MATCHES}").bindparams(
        usual=float(usual or 1), rarities=[rarities[x] for x in needles], **_query_params(needles)
    )
    return matches.columns(column("key"), column("rank")).cte("hits")


def _rarity(db: Connection, needle: str, total: int) -> float:
    having = db.execute(text(f"SELECT count(*) {_MATCHES}"), _query_params([needle])).scalar_one()
    return max(math.log((total - having + 0.5) / (having + 0.5)), 1e-6)


def _query_params(needles: Sequence[str]) -> dict[str, object]:
    """The parameters of _MATCHES. Stems have no marks that a tsquery would read as syntax."""
    stems = list(dict.fromkeys("".join(needles).split()))[:_MOST_QUERY_TERMS]
    terms = [f"'{x.rstrip('.')[:_LONGEST_TERM]}'" + ":*" * (not x.endswith(".")) for x in stems]
    candidates = f"({' & '.join(terms)}) | '{_ANY_TERM}'" if terms else "'.'"
    return {"candidates": candidates, "needles": list(needles)}


def _terms(stems: str) -> str:
    distinct = {stem[:_LONGEST_TERM] for stem in set(stems.replace(".", "").split())}
    terms = " ".join(distinct)
    return terms if len(terms.encode()) + 4 * len(distinct) <= _MOST_TERM_BYTES else _ANY_TERM
