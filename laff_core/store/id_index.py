"""A project's document ids in memory, for finding one by any part of it and in any case.

No database index serves such a search, and a scan of the table would slow every other one. Nor do
SQLite and PostgreSQL fold case beyond ASCII alike.
"""

from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from threading import Lock

from sqlalchemy import select

from laff_core.store import search_index
from laff_core.store.tables import documents, projects
from laff_core.store.workspace import Database

_SEPARATOR = "\0"


class IdIndex:
    """The folded ids as one string. Threads may share it.

    An id never changes and a key is never used twice, so it only grows. It keeps the keys of purged
    documents, which the query that uses them drops.
    """

    def __init__(self, project: int) -> None:
        self._project, self._last_key = project, 0
        self._text, self._starts, self._keys = "", array("q", [0]), array("q")
        # Most words have a letter that no id has, and then cost nothing.
        self._alphabet: set[str] = set()
        self._lock = Lock()

    def keys(self, db: Database, part: str) -> list[int]:
        """The keys of the documents whose id holds `part`."""
        if not part or _SEPARATOR in part:
            return []
        with self._lock:
            self._catch_up(db)
            part = part.casefold()
            return list(self._matches(part)) if self._alphabet.issuperset(part) else []

    def _matches(self, part: str) -> Iterator[int]:
        start = 0
        while (at := self._text.find(part, start)) >= 0:
            row = bisect_right(self._starts, at) - 1
            yield self._keys[row]
            start = self._starts[row + 1]

    def _catch_up(self, db: Database) -> None:
        last = db.scalar(select(projects.c.last_document).where(projects.c.id == self._project))
        if not last or last <= self._last_key:
            return
        table = documents.c
        # Adding 0 keeps SQLite on the keys, so that a few new documents cost little.
        owner = table.project_id + 0 if self._last_key else table.project_id
        new = table.key.between(self._last_key + 1, last)
        # As two lists, which is several times quicker than as rows.
        lists = (search_index.as_list(db, column) for column in (table.key, table.id))
        keys, ids = db.execute(select(*lists).where(owner == self._project, new)).one()
        folded = [id.casefold() + _SEPARATOR for id in ids or ()]
        self._starts.extend(accumulate(map(len, folded), initial=self._starts.pop()))
        self._keys.extend(keys or ())
        self._text += (added := "".join(folded))
        self._alphabet.update(added)
        self._last_key = last
