"""One consistent view of a project, divided into what trains, what fits and what checks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from laff_core.corpus.examples import TrainingSet
from laff_core.curation import splits
from laff_core.curation.edition import Edition, current_edition
from laff_core.curation.state import DocumentState, load_states
from laff_core.store import documents, log
from laff_core.store.documents import Header
from laff_core.store.project_store import ProjectSettings, ProjectStore

# Past this many corrected documents, a few can be held out without anyone missing their effect.
MANY_CORRECTED = 200


@dataclass(frozen=True, slots=True)
class Snapshot:
    training_set: TrainingSet
    # The states of `training_set.train`.
    trained: Sequence[DocumentState]
    # Documents that nothing is fitted to, with their imported labels.
    check: Sequence[DocumentState]
    # How many training documents stand in for a missing dev split.
    held_out: int
    last_correction: int
    edition: Edition
    settings: ProjectSettings


def take_snapshot(store: ProjectStore) -> Snapshot:
    with store.read() as db:
        settings, edition = store.settings(db), current_edition(store, db)
        live = [x for x in documents.headers(db, store.id) if not x.trashed_at]
        train = [x for x in live if x.split == "train"]
        dev = [x for x in live if x.split == "dev" and x.imported_complete]
        spared = [] if dev else _stand_in_for_dev(train)
        inbox = [x for x in live if x.split == "inbox" and (x.corrected or x.labels)]

        keys = sorted({x.key for x in (*train, *inbox)} - {x.key for x in spared})
        trained = [state for state in load_states(db, keys, edition) if _teaches(state)]
        held = list(load_states(db, [x.key for x in dev or spared], edition, imported=True))
        last_correction = log.last_id(db, store.id)
    fit = [state.example for state in held if not splits.checks(state.header.family)]
    check = [state for state in held if splits.checks(state.header.family)]
    examples = [state.example for state in trained]
    training_set = TrainingSet(edition.labels, examples, fit, settings.language)
    return Snapshot(training_set, trained, check, len(spared), last_correction, edition, settings)


def _stand_in_for_dev(train: Sequence[Header]) -> list[Header]:
    """A correction on a training document must train, so its family is not held out.

    The exception is a corpus that is corrected nearly throughout, which would have none left.
    """
    imported = [header for header in train if header.imported_complete]
    corrected = [header for header in train if header.corrected]
    chosen = splits.held_out(Counter(header.family for header in imported))
    if len(corrected) < max(MANY_CORRECTED, len(train) / 2):
        chosen -= {header.family for header in corrected}
    return [header for header in imported if header.family in chosen]


def _teaches(state: DocumentState) -> bool:
    example = state.example
    known = example.labels
    return bool(known.complete or known.accepted or known.rejected or example.corrections)
