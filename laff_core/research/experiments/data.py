"""The documents that an experiment trains and is scored on, as they were imported."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from laff_core.corpus.examples import Example, TrainingSet
from laff_core.errors import InputError
from laff_core.evaluation.metrics import Frequencies
from laff_core.services.state import splits
from laff_core.services.state.document import load_states
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store import documents
from laff_core.store.documents import Header
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

SPLITS = ("test", "dev")
QUICK_DOCUMENTS = 2000
SUBSET_SEED = 0
# A subset fits on an eighth as many documents as it trains on, and is scored on a quarter as many,
# but on no fewer than these.
FEWEST_FITTED, FEWEST_SCORED = 200, 500


class Scope(NamedTuple):
    """How many documents train, fit and are scored, and how many could have."""

    train: int
    all_train: int
    fit: int
    split: str
    scored: int
    all_scored: int

    def __str__(self) -> str:
        def share(part: int, whole: int) -> str:
            return f"{part:,} of {whole:,}" if part < whole else f"{part:,}"

        subset = (self.train, self.scored) != (self.all_train, self.all_scored)
        return (
            f"Trained on {share(self.train, self.all_train)} documents, tuned on {self.fit:,} "
            f"others, and scored on {share(self.scored, self.all_scored)} {self.split} documents"
            + (f" (a random subset, seed {SUBSET_SEED})." if subset else ".")
        )


@dataclass(frozen=True, slots=True)
class Selection:
    """The documents chosen for an experiment.

    `digest` changes with anything that could change a run's result, and no correction does.
    """

    train: Sequence[Header]
    fit: Sequence[Header]
    scored: Sequence[Header]
    # Of the whole training split, so that PSP means the same for a subset.
    frequencies: Frequencies
    edition: Edition
    language: str
    scope: Scope
    digest: str


class Data(NamedTuple):
    """An experiment's loaded documents: those to train on, and those to score."""

    training_set: TrainingSet
    scored: Sequence[Example]
    frequencies: Frequencies


def select(store: ProjectStore, size: int | None, split: str | None) -> Selection:
    """Choose an experiment's documents.

    At most `size` training documents. No `split` means test, or dev if there is no test.
    """
    with store.read() as db:
        settings = store.settings(db)
        return store.cached(
            ("experiment data", size, split),
            (settings.revision, settings.language),
            lambda: _select(store, db, size, split),
        )


def load(store: ProjectStore, selection: Selection) -> Data:
    parts = (selection.train, selection.fit, selection.scored)
    with store.read() as db:
        states = [
            list(load_states(db, [x.key for x in part], selection.edition, imported=True))
            for part in parts
        ]
    for part, found in zip(parts, states, strict=True):
        if [_identity(x) for x in part] != [_identity(x.header) for x in found]:
            raise InputError("The documents changed while the experiment ran. Run it again.")
    train, fit, scored = ([state.example for state in found] for found in states)
    training_set = TrainingSet(selection.edition.labels, train, fit, selection.language)
    return Data(training_set, scored, selection.frequencies)


def _select(store: ProjectStore, db: Database, size: int | None, split: str | None) -> Selection:
    edition, language = current_edition(store, db), store.settings(db).language
    labelled = [
        x for x in documents.headers(db, store.id) if x.imported_complete and not x.trashed_at
    ]
    train, dev, test = (
        [x for x in labelled if x.imported_split == name] for name in ("train", "dev", "test")
    )
    counts = Counter(label for x in train for label in edition.current(x.imported_labels))
    frequencies = Frequencies(counts, len(train))
    if not counts:
        raise InputError(
            "An experiment learns from imported labels, and no training document has any. "
            "Import labelled documents first."
        )
    if not dev:
        spared = splits.held_out(Counter(x.family for x in train))
        dev = [x for x in train if x.family in spared]
        train = [x for x in train if x.family not in spared]
    fit = [x for x in dev if not splits.checks(x.family)]
    held_out = {"test": test, "dev": [x for x in dev if splits.checks(x.family)]}
    usable = {
        name: [x for x in headers if edition.current(x.imported_labels)]
        for name, headers in held_out.items()
    }
    chosen = split or ("test" if usable["test"] else "dev")
    if not (scored := usable[chosen]):
        raise InputError(
            f"There are no labelled {split or 'test or dev'} documents to score an experiment on. "
            "Import some."
        )
    all_train, all_scored = len(train), len(scored)
    if size is not None and size < all_train:
        train = _subset(train, size)
        fit = _subset(fit, max(size // 8, FEWEST_FITTED))
        scored = _subset(scored, max(size // 4, FEWEST_SCORED))

    digest = hashlib.sha256()
    whole = (language, edition.labels, sorted(edition.aliases.items()), sorted(counts.items()))
    for part in (whole, *([_identity(x) for x in part] for part in (train, fit, scored))):
        digest.update(repr(part).encode())
    scope = Scope(len(train), all_train, len(fit), chosen, len(scored), all_scored)
    return Selection(train, fit, scored, frequencies, edition, language, scope, digest.hexdigest())


def _identity(header: Header) -> tuple[object, ...]:
    # The content key stands for the segments, which are stored with the text.
    return header.id, header.digest, header.content_key, sorted(header.imported_labels)


def _subset(headers: Sequence[Header], size: int) -> list[Header]:
    """By a hash of each id, so a subset is the same on every machine and holds any smaller one."""

    def draw(header: Header) -> bytes:
        return hashlib.sha256(f"{SUBSET_SEED} {header.id}".encode()).digest()

    return sorted(sorted(headers, key=draw)[:size], key=lambda header: header.key)
