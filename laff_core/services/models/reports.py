"""Evaluation reports on held-out documents. A job makes each, and it is kept beside its model."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from laff_core import scratch
from laff_core.corpus.example_file import ExampleFile, write_examples
from laff_core.errors import InputError
from laff_core.evaluation import report as reporting
from laff_core.evaluation.bootstrap import Interval, differences
from laff_core.evaluation.metrics import Answer, Frequencies, Tally, label_tallies
from laff_core.evaluation.report import Ranking, StrategyReport
from laff_core.progress import Listener, portion, reported
from laff_core.roles import allow
from laff_core.services.documents import Documents
from laff_core.services.models import derived
from laff_core.services.models.scoring import training_frequencies
from laff_core.services.models.service import Models
from laff_core.services.state.edition import current_edition
from laff_core.services.state.splits import checks
from laff_core.store import models as model_queries
from laff_core.store import rosters
from laff_core.store.project_store import ProjectStore

SPLITS = ("dev", "test")


class HeldOut(NamedTuple):
    """The documents to score on, by key. `digest` changes with their text or their true labels."""

    ids: dict[int, str]
    digest: str


class Mistake(NamedTuple):
    """`score` is None for a missed label that was not even among the suggestions."""

    document: str
    score: float | None


@dataclass(frozen=True)
class Report:
    """`memorised` counts the documents left out because the model was trained on them.

    `unknown` is the percentage of true labels that the model could never suggest.
    """

    model: int
    split: str
    snapshot: str
    documents: int
    memorised: int
    default_strategy: str
    strategies: dict[str, StrategyReport]
    folder: Path
    unknown: float = 0.0

    def answers(self, strategy: str) -> dict[str, Answer]:
        """By document."""
        truths, rankings = self._details["truths"], self._details["rankings"][strategy]
        return dict(zip(truths, reporting.answers_of(truths.values(), rankings), strict=True))

    def tallies(self, strategy: str) -> dict[str, Tally]:
        """By label."""
        if strategy not in self._tallies:
            self._tallies[strategy] = label_tallies(self.answers(strategy).values())
        return self._tallies[strategy]

    def mistakes(self, strategy: str, label: str) -> tuple[list[Mistake], list[Mistake]]:
        """Where the label was missed, and where it was wrongly selected. The worst come first."""
        missed, extra = [], []
        rankings: list[Ranking] = self._details["rankings"][strategy]
        for (document, truth), ranking in zip(
            self._details["truths"].items(), rankings, strict=True
        ):
            score, selected = next((x[1:] for x in ranking if x[0] == label), (None, False))
            if label in truth and not selected:
                missed.append(Mistake(document, score))
            elif selected and label not in truth:
                extra.append(Mistake(document, score))
        missed.sort(key=lambda mistake: mistake.score or 0)
        extra.sort(key=lambda mistake: -(mistake.score or 0))
        return missed, extra

    @property
    def frequencies(self) -> Frequencies:
        return Frequencies(*self._details["frequencies"])

    @cached_property
    def _details(self) -> dict[str, Any]:
        return json.loads((self.folder / "details.json").read_text())

    @cached_property
    def _tallies(self) -> dict[str, dict[str, Tally]]:
        return {}


class Reports:
    """On dev, only the part that no model was fitted on is scored."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def size(self, split: str, corrected: bool = False) -> int:
        """How many documents a report on this split would score."""
        return len(_held_out(self._store, split, corrected).ids)

    @allow("viewer")
    def get(self, model: int, split: str, corrected: bool = False) -> Report | None:
        """The report on the split as it is now, or None until a "report" job has made it."""
        store, name = self._store, _name(split, corrected)
        if (folder := Models(store).derived(name, model)) is None:
            return None
        report = derived.loaded(store, f"{name} {model}", folder, _load)
        return report if report.snapshot == _held_out(store, split, corrected).digest else None

    @allow("viewer")
    def difference(
        self, base: tuple[Report, str], other: tuple[Report, str]
    ) -> dict[str, Interval]:
        """By metric, how far `other` is above `base`, on the documents that both scored."""

        def compare() -> dict[str, Interval]:
            before, after = (report.answers(strategy) for report, strategy in (base, other))
            shared = [id for id in before if id in after]
            return differences(
                [before[id] for id in shared], [after[id] for id in shared], base[0].frequencies
            )

        version = tuple((derived.stamp(report.folder), name) for report, name in (base, other))
        return self._store.cached("report difference", version, compare)


