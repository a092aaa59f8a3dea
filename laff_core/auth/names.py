"""The names of accounts and tokens."""

import unicodedata

from laff_core.errors import InputError

LONGEST = 60


def checked(given: str, of: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", given).split())
    if not 0 < len(name) <= LONGEST or not name.isprintable():
        raise InputError(f"The name of {of} needs 1 to {LONGEST} printable characters.")
    return name


def folded(name: str) -> str:
    """A name in the normal form in which names are compared."""
    words = unicodedata.normalize("NFKC", name[: 10 * LONGEST]).casefold().split()
    return "".join(x if x.isprintable() else "\ufffd" for x in " ".join(words))
