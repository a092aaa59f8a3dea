"""`laff predict` and `laff segment`, which stream and store nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from laff_core.cli import output
from laff_core.cli.options import (
    Format,
    FormatOption,
    ModelOption,
    PathsArgument,
    ProjectOption,
    RareOption,
    StrategyOption,
    WorkspaceOption,
    open_project,
    readable,
)
from laff_core.cli.output import Row
from laff_core.corpus.records import Document
from laff_core.errors import InputError
from laff_core.inference.results import Prediction, Segment, Suggestion


def predict(
    paths: PathsArgument,
    model: ModelOption = None,
    strategy: StrategyOption = None,
    rare: RareOption = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", show_default="10, and any others selected", help="Exactly N labels."
        ),
    ] = None,
    segments: Annotated[
        bool, typer.Option(help="Include segments and evidence. Leaving them out is quicker.")
    ] = True,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Suggest labels for documents. Labels in the input are ignored."""
    documents, format = _documents(paths), output.chosen(format)
    predictions = open_project(workspace, project).predictions
    found = predictions.documents(documents, model, strategy, rare, top, segments)
    if format == Format.jsonl:
        output.show_json(map(prediction_row, found))
    elif format == Format.csv:
        columns = ("document", "rank", "id", "name", "score", "selected", "evidence")
        output.show(format, columns, (row for one in found for row in _label_rows(one)))
    else:
        for one in found:
            title = f"{one.id}  {one.title}"
            output.show(format, ("name", "score", "selected", "evidence"), _label_rows(one), title)


def segment(
    paths: PathsArgument,
    segmenter: Annotated[str, typer.Option(metavar="NAME", help="auto, prose or legal.")] = "auto",
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Split documents into segments. It needs no project."""
    from laff_core import segmentation

    documents, format = _documents(paths), output.chosen(format)
    segmented = ((x, segmentation.segment(x.title, x.text, segmenter)) for x in documents)
    if format == Format.jsonl:
        output.show_json(
            {"id": x.id, "title": x.title, "text": x.text, "segments": [y._asdict() for y in spans]}
            for x, spans in segmented
        )
        return
    rows = (
        {"document": x.id, **span._asdict(), "quote": getattr(x, span.field)[span.start : span.end]}
        for x, spans in segmented
        for span in spans
    )
    output.show(format, ("document", "field", "start", "end", "quote"), rows)


def prediction_row(prediction: Prediction) -> Row:
    """One document as JSON, without the keys that do not apply."""
    row: dict[str, Any] = {
        "id": prediction.id,
        "title": prediction.title,
        "text": prediction.text,
        "labels": [_label(label) for label in prediction.labels],
    }
    if prediction.segments:
        row["segments"] = [_segment(segment) for segment in prediction.segments]
    return row


def _label(label: Suggestion) -> Row:
    row = {"id": label.id, "name": label.name, "score": label.score, "selected": label.selected}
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
    return row


def _segment(segment: Segment) -> Row:
    return {
        "field": segment.field,
        "start": segment.start,
        "end": segment.end,
        "noise": segment.noise,
        "predicted": [
            {"id": x.id, "score": x.score, "selected": x.selected} for x in segment.predicted
        ],
        "attention": segment.attention,
    }


def _label_rows(prediction: Prediction) -> Iterator[Row]:
    """One flat row a label, with the segment that supports it best."""
    for rank, label in enumerate(prediction.labels, 1):
        quote = None
        if label.evidence and label.evidence.segments:
            best = prediction.segments[label.evidence.segments[0]]
            quote = getattr(prediction, best.field)[best.start : best.end]
        yield {**_label(label), "document": prediction.id, "rank": rank, "evidence": quote}


def _documents(paths: Sequence[Path]) -> Iterator[Document]:
    """A missing file is reported before any work is done."""
    from laff_core.corpus.readers import read_documents

    for path in paths:
        if not readable(path).exists():
            raise InputError(f"There is no file or folder at {path}. Check the path.")
    return (
        document for path in paths for document in read_documents(readable(path), text_only=True)
    )
