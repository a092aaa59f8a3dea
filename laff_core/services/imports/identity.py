"""Ids for documents whose files state none, so that none replaces or repeats another unseen."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import count

from laff_core.corpus.readers import IdOrigin
from laff_core.services.imports.report import Preview
from laff_core.services.phrases import counted
from laff_core.store import documents, near_duplicates
from laff_core.store.project_store import ProjectStore
from laff_core.store.staging import Staged, Staging

_HASH_ID = re.compile(r"[0-9a-f]{16}(?: \(\d+\))?")


class Ids:
    """The id of each document of one import.

    A file goes by its name and a row without an id by a hash of its text. Where that id belongs
    to other text that is to stay, the document is numbered, as in "report.pdf (2)".
    """

    def __init__(
        self, store: ProjectStore, staging: Staging, preview: Preview, keep_both: bool
    ) -> None:
        self._store, self._staging, self._preview = store, staging, preview
        self._keep_both = keep_both
        self._numbered: list[str] = []

    @cached_property
    def hashed(self) -> dict[str, bytes]:
        """The digests of the stored documents whose ids were made from their text, by id."""
        with self._store.read() as db:
            found = near_duplicates.digests(db, self._store.id)
            return {id: digest for id, digest in found if _HASH_ID.fullmatch(id)}

    @cached_property
    def _by_digest(self) -> dict[bytes, str]:
        return {digest: id for id, digest in self.hashed.items()}

    def usual(self, id: str, digest: bytes, origin: IdOrigin) -> str:
        """The id to try first. A row that was once matched keeps the id that it was matched to."""
        if origin == "text" and self.hashed.get(id) != digest:
            return self._by_digest.get(digest, id)
        return id

    def settle(self, id: str, digest: bytes, origin: IdOrigin, batch: Mapping[str, Staged]) -> str:
        """The id to use, where the usual one has other text. `batch` is not in staging yet."""
        replaceable = None
        for number in count(1):
            candidate = id if number == 1 else f"{id} ({number})"
            staged = batch.get(candidate) or self._staging.find([candidate]).get(candidate)
            with self._store.read() as db:
                stored = documents.by_id(db, self._store.id, [candidate]).get(candidate)
            holder = staged or stored
            if holder is None:
                break
            if holder.digest == digest:
                return candidate
            replaceable = replaceable or (None if staged else candidate)
        if replaceable and origin == "name":
            self._preview.namesakes.append(replaceable)
        if replaceable and not (self._keep_both and origin == "name"):
            return replaceable
        self._numbered.append(candidate)
        return candidate

    def notes(self) -> Iterator[str]:
        if self._numbered:
            yield (
                "Different documents have the same name, so a number is added to the id of "
                f"{counted(len(self._numbered), 'document')}, as in {self._numbered[0]!r}."
            )
        if (namesakes := self._preview.namesakes) and not self._keep_both:
            yield (
                f"Where a file has a stored document's name, as {namesakes[0]!r} has, its text "
                "replaces that document's. If they are different documents, keep both "
                "(--keep-both)."
            )


def copies(store: ProjectStore, staged: Iterable[Staged]) -> list[tuple[str, str]]:
    """The id of each new document that has a stored one's very text, with that one's id."""
    with store.read() as db:
        stored = {digest: id for id, digest in near_duplicates.digests(db, store.id, trash=False)}
    new = (x for x in staged if x.old_digest is None) if stored else ()
    return [(x.id, stored[x.digest]) for x in new if x.digest in stored]
