"""The steps that `benchmarks.scale` measures. Each runs in a process of its own."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from laff_core import Project
from laff_core.corpus.readers import read_documents
from laff_core.services.documents import DocumentFilter
from laff_core.services.exports.prediction_rows import prediction_row

PAGE = 20
SECONDS = "seconds"

# By name, with the unit after a comma.
Figures = dict[str, float]


def import_files(project: Project, documents: str = "", labels: str | None = None) -> Figures:
    project.imports.run([documents] if documents else [], labels)
    project.close()
    return {"workspace, MB": _megabytes(project.workspace)}


def train(project: Project, encoder: str, export: str | None = None) -> Figures:
    model = project.train({"encoder": encoder})
    if export:
        project.exports.model(export, model.number)
    return {"model, MB": model.size / 1e6, "RP@5 on dev": model.scores.get("RP@5", 0)}


def adopt(project: Project, model: str) -> Figures:
    project.imports.model(model)
    return {}


def tag(project: Project) -> Figures:
    """Predict every stored document, and keep the suggestions."""
    count = project.predictions.tag()
    project.close()
    return {"documents": count, "workspace, MB": _megabytes(project.workspace)}


def predict(project: Project, documents: str) -> Figures:
    """What `laff predict` does with a file, segments and evidence included."""
    found = project.predictions.documents(read_documents(Path(documents)))
    return {"documents": sum(bool(json.dumps(prediction_row(one))) for one in found)}


def browse(project: Project, common: str, rare: str) -> Figures:
    """What the Documents, Inbox, Labels and Inspect pages ask for. Each call is its first."""
    documents, profiles = project.documents, project.label_profiles
    inbox, every = DocumentFilter(splits=("inbox",)), DocumentFilter()
    figures = _timed({"counts": documents.counts})
    total = sum(documents.counts().values())
    [middle] = documents.find(every, total // 2, 1).rows
    filters = {
        "first page": every,
        "search, common word": DocumentFilter(search=common),
        "search, rare word": DocumentFilter(search=rare),
        "commonest label": DocumentFilter(label="L0"),
        "test split": DocumentFilter(splits=("test",)),
        "errors": DocumentFilter(errors="any"),
        "inbox": inbox,
    }
    calls: dict[str, Callable[[], object]] = {
        **{name: partial(documents.find, chosen, 0, PAGE) for name, chosen in filters.items()},
        "last page": partial(documents.find, every, max(total - PAGE, 0), PAGE),
        "inbox's counts": lambda: (
            project.inbox.assignees(),
            project.inbox.confirmed_count(),
            project.predictions.missing(("inbox",)),
        ),
        "labels' counts": project.vocabulary.counts,
        "commonest label's company": partial(profiles.companions, "L0"),
        "load the model": partial(project.predict, common),
        "commonest label's evidence": partial(profiles.evidence, "L0"),
        "open a document": lambda: (
            documents.neighbours(middle.id),
            documents.count(),
            project.predictions.document(middle.id),
        ),
    }
    return figures | _timed(calls)


def search(project: Project, names: list[str]) -> Figures:
    """Type each name a letter at a time, and then again with a typo."""
    figures = _timed(
        {
            "first search": partial(project.label_search.find, "a"),
            "hierarchy": project.label_profiles.hierarchy,
        }
    )
    typed = [*names, *(name[:2] + "x" + name[3:] for name in names)]
    queries = {name[:end] for name in typed for end in range(1, len(name) + 1)}
    times = _timed({x: partial(project.label_search.find, x) for x in sorted(queries)}).values()
    found = [name in [hit.name for hit in project.label_search.find(name)] for name in names]
    return figures | {
        "median keystroke, ms": statistics.median(times),
        "slowest keystroke, ms": max(times),
        "names found, %": 100 * statistics.mean(found),
    }


STEPS: dict[str, Callable[..., Figures]] = {
    step.__name__: step for step in (import_files, train, adopt, tag, predict, browse, search)
}


def perform(step: str, workspace: str, **arguments: Any) -> Figures:
    """Python's start is not timed, since it would flatter the larger size."""
    if step not in ("import_files", "search"):
        import_module("laff_core.engine.files")
    project, started = Project.open(workspace, create=True), time.perf_counter()
    figures = STEPS[step](project, **arguments)
    project.close()
    return {SECONDS: time.perf_counter() - started, **figures}


def _timed(calls: dict[str, Callable[[], object]]) -> Figures:
    figures = {}
    for name, call in calls.items():
        started = time.perf_counter()
        call()
        figures[f"{name}, ms"] = 1000 * (time.perf_counter() - started)
    return figures


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


if __name__ == "__main__":
    print(json.dumps(perform(**json.loads(sys.argv[1]))))
