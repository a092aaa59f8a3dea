"""One consistent view of a project, divided into what trains, what fits and what checks.

It is copied to a folder, so that a training holds neither the text nor the database, and so that
one which goes on after a crash sees what it saw before.
"""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from laff_core import scratch
from laff_core.corpus.example_file import ExampleFile, write_examples
from laff_core.corpus.examples import Example, TrainingSet
from laff_core.corpus.near_duplicates import has_near_duplicate
from laff_core.engine.training.spool import open_training_set, write_training_set
from laff_core.evaluation.metrics import Frequencies
from laff_core.progress import Listener, Progress, ignore
from laff_core.services.state import splits
from laff_core.services.state.document import DocumentState, load_states
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.writing.bulk_change import whole_view
from laff_core.store import disk, log, near_duplicates, rosters
from laff_core.store.labels import StoredLabel
from laff_core.store.project_store import ProjectSettings, ProjectStore
from laff_core.store.rosters import Member
from laff_core.store.workspace import Database

# Past this many corrected documents, a few can be held out without anyone missing their effect.
MANY_CORRECTED = 200
# This many tell RP@5 to about half a point, which is finer than activation needs.
MOST_TO_CHECK = 12_000
_FACTS, _CHECK = "snapshot.json", "check.examples"


@dataclass(frozen=True, slots=True)
class Snapshot:
    training_set: TrainingSet
    # The keys of `training_set.train`, in rising order, and those whose labels were confirmed.
    trained: Sequence[int]
    confirmed: frozenset[int]
    # Held-out documents that a model memorises all the same, through a copy from the inbox.
    given_away: frozenset[int]
    # Not a model's own counts, since a recipe may know only some of the labels.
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


def take_snapshot(
    store: ProjectStore, folder: Path | None = None, listener: Listener = ignore
) -> Snapshot:
    """The snapshot in `folder`, which is made if it is not there. Without one, it is temporary."""
    owner = None
    if folder is None:
        owner = TemporaryDirectory(
            prefix="laff-", dir=scratch.current(), ignore_cleanup_errors=True
        )
        folder = Path(owner.name) / "snapshot"
    edition = None
    if not folder.exists():
        part = folder.with_suffix(".part")
        shutil.rmtree(part, ignore_errors=True)
        part.mkdir()
        with whole_view(store) as db:
            edition = _write(store, db, part, listener)
        disk.flush(part)
        part.rename(folder)

    facts = json.loads((folder / _FACTS).read_bytes())
    settings = ProjectSettings(**facts["settings"])
    labels = (StoredLabel(*row) for row in facts["labels"])
    return Snapshot(
        open_training_set(folder, owner),
        facts["trained"],
        frozenset(facts["confirmed"]),
        frozenset(facts["given_away"]),
        Frequencies(facts["counts"], len(facts["trained"])),
        ExampleFile.open(folder / _CHECK, owner),
        dict(facts["checked"]),
        facts["held_out"],
        facts["last_correction"],
        edition or Edition({row.id: row for row in labels}, settings.vocabulary_revision),
        settings,
    )


def _write(store: ProjectStore, db: Database, folder: Path, listener: Listener) -> Edition:
    settings, edition = store.settings(db), current_edition(store, db)
    keys, fit, check, held_out = _divide(db, store.id)
    trained, confirmed, checked, counts = [], [], [], Counter[str]()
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
                counts.update(state.example.labels.accepted)
                yield state.example

    def checking() -> Iterator[Example]:
        for state in load_states(db, check, edition, imported=True):
            checked.append((state.header.key, state.header.content_key))
            yield state.example

    fitting = (state.example for state in load_states(db, fit, edition, imported=True))
    write_training_set(edition.labels, training(), fitting, settings.language, folder)
    write_examples(checking(), folder / _CHECK)
    facts: dict[str, Any] = {
        "trained": trained,
        "confirmed": confirmed,
        "given_away": _given_away(db, store.id, trained, arrivals, check),
        "counts": counts,
        "checked": checked,
        "held_out": held_out,
        "last_correction": log.last_id(db, store.id),
        "labels": list(edition.stored.values()),
        "settings": asdict(settings),
    }
    (folder / _FACTS).write_text(json.dumps(facts))
    return edition


def _divide(db: Database, project: int) -> tuple[list[int], list[int], list[int], int]:
    """The keys that train, fit and check, and how many documents stand in for dev."""
    train = list(rosters.members(db, project, "train"))
    dev = [x for x in rosters.members(db, project, "dev") if x.imported_complete]
    spared = [] if dev else _stand_in_for_dev(train)
    inbox = [x.key for x in rosters.headers(db, project, ["inbox"]) if x.corrected or x.labels]
    kept_back = {x.key for x in spared}
    keys = sorted([*(x.key for x in train if x.key not in kept_back), *inbox])
    fit = [x.key for x in dev or spared if not splits.checks(x.family)]
    return keys, fit, _to_check(dev or spared), len(spared)


def _to_check(held: Iterable[Member]) -> list[int]:
    """The lowest draws, so that each model is checked on much the same documents as the last."""
    check = [x for x in held if splits.checks(x.family)]
    check.sort(key=lambda member: splits.draw(member.family, "check"))
    return sorted(x.key for x in check[:MOST_TO_CHECK])


def _stand_in_for_dev(train: Sequence[Member]) -> list[Member]:
    """A correction on a training document must train, so its family is not held out.

    The exception is a corpus that is corrected nearly throughout, which would have none left.
    """
    imported = [member for member in train if member.imported_complete]
    corrected = [member for member in train if member.corrected]
    chosen = splits.held_out(Counter(member.family for member in imported))
    if len(corrected) < max(MANY_CORRECTED, len(train) / 2):
        chosen -= {member.family for member in corrected}
    return [member for member in imported if member.family in chosen]


def _given_away(
    db: Database, project: int, trained: Sequence[int], arrivals: Set[int], check: Sequence[int]
) -> list[int]:
    """Corrections in the inbox always train, so it is their held-out near-duplicates that yield.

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


def _teaches(state: DocumentState) -> bool:
    example = state.example
    known = example.labels
    return bool(known.complete or known.accepted or known.rejected or example.corrections)
