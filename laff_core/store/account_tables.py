"""Who may use the server. No table holds a password, a token or a login's cookie."""

from sqlalchemy import Column, ForeignKey, Table

from laff_core.store.column_types import Int64, Moment, PlainText
from laff_core.store.tables import metadata, now


def _account() -> Column[int]:
    reference = ForeignKey("accounts.id", ondelete="CASCADE")
    return Column("account_id", Int64, reference, nullable=False)


accounts = Table(
    "accounts",
    metadata,
    Column("id", Int64, primary_key=True),
    Column("name", PlainText, nullable=False),
    # The name without its case, so that no two accounts differ by that alone.
    Column("folded_name", PlainText, nullable=False, unique=True),
    Column("role", PlainText, nullable=False),
    Column("password_hash", PlainText, nullable=False),
    Column("created_at", Moment, nullable=False, default=now),
    Column("last_login_at", Moment),
    sqlite_autoincrement=True,
)

logins = Table(
    "logins",
    metadata,
    Column("digest", PlainText, primary_key=True),
    _account(),
    Column("expires_at", Moment, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Int64, primary_key=True),
    Column("digest", PlainText, nullable=False, unique=True),
    _account(),
    Column("name", PlainText, nullable=False),
    # The most that it may do. Its account's role may be lower by now.
    Column("role", PlainText, nullable=False),
    Column("created_at", Moment, nullable=False, default=now),
    Column("last_used_at", Moment),
    sqlite_autoincrement=True,
)
