"""What a person who is logged in may do to accounts. Each call checks their role afresh."""

from collections.abc import Sequence

from laff_core.auth.names import folded
from laff_core.auth.service import Account, Accounts
from laff_core.auth.tokens import Token, Tokens
from laff_core.auth.visitor import ANYONE, Visitor
from laff_core.errors import ForbiddenError, InputError
from laff_core.roles import Role, covers


class AccountAdmin:
    """The accounts and tokens, as far as one visitor may manage them."""

    def __init__(self, accounts: Accounts, visitor: Visitor) -> None:
        self._accounts, self._visitor = accounts, visitor
        self._tokens = Tokens(accounts)

    def log_out(self) -> None:
        self._accounts.log_out(self._visitor.secret or "")

    def change_password(self, current: str, new: str) -> None:
        """Change the visitor's own password.

        It ends every other login of the account.
        """
        me = self._me()
        if not self._accounts.is_password(me.name, current, f"account {me.id}"):
            raise InputError("The current password is wrong.")
        self._accounts.set_password(me.name, new, keep_login=self._visitor.secret)

    def tokens(self) -> list[Token]:
        """The visitor's tokens.

        An admin sees everyone's.
        """
        return self._tokens.all(self._token_owner())

    def create_token(self, name: str, role: str) -> str:
        return self._tokens.create(self._me().name, name, role)[1]

    def revoke_token(self, id: int) -> Token:
        return self._tokens.revoke(id, self._token_owner())

    def curators_named(self, given: Sequence[str]) -> list[str]:
        """The curators that these names stand for.

        As their accounts spell them, so that work is only given to those who can do it.
        """
        if self._visitor.require("curator") is ANYONE:
            return list(given)
        able = {folded(x.name): x.name for x in self._accounts.all() if covers(x.role, "curator")}
        for name in given:
            if folded(name) not in able:
                raise InputError(f"No curator is called “{name}”. Use: {', '.join(able.values())}.")
        return list(dict.fromkeys(able[folded(name)] for name in given))

    def everyone(self) -> list[Account]:
        self._me("admin")
        return self._accounts.all()

    def add(self, name: str, password: str, role: str) -> Account:
        self._me("admin")
        return self._accounts.add(name, password, role)

    def set_role(self, name: str, role: str) -> Account:
        self._me("admin")
        return self._accounts.set_role(name, role)

    def reset_password(self, name: str, password: str) -> None:
        if self._me("admin").id == self._accounts.get(name).id:
            raise InputError("Change your own password under Password, which asks for the old one.")
        self._accounts.set_password(name, password)

    def remove(self, name: str) -> None:
        self._me("admin")
        self._accounts.remove(name)

    def _me(self, role: Role = "viewer") -> Account:
        if self._visitor.account() is ANYONE:
            raise ForbiddenError("The first account is made on the server, with `laff users add`.")
        return self._visitor.require(role)

    def _token_owner(self) -> str | None:
        me = self._me()
        return None if me.role == "admin" else me.name
