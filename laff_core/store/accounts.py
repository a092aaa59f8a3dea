"""Queries on accounts, their logins and their tokens."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from laff_core.roles import Role
from laff_core.store.tables import accounts, logins, now, tokens
from laff_core.store.workspace import Database


class Account(NamedTuple):
    """A row of the `accounts` table, without its password."""

    id: int
    name: str
    role: Role
    created_at: datetime | None = None
    last_login_at: datetime | None = None


class Token(NamedTuple):
    """An API token's record, without its secret."""

    id: int
    name: str
    role: Role
    created_at: datetime
    last_used_at: datetime | None
    account: Account


_ACCOUNT = [accounts.c[name] for name in Account._fields]
_TOKEN = [tokens.c[name] for name in Token._fields[:-1]]
_TOKENS = select(*_TOKEN, *_ACCOUNT).join_from(tokens, accounts).order_by(tokens.c.id)

# These run for every request, so they are built once.
_ANY = select(accounts.c.id).limit(1)
_BY_LOGIN = (
    select(*_ACCOUNT)
    .join_from(logins, accounts)
    .where(logins.c.digest == bindparam("digest"), logins.c.expires_at > bindparam("now"))
)
_BY_TOKEN = _TOKENS.where(tokens.c.digest == bindparam("digest"))


def exist(db: Database) -> bool:
    return db.scalar(_ANY) is not None


def everyone(db: Database) -> list[Account]:
    return [Account(*row) for row in db.execute(select(*_ACCOUNT).order_by(accounts.c.folded_name))]


def named(db: Database, folded_name: str) -> Account | None:
    row = db.execute(select(*_ACCOUNT).where(accounts.c.folded_name == folded_name)).first()
    return Account(*row) if row else None


def password_hash(db: Database, id: int) -> str | None:
    return db.scalar(select(accounts.c.password_hash).where(accounts.c.id == id))


def add(db: Database, **values: Any) -> Account:
    return Account(*db.execute(insert(accounts).values(values).returning(*_ACCOUNT)).one())


def change(db: Database, id: int, **values: Any) -> None:
    db.execute(update(accounts).where(accounts.c.id == id).values(values))


def remove(db: Database, id: int) -> None:
    db.execute(delete(accounts).where(accounts.c.id == id))


def add_login(db: Database, account: int, digest: str, expires_at: datetime) -> None:
    db.execute(delete(logins).where(logins.c.expires_at <= now()))
    db.execute(insert(logins).values(account_id=account, digest=digest, expires_at=expires_at))


def by_login(db: Database, digest: str) -> Account | None:
    row = db.execute(_BY_LOGIN, {"digest": digest, "now": now()}).first()
    return Account(*row) if row else None


def end_login(db: Database, digest: str) -> None:
    db.execute(delete(logins).where(logins.c.digest == digest))


def end_logins(db: Database, account: int, spared: str = "") -> None:
    db.execute(delete(logins).where(logins.c.account_id == account, logins.c.digest != spared))


def add_token(db: Database, **values: Any) -> None:
    db.execute(insert(tokens).values(values))


def all_tokens(db: Database) -> list[Token]:
    return list(map(_token, db.execute(_TOKENS)))


def token(db: Database, digest: str) -> Token | None:
    row = db.execute(_BY_TOKEN, {"digest": digest}).first()
    return _token(row) if row else None


def note_use(db: Database, token: int, moment: datetime) -> None:
    db.execute(update(tokens).where(tokens.c.id == token).values(last_used_at=moment))


def remove_token(db: Database, id: int) -> None:
    db.execute(delete(tokens).where(tokens.c.id == id))


def _token(row: Any) -> Token:
    return Token._make([*row[: len(_TOKEN)], Account(*row[len(_TOKEN) :])])
