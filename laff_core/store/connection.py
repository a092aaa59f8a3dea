"""The types of a connection, which let the layers above name them without importing SQLAlchemy."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from sqlalchemy import Connection

Database = Connection
# Begins a transaction that writes.
Write = Callable[[], AbstractContextManager[Database]]
