"""Evaluation reports on held-out documents. A job makes each, and it is kept beside its model."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from laff_core.corpus.example_file import ExampleFile, write_examples
from laff_core.errors import InputError
from laff_core.evaluation import report as reporting
from laff_core.evaluation.bootstrap import Interval, differences
from laff_core.evaluation.metrics import Answer, Frequencies, Tally, label_tallies
from laff_core.evaluation.rankings import Ranking
from laff_core.evaluation.report import DIAL, StrategyReport
from laff_core.evaluation.selection import Selection, selection
from laff_core.progress import Listener, portion, reported
from laff_core.roles import allow
from laff_core.services.documents import Documents
from laff_core.services.models import derived
from laff_core.services.models.held_out import HeldOut, digest_of, held_out
from laff_core.services.models.info import Comparison, ModelInfo
from laff_core.services.models.scoreboard import (
    Scoreboard,
    current_comparison,
    score_models,
    scoreboard,
)
from laff_core.services.models.service import Models
from laff_core.services.phrases import dial_positions
from laff_core.services.state.rules import rules_of, rules_version
from laff_core.store import models as model_queries
from laff_core.store.project_store import ProjectSettings, ProjectStore


class Mistake(NamedTuple):
    """A document where a label was missed or wrongly selected. No `score` means not suggested."""

    document: str
    score: float | None


@dataclass(frozen=True)
class Report:
    """One model's figures on a split, under every strategy, with the dials at `rare` and `more`.

    `snapshot` is a hash of all else that they depend on.
    `memorised` counts the documents left out because it, or a model beside it, was trained on them.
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
    rare: float = 0.0
    more: float = 0.0

    @property
    def dials(self) -> str:
        """Where they stood, in words."""
        return dial_positions(self.rare, self.more)

    def answers(self, strategy: str) -> dict[str, Answer]:
        """The answers, by document."""
        truths, rankings = self._details["truths"], self._details["rankings"][strategy]
        return dict(zip(truths, reporting.answers_of(truths.values(), rankings), strict=True))

    def tallies(self, strategy: str) -> dict[str, Tally]:
        """The tallies, by label."""
        if strategy not in self._tallies:
            self._tallies[strategy] = label_tallies(self.answers(strategy).values())
        return self._tallies[strategy]

    def selection(self, strategy: str) -> Selection:
        """How good the selected labels are."""
        if strategy not in self._selections:
            answers = list(self.answers(strategy).values())
            self._selections[strategy] = selection(answers, self.frequencies)
        return self._selections[strategy]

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

    @cached_property
    def _selections(self) -> dict[str, Selection]:
        return {}


