"""Conflicts between edits: finding them, and putting them into words.

Both edits stay in the log, and the later person is told.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.records import Span
from laff_core.services.state.anchors import anchor
from laff_core.services.state.document import replay
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.state.verdicts import UNKNOWN
from laff_core.store import documents, log
from laff_core.store.documents import StoredDocument
from laff_core.store.log_entries import Correction
from laff_core.store.project_store import ProjectStore

Verdicts = list[tuple[Span | None, Verdict]]
_DEEDS = {
    "accept": "accepted {}",
    "add": "added {}",
    "reject": "rejected {}",
    "confirm": "confirmed {}",
    "noise": "marked NOISE",
    "reopen": "reopened the list",
    "split": "made a split",
    "merge": "made a merge",
}
_NAMED, _QUOTED = 6, 60


@dataclass(frozen=True, slots=True)
class Conflict:
    """Earlier entries on one segment, or without a `span` on a document's own labels."""

    document: str
    span: Span | None
    theirs: Sequence[Correction]
    # Whether the later edit has taken away some of what they decided.
    overruled: bool
    # What is known now of the document's labels, or of each segment that `span` touches.
    stands: Verdicts
    message: str


@dataclass(frozen=True, slots=True)
class Notices:
    """What a person should hear about edits that were stored."""

    conflicts: Sequence[Conflict]
    # Those of their documents that are in the trash.
    trashed: Sequence[str]


def notices(
    store: ProjectStore, keys: Iterable[str], seen: Mapping[str, int], origin: str
) -> Notices:
    """The conflicts and warnings for entries that were just stored.

    They follow from the log alone, so a repeated delivery is told the same again.
    """
    conflicts: list[Conflict] = []
    mine: dict[str, list[Correction]] = {}
    with store.read() as db:
        for entry in sorted(log.by_key(db, store.id, keys).values(), key=lambda entry: entry.id):
            mine.setdefault(entry.document, []).append(entry)
        headers = documents.by_id(db, store.id, mine)
        logs = log.of_documents(db, (header.key for header in headers.values()))
        for id, header in headers.items():
            own, last_seen = mine[id], seen.get(id)
            # People who index blind are told nothing of each other.
            earlier = (
                x for x in logs[header.key] if x.id < own[0].id and not (x.blind or own[0].blind)
            )
            if foreign := {x.id for x in earlier if _is_foreign(x, own[0].user, last_seen, origin)}:
                [document] = documents.load(db, [header.key])
                document_log = _DocumentLog(document, logs[header.key], current_edition(store, db))
                conflicts += document_log.conflicts(own, foreign, last_seen)
    return Notices(conflicts, sorted(id for id, header in headers.items() if header.trashed_at))


def _is_foreign(entry: Correction, user: str, seen: int | None, origin: str) -> bool:
    """A person's own entry counts if it came from another screen, and this one never showed it."""
    if entry.user != user:
        return True
    from_here = bool(origin) and (entry.key.startswith(origin) or entry.group.startswith(origin))
    return seen is not None and entry.id > seen and not from_here


