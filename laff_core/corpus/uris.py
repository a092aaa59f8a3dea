"""Labels' ids as URIs."""

import re
from urllib.parse import quote

# A colon alone is not enough: GO:0008150 is an id.
_URI = re.compile(r"[a-z][a-z0-9+.-]*://|(urn|info|tag):", re.IGNORECASE)


def as_uri(id: str, prefix: str) -> str:
    """An id that is a URI stays as it is, and so does any other if there is no `prefix`."""
    return prefix + quote(id, safe=":/") if prefix and not _URI.match(id) else id
