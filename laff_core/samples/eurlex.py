"""The EURLEX57K project: EU laws and their EuroVoc concepts, from the authors' own files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from laff_core.errors import InputError, LaffError
from laff_core.jobs.queue import Jobs
from laff_core.progress import Listener, portion
from laff_core.samples.queueing import queue_set_up
from laff_core.services import preferences
from laff_core.services.imports.service import Imports
from laff_core.services.state.edition import current_edition
from laff_core.store.project_store import ProjectStore

PROJECT = KIND = "eurlex57k"
CREDIT = (
    "EURLEX57K is by Chalkidis, Fergadiotis, Malakasiotis and Androutsopoulos (ACL 2019), under "
    "CC BY-SA 4.0. The texts are © European Union, and its Publications Office labelled them."
)
HOME = "https://archive.org/download/EURLEX57K/"
DOCUMENTS, CONCEPTS = "dataset.zip", "eurovoc_concepts.jsonl"
URI_PREFIX = "http://eurovoc.europa.eu/"


def set_up(store: ProjectStore, files: Sequence[Path] = ()) -> None:
    """Queue whatever the project still lacks. With `files`, nothing is downloaded.

    A finished or a running set-up is left alone.
    """
    if files:
        own_files(files)
    queue_set_up(store, KIND, {"paths": list(map(Jobs(store).portable, files))})


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    given = [store.workspace.folder / path for path in params["paths"]]
    share = 0 if given else 0.3
    paths, concepts = own_files(given) if given else _download(portion(listener, 0, share))
    imports = Imports(store)
    # Before the import, which is the last thing that a killed job is sure to have done.
    preferences.configure(store, {"uri_prefix": URI_PREFIX})
    try:
        report = imports.run(paths, concepts, add_labels=True, listener=portion(listener, share, 1))
    except InputError:
        if not given:
            # A bad download must not be what every later attempt finds in the cache.
            for path in (*paths, concepts):
                path.unlink(missing_ok=True)
        raise
    imports.discard_uploads(given)
    if any(label.id.startswith("http") for label in current_edition(store).labels):
        preferences.configure(store, {"uri_prefix": ""})
    return report.as_dict()


def own_files(files: Sequence[Path]) -> tuple[list[Path], Path]:
    """The documents and the vocabulary, among files and folders."""
    paths: list[Path] = []
    concepts: list[Path] = []
    for path in files:
        if not path.exists():
            raise InputError(f"There is no file or folder at {path}. Check the path.")
        if not path.is_dir():
            (concepts if _names_concepts(path) else paths).append(path)
            continue
        inside = sorted(path.iterdir())
        concepts += filter(_names_concepts, inside)
        # A folder of downloads holds much else.
        paths.append(path / DOCUMENTS if path / DOCUMENTS in inside else path)
    if not paths or not concepts:
        missing = CONCEPTS if paths else DOCUMENTS
        raise InputError(f"EURLEX57K also needs {missing}. It is at {HOME}{missing}")
    return paths, concepts[0]


def _names_concepts(path: Path) -> bool:
    return path.is_file() and "eurovoc" in path.name.lower()


def _download(listener: Listener) -> tuple[list[Path], Path]:
    from laff_core.corpus.download import download

    home = (os.environ.get("LAFF_EURLEX57K_URL") or HOME).rstrip("/")
    try:
        concepts = download(f"{home}/{CONCEPTS}", portion(listener, 0, 0.02))
        return [download(f"{home}/{DOCUMENTS}", portion(listener, 0.02, 1))], concepts
    except LaffError as error:
        if type(error) is not LaffError:
            raise
        raise LaffError(
            f"{error} Try again, or get {DOCUMENTS} and {CONCEPTS} another way, and upload them "
            "or give them to `laff demo eurlex57k --files`."
        ) from error
