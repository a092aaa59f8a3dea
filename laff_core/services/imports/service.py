"""What pages, commands and Python call to import. `run.py` has the steps of one import."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from laff_core.corpus.readers import Entry
from laff_core.corpus.records import Document, Label
from laff_core.errors import ForbiddenError, InputError
from laff_core.progress import Listener, Progress, ignore, portion
from laff_core.roles import allow
from laff_core.services.documents import Documents
from laff_core.services.imports import preview_cache
from laff_core.services.imports.corrections import import_corrections
from laff_core.services.imports.feed import Feed, FirstRows
from laff_core.services.imports.options import ImportOptions
from laff_core.services.imports.report import CorrectionsReport, ImportReport, Preview
from laff_core.services.imports.run import ImportRun
from laff_core.services.models.service import ModelInfo
from laff_core.services.record_fields import RecordFields
from laff_core.services.state.edition import current_edition
from laff_core.services.writing.bulk_change import bulk_change, tidy
from laff_core.services.writing.checks import checked_document, checked_label
from laff_core.store import uploads
from laff_core.store.project_store import ProjectStore
from laff_core.store.staging import Staging

__all__ = ["CorrectionsReport", "ImportOptions", "ImportReport", "Imports", "Preview", "run_job"]

File = str | PathLike[str]

# The share of an import's time that passes before its documents are stored.
READING = 0.85


class Imports:
    """The service that imports documents, vocabularies, corrections and models.

    Each import happens wholly or not at all. Importing an id again updates its document.

    `choices` are the fields of ImportOptions, such as `split`, `add_labels` and `columns`.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("curator")
    def run(
        self,
        paths: Sequence[File] | File = (),
        vocabulary: File | None = None,
        *,
        listener: Listener = ignore,
        **choices: Any,
    ) -> ImportReport:
        """Import files, folders and zips. Their formats are detected."""
        options = ImportOptions.of(choices)
        # What a killed import has left may take up the room that this one needs.
        tidy(self._store)
        files = _listed(paths)
        folder = self._upload_folder(files, vocabulary)
        with (
            self._committing(options, listener) as run,
            preview_cache.opened(folder, keep=False) as run.cache,
        ):
            self._read(run, files, vocabulary, options, portion(listener, 0, READING))
        return run.report

    @allow("curator")
    def preview(
        self,
        paths: Sequence[File] | File = (),
        vocabulary: File | None = None,
        *,
        listener: Listener = ignore,
        first_rows: FirstRows | None = None,
        **choices: Any,
    ) -> Preview:
        """What `run` would read and change, or why it would refuse. Nothing is stored.

        If that takes a while, `first_rows` is called with the layouts and the first documents.
        Of uploads, it leaves a cache that spares `run` the reading and the segmenting.
        """
        files, options = _listed(paths), ImportOptions.of(choices)
        folder = self._upload_folder(files, vocabulary)
        with closing(Staging()) as staging:
            run = ImportRun(self._store, options, staging, None)
            try:
                with preview_cache.opened(folder, keep=True) as run.cache:
                    self._read(run, files, vocabulary, options, listener, first_rows)
                run.commit(ignore)
            except (InputError, ForbiddenError) as error:
                run.preview.refusal = str(error)
        return run.preview

    @allow("curator")
    def add(
        self,
        documents: Iterable[Document] | Document,
        labels: Iterable[Label] = (),
        *,
        listener: Listener = ignore,
        **choices: Any,
    ) -> ImportReport:
        """Import records. `labels` count as a vocabulary."""
        options = ImportOptions.of(choices)
        documents = [documents] if isinstance(documents, Document) else documents
        defined = {label.id: label for label in map(checked_label, labels)}
        total = len(documents) if isinstance(documents, Sequence) else 0
        entries = (
            Entry(document, f"Document {document.id!r}", number / total if total else 0)
            for number, document in enumerate(map(checked_document, documents), 1)
        )
        with self._committing(options, listener) as run:
            run.labels.defined = defined
            Feed(run).entries(entries, portion(listener, 0, READING))
        return run.report

    @allow("curator")
    def paste(
        self,
        text: str,
        title: str = "",
        listener: Listener = ignore,
        warn: Callable[[str], object] = lambda note: None,
    ) -> str:
        """Put text in the inbox, and give its id. The same text always gets the same id.

        `warn` is called with each of the import's notes.
        """
        if not text.strip() and not title.strip():
            raise InputError("There is no text to add. Type or paste some.")
        digest = hashlib.sha256(f"{title}\0{text}".encode(errors="replace")).hexdigest()
        id = f"pasted-{digest[:10]}"
        report = self.add([Document(id, title, text)], listener=listener)
        for note in report.notes:
            warn(note)
        if "trash" in report.splits:
            Documents(self._store).restore([id])
        return id

    @allow("admin")
    def corrections(self, path: File, user: str = "import") -> CorrectionsReport:
        """Import an exported log, or sentence labels, which are recorded under `user`."""
        return import_corrections(self._store, Path(path), user)

    @allow("admin")
    def model(self, path: File, add_labels: bool = False) -> ModelInfo:
        """Import a file that `Exports.model` wrote. An empty project takes its vocabulary too."""
        from laff_core.services.imports.model import import_model

        return import_model(self._store, Path(path), add_labels)

    @allow("curator")
    def keep_upload(self, file_name: str, data: bytes) -> Path:
        """Save an uploaded file under its own name, which messages and document ids use."""
        return uploads.keep(self._store, file_name, data)

    @allow("curator")
    def discard_uploads(self, paths: Iterable[Path]) -> None:
        """Delete those of these files that `keep_upload` saved. Any other is left alone."""
        for path in paths:
            uploads.discard(self._store, path)

    @contextmanager
    def _committing(self, options: ImportOptions, listener: Listener) -> Iterator[ImportRun]:
        with bulk_change(self._store) as change, closing(Staging()) as staging:
            run = ImportRun(self._store, options, staging, change)
            yield run
            listener(Progress("Storing", READING))
            run.commit(portion(listener, READING, 1))

    def _upload_folder(self, files: Sequence[Path], vocabulary: File | None) -> Path | None:
        """Where the cache of these files belongs. Others than uploads may change unseen."""
        paths = [*files, *_listed(vocabulary or ())]
        uploaded = all(uploads.is_upload(self._store, x) and x.is_file() for x in paths)
        return paths[0].parent if paths and uploaded else None

    def _read(
        self,
        run: ImportRun,
        files: Sequence[Path],
        vocabulary: File | None,
        options: ImportOptions,
        listener: Listener,
        first_rows: FirstRows | None = None,
    ) -> None:
        for path in files:
            if not path.exists():
                raise InputError(f"There is no file or folder at {path}. Check the path.")
        feed = Feed(run, first_rows)
        language, provisional = run.languages.usual, run.languages.is_open
        share = 0.0 if vocabulary is None else 0.1 if files else 1.0
        if vocabulary is not None:
            reading = options.for_vocabulary(language, alone=not files)
            reading = replace(reading, provisional_language=provisional)
            try:
                feed.vocabulary(Path(vocabulary), reading, portion(listener, 0, share))
            except InputError as error:
                raise _beside_documents(error) if files else error from None
        if files:
            edition = current_edition(self._store)
            known = run.labels.recogniser(edition)
            reading = options.for_documents(language, known)
            fields = {*RecordFields(self._store).names(), *self._store.settings().learn_fields}
            reading = replace(reading, provisional_language=provisional, known_fields=fields)
            feed.files(
                files, options.ignore_labels, reading, edition.revision, portion(listener, share, 1)
            )


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Run a queued import.

    Paths within the workspace are relative to it, so that it can move while the job waits.
    """
    choices, folder = dict(params), store.workspace.folder
    paths = [folder / path for path in choices.pop("paths", ())]
    vocabulary = folder / name if (name := choices.pop("vocabulary", None)) else None
    imports = Imports(store)
    report = imports.run(paths, vocabulary, listener=listener, **choices)
    # After a failure they stay for a day, so that the import can be tried with other options.
    imports.discard_uploads(filter(None, [*paths, vocabulary]))
    return report.as_dict()


def _listed(paths: Sequence[File] | File) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


def _beside_documents(error: InputError) -> InputError:
    """The usual options then belong to the documents, so a remedy has to name others."""
    message = str(error).replace("--column", "--vocab-column").replace("--sheet", "--vocab-sheet")
    if any(option in message for option in ("--encoding", "--delimiter", "--separator")):
        message += " For that, import the vocabulary by itself first."
    return InputError(message)
