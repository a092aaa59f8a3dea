"""A file's labels as hints: shown beside a document, and never taken for its labels."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from laff_core.corpus.record_fields import kept_fields
from laff_core.corpus.records import Document
from laff_core.services.imports.labels import IncomingLabels
from laff_core.services.phrases import counted
from laff_core.services.state.edition import current_edition
from laff_core.store.documents import Header
from laff_core.store.project_store import ProjectStore

# Not the column's own name, since a later import takes no column for labels that is a field.
FIELD = "hints"


class Hints:
    """Moves the labels of one import's documents into a field, and counts those documents."""

    def __init__(self, store: ProjectStore, labels: IncomingLabels) -> None:
        self._store, self._labels = store, labels
        self._count = 0

    def instead_of_labels(self, document: Document, old: Header | None) -> Document:
        """A stored document that has left the inbox needs no hints."""
        fields, brought = document.fields, self._labels.brought
        if document.labels and (old is None or old.split == "inbox"):
            self._count += 1
            names = [
                self._names.get(x) or (brought[x].name if x in brought else x)
                for x in document.labels
            ]
            fields = {**fields, **kept_fields([(FIELD, names)])[0]}
        return replace(document, labels=None, split=None, fields=fields)

    def notes(self) -> Iterator[str]:
        if self._count:
            yield (
                f"The keywords or subjects of {counted(self._count, 'document')} were kept as "
                "hints. They show under the title, and do not count as labels."
            )

    @cached_property
    def _names(self) -> Mapping[str, str]:
        return current_edition(self._store).original.names
