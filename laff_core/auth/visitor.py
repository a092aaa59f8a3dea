"""The caller's identity, for one browser tab or one request."""

import math
import time
from collections.abc import Callable

from laff_core.auth.passwords import digest
from laff_core.auth.service import Account, Accounts
from laff_core.errors import ForbiddenError
from laff_core.roles import Role, refusal
from laff_core.store.project_store import system_user

# Where no login is required, whoever sits at the machine may do anything, under any name.
ANYONE = Account(0, "", "admin")
# Drawing a page reads hundreds of times, so reads share one look at the account.
_READS_TRUST_SECONDS = 1.0


class Visitor:
    """The person or program behind one tab or one request.

    `identify` finds the account of a login's or a token's `secret`.
    """

    def __init__(
        self, accounts: Accounts, identify: Callable[[str], Account | None], secret: str | None
    ) -> None:
        self.secret = secret
        # The name that they give themselves, which counts only where there are no accounts.
        self.given_name = ""
        # The language in which they have chosen to read labels.
        self.display_language: str | None = None
        self._accounts, self._identify = accounts, identify
        self._seen: tuple[float, Account | None] = (-math.inf, None)

    def account(self, fresh: bool = True) -> Account | None:
        """Their account.

        None if they have to log in.
        """
        if fresh or time.monotonic() - self._seen[0] > _READS_TRUST_SECONDS:
            self._seen = (time.monotonic(), self._look())
        return self._seen[1]

    def require(self, role: Role) -> Account:
        account = self.account(fresh=role != "viewer")
        if account is None:
            raise ForbiddenError("Your login has ended. Log in again.")
        if reason := refusal(account.role, role):
            raise ForbiddenError(reason)
        return account

    def give_name(self, name: str) -> None:
        """Take the name that they typed, or the system user's if it is blank."""
        self.given_name = " ".join(name.split()) or system_user()

    def name(self) -> str:
        """The name that their changes carry. It is empty if they have given none."""
        account = self.account(fresh=False)
        return (account and account.name) or self.given_name

    def fingerprint(self) -> str:
        """A fingerprint of their login and role.

        Differs whenever an open tab has to be drawn afresh. It is empty with no login.
        """
        account = self.account(fresh=False)
        return f"{account.role}-{digest(self.secret or '')[:12]}" if account else ""

    def _look(self) -> Account | None:
        if not self._accounts.required():
            return ANYONE
        return self._identify(self.secret) if self.secret else None


def login_cookie(host: str) -> str:
    """The name of the login's cookie, which includes the port.

    Browsers share cookies between ports, and one machine may serve two workspaces.
    """
    port = host.rpartition(":")[2]
    return f"laff_login_{port}" if port.isascii() and port.isdigit() else "laff_login"
