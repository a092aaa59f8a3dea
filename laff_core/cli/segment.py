"""`laff segment`, which stores nothing, and `laff segmenters`, which gets segmenters ready."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from laff_core.cli import output
from laff_core.cli.options import (
    Format,
    FormatOption,
    PathsArgument,
    ProjectOption,
    WorkspaceOption,
    documents_at,
    open_or_create,
    open_project,
)
from laff_core.errors import InputError, NotFoundError
from laff_core.progress import Listener, Progress

if TYPE_CHECKING:
    from laff_core.project import Project
    from laff_core.segmentation.document_segmenter import DocumentSegmenter

segmenters = typer.Typer(rich_markup_mode=None)


def segment(
    paths: PathsArgument,
    segmenter: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="the project's, or auto",
            help="auto, prose, legal, unpunctuated, blackstone or deepsegment.",
        ),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(metavar="CODE", show_default="the project's, or en", help="Such as de or fi."),
    ] = None,
    learn_from: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            exists=True,
            show_default="the project's text",
            help="Punctuated text for `unpunctuated` to learn from.",
        ),
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Split documents into segments. It needs no project."""
    documents, format = documents_at(paths), output.chosen(format)
    with learning_progress() as listener:
        opened = _project_if_any(workspace, project)
        chosen = _segmenter(opened, segmenter, language, learn_from or (), listener)
        segmented = ((x, chosen.segment(x.title, x.text)) for x in documents)
        if format == Format.jsonl:
            output.show_json(
                {
                    "id": x.id,
                    "title": x.title,
                    "text": x.text,
                    "segments": [y._asdict() for y in ys],
                }
                for x, ys in segmented
            )
        else:
            rows = (
                {"document": x.id, **y._asdict(), "quote": getattr(x, y.field)[y.start : y.end]}
                for x, ys in segmented
                for y in ys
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
    """List the segmenters, or get one ready."""
    from laff_core.segmentation.catalogue import SegmenterInfo, describe

    if context.invoked_subcommand:
        # These two may be written before `learn` as well as after it.
        os.environ["LAFF_PROJECT"] = project
        if workspace:
            os.environ["LAFF_WORKSPACE"] = str(workspace)
        return
    opened = _project_if_any(workspace, project)
    found = opened.segmenting.describe() if opened else describe("en", None)
    output.show(output.chosen(format), SegmenterInfo._fields, (x._asdict() for x in found))


@segmenters.command()
def learn(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", exists=True, help="Punctuated text. By default, the project's own."
        ),
    ] = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Teach the project's `unpunctuated` segmenter now. The files are not imported."""
    from laff_core.segmentation.catalogue import account_of

    with ExitStack() as stack:
        if paths:
            opened = stack.enter_context(open_or_create(workspace, project))
        else:
            opened = open_project(workspace, project)
        learned = opened.segmenting.learn(paths or (), stack.enter_context(output.progress()))
    output.warn(f"The unpunctuated segmenter is ready. {account_of(learned)}")


@segmenters.command()
def setup(
    blackstone_model: Annotated[
        Path | None,
        typer.Option(metavar="PATH", exists=True, help="Its published archive, or a folder."),
    ] = None,
    deepsegment_model: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, help="A model that you trust: it is unpickled."),
    ] = None,
    deepsegment_corpus: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", exists=True, help="Punctuated text to train a model on."),
    ] = None,
    language: Annotated[str, typer.Option(metavar="CODE", help="Of DeepSegment's model.")] = "en",
    again: Annotated[bool, typer.Option("--again", help="Install afresh.")] = False,
) -> None:
    """Install the side interpreter for `blackstone` and `deepsegment`, and their models."""
    from laff_core.segmentation import catalogue, corpora, deepsegment
    from laff_core.segmentation.languages import language_code
    from laff_core.segmentation.side import setting_up

    language = language_code(language)
    if deepsegment_model and deepsegment_corpus:
        raise InputError("Give either --deepsegment-model or --deepsegment-corpus, not both.")
    lessons = deepsegment_corpus and corpora.lessons_in(
        deepsegment_corpus, language, deepsegment.MOST_WORDS
    )

    def announce(step: Progress) -> None:
        output.warn(f"{step.stage}…")

    setting_up.install(again, announce)
    if blackstone_model:
        setting_up.keep_blackstone_model(blackstone_model)
    if deepsegment_model:
        setting_up.keep_deepsegment_model(deepsegment_model, language)
    if lessons:
        announce(Progress("Training DeepSegment, which takes some minutes", 0))
        setting_up.teach_deepsegment(lessons, language)
    for info in catalogue.describe(language, None):
        if info.name in ("blackstone", "deepsegment"):
            output.warn(f"{info.name} is ready. {info.note}" if info.ready else info.note)


@contextmanager
def learning_progress() -> Iterator[Listener]:
    """Progress that shows only while a segmenter learns, and so stays clear of the results."""
    with ExitStack() as stack:
        shown: list[Listener] = []

        def report(now: Progress) -> None:
            if not shown and now.fraction < 1:
                shown.append(stack.enter_context(output.progress()))
            if now.fraction < 1:
                shown[0](now)
            else:
                shown.clear()
                stack.close()

        yield report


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
    from laff_core.segmentation.corpora import tagger_for
    from laff_core.segmentation.document_segmenter import DocumentSegmenter
    from laff_core.segmentation.languages import language_code

    language = language and language_code(language)
    if opened and not corpus:
        return opened.segmenting.segmenter(listener, name, language)
    settings = opened.settings() if opened else None
    name = name or (settings.segmenter if settings else "auto")
    code = language or (settings.language if settings else "en")
    if corpus:
        return DocumentSegmenter(name, code, lambda: tagger_for(corpus, code, listener))
    return DocumentSegmenter(name, code, insist=name == "unpunctuated")
