"""What changed between two models, measured on one snapshot."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from laff_core.corpus.examples import Example, Verdict
from laff_core.engine.options import PredictOptions
from laff_core.engine.results import Suggestion
from laff_core.evaluation import bootstrap
from laff_core.evaluation.metrics import Answer, Frequencies, label_tallies, scores
from laff_core.services.models.info import Comparison, LabelChange
from laff_core.services.models.predictions import default_strategy
from laff_core.services.models.snapshot import Snapshot
from laff_core.services.state.anchors import anchor
from laff_core.services.state.edition import Edition
from laff_core.services.state.verdicts import rules_out
from laff_core.store import log
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.model import Model

METRIC = "RP@5"
FEWEST_TO_TELL = 20
# A smaller loss, in points, is worth less than the corrections that the new model has learned.
TOLERANCE = 1.0
LABELS_LISTED = 10
MOST_CORRECTED_DOCUMENTS = 500

# A document, and the verdicts to meet by position. None is the document's own.
CorrectedExample = tuple[Example, dict[int | None, Verdict]]


def compare(
    against: int,
    before: Sequence[Answer],
    after: Sequence[Answer],
    frequencies: Frequencies,
    edition: Edition,
    followed: tuple[int, int, int],
) -> Comparison:
    """Compare answers on the same documents.

    `followed` is how many corrections there are, and how many each model follows.
    """
    before, after = ([x for x in answers if x.truth] for answers in (before, after))
    old, new = scores(before, frequencies), scores(after, frequencies)
    difference, margin = round(new.get(METRIC, 0) - old.get(METRIC, 0), 2), 0.0
    verdict: Literal["better", "same", "worse", "too few"] = "too few"
    if len(after) >= FEWEST_TO_TELL:
        low, high = bootstrap.differences(before, after, frequencies)[METRIC]
        margin = round((high - low) / 2, 2)
        worse = high < 0 and difference < -TOLERANCE
        verdict = "worse" if worse else "better" if low > 0 else "same"
    return Comparison(
        against, len(after), old, new, verdict, difference, margin, *followed,
        *_label_changes(before, after, edition),
    )  # fmt: skip


def corrected_since(store: ProjectStore, snapshot: Snapshot, since: int) -> list[CorrectedExample]:
    """What people have said about training documents since a log entry, the latest first."""
    trained = snapshot.read
    with store.read() as db:
        edited = log.documents_edited_since(db, store.id, since)
        places = {key: bisect_left(trained, key) for key in edited}
        keys = [key for key, at in places.items() if key in trained[at : at + 1]]
        entries = log.of_documents(db, keys[:MOST_CORRECTED_DOCUMENTS])
    found = []
    for key, all_entries in entries.items():
        example = snapshot.training_set.train[places[key]]
        new = [
            entry
            for entry in all_entries
            if since < entry.id <= snapshot.last_correction and not (entry.undone or entry.target)
        ]
        spans = {anchor(entry, example.title, example.text) for entry in new}
        wanted: dict[int | None, Verdict] = {
            position: verdict
            for position, verdict in example.corrections.items()
            if example.spans[position] in spans
        }
        own = [entry for entry in new if entry.span is None]
        named = set(snapshot.edition.current(label for entry in own for label in entry.labels))
        if own and key in snapshot.confirmed:
            wanted[None] = example.labels
        elif named:
            wanted[None] = Verdict(example.labels.accepted & named, example.labels.rejected & named)
        if wanted:
            found.append((example, wanted))
    return found


def count_followed(
    model: "Model", corrected: Sequence[CorrectedExample], snapshot: Snapshot
) -> int:
    strategy = default_strategy(snapshot.settings, model)
    options = PredictOptions(strategy, aliases=snapshot.edition.aliases)
    predictions = model.predict([example for example, _ in corrected], options)
    return sum(
        _meets(found.labels if place is None else found.segments[place].predicted, verdict)
        for (_, wanted), found in zip(corrected, predictions, strict=True)
        for place, verdict in wanted.items()
    )


def _meets(suggestions: Iterable[Suggestion], verdict: Verdict) -> bool:
    selected = {label.id for label in suggestions if label.selected}
    return verdict.accepted <= selected and not any(rules_out(verdict, id) for id in selected)


def _label_changes(
    before: Sequence[Answer], after: Sequence[Answer], edition: Edition
) -> tuple[list[LabelChange], list[LabelChange]]:
    """The labels that gained most and lost most, weighing each by its documents."""
    old, new = label_tallies(before), label_tallies(after)
    changes = [
        LabelChange(id, edition.name(id), round(old[id].f1, 1), round(tally.f1, 1), tally.true)
        for id, tally in sorted(new.items())
        if tally.true
    ]
    changes.sort(key=lambda change: -abs(change.after - change.before) * change.documents)
    gained = [change for change in changes if change.after > change.before]
    lost = [change for change in changes if change.after < change.before]
    return gained[:LABELS_LISTED], lost[:LABELS_LISTED]