class Reports:
    """Scores on held-out documents: all of test, or the part of dev that no model is fitted on."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def size(self, split: str) -> int:
        """How many documents a report on this split would score."""
        held = held_out(self._store, split, corrected=False)
        return 0 if held.stand_in else len(held.documents)

    @allow("viewer")
    def largest_split(self) -> str | None:
        """The split with most documents to score on, counting those that stand in for dev."""
        sizes = {x: len(held_out(self._store, x).documents) for x in ("test", "dev")}
        return max(sizes, key=sizes.__getitem__) if any(sizes.values()) else None

    @allow("viewer")
    def get(
        self, model: int, split: str, corrected: bool = False, beside: Sequence[int] = ()
    ) -> Report | None:
        """The report as the project is now, or None until a "report" job has made it.

        It leaves out the documents that any model `beside` it was trained on.
        """
        store, held = self._store, held_out(self._store, split, corrected)
        left_out, others = _memorised(store, held, model, beside)
        name = _name(split, corrected, others)
        if (folder := Models(store).derived(name, model)) is None:
            return None
        report = derived.loaded(store, f"{_name(split, corrected)} {model}", folder, _load)
        current = report.snapshot == _snapshot(held, left_out, store.settings())
        return report if current else None

    @allow("viewer")
    def scoreboard(self) -> Scoreboard:
        """Every model's scores on dev. A "report" job with {"models": pending} fills the gaps."""
        return scoreboard(self._store)

    @allow("viewer")
    def comparison(self, model: ModelInfo) -> Comparison | None:
        """A model beside the one before it, as on the scoreboard, if both are scored there."""
        return current_comparison(self._store, model)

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


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Score every strategy of `model` on `split`, or else the scoreboard's `models`.

    With `corrected`, corrections count as truth. `beside` is as in `Reports.get`.
    """
    if "models" in params:
        score_models(store, params["models"], listener)
        return {"models": params["models"]}
    with store.context.folder() as folder:
        return _run(store, params, folder / "scored.examples", listener)


def _run(
    store: ProjectStore, params: dict[str, Any], spool: Path, listener: Listener
) -> dict[str, Any]:
    models, split, corrected = Models(store), params["split"], params.get("corrected", False)
    number = models.get(params.get("model")).number
    model, settings = models.load(number), store.settings()
    rare, more = settings.rare, settings.more
    held = held_out(store, split, corrected)
    aliases, frequencies = held.edition.aliases, held.frequencies
    left_out, others = _memorised(store, held, number, params.get("beside", ()))
    ids = [document.id for key, document in held.documents.items() if key not in left_out]
    if not ids:
        who = " or ".join(map(str, [number, *others]))
        raise InputError(
            f"The {split} split has no labelled document that is new to model {who}. "
            f"Import some into {split}."
        )
    write_examples(Documents(store).examples(ids=ids, imported=not corrected), spool)
    examples = ExampleFile.open(spool)
    truths = {example.id: sorted(example.labels.accepted) for example in examples}
    own = Frequencies(model.label_counts, model.train_size)
    strategies, stored_rankings = {}, {}

    def rank(dial: float, start: float, end: float) -> dict[str, list[Ranking]]:
        watched = reported(examples, len(examples), "Predicting", portion(listener, start, end))
        return reporting.rank(model, watched, aliases, dial, more, rules_of(settings, held.edition))

    plain = rank(0, 0, 0.3 if rare else 0.6)
    # The model turns the project's own dial, so that these are exactly the labels that users get.
    ranked = rank(rare, 0.3, 0.6) if rare else plain
    true = list(truths.values())
    for strategy in reported(ranked, len(ranked), "Scoring", portion(listener, 0.6, 1)):
        rankings = ranked[strategy]
        dial = reporting.dial_scores(true, plain[strategy], frequencies, own)
        figures = reporting.report(true, rankings, frequencies, dial)
        if rare in DIAL:
            dial[DIAL.index(rare)] = figures.scores
        strategies[strategy] = asdict(figures)
        stored_rankings[strategy] = [reporting.shortened(ranking) for ranking in rankings]
    known = {aliases.get(label, label) for label in model.label_ids}
    true_labels = [label for labels in truths.values() for label in labels]
    summary = {
        "model": number,
        "split": split,
        "snapshot": _snapshot(held, left_out, settings),
        "rare": rare,
        "more": more,
        "documents": len(examples),
        "memorised": len(left_out),
        "default_strategy": model.default_strategy,
        "unknown": round(100 * sum(x not in known for x in true_labels) / len(true_labels), 1),
    }
    with models.deriving(_name(split, corrected, others), number) as folder:
        (folder / "report.json").write_text(json.dumps({**summary, "strategies": strategies}))
        details = {"truths": truths, "rankings": stored_rankings, "frequencies": frequencies}
        (folder / "details.json").write_text(json.dumps(details))
    return summary


def _memorised(
    store: ProjectStore, held: HeldOut, model: int, beside: Sequence[int]
) -> tuple[set[int], list[int]]:
    """The documents that any of these models was trained on, and the models that add to them."""
    with store.read() as db:
        keys = {n: model_queries.key_of(db, store.id, n) or 0 for n in {model, *beside}}
        seen = {n: held.documents.keys() & model_queries.seen(db, x) for n, x in keys.items()}
    return set[int]().union(*seen.values()), sorted(n for n in seen if seen[n] - seen[model])


def _snapshot(held: HeldOut, left_out: set[int], settings: ProjectSettings) -> str:
    dials = [settings.rare, settings.more] if settings.more else [settings.rare]
    return digest_of(held.digest, sorted(left_out), *map(float, dials), *rules_version(settings))


def _name(split: str, corrected: bool, beside: Sequence[int] = ()) -> str:
    return f"report-{split}" + "-corrected" * corrected + "".join(f"-beside-{n}" for n in beside)


def _load(folder: Path) -> Report:
    stored = json.loads((folder / "report.json").read_text())
    strategies = {name: StrategyReport(**row) for name, row in stored.pop("strategies").items()}
    return Report(**stored, strategies=strategies, folder=folder)
