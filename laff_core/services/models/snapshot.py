"""One consistent view of a project, divided into what trains, what fits and what checks.

It is copied to a folder, so that a training holds neither the text nor the database, and so that
one which goes on after a crash sees what it saw before.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import asdict, dataclass, replace
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from laff_core.atomic_write import atomic_write, remove_drafts
from laff_core.corpus.example_file import ExampleFile, write_examples
from laff_core.corpus.examples import Example, TrainingSet, Verdict
from laff_core.corpus.near_duplicates import has_near_duplicate
from laff_core.corpus.records import encode_label
from laff_core.corpus.training_set_files import open_training_set, write_training_set
from laff_core.evaluation.metrics import Frequencies
from laff_core.progress import Listener, Progress, ignore
from laff_core.services.models import preliminary
from laff_core.services.models.held_out import digest_of, divide, training_frequencies
from laff_core.services.models.increment import Base
from laff_core.services.state.document import load_states
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.writing.bulk_change import whole_view
from laff_core.store import documents, log, near_duplicates
from laff_core.store.documents import Header
from laff_core.store.labels import StoredLabel
from laff_core.store.project_store import ProjectSettings, ProjectStore
from laff_core.store.workspace import Database

_FACTS, _CHECK = "snapshot.json", "check.examples"


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A project's training data, as it was at one moment."""

    training_set: TrainingSet
    # The keys of the documents that train, in rising order, and of those in `training_set.train`.
    trained: Sequence[int]
    read: Sequence[int]
    # Those of the held-out documents that stopping, the ranker and the thresholds are fitted to.
    fitted: Sequence[int]
    # A hash of each one that trains, by id.
    versions: Mapping[str, str]
    # Those whose labels were confirmed.
    confirmed: frozenset[int]
    # Held-out documents that a model memorises all the same, through a copy from the inbox.
    leaked: frozenset[int]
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
    store: ProjectStore,
    folder: Path | None = None,
    listener: Listener = ignore,
    base: Base | None = None,
    sample: bool = False,
) -> Snapshot:
    """The snapshot in `folder`, which is made if it is not there. Without one, it is temporary.

    For an update of `base`, it has only the documents that the update needs. A `sample` has
    only those for a preliminary model.
    """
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
            edition = _write(store, db, draft, listener, base, sample)

    facts = json.loads((folder / _FACTS).read_bytes())
    settings = ProjectSettings(**facts["settings"])
    labels = (StoredLabel(*row) for row in facts["labels"])
    return Snapshot(
        open_training_set(folder, owner),
        facts["trained"],
        facts.get("read", facts["trained"]),
        facts.get("fitted", ()),
        facts.get("versions", {}),
        frozenset(facts["confirmed"]),
        frozenset(facts["leaked"]),
        Frequencies(facts["counts"], facts.get("train_size", len(facts["trained"]))),
        ExampleFile.open(folder / _CHECK, owner),
        dict(facts["checked"]),
        facts["held_out"],
        facts["last_correction"],
        edition or Edition({row.id: row for row in labels}, settings.vocabulary_revision),
        settings,
        facts.get("digest", ""),
    )


def _write(
    store: ProjectStore,
    db: Database,
    folder: Path,
    listener: Listener,
    base: Base | None,
    sample: bool,
) -> Edition:
    settings, edition = store.settings(db), current_edition(store, db)
    keys, fit, check, held_out = divide(db, store.id)
    if sample:
        keys, fit, check = preliminary.sampled(keys, fit, check)
    confirmed, checked = [], []
    frequencies = training_frequencies(db, store.id, edition, unlearned=True)
    vocabulary = list(map(encode_label, edition.labels))
    language, fields = settings.language, tuple(settings.learn_fields)
    digest = hashlib.sha256(repr((language, fields, vocabulary)).encode())
    headers, versions = _training_documents(db, keys, edition, fields)
    digest.update(repr(versions).encode())
    trained = [header.key for header in headers]
    arrivals = {header.key for header in headers if header.imported_split == "inbox"}
    empty = TrainingSet(edition.labels, (), (), language, fields=fields)
    read, standing = base.select(headers, versions, empty) if base else (headers, ())

    def training() -> Iterator[Example]:
        for done, state in enumerate(load_states(db, [header.key for header in read], edition)):
            if done % 2_000 == 0:
                listener(Progress("Reading the project", done / len(read)))
            confirmed.extend([state.header.key] * (state.review == "confirmed"))
            yield _with_only(state.example, fields)

    # An update keeps its base's ranker, and so needs none of these.
    unseen = load_states(db, [] if standing else fit, edition, imported=True)
    fitting = (_with_only(state.example, fields) for state in unseen)
    fitted = [_version(x, _imported(x, edition), {}, fields) for x in documents.by_key(db, fit)]
    digest.update(repr(sorted(fitted)).encode())

    def checking() -> Iterator[Example]:
        for state in load_states(db, check, edition, imported=True):
            checked.append((state.header.key, state.header.content_key))
            yield state.example

    write_training_set(edition.labels, training(), fitting, language, folder, standing, fields)
    write_examples(checking(), folder / _CHECK)
    facts: dict[str, Any] = {
        "trained": trained,
        "read": [header.key for header in read],
        "fitted": [] if standing else fit,
        "versions": versions,
        "confirmed": confirmed,
        "leaked": _leaked(db, store.id, trained, arrivals, check),
        "counts": frequencies.counts,
        "train_size": frequencies.documents,
        "digest": digest.hexdigest(),
        "checked": checked,
        "held_out": held_out,
        # A sample lacks most corrected documents, which the live model then has to read.
        "last_correction": 0 if sample else log.last_id(db, store.id),
        "labels": list(edition.stored.values()),
        "settings": asdict(settings),
    }
    (folder / _FACTS).write_text(json.dumps(facts))
    return edition


def _leaked(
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


def _training_documents(
    db: Database, keys: Sequence[int], edition: Edition, fields: Sequence[str]
) -> tuple[list[Header], dict[str, str]]:
    """Those that have something to teach, and their versions. Only corrected ones' text is read."""
    headers = sorted(documents.by_key(db, keys))
    corrected = {
        x.header.key: (x.example.labels, x.example.corrections)
        for x in load_states(db, [header.key for header in headers if header.corrected], edition)
    }
    versions = {}
    for header in headers:
        labels, corrections = corrected.get(header.key) or (_imported(header, edition), {})
        if labels.complete or labels.accepted or labels.rejected or corrections:
            versions[header.id] = _version(header, labels, corrections, fields)
    return [header for header in headers if header.id in versions], versions


def _imported(header: Header, edition: Edition) -> Verdict:
    accepted = frozenset(edition.current(header.imported_labels))
    return Verdict(accepted, complete=header.imported_complete)


def _with_only(example: Example, fields: Sequence[str]) -> Example:
    """The example without the fields that no model may learn from."""
    if not example.fields:
        return example
    return replace(example, fields={x: example.fields[x] for x in fields if x in example.fields})


def _version(
    header: Header, labels: Verdict, corrections: Mapping[int, Verdict], fields: Sequence[str]
) -> str:
    """A hash of all that training sees of a document."""
    verdicts = [
        (place, sorted(verdict.accepted), sorted(verdict.rejected), verdict.complete)
        for place, verdict in [(None, labels), *sorted(corrections.items())]
    ]
    read = (
        header.content_key,
        header.digest,
        header.language,
        *map((header.fields or {}).get, fields),
    )
    return digest_of(header.id, *read, verdicts)[:16]
