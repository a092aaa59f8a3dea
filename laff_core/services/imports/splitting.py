"""The split that each incoming document goes to: as asked, by date, or with its family."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, starmap

from laff_core.corpus.records import Document, Split
from laff_core.errors import InputError
from laff_core.services.imports.options import ImportOptions
from laff_core.services.phrases import counted
from laff_core.services.state import splits
from laff_core.store import documents
from laff_core.store.documents import Header
from laff_core.store.project_store import ProjectStore
from laff_core.store.staging import Staged, Staging


def split_of(
    options: ImportOptions, document: Document, complete: bool, old: Header | None
) -> Split | None:
    """None leaves it to the automatic split."""
    asked = options.fixed_split or document.split
    if options.missing and document.labels == () and not complete:
        return "inbox"
    if document.labels is None:
        # A missing list is unknown, so it takes away nothing that was imported before.
        if old is None or old.imported_split == "inbox":
            return "inbox"
        return old.imported_split if asked in (None, "inbox") else asked
    if asked not in (None, "inbox"):
        return asked
    if old is not None and old.imported_split != "inbox":
        return old.imported_split
    if not complete:
        return "inbox"
    # Its corrections may have reached a model already.
    return "train" if old is not None and old.corrected else None


def _labelled(staging: Staging) -> Iterator[Staged]:
    return (document for document in staging if document.split != "inbox")


def split_by_date(staging: Staging, options: ImportOptions) -> list[str]:
    """Split the labelled documents by their dates, and return notes for the user."""
    dates = Counter(document.date for document in _labelled(staging))
    if not dates:
        return []
    undated = dates.pop(None, 0)
    if not dates:
        raise InputError(
            "None of the labelled documents has a date, so they cannot be split by it. "
            "Say which column holds it (--column date=NAME), or choose another split."
        )
    cuts: tuple[str | None, str | None] = (options.dev_from, options.test_from)
    cuts = cuts if any(cuts) else splits.date_cuts(filter(None, dates.elements()))
    staging.put(replace(x, split=splits.by_date(x.date, *cuts)) for x in _labelled(staging))
    starts = [f"{x} from {cut}" for x, cut in zip(("dev", "test"), cuts, strict=True) if cut]
    notes = [f"Split by date: {', and '.join(starts)}."]
    if undated:
        notes.append(f"Train has the {counted(undated, 'document')} with no date.")
    return notes


def place(store: ProjectStore, staging: Staging) -> None:
    """Give each newly labelled document its family and, if it has none, its split."""

    def newcomers() -> Iterator[Staged]:
        return (x for x in _labelled(staging) if x.old_split in (None, "inbox"))

    if next(newcomers(), None) is None:
        return
    with store.read() as db:
        earlier = starmap(splits.FamilyMember, documents.families(db, store.id))
        new = (splits.FamilyMember(x.near_duplicate_key, None, x.split) for x in newcomers())
        places = splits.place(chain(earlier, new))
    staging.put(
        replace(document, family=family, split=split)
        for document, (family, split) in zip(newcomers(), places, strict=True)
        if (family, split) != (document.family, document.split)
    )
