"""A document as it is now: what was imported, with the log replayed over it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.records import Span, Split
from laff_core.corpus.spans import PackedSpans
from laff_core.services.state import double_indexing, verdicts
from laff_core.services.state.anchors import anchor
from laff_core.services.state.double_indexing import DoubleIndexing, Indexing
from laff_core.services.state.edition import Edition
from laff_core.services.state.segment_layout import SegmentLayout
from laff_core.store import documents as document_queries
from laff_core.store import log
from laff_core.store.documents import Header, StoredDocument
from laff_core.store.log_entries import REVERSALS, Correction
from laff_core.store.paging import batches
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
    # Those of its labels that a person has accepted, on it or on one of its segments.
    checked: frozenset[str] = frozenset()
    # The scores of its labels that were released without review, best first, less those that a
    # person has judged since. They are never among `example.labels`. `header.release` has the
    # number of their release, for `store.releases.by_number`.
    machine_labels: Mapping[str, float] = field(default_factory=dict)
    # None unless two people index it.
    double_indexing: DoubleIndexing | None = None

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


def replay(
    document: StoredDocument,
    entries: Sequence[Correction],
    edition: Edition,
    indexer: str | None = None,
) -> DocumentState:
    """A document's state, from its log entries, oldest first.

    Blind entries count once their makers agree or someone has settled their difference. While
    one of them has yet to finish, only those of `indexer` show.
    """
    header = document.header
    if not header.second_assignee and not any(entry.blind for entry in entries):
        return _fold(document, entries, edition)
    own, shared = double_indexing.by_indexer(entries)
    state, finished = _fold(document, shared, edition), []
    for name, theirs in own.items():
        alone = _fold(document, theirs, edition)
        if alone.review == "confirmed":
            finished.append(Indexing.of(name, alone.example.labels.accepted, theirs))
    is_open = state.split == "inbox" and state.review != "confirmed"
    double = double_indexing.outcome(finished, bool(header.second_assignee), is_open)
    if double and double.stage in ("agreed", "settled"):
        state = _fold(document, double_indexing.counting(entries, double), edition)
    elif double and double.stage == "waiting" and indexer in own:
        seen = [x for x in entries if not x.blind or x.user == indexer]
        state = replace(_fold(document, seen, edition), split="inbox")
    elif state.review == "new" and any(not x.undone and not x.target for x in entries):
        state = replace(state, review="started")
    last = entries[-1].id if entries else 0
    return replace(state, last_correction=last, double_indexing=double)


def _fold(
    document: StoredDocument, entries: Sequence[Correction], edition: Edition
) -> DocumentState:
    """Fold a document's log entries, oldest first, over what was imported.

    Labels keep the ids that they were given until the end. Otherwise, rejecting one label and
    then merging it into another would take the other off the document.
    """
    header, title, text, packed, amended_at = document
    complete, language, fields = (
        header.imported_complete,
        header.language or "",
        header.fields or {},
    )
    later = edition.later(header.vocabulary_revision, imported=True) if complete else frozenset()
    verdict = Verdict(frozenset(header.imported_labels), complete=complete, later=later)
    imported = edition.translated(verdict)
    if not entries:
        spans = PackedSpans(packed)
        example = Example(header.id, title, text, spans, imported, {}, False, language, fields)
        machine = _machine_labels(header, imported, edition)
        return DocumentState(
            example, imported, header.imported_split, header, machine_labels=machine
        )

    layout = SegmentLayout(title, text, PackedSpans(packed))
    standing = [entry for entry in entries if entry.action not in REVERSALS and not entry.undone]
    unanchored, confirmed = [], False
    for entry in standing:
        span = anchor(entry, title, text, amended_at)
        verdict = _apply(entry, span, verdict, layout, edition)
        if entry.span is None:
            confirmed = entry.action in ("confirm", "noise") or (confirmed and verdict.complete)
        elif span is None:
            unanchored.append(entry)

    corrections = {
        layout.position(span): today
        for span, known in layout.verdicts.items()
        if (today := edition.translated(known)) != verdicts.UNKNOWN
    }
    undecided = {
        layout.position(span): asked
        for span, ids in layout.undecided.items()
        if (asked := frozenset(edition.current(ids)))
    }
    labels, corrections = edition.translated(verdict), dict(sorted(corrections.items()))
    upheld = (id for entry in standing if entry.action != "reject" for id in entry.labels)
    edited = labels != imported
    return DocumentState(
        Example(
            header.id, title, text, layout.spans, labels, corrections, edited, language, fields
        ),
        imported,
        "train" if confirmed and header.imported_split == "inbox" else header.imported_split,
        header,
        "confirmed" if confirmed else "started" if standing else "new",
        # The last change counts, so that an export by date also carries second thoughts.
        max(entry.created_at for entry in entries) if confirmed else None,
        undecided,
        unanchored,
        entries[-1].id,
        labels.accepted.intersection(edition.current(upheld)),
        _machine_labels(header, labels, edition),
    )


def _machine_labels(header: Header, known: Verdict, edition: Edition) -> dict[str, float]:
    """The released labels in today's ids, unless they await their audit.

    Whatever a person says of a label outranks them.
    """
    scores: dict[str, float] = {}
    shown = header.imported_split == "inbox" and header.audited_labels is None
    if header.machine_labels and shown and not known.complete:
        for released, score in header.machine_labels.items():
            for id in set(edition.current([released])) - known.accepted - known.rejected:
                scores.setdefault(id, score)
    return scores


def _apply(
    entry: Correction, span: Span | None, before: Verdict, layout: SegmentLayout, edition: Edition
) -> Verdict:
    """Apply an entry that is now at `span`, and give the document's verdict after it."""
    named = frozenset(entry.labels)
    covered = edition.covered(named, entry.vocabulary_revision)
    rejects = entry.action == "reject"
    labels, later = covered if rejects else named, edition.later(entry.vocabulary_revision)
    if entry.span is None:
        after = verdicts.apply(before, entry.action, labels, later)
        if lost := covered if rejects else before.accepted - after.accepted - covered:
            layout.withdraw(lost)
        return after
    if span:
        layout.impose(span)
        if entry.action == "split":
            layout.cut(span.field, (entry.at or 0) + span.start - entry.span.start)
        elif entry.action != "merge":
            layout.judge(span, entry.action, labels, later, covered)
    return before if rejects else verdicts.apply(before, "add", labels, later)


def load_states(
    db: Database, keys: Iterable[int], edition: Edition, imported: bool = False
) -> Iterator[DocumentState]:
    """The states of these documents, in order. `imported` leaves the log out."""
    for batch in batches(document_queries.load(db, keys)):
        corrected = [] if imported else [x.header.key for x in batch if x.header.corrected]
        entries = log.of_documents(db, corrected)
        for document in batch:
            yield replay(document, entries.get(document.header.key, ()), edition)
