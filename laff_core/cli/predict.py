"""`laff predict`, which streams and stores nothing."""

from itertools import chain, islice
from typing import Annotated

import typer

from laff_core.cli import output
from laff_core.cli.options import (
    ColumnOption,
    DelimiterOption,
    EncodingOption,
    FileFormat,
    FileFormatOption,
    Format,
    ModelOption,
    OutputOption,
    PathsArgument,
    ProjectOption,
    RareOption,
    SheetOption,
    StrategyOption,
    WorkspaceOption,
    column_choices,
    documents_at,
    open_project,
)
from laff_core.cli.segment import learning_progress
from laff_core.curation.prediction_rows import COLUMNS, label_rows, prediction_row
from laff_core.errors import InputError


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
    skip_rejected: Annotated[
        bool, typer.Option("--skip-rejected", help="List what cannot be read, and carry on.")
    ] = False,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    delimiter: DelimiterOption = None,
    format: FileFormatOption = None,
    file: OutputOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Suggest labels for documents. Labels in the input are ignored."""
    format = output.chosen_for(format, file)
    if file and file.exists() and any(path.exists() and path.samefile(file) for path in paths):
        raise InputError(f"{file} is also the input. Choose another --output.")
    reading = {"sheet": sheet, "encoding": encoding, "delimiter": delimiter}
    documents = documents_at(
        paths, output.warn if skip_rejected else None, columns=column_choices(column), **reading
    )
    opened = open_project(workspace, project)
    segments |= format == FileFormat.html
    with learning_progress() as listener:
        found = opened.predictions.documents(
            documents, model, strategy, rare, top, segments, listener=listener
        )
        if format == FileFormat.table:
            for one in found:
                columns = ("name", "score", "selected", "evidence")
                output.show(Format.table, columns, label_rows(one), f"{one.id}  {one.title}")
        elif format == FileFormat.html:
            first, *others = islice(found, 2)
            if others:
                raise InputError("A report is of one document, and there are several. Give one.")
            with output.destination(file) as stream:
                stream.write(opened.exports.report(first, model).encode())
        elif format == FileFormat.jsonl:
            output.save(format, file, {}, map(prediction_row, found))
        else:
            output.save(format, file, COLUMNS, chain.from_iterable(map(label_rows, found)))