def _held_out(store: ProjectStore, split: str, corrected: bool) -> HeldOut:
    if split not in SPLITS:
        raise InputError(
            f"A report is on held-out documents, so choose dev or test, not {split!r}."
        )

    def take() -> HeldOut:
        edition = current_edition(store, db)
        digest, ids = hashlib.sha256(repr(sorted(edition.aliases.items())).encode()), {}
        for header in rosters.headers(db, store.id, [split]):
            labels = header.labels if corrected else edition.current(header.imported_labels)
            held_out = split == "test" or checks(header.family)
            if labels and held_out and header.imported_complete:
                ids[header.key] = header.id
                digest.update(header.digest + repr((header.id, sorted(labels))).encode())
        return HeldOut(ids, digest.hexdigest())

    with store.read() as db:
        return store.cached(("held out", split, corrected), store.settings(db).revision, take)


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Score every strategy of `model` on `split`. With `corrected`, corrections count as truth."""
    with scratch.anywhere() as folder:
        return _run(store, params, folder / "scored.examples", listener)


def _run(
    store: ProjectStore, params: dict[str, Any], spool: Path, listener: Listener
) -> dict[str, Any]:
    models, split, corrected = Models(store), params["split"], params.get("corrected", False)
    number = models.get(params.get("model")).number
    model, aliases = models.load(number), current_edition(store).aliases
    held_out, digest = _held_out(store, split, corrected)
    with store.read() as db:
        memorised = model_queries.trained_on(db, model_queries.key_of(db, store.id, number) or 0)
    ids = [id for key, id in held_out.items() if key not in memorised]
    if not ids:
        raise InputError(
            f"The {split} split has no labelled document that model {number} has not seen. "
            f"Import some into {split}."
        )
    write_examples(Documents(store).examples(ids=ids, imported=not corrected), spool)
    examples = ExampleFile.open(spool)
    truths = {example.id: sorted(example.labels.accepted) for example in examples}
    frequencies = training_frequencies(store)
    own = Frequencies(model.label_counts, model.train_size)
    strategies, kept = {}, {}
    watched = reported(examples, len(examples), "Predicting", portion(listener, 0, 0.6))
    ranked = reporting.rank(model, watched, aliases)
    for strategy in reported(ranked, len(ranked), "Scoring", portion(listener, 0.6, 1)):
        rankings = ranked[strategy]
        strategies[strategy] = asdict(
            reporting.report(list(truths.values()), rankings, frequencies, own)
        )
        kept[strategy] = [reporting.shortened(ranking) for ranking in rankings]
    known = {aliases.get(label, label) for label in model.label_ids}
    true_labels = [label for labels in truths.values() for label in labels]
    summary = {
        "model": number,
        "split": split,
        "snapshot": digest,
        "documents": len(examples),
        "memorised": len(held_out) - len(ids),
        "default_strategy": model.default_strategy,
        "unknown": round(100 * sum(x not in known for x in true_labels) / len(true_labels), 1),
    }
    with models.deriving(_name(split, corrected), number) as folder:
        (folder / "report.json").write_text(json.dumps({**summary, "strategies": strategies}))
        details = {"truths": truths, "rankings": kept, "frequencies": frequencies}
        (folder / "details.json").write_text(json.dumps(details))
    return summary


def _name(split: str, corrected: bool) -> str:
    return f"report-{split}-corrected" if corrected else f"report-{split}"


def _load(folder: Path) -> Report:
    stored = json.loads((folder / "report.json").read_text())
    strategies = {name: StrategyReport(**row) for name, row in stored.pop("strategies").items()}
    return Report(**stored, strategies=strategies, folder=folder)
