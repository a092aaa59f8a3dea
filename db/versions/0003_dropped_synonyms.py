"""A label can turn down the names of those that were merged into it."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("labels", sa.Column("dropped_synonyms", sa.JSON(), nullable=True))