class _DocumentLog:
    """One document's log, which can be replayed up to any entry."""

    def __init__(
        self, document: StoredDocument, entries: Sequence[Correction], edition: Edition
    ) -> None:
        self._document, self._entries, self._edition = document, entries, edition

    def conflicts(
        self, own: Sequence[Correction], foreign: set[int], seen: int | None
    ) -> Iterator[Conflict]:
        """What others did here that the person had not seen, and what their edits overruled."""
        start = own[0].id - 1
        places = [self._place(entry) for entry in own]
        if seen is None:
            # They were told of all before their own last edit here.
            theirs = (x for x in self._entries if x.id <= start and x.user == own[0].user)
            seen = max((x.id for x in theirs if _meets(self._place(x), places)), default=0)
        shown, before, after = map(self._last_words, (seen, start, own[-1].id))
        was, became = self._example(before), self._example(after)
        edits = {entry.key: entry for entry in self._entries}

        met: dict[Span | None, list[tuple[Correction, bool]]] = {}
        for key, word in before.items():
            if word.id not in foreign:
                continue
            edit, place = edits[key], self._place(word)
            unseen = _stands(word) != _stands(shown.get(key))
            lost = _stands(word) and self._holds(edit, was) and not self._holds(edit, became)
            if lost or (unseen and _meets(place, places)):
                met.setdefault(place, []).append((word, lost))
        now = replay(self._document, self._entries, self._edition).example if met else became
        for place, found in met.items():
            words = sorted((word for word, _ in found), key=lambda entry: entry.id)
            overruled, stands = any(lost for _, lost in found), _verdicts(now, place)
            deeds = [(word, edits[word.target or word.key]) for word in words]
            verdicts = [verdict for _, verdict in stands]
            message = _describe(own[0].user, deeds, overruled, verdicts, self._edition)
            yield Conflict(now.id, place, words, overruled, stands, message)

    def _last_words(self, until: int) -> dict[str, Correction]:
        """By the key of each edit up to an entry: the edit itself, or its last undo or redo."""
        known = {entry.key for entry in self._entries if not entry.target}
        words = {x.target or x.key: x for x in self._entries if x.id <= until}
        return {key: word for key, word in words.items() if key in known}

    def _example(self, words: Mapping[str, Correction]) -> Example:
        standing = [replace(x, undone=False) for x in self._entries if _stands(words.get(x.key))]
        return replay(self._document, standing, self._edition).example

    def _place(self, entry: Correction) -> Span | None:
        document = self._document
        return anchor(entry, document.title, document.text, document.amended_at) or entry.span

    def _holds(self, edit: Correction, example: Example) -> bool:
        place = self._place(edit)
        parts = _verdicts(example, place)
        accepted = frozenset().union(*(verdict.accepted for _, verdict in parts))
        labels = frozenset(self._edition.current(edit.labels))
        if edit.action in ("accept", "add"):
            return labels <= accepted
        if edit.action == "reject":
            return labels.isdisjoint(accepted)
        if edit.action in ("split", "merge"):
            return (len(parts) > 1) == (edit.action == "split")
        complete = all(verdict.complete for _, verdict in parts)
        return not complete if edit.action == "reopen" else complete and labels == accepted


def _stands(word: Correction | None) -> bool:
    return word is not None and word.action != "undo"


def _meets(place: Span | None, others: Iterable[Span | None]) -> bool:
    if place is None:
        return None in others
    return any(
        x is not None and x.field == place.field and x.start < place.end and place.start < x.end
        for x in others
    )


def _verdicts(example: Example, place: Span | None) -> Verdicts:
    if place is None:
        return [(None, example.labels)]
    return [
        (span, example.corrections.get(position, UNKNOWN))
        for position, span in enumerate(example.spans)
        if _meets(place, [span])
    ]


def _describe(
    user: str,
    deeds: Sequence[tuple[Correction, Correction]],
    overruled: bool,
    stands: Sequence[Verdict],
    edition: Edition,
) -> str:
    """A conflict in words.

    `deeds` are entries, each with the edit that it is, undoes or redoes.
    """
    clauses = []
    for who, theirs in groupby(deeds[-_NAMED:], lambda deed: deed[0].user):
        name = "you, from another tab or program," if who == user else who or "someone"
        said = dict.fromkeys(_deed(word, edit, edition) for word, edit in theirs)
        clauses.append(f"{name} {' and '.join(said)}")
    first = deeds[0][0]
    quote = " ".join(first.quote.split())
    quote = quote if len(quote) <= _QUOTED else f"{quote[: _QUOTED - 1].rstrip()}…"
    place = f"“{quote}”" if first.span else "the document's labels"
    outcome = "Your edit came later and overrules that." if overruled else "Both edits are kept."
    parts = [_verdict(verdict, edition, bool(first.span)) for verdict in stands[:_NAMED]]
    now = "Now" if len(stands) < 2 else f"Now in {len(stands)} segments"
    return f"On {place}, {'; '.join(clauses)}. {outcome} {now}: {' | '.join(parts)}."


def _deed(word: Correction, edit: Correction, edition: Edition) -> str:
    deed = _DEEDS[edit.action].format(_names(edit.labels, edition) or "no label")
    return f"undid “{deed}”" if word.action == "undo" else deed


def _verdict(verdict: Verdict, edition: Edition, on_segment: bool) -> str:
    accepted = _names(sorted(verdict.accepted), edition)
    if verdict.complete:
        return f"{accepted} (complete)" if accepted else "NOISE" if on_segment else "no label"
    rejected = _names(sorted(verdict.rejected), edition)
    return "; ".join(filter(None, [accepted, rejected and f"not {rejected}"])) or "nothing decided"


def _names(ids: Iterable[str], edition: Edition) -> str:
    names = [edition.name(id) for id in ids]
    rest = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + rest
