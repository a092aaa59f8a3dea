"""Alembic migrations. A workspace runs them by itself when it is opened."""
