"""Annif knows a label by its URI, and LAFF by its id, which need not be one."""

import re
from urllib.parse import quote, unquote

from laff_core.errors import InputError
from laff_core.project import Project

# A colon alone is not enough: GO:0008150 is an id.
_URI = re.compile(r"[a-z][a-z0-9+.-]*://|(urn|info|tag):", re.IGNORECASE)


class Uris:
    """An id that is a URI is used as it is. Any other goes after the project's `uri_prefix`."""

    def __init__(self, project: Project) -> None:
        self._prefix = project.settings().uri_prefix
        self._vocabulary = project.vocabulary

    def uri(self, id: str) -> str:
        return self._prefix + quote(id, safe=":/") if self._prefix and not _URI.match(id) else id

    def id(self, uri: str) -> str:
        """The label that a client means: by what `uri` gave it, or as an import would match."""
        tail = unquote(uri.removeprefix(self._prefix))
        prefixed = self._prefix and uri.startswith(self._prefix)
        id = (self._vocabulary.find(tail) if prefixed else None) or self._vocabulary.find(uri)
        if id is None:
            raise InputError(f"The vocabulary has no label {uri!r} in use. Nothing was stored.")
        return id
