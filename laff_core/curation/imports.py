"""Bringing documents, vocabularies and corrections into a project."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

from laff_core.corpus.readers import Entry, read, read_vocabulary
from laff_core.corpus.records import Document, Label, Split
from laff_core.curation.documents import Documents
from laff_core.curation.import_checks import checked_document, checked_label
from laff_core.curation.import_corrections import import_corrections
from laff_core.curation.import_report import CorrectionsReport, ImportReport
from laff_core.curation.import_run import ImportRun
from laff_core.errors import InputError, LaffError
from laff_core.progress import Listener, Progress, ignore
from laff_core.store.model_files import remove_abandoned
from laff_core.store.project_store import ProjectStore

__all__ = ["CorrectionsReport", "ImportReport", "Imports", "run_job"]

File = str | PathLike[str]

BATCH_DOCUMENTS = 500
BATCH_CHARACTERS = 3_000_000
# The share of an import's time that passes before its last transaction.
READING = 0.92


class Imports:
    """Each import happens wholly or not at all. Importing again updates, and never duplicates.

    Once a project has a vocabulary, other labels are refused unless `add_labels` is set.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def run(
        self,
        paths: Sequence[File] | File = (),
        vocabulary: File | None = None,
        split: Split | None = None,
        add_labels: bool = False,
        assignee: str | None = None,
        listener: Listener = ignore,
    ) -> ImportReport:
        """Import files and folders. Their formats are detected."""
        run = ImportRun(self._store, split, add_labels, assignee)
        if vocabulary is not None:
            listener(Progress("Reading the vocabulary", 0))
            run.labels.defined = {label.id: label for label in read_vocabulary(vocabulary)}
        files = [paths] if isinstance(paths, str | PathLike) else paths
        return _import(run, _entries([Path(path) for path in files]), listener)

    def add(
        self,
        documents: Iterable[Document],
        labels: Iterable[Label] = (),
        split: Split | None = None,
        add_labels: bool = False,
        assignee: str | None = None,
        listener: Listener = ignore,
    ) -> ImportReport:
        """Import records. `labels` count as a vocabulary."""
        run = ImportRun(self._store, split, add_labels, assignee)
        run.labels.defined = {label.id: label for label in map(checked_label, labels)}
        total = len(documents) if isinstance(documents, Sequence) else 0
        entries = (
            Entry(document, f"Document {document.id!r}", number / total if total else 0)
            for number, document in enumerate(map(checked_document, documents), 1)
        )
        return _import(run, entries, listener)

    def paste(self, text: str, title: str = "", assignee: str | None = None) -> str:
        """Put text in the inbox, and give its id. The same text always gets the same id."""
        if not text.strip() and not title.strip():
            raise InputError("There is no text to add. Type or paste some.")
        digest = hashlib.sha256(f"{title}\0{text}".encode(errors="replace")).hexdigest()
        id = f"pasted-{digest[:10]}"
        if "trash" in self.add([Document(id, title, text)], assignee=assignee).splits:
            Documents(self._store).restore([id])
        return id

    def corrections(self, path: File, user: str = "import") -> CorrectionsReport:
        """Import an exported log, or sentence labels, which are recorded under `user`."""
        return import_corrections(self._store, Path(path), user)

    def keep_upload(self, file_name: str, data: bytes) -> Path:
        """Save an uploaded file under its own name, which messages and document ids use."""
        uploads = _uploads(self._store)
        folder = uploads / uuid4().hex
        folder.mkdir(parents=True)
        remove_abandoned(uploads)
        last_part = file_name.replace("\\", "/").rpartition("/")[2].rpartition(":")[2]
        name = "".join(filter(str.isprintable, last_part)).strip(". ") or "upload"
        path = folder / name.encode()[-200:].decode(errors="ignore")
        path.write_bytes(data)
        return path


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Paths within the workspace are relative to it, so that it can move while the job waits."""
    paths = [store.workspace.folder / path for path in params.get("paths", ())]
    vocabulary = store.workspace.folder / params["vocabulary"] if params.get("vocabulary") else None
    options = {name: params[name] for name in ("split", "add_labels", "assignee") if name in params}
    report = Imports(store).run(paths, vocabulary, listener=listener, **options)
    # After a failure they stay for a day, so that the import can be tried with other options.
    for path in filter(None, [*paths, vocabulary]):
        if path.resolve().parent.parent == _uploads(store):
            shutil.rmtree(path.parent, ignore_errors=True)
    return report.as_dict()


def _uploads(store: ProjectStore) -> Path:
    return store.folder / "uploads"


def _entries(paths: Sequence[Path]) -> Iterator[Entry]:
    """The entries of all the files, with fractions of the whole."""
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder at {path}. Check the path.")
    sizes = [path.stat().st_size + 1 for path in paths]
    done, total = 0, sum(sizes)
    for path, size in zip(paths, sizes, strict=True):
        for record, place, fraction in read(path):
            yield Entry(record, place, (done + fraction * size) / total)
        done += size


def _import(run: ImportRun, entries: Iterable[Entry], listener: Listener) -> ImportReport:
    try:
        listener(Progress("Reading documents", 0))
        batch: list[tuple[Document, str]] = []
        labels: list[tuple[Label, str]] = []
        characters = total = 0
        for record, place, fraction in entries:
            if isinstance(record, Label):
                labels.append((record, place))
                continue
            # A label from the same place as a document came with it. Others are a vocabulary.
            for label, source in labels:
                (run.labels.brought if source == place else run.labels.defined)[label.id] = label
            labels.clear()
            batch.append((record, place))
            characters, total = characters + len(record.text), total + 1
            if len(batch) == BATCH_DOCUMENTS or characters > BATCH_CHARACTERS:
                run.stage(batch)
                batch, characters = [], 0
                listener(Progress(f"Reading documents: {total:,}", READING * fraction))
        run.labels.defined |= {label.id: label for label, _ in labels}
        run.stage(batch)
        listener(Progress("Storing", READING))
        return run.commit()
    finally:
        # What cannot be deleted now, say on a full disk, is swept up by a later import.
        with suppress(LaffError):
            run.clean_up()
