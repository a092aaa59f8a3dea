"""Learning from finished indexing that another system sends back, as text and labels with no id.

It is stored as corrections, and not as an import. So it can be traced and undone, and never becomes
what a model is scored against: people accept what is suggested.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from laff_core.corpus.near_duplicates import has_near_duplicate, near_duplicate_key
from laff_core.corpus.records import Document, Fields, Split
from laff_core.errors import InputError
from laff_core.jobs.queue import Job, Jobs
from laff_core.roles import allow
from laff_core.services.curation.corrections.service import Corrections
from laff_core.services.imports.service import Imports
from laff_core.services.models.service import Models
from laff_core.services.state.edition import current_edition
from laff_core.services.writing.log_writer import LogWriter, new_key, writing
from laff_core.store import documents, log, near_duplicates
from laff_core.store.log_entries import Correction, Edit
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

# A catalogue may send every record that it saves, and a model for each would fill the disk.
MOST_UPDATES = 3
_RECENT_JOBS = 100


@dataclass(frozen=True, slots=True)
class Indexed:
    """A text and its whole list of labels, or None where the list is unknown."""

    title: str
    text: str
    labels: Sequence[str] | None
    # These two are kept only of a text that is new to the project.
    language: str | None = None
    fields: Fields = field(default_factory=dict)


class Learning:
    """The service that stores finished indexing, and queues an update for it."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._jobs, self._models = Jobs(store), Models(store)

    @allow("curator")
    def learn(self, items: Sequence[Indexed], user: str, update: bool = True) -> Job | None:
        """Store the lists as confirmed, and give the update that will learn them, if one will."""
        stored = _record(self._store, items, user)
        if not (update and stored and self._updates_itself()):
            return None
        self._remove_old_updates()
        return self._jobs.submit("train", {"settings": {}, "update": True, "automatic": True})

    def _updates_itself(self) -> bool:
        """No update would replace a pinned model, and slow recipes are for a person to start."""
        from laff_core.services.models.retraining import settings_for

        active = self._models.active()
        if active is None or active.pinned or not settings_for({}, active).quick:
            return False
        return Corrections(self._store).unlearned() > 0

    def _remove_old_updates(self) -> None:
        made = [
            job.result["model"]
            for job in self._jobs.recent("train", _RECENT_JOBS)
            if job.params.get("automatic") and job.result
        ]
        for number in {x.number for x in self._models.all()}.intersection(made[MOST_UPDATES - 1 :]):
            # It stays while it is active, or a job needs it.
            with suppress(InputError):
                self._models.remove(number)


def _record(store: ProjectStore, items: Sequence[Indexed], user: str) -> list[Correction]:
    """Confirm each list on the document that has that text, which is added if there is none.

    Sending the same again changes nothing, so a call that was cut short can be repeated.
    """
    edition = current_edition(store)
    for number, item in enumerate(items, 1):
        if not _wording(item.title, item.text):
            raise InputError(f"Document {number} has no text. Nothing was stored.")
        for id in item.labels or ():
            edition.row(id)
    ids = _stored_ids(store, items)
    lists = {
        id: edition.current(item.labels)
        for id, item in zip(ids, items, strict=True)
        if item.labels is not None
    }
    group = new_key()
    with writing(store, user) as (db, writer):
        for id, labels in lists.items():
            if not _is_repeat(db, writer, id, labels, user):
                writer.write(Edit("confirm", id, labels=labels, group=group))
        return writer.finish()


def _wording(title: str, text: str) -> str:
    """Other systems send the title as part of the text, and have their own line ends."""
    return " ".join(f"{title} {text}".split())


def _stored_ids(store: ProjectStore, items: Sequence[Indexed]) -> list[str]:
    wordings = [_wording(item.title, item.text) for item in items]
    keys = [near_duplicate_key(item.title, item.text) for item in items]
    ids: dict[str, str] = {}
    with store.read() as db:
        alike = list(documents.load(db, near_duplicates.with_sketches(db, store.id, keys)))
    # Of several copies, a held-out one is taken, so that its text cannot train through another.
    alike.sort(key=lambda x: (bool(x.header.trashed_at), x.header.split not in ("dev", "test")))
    for stored in alike:
        ids.setdefault(_wording(stored.title, stored.text), stored.header.id)

    new: dict[bytes, list[tuple[str, Indexed]]] = {}
    for wording, key, item in zip(wordings, keys, items, strict=True):
        if wording not in ids:
            ids[wording] = f"learned-{hashlib.sha256(wording.encode()).hexdigest()[:16]}"
            new.setdefault(key, []).append((ids[wording], item))
    if new:
        held = _held_out(store, list(new))
        # An empty list that is not complete keeps a document in its split, and out of its scores.
        added = [
            Document(
                id,
                x.title,
                x.text,
                () if key in held else None,
                False,
                held.get(key),
                language=x.language,
                fields=x.fields,
            )
            for key, family in new.items()
            for id, x in family
        ]
        Imports(store).add(added)
    return [ids[wording] for wording in wordings]


def _held_out(store: ProjectStore, keys: list[bytes]) -> dict[bytes, Split]:
    """As in an import, a near-duplicate follows its family, and a link to train comes first."""
    found: dict[bytes, Split] = {}
    with store.read() as db:

        def related(keys: list[bytes], split: Split) -> list[bytes]:
            among = list(near_duplicates.of_split(db, store.id, split).values()) if keys else []
            hits = has_near_duplicate(keys, among) if among else [False] * len(keys)
            return [key for key, hit in zip(keys, hits, strict=True) if hit]

        found.update(dict.fromkeys(related(keys, "dev"), "dev"))
        found.update(dict.fromkeys(related(keys, "test"), "test"))
        for key in related(list(found), "train"):
            del found[key]
    return found


def _is_repeat(db: Database, writer: LogWriter, id: str, labels: list[str], user: str) -> bool:
    """A list that its sender gave last time must not take back what others have done since."""
    key = writer.document(id).header.key
    earlier = [
        entry
        for entry in log.of_documents(db, [key]).get(key, ())
        if (entry.action, entry.span, entry.user, entry.undone) == ("confirm", None, user, False)
    ]
    return bool(earlier) and set(writer.edition.current(earlier[-1].labels)) == set(labels)
