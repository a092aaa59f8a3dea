"""Tokens for the REST API. Each acts in its account's name."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta

from laff_core.auth import names, passwords
from laff_core.auth.service import Account, Accounts
from laff_core.errors import InputError, LaffError, NotFoundError
from laff_core.roles import covers, lower, role_named
from laff_core.store import accounts as stored
from laff_core.store.accounts import Token
from laff_core.store.tables import now

__all__ = ["Token", "Tokens"]

# Lets people, and scanners for leaked secrets, tell what it is.
PREFIX = "laff_"
MOST_PER_ACCOUNT = 100
_USE_NOTED_EVERY = timedelta(minutes=1)


class Tokens:
    """A workspace's API tokens."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._noted: dict[int, datetime] = {}
        # A request that only reads must not wait for the database's write lock.
        self._writer = ThreadPoolExecutor(1, "token-use")

    def create(self, owner: str, name: str, role: str | None = None) -> tuple[Token, str]:
        """The token and its secret, which is not stored, and so is never shown again."""
        name, secret = names.checked(name, "a token"), PREFIX + passwords.new_secret()
        with self._accounts.workspace().write() as db:
            account = self._accounts.get(owner, db)
            chosen = role_named(role or account.role)
            if not covers(account.role, chosen):
                raise InputError(
                    f"A token cannot do more than its account, whose role is {account.role}."
                )
            if sum(x.account.id == account.id for x in stored.all_tokens(db)) >= MOST_PER_ACCOUNT:
                raise InputError(f"An account may have {MOST_PER_ACCOUNT} tokens. Revoke some.")
            digest = passwords.digest(secret)
            stored.add_token(db, account_id=account.id, name=name, role=chosen, digest=digest)
            token = stored.token(db, digest)
        assert token is not None
        return token, secret

    def all(self, owner: str | None = None) -> list[Token]:
        """The tokens, oldest first, each with the role that it has now."""
        if owner is None and not self._accounts.all():
            return []
        with self._accounts.workspace().read() as db:
            wanted = None if owner is None else self._accounts.get(owner, db).id
            return [_capped(x) for x in stored.all_tokens(db) if wanted in (None, x.account.id)]

    def revoke(self, id: int, owner: str | None = None) -> Token:
        """Revoke a token.

        With `owner`, only a token of that account.
        """
        for token in self.all(owner):
            if token.id == id:
                with self._accounts.workspace().write() as db:
                    stored.remove_token(db, id)
                return token
        raise NotFoundError(f"There is no token {id}. It may have been revoked already.")

    def holder(self, secret: str) -> Account | None:
        """The token's account, with no higher a role than the token has."""
        with self._accounts.workspace().read() as db:
            token = stored.token(db, passwords.digest(secret))
        if token is None:
            return None
        moment, last = now(), self._noted.get(token.id)
        if last is None or moment - last > _USE_NOTED_EVERY:
            self._noted[token.id] = moment
            self._writer.submit(self._note_use, token.id, moment)
        return token.account._replace(role=_capped(token).role)

    def _note_use(self, id: int, moment: datetime) -> None:
        with suppress(LaffError), self._accounts.workspace().write() as db:
            stored.note_use(db, id, moment)


def _capped(token: Token) -> Token:
    return token._replace(role=lower(token.role, token.account.role))
