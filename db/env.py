"""Alembic's entry point. The workspace hands over a connection that is already in a transaction."""

from alembic import context

from laff_core.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    transactional_ddl=True,
)
context.run_migrations()
