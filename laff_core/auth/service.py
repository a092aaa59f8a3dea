"""A workspace's accounts, and their logins in browsers."""

from contextlib import suppress
from datetime import timedelta
from os import PathLike
from threading import Lock

from laff_core.auth import names, passwords
from laff_core.auth.rate_limiter import RateLimiter
from laff_core.errors import InputError, NotFoundError
from laff_core.roles import role_named
from laff_core.store import accounts as stored
from laff_core.store.accounts import Account
from laff_core.store.location import workspace_folder
from laff_core.store.tables import now
from laff_core.store.workspace import Database, Workspace

__all__ = ["LOGIN_LASTS", "Account", "Accounts"]

LOGIN_LASTS = timedelta(days=14)


class Accounts:
    """A workspace's accounts and logins.

    The workspace need not exist yet. Threads may share this.
    """

    def __init__(self, folder: str | PathLike[str] | None = None) -> None:
        self.folder = workspace_folder(folder)
        self._opened: Workspace | None = None
        self._opening = Lock()
        self._rate_limiter = RateLimiter()
        self._required = False

    def workspace(self, create: bool = False) -> Workspace:
        with self._opening:
            if self._opened is None:
                self._opened = Workspace(self.folder, create)
            return self._opened

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def required(self) -> bool:
        """Whether everyone must log in. Once true it stays so, even if the accounts vanish."""
        if not self._required:
            with suppress(NotFoundError), self.workspace().read() as db:
                if stored.exist(db):
                    self._required = True
        return self._required

    def all(self) -> list[Account]:
        with suppress(NotFoundError), self.workspace().read() as db:
            return stored.everyone(db)
        return []

    def get(self, name: str, db: Database | None = None) -> Account:
        if db is None:
            with self.workspace().read() as db:
                return self.get(name, db)
        if account := stored.named(db, names.folded(name)):
            return account
        raise NotFoundError(f"There is no account called {name!r}. `laff users list` shows them.")

    def free_name(self, given: str) -> str:
        """The name as a new account would have it."""
        name = names.checked(given, "an account")
        if "," in name:
            raise InputError("The name of an account cannot have a comma, which separates names.")
        if names.folded(name) in (names.folded(account.name) for account in self.all()):
            raise _taken(name)
        return name

    def add(self, name: str, password: str, role: str | None = None) -> Account:
        """Add an account.

        With no `role`, the first account is an admin, and any other a curator.
        """
        name, chosen = self.free_name(name), role and role_named(role)
        passwords.check(password, name)
        values = {"folded_name": names.folded(name), "password_hash": passwords.hashed(password)}
        with self.workspace(create=True).write() as db:
            if stored.named(db, values["folded_name"]):
                raise _taken(name)
            usual = "curator" if stored.exist(db) else "admin"
            return stored.add(db, name=name, role=chosen or usual, **values)

    def set_role(self, name: str, role: str) -> Account:
        chosen = role_named(role)
        with self.workspace().write() as db:
            account = self.get(name, db)
            if chosen != "admin":
                _keep_an_admin(db, account)
            stored.change(db, account.id, role=chosen)
        return account._replace(role=chosen)

    def set_password(self, name: str, password: str, keep_login: str | None = None) -> None:
        """Set an account's password.

        It ends every login of the account, except the one whose secret is `keep_login`.
        """
        passwords.check(password, name)
        hashed = passwords.hashed(password)
        with self.workspace().write() as db:
            account = self.get(name, db)
            stored.change(db, account.id, password_hash=hashed)
            stored.end_logins(db, account.id, passwords.digest(keep_login) if keep_login else "")

    def remove(self, name: str) -> None:
        """Remove an account.

        Its logins and tokens go with it. Its corrections stay, under its name.
        """
        with self.workspace().write() as db:
            account = self.get(name, db)
            _keep_an_admin(db, account)
            stored.remove(db, account.id)

    def remove_all(self) -> int:
        with self.workspace().write() as db:
            everyone = stored.everyone(db)
            for account in everyone:
                stored.remove(db, account.id)
        return len(everyone)

    def log_in(self, name: str, password: str, address: str) -> str | None:
        """The secret of a new login, or None if the name or the password is wrong."""
        if (proven := self._proven(name, password, address)) is None:
            return None
        account, old = proven
        hashed = passwords.hashed(password) if passwords.is_outdated(old) else old
        secret = passwords.new_secret()
        with self.workspace().write() as db:
            # It may have been changed while it was being checked.
            if stored.password_hash(db, account.id) != old:
                return None
            stored.change(db, account.id, last_login_at=now(), password_hash=hashed)
            stored.add_login(db, account.id, passwords.digest(secret), now() + LOGIN_LASTS)
        return secret

    def is_password(self, name: str, password: str, address: str) -> bool:
        """Whether this is the account's password.

        Asking counts as an attempt to log in.
        """
        return self._proven(name, password, address) is not None

    def logged_in(self, secret: str) -> Account | None:
        with self.workspace().read() as db:
            return stored.by_login(db, passwords.digest(secret))

    def log_out(self, secret: str) -> None:
        with self.workspace().write() as db:
            stored.end_login(db, passwords.digest(secret))

    def _proven(self, name: str, password: str, address: str) -> tuple[Account, str] | None:
        attempt = self._rate_limiter.begin(names.folded(name), address)
        with self.workspace().read() as db:
            account = stored.named(db, names.folded(name))
            hashed = stored.password_hash(db, account.id if account else 0)
        if not (passwords.matches(password, hashed) and account and hashed):
            return None
        self._rate_limiter.succeeded(attempt)
        return account, hashed


def _taken(name: str) -> InputError:
    return InputError(f"There is already an account called {name!r}. Choose another name.")


def _keep_an_admin(db: Database, leaving: Account) -> None:
    if [x.id for x in stored.everyone(db) if x.role == "admin"] == [leaving.id]:
        raise InputError(f"{leaving.name} is the last admin. Make someone else an admin first.")
