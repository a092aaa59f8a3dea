"""Notes: flags on documents for colleagues, and terms that are proposed for the vocabulary."""

from laff_core.corpus.records import Label
from laff_core.errors import InputError, NotFoundError
from laff_core.roles import allow
from laff_core.services.vocabulary.matching import folded_name
from laff_core.services.vocabulary.service import Vocabulary
from laff_core.services.writing.checks import check_key, check_text
from laff_core.store import documents, log, notes
from laff_core.store.notes import Note
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

__all__ = ["Note", "Notes"]

LONGEST_NOTE, LONGEST_TERM = 2000, 200


class Notes:
    """A project's open notes. Anyone may write one, and a curator closes it.

    History tells of a note without its text, which may quote the document, and goes with that.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def flag(self, document: str, text: str, recipient: str | None = None) -> None:
        """Leave a note on a document, for one person or for anyone."""
        text, recipient = _checked(text), " ".join((recipient or "").split()) or None
        check_key("A note", "recipient", recipient or "")
        if not text:
            raise InputError("Write a note that says what to look at.")
        whom = f" for {recipient}" if recipient else ""
        self._add(document, None, text, recipient, f"Flagged a document{whom}.")

    @allow("viewer")
    def propose(self, term: str, text: str = "", document: str | None = None) -> None:
        """Propose a term that the vocabulary lacks, with a reason and a document that needs it."""
        check_text("A proposal", "term", term)
        term, vocabulary = " ".join(term.split()), Vocabulary(self._store)
        if not 0 < len(term) <= LONGEST_TERM:
            raise InputError(f"Give the term that you propose, in 1 to {LONGEST_TERM} characters.")
        if known := vocabulary.find(term):
            raise InputError(f"The vocabulary has that already, as “{vocabulary.name(known)}”.")
        self._add(document, term, _checked(text), None, "Proposed a term.")

    @allow("viewer")
    def open(self, document: str | None = None) -> list[Note]:
        """Those on one document or all, oldest first, but none that could sway a blind indexer."""
        with self._store.read() as db:
            return notes.open_ones(db, self._store.id, self._store.user, document)

    @allow("viewer")
    def colleagues(self) -> list[str]:
        """The names that a note may be meant for, as far as the project knows them."""
        with self._store.read() as db:
            names = {*log.users(db, self._store.id), *documents.workloads(db, self._store.id)}
        return sorted(names - {"", self._store.user})

    @allow("curator")
    def close(self, id: int) -> None:
        """Mark a flag as dealt with, or decline a proposal."""
        with self._store.write() as db:
            note = self._open_note(db, id)
            deed = "Declined a term that {} proposed." if note.term else "Resolved a flag by {}."
            self._close(db, [note], deed.format(note.user))

    @allow("curator")
    def adopt(self, id: int) -> Label:
        """Add a proposed term to the vocabulary, and close every proposal of it."""
        with self._store.read() as db:
            term = self._open_note(db, id).term
        if term is None:
            raise InputError("That note proposes no term.")
        vocabulary = Vocabulary(self._store)
        known = vocabulary.find(term)
        label = vocabulary.get(known) if known else vocabulary.add(term)
        with self._store.write() as db:
            waiting = notes.open_ones(db, self._store.id, self._store.user)
            if same := [x for x in waiting if x.term and folded_name(x.term) == folded_name(term)]:
                self._close(db, same, f"Adopted the proposed term “{label.name}”.", label.id)
        return label

    def _add(
        self, document: str | None, term: str | None, text: str, recipient: str | None, event: str
    ) -> None:
        store, ids = self._store, [document] if document else []
        with store.write() as db:
            key = next((x.key for x in documents.require(db, store.id, ids)), None)
            # A request that is delivered twice is stored once.
            said = (document, term, text, store.user, recipient)
            earlier = notes.open_ones(db, store.id, store.user, document)
            if all(said != (x.document, x.term, x.text, x.user, x.recipient) for x in earlier):
                notes.add(db, store.id, key, term, text, store.user, recipient)
                store.record_event(db, "note", event, documents=ids)

    def _open_note(self, db: Database, id: int) -> Note:
        for note in notes.open_ones(db, self._store.id, self._store.user):
            if note.id == id:
                return note
        raise NotFoundError("That note has been dealt with already.")

    def _close(self, db: Database, closed: list[Note], event: str, *labels: str) -> None:
        notes.close(db, [note.id for note in closed])
        ids = [note.document for note in closed if note.document]
        self._store.record_event(db, "note", event, documents=ids, labels=labels)


def _checked(text: str) -> str:
    check_text("A note", "text", text)
    if len(text) > LONGEST_NOTE:
        raise InputError(f"A note has up to {LONGEST_NOTE:,} characters. This has {len(text):,}.")
    return text.strip()
