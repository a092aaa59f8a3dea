"""Add accounts. laff_core/store/account_tables.py says what each column means."""

import sqlalchemy as sa
from alembic import op

from laff_core.store.column_types import Int64, PlainText

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", Int64, nullable=False),
        sa.Column("name", PlainText, nullable=False),
        sa.Column("folded_name", PlainText, nullable=False),
        sa.Column("role", PlainText, nullable=False),
        sa.Column("password_hash", PlainText, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("last_login_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_accounts"),
        sa.UniqueConstraint("folded_name", name="uq_accounts_folded_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "logins",
        sa.Column("digest", PlainText, nullable=False),
        sa.Column("account_id", Int64, nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name="fk_logins_account_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name="pk_logins"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", Int64, nullable=False),
        sa.Column("digest", PlainText, nullable=False),
        sa.Column("account_id", Int64, nullable=False),
        sa.Column("name", PlainText, nullable=False),
        sa.Column("role", PlainText, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("last_used_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name="fk_tokens_account_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
        sqlite_autoincrement=True,
    )
