"""The three roles. Each may do all that the one before it may."""

from typing import get_args

from laff_core.errors import InputError
from laff_core.store.accounts import Role

__all__ = ["PURPOSES", "ROLES", "Role", "covers", "lower", "refusal", "role_named"]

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
