"""The three roles, and how a method declares the one that it needs."""

from collections.abc import Callable
from typing import Literal, TypeVar, get_args

from laff_core.errors import InputError

Method = TypeVar("Method", bound=Callable[..., object])
# Each may do all that the one before it may.
Role = Literal["viewer", "curator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
PURPOSES: dict[Role, str] = {
    "viewer": "Reads, gets suggestions and exports",
    "curator": "Also corrects, fills the inbox, edits labels and retrains",
    "admin": "Also manages projects, corpora, settings, models and accounts",
}


def role_named(name: str) -> Role:
    for role in ROLES:
        if role == name:
            return role
    raise InputError(f"There is no role called {name!r}. Use: {', '.join(ROLES)}.")


def covers(role: Role, needed: Role) -> bool:
    return ROLES.index(role) >= ROLES.index(needed)


def lower(one: Role, other: Role) -> Role:
    return other if covers(one, other) else one


def refusal(role: Role, needed: Role, action: str = "do this") -> str | None:
    if covers(role, needed):
        return None
    who = "an admin" if needed == "admin" else "a curator or an admin"
    return f"Only {who} can {action}, and your role is {role}."


def allow(role: Role) -> Callable[[Method], Method]:
    """Let pages and routes call a method, with this role or a higher one.

    auth/guard.py enforces it, and refuses every method that has no such mark.
    """

    def mark(method: Method) -> Method:
        vars(method)["required_role"] = role
        return method

    return mark


def required_role(method: object) -> Role | None:
    """The role that `allow` declared on a method, if any."""
    return getattr(method, "required_role", None)
