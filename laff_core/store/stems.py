"""Words as the search index knows them, for a database that cannot work that out itself.

SQLite's own tokenizer does the work, so that a search finds the same on every database.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import chain

_SET_UP = """
    CREATE VIRTUAL TABLE words USING fts5(
        word, content='', columnsize=0, tokenize='porter unicode61 remove_diacritics 2');
    CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance);
    BEGIN"""
_CACHE_SIZE, _LONGEST_CACHED = 200_000, 40

_cache: dict[str, str] = {}


def stemmed(texts: Sequence[str]) -> list[str]:
    """Each text as its stems, with a space before and a full stop after each: " honei. plan."."""
    words = set(chain.from_iterable(text.split() for text in texts))
    found = {word: stems for word in words if (stems := _cache.get(word)) is not None}
    if new := list(words - found.keys()):
        found |= _tokenize(new)
        if len(_cache) > _CACHE_SIZE:
            _cache.clear()
        _cache.update({x: found[x] for x in new[:_CACHE_SIZE] if len(x) <= _LONGEST_CACHED})
    return ["".join(map(found.__getitem__, text.split())) for text in texts]


def _tokenize(words: Sequence[str]) -> dict[str, str]:
    found: defaultdict[int, list[str]] = defaultdict(list)
    with closing(sqlite3.connect(":memory:")) as db:
        # The stemmer works on bytes, and may cut a character in two.
        db.text_factory = lambda data: data.decode(errors="replace")
        db.executescript(_SET_UP)
        db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(words))
        db.commit()
        for at, stem in db.execute("SELECT doc, term FROM stems ORDER BY offset"):
            found[at].append(f" {stem}.")
    return {word: "".join(found.get(at, ())) for at, word in enumerate(words)}
