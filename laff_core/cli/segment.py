"""`laff segment`, which stores nothing, and `laff segmenters`, which gets segmenters ready."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from laff_core.cli import output
from laff_core.cli.help import Command
from laff_core.cli.options import (
    ColumnOption,
    DelimiterOption,
    EncodingOption,
    Format,
    FormatOption,
    PathsArgument,
    ProjectOption,
    SheetOption,
    SkipRejectedOption,
    WorkspaceOption,
    documents_at,
    open_or_create,
    open_project,
    reading_choices,
    switch,
    value,
)
from laff_core.errors import InputError, NotFoundError
from laff_core.progress import Listener, Progress

if TYPE_CHECKING:
    from laff_core.project import Project
    from laff_core.segmentation.document_segmenter import DocumentSegmenter

segmenters = typer.Typer(rich_markup_mode=None, subcommand_metavar="[COMMAND]")


def segment(
    paths: PathsArgument,
    segmenter: Annotated[
        str | None,
        value(
            "NAME",
            "auto, prose, legal, unpunctuated, lines, blackstone or deepsegment.",
            "the project's, else auto",
        ),
    ] = None,
    language: Annotated[
        str | None, value("CODE", "The text's language, such as de.", "each document's own")
    ] = None,
    learn_from: Annotated[
        list[Path] | None,
        value(
            "PATH",
            "Punctuated text for `unpunctuated` to learn from. It may be repeated.",
            "the project's text",
            exists=True,
        ),
    ] = None,
    skip_rejected: SkipRejectedOption = False,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    delimiter: DelimiterOption = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Show how documents are split into segments.

    It stores nothing, and needs no project.

    \b
    laff segment report.pdf --segmenter legal
    """
    reading, format = reading_choices(column, sheet, encoding, delimiter), output.chosen(format)
    skipped = output.warn if skip_rejected else None
    documents = documents_at(paths, skipped, **reading)
    with output.waiting_progress() as listener:
        opened = _project_if_any(workspace, project)
        chosen = _segmenter(opened, segmenter, language, learn_from or (), listener)
        segmented = chosen.examples(documents, skipped)
        if format == Format.jsonl:
            output.show_json(
                {
                    "id": x.id,
                    "title": x.title,
                    "text": x.text,
                    "segments": [y._asdict() for y in x.spans],
                }
                for x in segmented
            )
        else:
            rows = (
                {"document": x.id, **y._asdict(), "quote": getattr(x, y.field)[y.start : y.end]}
                for x in segmented
                for y in x.spans
            )
            output.show(format, ("document", "field", "start", "end", "quote"), rows)
    if warning := chosen.warning():
        output.warn(warning)


@segmenters.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """List the segmenters, or get one ready.

    Without a command, it lists them.
    """
    from laff_core.segmentation.availability import SegmenterInfo, describe

    if context.invoked_subcommand:
        # These two may be written before `learn` as well as after it.
        os.environ["LAFF_PROJECT"] = project
        if workspace:
            os.environ["LAFF_WORKSPACE"] = str(workspace)
        return
    opened = _project_if_any(workspace, project)
    found = opened.segmenting.describe() if opened else describe("en", None)
    output.show(output.chosen(format), SegmenterInfo._fields, (x._asdict() for x in found))


@segmenters.command(cls=Command)
def learn(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            exists=True,
            help="Punctuated text.",
            show_default="the project's own",
        ),
    ] = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Teach the project's `unpunctuated` segmenter now. The files are not imported."""
    from laff_core.segmentation.availability import account_of

    with ExitStack() as stack:
        if paths:
            opened = stack.enter_context(open_or_create(workspace, project))
        else:
            opened = open_project(workspace, project)
        learned = opened.segmenting.learn(paths or (), stack.enter_context(output.progress()))
    output.warn(f"The unpunctuated segmenter is ready. {account_of(learned)}")


@segmenters.command(cls=Command)
def setup(
    blackstone_model: Annotated[
        Path | None, value("PATH", "Its published archive, or a folder.", exists=True)
    ] = None,
    deepsegment_model: Annotated[
        Path | None, value("DIR", "A model that you trust, since it can run code.", exists=True)
    ] = None,
    deepsegment_corpus: Annotated[
        list[Path] | None,
        value("PATH", "Punctuated text to train a model on. It may be repeated.", exists=True),
    ] = None,
    language: Annotated[str, value("CODE", "The language of DeepSegment's model.")] = "en",
    again: Annotated[bool, switch("--again", "Install afresh. Models are kept.")] = False,
) -> None:
    """Install the side interpreter for `blackstone` and `deepsegment`, and their models."""
    from laff_core.corpus.languages import language_code
    from laff_core.segmentation import availability, corpora, deepsegment
    from laff_core.segmentation.side import setting_up

    language = language_code(language)
    if deepsegment_model and deepsegment_corpus:
        raise InputError("Give either --deepsegment-model or --deepsegment-corpus, not both.")
    passages = deepsegment_corpus and corpora.passages_in(
        deepsegment_corpus, language, deepsegment.MOST_WORDS
    )

    def announce(step: Progress) -> None:
        output.warn(f"{step.stage}…")

    setting_up.install(again, announce)
    if blackstone_model:
        setting_up.keep_blackstone_model(blackstone_model)
    if deepsegment_model:
        setting_up.keep_deepsegment_model(deepsegment_model, language)
    if passages:
        announce(Progress("Training DeepSegment, which takes some minutes", 0))
        setting_up.train_deepsegment(passages, language)
    for info in availability.describe(language, None):
        if info.name in ("blackstone", "deepsegment"):
            output.warn(f"{info.name} is ready. {info.note}" if info.ready else info.note)


def _project_if_any(workspace: Path | None, name: str) -> "Project | None":
    from laff_core.store.location import is_workspace, workspace_folder

    if is_workspace(workspace_folder(workspace)):
        with suppress(NotFoundError):
            return open_project(workspace, name)
    if name != "default":
        output.warn(f"There is no project {name!r}, so the defaults apply.")
    return None


def _segmenter(
    opened: "Project | None",
    name: str | None,
    language: str | None,
    corpus: Sequence[Path],
    listener: Listener,
) -> "DocumentSegmenter":
    from laff_core.corpus.languages import language_code
    from laff_core.segmentation.corpora import tagger_for
    from laff_core.segmentation.document_segmenter import DocumentSegmenter

    language = language and language_code(language)
    if opened and not corpus:
        return opened.segmenting.segmenter(listener, name, language)
    settings = opened.settings() if opened else None
    name = name or (settings.segmenter if settings else "auto")
    code = language or (settings.language if settings else "en")
    if corpus:
        source = partial(tagger_for, corpus, code, listener)
        return DocumentSegmenter(name, code, source, by_document=not language)
    return DocumentSegmenter(name, code, insist=name == "unpunctuated", by_document=not language)
