"""A prediction as JSON, and as the rows of a table."""

from collections.abc import Iterator, Mapping
from typing import Any

from laff_core.engine.results import Prediction, Segment, Suggestion

Row = Mapping[str, Any]

COLUMNS: dict[str, type] = {
    "document": str,
    "title": str,
    "rank": int,
    "id": str,
    "name": str,
    "score": float,
    "selected": bool,
    "evidence": str,
}
# Titles and evidence only help a person to read the table, so they may be cut to fit any cell.
_LONGEST_QUOTE = 2000


def prediction_row(prediction: Prediction) -> Row:
    """One document as JSON, without the keys that do not apply. Commands and the API print this."""
    row: dict[str, Any] = {
        "id": prediction.id,
        "title": prediction.title,
        "text": prediction.text,
        "labels": [_label(label) for label in prediction.labels],
    }
    if prediction.missed:
        row["missed"] = [_label(label) for label in prediction.missed]
    if prediction.segments:
        row["segments"] = [_segment(segment) for segment in prediction.segments]
    return row


def _label(label: Suggestion) -> Row:
    row: dict[str, Any] = {
        "id": label.id,
        "name": label.name,
        "score": label.score,
        "selected": label.selected,
    }
    if (evidence := label.evidence) is None:
        return row
    # Spelled out, since `_asdict` takes several times as long.
    row["evidence"] = {
        "segments": evidence.segments,
        "words": [
            {"text": text, "segment": segment, "start": start, "end": end, "weight": weight}
            for text, segment, start, end, weight in evidence.words
        ],
        "matches": [
            {"name": name, "segment": segment, "start": start, "end": end}
            for name, segment, start, end in evidence.matches
        ],
        "neighbours": [{"id": id, "similarity": value} for id, value in evidence.neighbours],
    }
    if evidence.reasons:
        row["evidence"]["reasons"] = [
            {name: value for name, value in reason._asdict().items() if value is not None}
            for reason in evidence.reasons
        ]
    return row


def _segment(segment: Segment) -> Row:
    row = {
        "field": segment.field,
        "start": segment.start,
        "end": segment.end,
        "noise": segment.noise,
        "predicted": [
            {"id": x.id, "score": x.score, "selected": x.selected} for x in segment.predicted
        ],
        "attention": segment.attention,
    }
    return row if segment.assigned is None else row | {"assigned": segment.assigned}


def label_rows(prediction: Prediction) -> Iterator[Row]:
    """One flat row a label, with the segment that supports it best."""
    for rank, label in enumerate(prediction.labels, 1):
        quote = None
        if label.evidence and label.evidence.segments:
            best = prediction.segments[label.evidence.segments[0]]
            quote = _cut(getattr(prediction, best.field)[best.start : best.end])
        yield {
            "document": prediction.id,
            "title": _cut(prediction.title),
            "rank": rank,
            "id": label.id,
            "name": label.name,
            "score": round(float(label.score), 4),
            "selected": bool(label.selected),
            "evidence": quote,
        }


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
