"""The dev documents that each model was fitted to."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("models", sa.Column("fitted_to", sa.LargeBinary(), nullable=True))
