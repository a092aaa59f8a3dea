"""Reports on a month and on a document, as web pages with no script and no other file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.records import Span
from laff_core.engine.results import Match, Prediction, Reason, Suggestion, Word
from laff_core.services.exports import rows as export_rows
from laff_core.services.phrases import duration
from laff_core.services.state.document import DocumentState
from laff_core.services.state.verdicts import rules_out
from laff_core.services.team.activity import month_name
from laff_core.services.team.month_report import MonthReport

# Where a stretch starts and ends, and the position in the list of the label that it speaks for.
Mark = tuple[int, int, int]


def render_month(report: MonthReport, project: str) -> str:
    return _template("month_report.html").render(
        report=report,
        project=project,
        month_name=month_name,
        duration=duration,
        today=date.today().isoformat(),
    )


def render_document(
    state: DocumentState | None,
    found: Prediction | None,
    names: Mapping[str, str],
    project: str,
    language: str,
    model: int | None,
    caveat: str | None,
) -> str:
    """A document, its labels and their evidence.

    `state` is None for a document that is not stored, and `found` when there is no model.
    """
    if state is not None:
        example = state.example
    else:
        assert found is not None
        spans = [Span(x.field, x.start, x.end) for x in found.segments]
        example = Example(found.id, found.title, found.text, spans)
    suggested = found.labels if found else []
    listed = [*suggested, *(found.missed if found else ())]
    labels = [_label(x, example.labels, at < len(suggested)) for at, x in enumerate(listed)]
    labels += [
        {"id": id, "name": names[id], "state": "missed" if found else "right"}
        for id in (state.label_ids if state else ())
        if all(id != label.id for label in listed)
    ]
    return _template("document_report.html").render(
        heading=" ".join(example.title.split()) or example.id or "Document",
        id=example.id,
        state=state,
        labels=labels,
        segments=list(_segments(example, found, listed, names)),
        project=project,
        language=language,
        model=model,
        caveat=caveat,
        today=date.today().isoformat(),
    )


def _label(label: Suggestion, known: Verdict, suggested: bool) -> dict[str, Any]:
    if label.id in known.accepted:
        state = "right" if suggested and label.selected else "missed"
    elif label.selected:
        state = "extra" if rules_out(known, label.id) else "selected"
    else:
        state = "other"
    row = {"id": label.id, "name": label.name, "score": label.score, "state": state}
    if evidence := label.evidence:
        row |= {"best": evidence.segments[:3], "reasons": evidence.reasons}
    return row


def _segments(
    example: Example,
    found: Prediction | None,
    listed: Sequence[Suggestion],
    names: Mapping[str, str],
) -> Iterator[dict[str, Any]]:
    predicted = found.segments if found else []
    derived = [x.assigned for x in predicted] or [None] * len(example.spans)
    order = {label.id: number for number, label in enumerate(listed)}
    strongest = {id: max((x.attention.get(id, 0) for x in predicted), default=0) for id in order}
    marks: defaultdict[int, list[Mark]] = defaultdict(list)
    for number, label in enumerate(listed):
        if label.evidence:
            evidence = label.evidence
            places: list[Word | Match | Reason] = [*evidence.words, *evidence.matches]
            for place in (*places, *evidence.reasons):
                if place.segment is not None and place.start is not None and place.end is not None:
                    marks[place.segment].append((place.start, place.end, number))
    rows = export_rows.segments(example, derived)
    for position, (span, row) in enumerate(zip(example.spans, rows, strict=True)):
        segment = predicted[position] if predicted else None
        assigned, is_sure = row.get("assigned"), bool(segment and segment.is_sure_noise)
        shares = segment.attention.items() if segment else ()
        yield {
            "field": span.field,
            "pieces": list(_pieces(example, span, marks[position])),
            "assigned": [
                (names.get(id, id), origin)
                for id, origin in zip(assigned or (), row.get("origins", ()), strict=True)
            ],
            "noise": not assigned if assigned is not None else is_sure,
            "dimmed": not assigned and (is_sure or row.get("origin") == "corrected"),
            "origin": row.get("origin", "predicted"),
            "doubtful": assigned is None and segment and segment.noise and not is_sure,
            "guesses": segment.predicted[:1] if segment else [],
            "predicted": [x for x in segment.predicted if x.selected] if segment else [],
            "shades": {order[id]: x / strongest[id] for id, x in shares if strongest.get(id)},
        }


def _pieces(example: Example, span: Span, marks: Sequence[Mark]) -> Iterator[tuple[str, list[int]]]:
    """The segment's text, cut wherever a mark starts or ends, with the labels over each piece."""
    edges = {at for start, end, _ in marks for at in (start, end) if span.start < at < span.end}
    for start, end in pairwise(sorted({span.start, span.end, *edges})):
        over = {number for first, last, number in marks if first <= start and end <= last}
        yield example.quote(Span(span.field, start, end)), sorted(over)


@cache
def _template(name: str) -> Any:
    """A Jinja template, which escapes every value."""
    from jinja2 import Environment

    source = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
