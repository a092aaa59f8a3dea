"""Passwords, hashed with Argon2id, and the random secrets that stand in for them."""

import hashlib
import secrets
import unicodedata
from functools import cache
from threading import BoundedSemaphore

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from laff_core.errors import InputError

SHORTEST, LONGEST = 10, 1000
# Each hash takes 64 MB.
AT_ONCE = 2

_hasher = PasswordHasher()
_semaphore = BoundedSemaphore(AT_ONCE)


def check(password: str, name: str) -> None:
    """Refuse a password that no account should be given."""
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(
            f"A password needs {SHORTEST} to {LONGEST:,} characters. A few words make a good one."
        )
    if any(unicodedata.category(x) in ("Cc", "Cs") for x in password):
        raise InputError("The password has a character that a login form cannot take. Retype it.")
    if len(set(password)) < 4 or password.casefold() == name.casefold():
        raise InputError("That password is too easy to guess. A few words make a good one.")


def hashed(password: str) -> str:
    with _semaphore:
        return _hasher.hash(_bytes(password))


def matches(password: str, stored: str | None) -> bool:
    """Whether a password is the one that was hashed.

    With nothing stored it takes just as long, so that time tells nobody which names exist.
    """
    decoy = _decoy()
    try:
        with _semaphore:
            return _hasher.verify(stored or decoy, _bytes(password)) and stored is not None
    except (VerificationError, InvalidHashError):
        return False


def is_outdated(stored: str) -> bool:
    return _hasher.check_needs_rehash(stored)


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """The hash that a login's or a token's secret is stored as.

    A secret has 256 random bits, so a quick hash hides it as well as a slow one.
    """
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@cache
def _decoy() -> str:
    return hashed(new_secret())


def _bytes(password: str) -> bytes:
    # Keyboards differ in how they compose an accent.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
