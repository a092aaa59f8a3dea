"""`laff users` and `laff tokens`."""

import sys
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laff_core.cli import output
from laff_core.cli.help import Command
from laff_core.cli.options import Format, FormatOption, WorkspaceOption, switch, value
from laff_core.errors import InputError

if TYPE_CHECKING:
    from pathlib import Path

    from laff_core.auth.service import Account, Accounts
    from laff_core.auth.tokens import Token, Tokens

users = typer.Typer(help="Manage the accounts of a shared server.", no_args_is_help=True)
tokens = typer.Typer(help="Manage tokens for the REST API.", no_args_is_help=True)


class RoleName(StrEnum):
    viewer = "viewer"
    curator = "curator"
    admin = "admin"


_ROLES = "viewer, curator or admin"
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The account's name.")]

_ACCOUNT_COLUMNS = ("name", "role", "created_at", "last_login_at")
_TOKEN_COLUMNS = ("id", "user", "name", "role", "created_at", "last_used_at")


@users.command("add", cls=Command)
def add_user(
    name: NameArgument,
    role: Annotated[
        RoleName | None,
        value("ROLE", f"Its role: {_ROLES}.", "admin for the first account, else curator"),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add an account. Its password is asked for, or read from standard input.

    Once a workspace has an account, everyone must log in to its app, and its API needs a token.
    """
    accounts = _accounts(workspace)
    name = accounts.free_name(name)
    account = accounts.add(name, _password(), role)
    output.warn(f"Added {account.name}, with the role {account.role}.")


@users.command("list", cls=Command)
def list_users(format: FormatOption = None, workspace: WorkspaceOption = None) -> None:
    """List the accounts and their roles."""
    if not (everyone := _accounts(workspace).all()):
        output.warn("There are no accounts. `laff users add NAME` makes one.")
    output.show(output.chosen(format), _ACCOUNT_COLUMNS, map(_account_row, everyone))


@users.command("role", cls=Command)
def set_role(
    name: NameArgument,
    role: Annotated[RoleName, typer.Argument(metavar="ROLE", help=f"Its new role: {_ROLES}.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Change an account's role, also in tabs that are open."""
    account = _accounts(workspace).set_role(name, role)
    output.warn(f"{account.name} now has the role {account.role}.")


@users.command("password", cls=Command)
def set_password(name: NameArgument, workspace: WorkspaceOption = None) -> None:
    """Give an account a new password, and end its logins."""
    accounts = _accounts(workspace)
    account = accounts.get(name)
    accounts.set_password(account.name, _password())
    output.warn(f"Changed the password of {account.name}, and ended its logins.")


@users.command("remove", cls=Command)
def remove_user(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The account's name.")
    ] = None,
    everyone: Annotated[
        bool, switch("--all", "Remove every account, so that no login is needed.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Remove an account with its logins and tokens. Its corrections stay."""
    if everyone == (name is not None):
        raise InputError("Give either the name of an account or --all.")
    if name is None:
        _accounts(workspace).remove_all()
        output.warn("Removed every account. A running server lets nobody in until it is restarted.")
    else:
        _accounts(workspace).remove(name)
        output.warn(f"Removed {name}.")


@tokens.command("create", cls=Command)
def create_token(
    user: Annotated[str, typer.Argument(metavar="USER", help="The account that it acts for.")],
    name: Annotated[str, value("NAME", "What it is for, such as catalogue.")] = "api",
    role: Annotated[
        RoleName | None, value("ROLE", f"The most it may do: {_ROLES}.", "the account's")
    ] = None,
    workspace: WorkspaceOption = None,
    format: Annotated[
        Format | None, value("FORMAT", "table, jsonl or csv.", "the token alone")
    ] = None,
) -> None:
    """Make a token and print it. It cannot be shown again."""
    token, secret = _tokens(workspace).create(user, name, role)
    if format:
        output.show(format, (*_TOKEN_COLUMNS, "token"), [{**_token_row(token), "token": secret}])
    else:
        output.say(secret)
    output.warn(f"Token {token.id} has the role {token.role}. Copy it now: it is not stored.")


@tokens.command("list", cls=Command)
def list_tokens(
    user: Annotated[
        str | None, typer.Argument(metavar="[USER]", help="Only this account's.")
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """List the tokens, and when each was last used."""
    if not (found := _tokens(workspace).all(user)):
        output.warn("There are no tokens. `laff tokens create USER` makes one.")
    output.show(output.chosen(format), _TOKEN_COLUMNS, map(_token_row, found))


@tokens.command("revoke", cls=Command)
def revoke_token(
    id: Annotated[int, typer.Argument(metavar="ID", help="As `laff tokens list` shows it.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Stop a token from working, at once."""
    token = _tokens(workspace).revoke(id)
    output.warn(f"Revoked token {id} ({token.name}) of {token.account.name}.")


def _accounts(workspace: "Path | None") -> "Accounts":
    from laff_core.auth.service import Accounts

    return Accounts(workspace)


def _tokens(workspace: "Path | None") -> "Tokens":
    from laff_core.auth.tokens import Tokens

    return Tokens(_accounts(workspace))


def _password() -> str:
    """Never an argument, which other users of the machine and the shell's history would see."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    line = sys.stdin.buffer.readline(10_000).decode("utf-8-sig", errors="surrogateescape")
    if not (password := line.rstrip("\r\n")):
        raise InputError("Give the password on standard input, or run this in a terminal.")
    return password


def _account_row(account: "Account") -> dict[str, Any]:
    times = map(_time, (account.created_at, account.last_login_at))
    return dict(zip(_ACCOUNT_COLUMNS, (account.name, account.role, *times), strict=True))


def _token_row(token: "Token") -> dict[str, Any]:
    times = map(_time, (token.created_at, token.last_used_at))
    values = (token.id, token.account.name, token.name, token.role, *times)
    return dict(zip(_TOKEN_COLUMNS, values, strict=True))


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None
