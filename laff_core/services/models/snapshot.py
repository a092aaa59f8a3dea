"""One consistent view of a project, divided into what trains, what fits and what checks.

It is copied to a folder, so that a training holds neither the text nor the database, and so that
one which goes on after a crash sees what it saw before.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from laff_core.atomic_write import atomic_write, remove_drafts
from laff_core.corpus.example_file import ExampleFile, write_examples
from laff_core.corpus.examples import Example, TrainingSet
from laff_core.corpus.near_duplicates import has_near_duplicate
from laff_core.corpus.records import encode_label
from laff_core.corpus.training_set_files import open_training_set, write_training_set
from laff_core.evaluation.metrics import Frequencies
from laff_core.progress import Listener, Progress, ignore
from laff_core.services.models.held_out import divide, training_frequencies
from laff_core.services.state.document import DocumentState, load_states
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.writing.bulk_change import whole_view
from laff_core.store import log, near_duplicates
from laff_core.store.labels import StoredLabel
from laff_core.store.project_store import ProjectSettings, ProjectStore
from laff_core.store.workspace import Database

_FACTS, _CHECK = "snapshot.json", "check.examples"


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A project's training data, as it was at one moment."""

    training_set: TrainingSet
    # The keys of `training_set.train`, in rising order, and those whose labels were confirmed.
    trained: Sequence[int]
    confirmed: frozenset[int]
    # Held-out documents that a model memorises all the same, through a copy from the inbox.
    given_away: frozenset[int]
    # The training split's, and not a model's own, since a recipe may know only some of the labels.
    frequencies: Frequencies
    # Documents that nothing is fitted to, with their imported labels.
    check: Sequence[Example]
    # Their keys in the same order, each with the key of its text.
    checked: Mapping[int, int]
    # How many training documents stand in for a missing dev split.
    held_out: int
    last_correction: int
    edition: Edition
    settings: ProjectSettings
    # A hash of all that a model would learn from.
    digest: str


def take_snapshot(
    store: ProjectStore, folder: Path | None = None, listener: Listener = ignore
) -> Snapshot:
    """The snapshot in `folder`, which is made if it is not there. Without one, it is temporary."""
    owner = None
    if folder is None:
        owner = TemporaryDirectory(
            prefix="laff-", dir=store.context.scratch, ignore_cleanup_errors=True
        )
        folder = Path(owner.name) / "snapshot"
    edition = None
    if not folder.exists():
        remove_drafts(folder.parent)
        with atomic_write(folder) as draft, whole_view(store) as db:
            draft.mkdir()
            edition = _write(store, db, draft, listener)

    facts = json.loads((folder / _FACTS).read_bytes())
    settings = ProjectSettings(**facts["settings"])
    labels = (StoredLabel(*row) for row in facts["labels"])
    return Snapshot(
        open_training_set(folder, owner),
        facts["trained"],
        frozenset(facts["confirmed"]),
        frozenset(facts["given_away"]),
        Frequencies(facts["counts"], facts.get("train_size", len(facts["trained"]))),
        ExampleFile.open(folder / _CHECK, owner),
        dict(facts["checked"]),
        facts["held_out"],
        facts["last_correction"],
        edition or Edition({row.id: row for row in labels}, settings.vocabulary_revision),
        settings,
        facts.get("digest", ""),
    )


def _write(store: ProjectStore, db: Database, folder: Path, listener: Listener) -> Edition:
    settings, edition = store.settings(db), current_edition(store, db)
    keys, fit, check, held_out = divide(db, store.id)
    trained, confirmed, checked = [], [], []
    frequencies = training_frequencies(db, store.id, edition)
    vocabulary = list(map(encode_label, edition.labels))
    digest = hashlib.sha256(repr((settings.language, vocabulary)).encode())
    arrivals: set[int] = set()

    def training() -> Iterator[Example]:
        for done, state in enumerate(load_states(db, keys, edition)):
            if done % 2_000 == 0:
                listener(Progress("Reading the project", done / len(keys)))
            if _teaches(state):
                trained.append(state.header.key)
                confirmed.extend([state.header.key] * (state.review == "confirmed"))
                if state.header.imported_split == "inbox":
                    arrivals.add(state.header.key)
                digest.update(_learned_from(state))
                yield state.example

    def fitting() -> Iterator[Example]:
        for state in load_states(db, fit, edition, imported=True):
            digest.update(b"fit" + _learned_from(state))
            yield state.example

    def checking() -> Iterator[Example]:
        for state in load_states(db, check, edition, imported=True):
            checked.append((state.header.key, state.header.content_key))
            yield state.example

    write_training_set(edition.labels, training(), fitting(), settings.language, folder)
    write_examples(checking(), folder / _CHECK)
    facts: dict[str, Any] = {
        "trained": trained,
        "confirmed": confirmed,
        "given_away": _given_away(db, store.id, trained, arrivals, check),
        "counts": frequencies.counts,
        "train_size": frequencies.documents,
        "digest": digest.hexdigest(),
        "checked": checked,
        "held_out": held_out,
        "last_correction": log.last_id(db, store.id),
        "labels": list(edition.stored.values()),
        "settings": asdict(settings),
    }
    (folder / _FACTS).write_text(json.dumps(facts))
    return edition


def _given_away(
    db: Database, project: int, trained: Sequence[int], arrivals: Set[int], check: Sequence[int]
) -> list[int]:
    """The held-out near-duplicates of inbox documents that train.

    One that imported training documents resemble too was put in its split like that, and stays.
    """
    if not arrivals:
        return []

    def resembling(sketches: dict[int, bytes], keys: Iterable[int]) -> list[int]:
        among = near_duplicates.of_documents(db, keys)
        hits = has_near_duplicate(list(sketches.values()), list(among.values()))
        return list(compress(sketches, hits))

    held = near_duplicates.of_documents(db, check)
    for split in ("dev", "test"):
        held |= near_duplicates.of_split(db, project, split)
    if twins := {key: held[key] for key in resembling(held, arrivals)}:
        imported = (key for key in trained if key not in arrivals)
        return sorted(twins.keys() - resembling(twins, imported))
    return []


def _learned_from(state: DocumentState) -> bytes:
    """All that training sees of a document, for hashing."""
    example = state.example
    verdicts = [
        (place, sorted(verdict.accepted), sorted(verdict.rejected), verdict.complete)
        for place, verdict in [(None, example.labels), *sorted(example.corrections.items())]
    ]
    return repr((example.id, state.header.content_key, verdicts, example.language)).encode()


def _teaches(state: DocumentState) -> bool:
    example = state.example
    known = example.labels
    return bool(known.complete or known.accepted or known.rejected or example.corrections)
