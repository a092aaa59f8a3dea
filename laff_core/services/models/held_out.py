"""The documents that models are scored on, with all else that their scores depend on."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from laff_core.errors import InputError
from laff_core.evaluation.metrics import Frequencies
from laff_core.services.state import splits
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store import document_streams, models
from laff_core.store.document_streams import SplitRow
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

SPLITS = ("dev", "test")
# Past this many corrected documents, a few can be held out without anyone missing their effect.
MANY_CORRECTED = 200
# This many tell RP@5 to about half a point, which is finer than activation needs.
MOST_TO_CHECK = 12_000


class LabelledDocument(NamedTuple):
    """A document to score on. `content_key` changes with its text and its segments."""

    id: str
    content_key: int
    truth: tuple[str, ...]


@dataclass(frozen=True)
class HeldOut:
    """A split's documents that no model is fitted on, by key, as the project is now."""

    documents: dict[int, LabelledDocument]
    # Whether they are training documents that stand in for a missing dev split.
    stand_in: bool
    frequencies: Frequencies
    edition: Edition

    @cached_property
    def digest(self) -> str:
        """A hash that changes with the documents, their labels, the frequencies or the aliases."""
        counts, size = self.frequencies
        return digest_of(
            self.documents, sorted(counts.items()), size, sorted(self.edition.aliases.items())
        )


def held_out(store: ProjectStore, split: str, corrected: bool = False) -> HeldOut:
    """All of test, or the part of dev that only checks. Documents with no label are left out."""
    if split not in SPLITS:
        raise InputError(
            f"Only dev and test have held-out documents, so choose one, not {split!r}."
        )

    def take() -> HeldOut:
        edition, check, stand_ins = current_edition(store, db), None, 0
        if split == "dev":
            _, _, keys, stand_ins = divide(db, store.id)
            check = set(keys)
        documents = {}
        for x in document_streams.headers(db, store.id, ["train" if stand_ins else split]):
            if x.imported_complete and (check is None or x.key in check):
                labels = x.labels if corrected else edition.current(x.imported_labels)
                if labels:
                    documents[x.key] = LabelledDocument(x.id, x.content_key, tuple(sorted(labels)))
        frequencies = store.cached(
            "frequencies", version, lambda: training_frequencies(db, store.id, edition)
        )
        return HeldOut(documents, bool(stand_ins), frequencies, edition)

    with store.read() as db:
        settings = store.settings(db)
        version = (settings.revision, settings.vocabulary_revision, settings.last_model)
        return store.cached(("held out", split, corrected), version, take)


def training_frequencies(
    db: Database, project: int, edition: Edition, unlearned: bool = False
) -> Frequencies:
    """The training split's label counts, as imported. Every model is scored by the same ones.

    A document from the inbox counts once the newest model has learned it, so that confirming one
    does not outdate every report. A training counts the `unlearned` too, being about to learn them.
    """
    counts, size = Counter[str](), 0
    learned = set() if unlearned else models.trained_on_by_newest(db, project)
    for x in document_streams.headers(db, project, ["train"]):
        if unlearned or x.imported_split != "inbox" or x.key in learned:
            counts.update(edition.current(x.imported_labels if x.imported_complete else x.labels))
            size += 1
    return Frequencies(counts, size)


def digest_of(*values: object) -> str:
    """A hash of values whose `repr` is the same in every process."""
    return hashlib.sha256(repr(values).encode()).hexdigest()


def divide(db: Database, project: int) -> tuple[list[int], list[int], list[int], int]:
    """The keys that train, fit and check, and how many documents stand in for dev."""
    train = list(document_streams.split_rows(db, project, "train"))
    dev = [x for x in document_streams.split_rows(db, project, "dev") if x.imported_complete]
    spared = [] if dev else _stand_in_for_dev(train)
    inbox = [
        x.key for x in document_streams.headers(db, project, ["inbox"]) if x.corrected or x.labels
    ]
    spared_keys = {x.key for x in spared}
    keys = sorted([*(x.key for x in train if x.key not in spared_keys), *inbox])
    fit = [x.key for x in dev or spared if not splits.checks(x.family)]
    return keys, fit, _to_check(dev or spared), len(spared)


def _to_check(held: Iterable[SplitRow]) -> list[int]:
    """The keys that check: the lowest draws, so that they change little from model to model."""
    check = [x for x in held if splits.checks(x.family)]
    check.sort(key=lambda row: splits.draw(row.family, "check"))
    return sorted(x.key for x in check[:MOST_TO_CHECK])


def _stand_in_for_dev(train: Sequence[SplitRow]) -> list[SplitRow]:
    """The training documents to hold out when there is no dev split.

    A correction must train, so its family stays in, unless nearly all of the corpus is corrected.
    """
    imported = [row for row in train if row.imported_complete]
    corrected = [row for row in train if row.corrected]
    chosen = splits.held_out(Counter(row.family for row in imported))
    if len(corrected) < max(MANY_CORRECTED, len(train) / 2):
        chosen -= {row.family for row in corrected}
    return [row for row in imported if row.family in chosen]
