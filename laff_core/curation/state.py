"""A document as it is now: what was imported, with the log replayed over it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.records import Span, Split
from laff_core.curation import verdicts
from laff_core.curation.edition import Edition
from laff_core.curation.segment_layout import SegmentLayout
from laff_core.store import documents as document_queries
from laff_core.store import log
from laff_core.store.documents import Header, StoredDocument
from laff_core.store.log_entries import REVERSALS, Correction
from laff_core.store.paging import batches
from laff_core.store.spans import PackedSpans
from laff_core.store.workspace import Database

Review = Literal["new", "started", "confirmed"]
TRAINING_SPLITS: tuple[Split, ...] = ("train", "inbox")


@dataclass(frozen=True, slots=True)
class DocumentState:
    """One document and all that is known of it. Positions are those of `example.spans`."""

    example: Example
    # The labels that came with it, before any correction.
    imported: Verdict
    split: Split
    header: Header
    review: Review = "new"
    confirmed_at: datetime | None = None
    # Labels of a segment that was split, on the parts that they may belong to.
    undecided: Mapping[int, frozenset[str]] = field(default_factory=dict)
    # Corrections whose quote is no longer in the text exactly once. They wait for a person.
    unanchored: Sequence[Correction] = ()
    last_correction: int = 0

    @property
    def assignee(self) -> str | None:
        return self.header.assignee

    @property
    def trashed(self) -> bool:
        return self.header.trashed_at is not None

    @property
    def trains(self) -> bool:
        """Whether corrections on this document reach a model."""
        return self.split in TRAINING_SPLITS and not self.trashed

    @property
    def label_ids(self) -> list[str]:
        """Its labels: imported ones in their own order, then the others."""
        accepted = self.example.labels.accepted
        kept = [id for id in self.header.imported_labels if id in accepted]
        return kept + sorted(accepted.difference(kept))


def anchor(entry: Correction, title: str, text: str) -> Span | None:
    """Where an entry's quote is now: where it was, or else in the one place that has it."""
    if entry.span is None:
        return None
    name, start, end = entry.span
    source = title if name == "title" else text
    if source[start:end] == entry.quote:
        return entry.span
    found = source.find(entry.quote)
    if found < 0 or source.find(entry.quote, found + 1) >= 0:
        return None
    return Span(name, found, found + len(entry.quote))


def imported_verdict(header: Header, edition: Edition) -> Verdict:
    accepted = frozenset(edition.current(header.imported_labels))
    if not header.imported_complete:
        return Verdict(accepted)
    return Verdict(accepted, complete=True, later=edition.later(header.vocabulary_revision, True))


def replay(
    document: StoredDocument, entries: Sequence[Correction], edition: Edition
) -> DocumentState:
    """Fold a document's log entries, oldest first, over what was imported."""
    header, title, text, packed = document
    imported = verdict = imported_verdict(header, edition)
    if not entries:
        example = Example(header.id, title, text, PackedSpans(packed), imported)
        return DocumentState(example, imported, header.imported_split, header)

    layout = SegmentLayout(title, text, PackedSpans(packed))
    standing = [entry for entry in entries if entry.action not in REVERSALS and not entry.undone]
    unanchored, confirmed = [], False
    for entry in standing:
        labels = frozenset(edition.current(entry.labels))
        later = edition.later(entry.vocabulary_revision)
        if entry.span is None:
            before, verdict = verdict, verdicts.apply(verdict, entry.action, labels, later)
            if lost := before.accepted - verdict.accepted:
                layout.withdraw(lost)
            confirmed = entry.action in ("confirm", "noise") or (confirmed and verdict.complete)
            continue
        if entry.action != "reject" and labels - verdict.accepted:
            verdict = verdicts.apply(verdict, "add", labels, later)
        span = anchor(entry, title, text)
        if span is None:
            unanchored.append(entry)
            continue
        layout.impose(span)
        if entry.action == "split" and entry.at is not None:
            layout.cut(span.field, entry.at + span.start - entry.span.start)
        elif entry.action != "merge":
            layout.judge(span, entry.action, labels, later)

    corrections = {layout.position(span): value for span, value in layout.verdicts.items()}
    joins_train = confirmed and header.imported_split == "inbox"
    return DocumentState(
        Example(header.id, title, text, layout.spans, verdict, dict(sorted(corrections.items()))),
        imported,
        "train" if joins_train else header.imported_split,
        header,
        "confirmed" if confirmed else "started" if standing else "new",
        # The last change counts, so that an export by date also carries second thoughts.
        max(entry.created_at for entry in entries) if confirmed else None,
        {layout.position(span): labels for span, labels in layout.undecided.items()},
        unanchored,
        entries[-1].id,
    )


def load_states(
    db: Database, keys: Iterable[int], edition: Edition, imported: bool = False
) -> Iterator[DocumentState]:
    """The states of these documents, in order. `imported` leaves the log out."""
    for batch in batches(document_queries.load(db, keys)):
        corrected = [] if imported else [x.header.key for x in batch if x.header.corrected]
        entries = log.of_documents(db, corrected)
        for document in batch:
            yield replay(document, entries.get(document.header.key, ()), edition)
