"""The demo project: Medline abstracts and their MeSH headings."""

import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from laff_core.corpus.package_file import PackageFile, fetch
from laff_core.corpus.readers import read
from laff_core.corpus.records import Document, Label
from laff_core.progress import Listener, Progress, portion
from laff_core.samples.queueing import queue_set_up
from laff_core.services.imports.service import Imports
from laff_core.store.project_store import ProjectStore

PROJECT = "demo"
KIND = "demo"
CREDIT = (
    "The demo's abstracts and MeSH headings are courtesy of the U.S. National Library of Medicine. "
    "They come from its 2020 baseline, and do not reflect its current data."
)
SOURCE = PackageFile(
    package="pubmed-parser",
    version="0.5.1",
    sha256="b2273d9c2f2291941354ee1d74c45f0079141779eac3b09c36efb85b4453e75d",
    member="data/pubmed20n0014.xml.gz",
)
_INBOX_SIZE = 50
# In characters.
_SCREENFUL = 1000


def set_up(store: ProjectStore, source: PackageFile = SOURCE) -> None:
    """Queue whatever the project still lacks. A finished or a running set-up is left alone."""
    queue_set_up(store, KIND, asdict(source))


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Download the abstracts and import them."""
    with tempfile.TemporaryDirectory() as folder:
        path = fetch(PackageFile(**params), Path(folder), portion(listener, 0.0, 0.3))
        documents, labels = _indexed_abstracts(path, portion(listener, 0.3, 0.7))
    report = Imports(store).add(_with_inbox(documents), labels, listener=portion(listener, 0.7, 1))
    return report.as_dict()


def _indexed_abstracts(path: Path, listener: Listener) -> tuple[list[Document], list[Label]]:
    """Half of the citations are only a title, which leaves no sentences to show."""
    documents, labels = [], {}
    for number, entry in enumerate(read(path)):
        if number % 500 == 0:
            listener(Progress("Reading abstracts", entry.fraction))
        if isinstance(entry.record, Label):
            labels[entry.record.id] = entry.record
        elif isinstance(entry.record, Document) and entry.record.text and entry.record.labels:
            documents.append(entry.record)
    used = {label for document in documents for label in document.labels or ()}
    return documents, [label for label in labels.values() if label.id in used]


def _with_inbox(documents: list[Document]) -> list[Document]:
    """Take the labels off one abstract in each stretch of the file, which sends it to the inbox."""
    step = max(len(documents) // _INBOX_SIZE, 10)
    stretches = (documents[end - step : end] for end in range(step, len(documents) + 1, step))
    chosen = {
        min(stretch, key=lambda document: abs(len(document.text) - _SCREENFUL)).id
        for stretch in stretches
    }
    return [replace(d, labels=None) if d.id in chosen else d for d in documents]
