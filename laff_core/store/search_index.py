"""The full-text index."""

from collections.abc import Iterable

from sqlalchemy import Connection


def add(db: Connection, rows: Iterable[tuple[int, str, str]]) -> None:
    """Index new contents, each given as its key, title and text."""


def copy(db: Connection, key: int, new_key: int) -> None:
    """Index a content that has the wording of another."""
