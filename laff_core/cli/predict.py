"""`laff predict`, which streams and stores nothing."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Annotated, TypeVar

import typer

from laff_core.cli import output
from laff_core.cli.cluster import RayOption, WorkersOption, cluster_at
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
    SkipRejectedOption,
    StrategyOption,
    WorkspaceOption,
    documents_at,
    open_project,
    readable,
    reading_choices,
    value,
)
from laff_core.engine.results import Prediction
from laff_core.errors import InputError
from laff_core.services.exports.prediction_rows import COLUMNS, label_rows, prediction_row

Result = TypeVar("Result")


def predict(
    paths: PathsArgument,
    model: ModelOption = None,
    strategy: StrategyOption = None,
    rare: RareOption = None,
    top: Annotated[
        int | None, value("N", "Exactly N labels.", "10, and any others that are selected", min=1)
    ] = None,
    segments: Annotated[
        bool, typer.Option(help="Include segments and evidence. Leaving them out is quicker.")
    ] = True,
    skip_rejected: SkipRejectedOption = False,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    delimiter: DelimiterOption = None,
    ray: RayOption = None,
    workers: WorkersOption = None,
    format: FileFormatOption = None,
    file: OutputOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Suggest labels for documents, with the evidence for each.

    It stores nothing, and ignores labels in the input.

    \b
    laff predict report.pdf
    laff predict new-documents/ --top 5 -o suggestions.xlsx
    """
    from laff_core.segmentation.document_segmenter import TEACH

    format = output.chosen_for(format, file)
    if file and file.exists() and any(path.exists() and path.samefile(file) for path in paths):
        raise InputError(f"{file} is also the input. Choose another --output.")
    reading = reading_choices(column, sheet, encoding, delimiter)
    documents = documents_at(paths, output.warn if skip_rejected else None, **reading)
    opened = open_project(workspace, project)
    choices = strategy, rare, top, segments or format == FileFormat.html
    opened.models.get(model)  # A mistake should not wait for a cluster to start.
    with cluster_at(ray, workers), output.waiting_progress() as listener, ExitStack() as stack:
        # A cluster's workers have segmenters of their own, and the model.
        segmenter = opened.predictions.segmenter(model) if ray is None else None

        def results(render: Callable[[Prediction], Result]) -> Iterator[Result]:
            if segmenter:
                examples = segmenter.examples(documents, output.warn if skip_rejected else None)
                return map(render, opened.predictions.examples(examples, model, *choices))
            from laff_core.corpus.readers import ReadOptions
            from laff_core.distributed.predicting import Choices, predict_files

            stream = predict_files(
                opened.store,
                [readable(path) for path in paths],
                render,
                workers,
                model,
                Choices(*choices),
                ReadOptions(**reading),
                output.warn if skip_rejected else None,
                listener,
                output.warn,
            )
            # It gives its room back before the connection ends.
            return stack.enter_context(closing(stream))

        if format == FileFormat.table:
            for title, rows in results(lambda x: (f"{x.id}  {x.title}", list(label_rows(x)))):
                output.show(Format.table, ("name", "score", "selected", "evidence"), rows, title)
        elif format == FileFormat.html:
            first, *others = islice(results(lambda x: x), 2)
            if others:
                raise InputError("A report is of one document, and there are several. Give one.")
            with output.destination(file) as report:
                report.write(opened.exports.report(first, model).encode())
        elif format == FileFormat.jsonl:
            from laff_core.corpus.writers import json_line

            lines = results(lambda x: json_line(prediction_row(x)))
            with output.destination(file) as written:
                written.writelines(lines)
        else:
            tables = results(lambda x: list(label_rows(x)))
            output.save(format, file, COLUMNS, chain.from_iterable(tables))
    if segmenter and (warning := segmenter.warning(TEACH)):
        output.warn(warning)
