"""Bulk prediction: files are dealt out to workers, and their results put back in order."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar

from laff_core.corpus.readers import ReadOptions, only_labels, sidecars, walk
from laff_core.corpus.records import Rejected
from laff_core.distributed.tagging import Choices, File, Guessed, Outcome, Plan, Rendered, tag
from laff_core.distributed.workers import Origin, places, reserved
from laff_core.engine.results import Prediction
from laff_core.errors import InputError, LaffError
from laff_core.progress import Listener, Progress, ignore
from laff_core.segmentation.document_segmenter import guess_warning
from laff_core.services.models.live import unlearned
from laff_core.services.models.service import ModelName, Models
from laff_core.services.segmenting.tagger import ProjectTagger
from laff_core.services.state.edition import current_edition
from laff_core.store import model_files
from laff_core.store.project_store import ProjectStore

LARGEST_TASK = 1 << 20  # Bytes of input, unless they are one file.
TASKS_A_WORKER, TASKS_AHEAD = 8, 3

Result = TypeVar("Result")


def predict_files(
    store: ProjectStore,
    paths: Sequence[Path],
    render: Callable[[Prediction], Result],
    workers: int | None,
    model: ModelName,
    choices: Choices,
    reading: ReadOptions,
    skipped: Callable[[str], None] | None = None,
    listener: Listener = ignore,
    warn: Callable[[str], None] | None = None,
) -> Generator[Result, None, None]:
    """What one process would predict, from the connected cluster, and in the same order.

    `render` runs on the workers, so that this process has little to do but write. What cannot be
    read is an error, unless `skipped` takes the message. `warn` hears of guessed segments.
    """
    info, files, settings = Models(store).get(model), _files(paths, reading), store.settings()
    # Only a transformer gains from a GPU.
    gpu = info.settings.get("encoding") in ("frozen", "fine-tuned") and places(gpu=True) > 0
    tagger = ProjectTagger(store, settings.language)
    plan = Plan(
        Origin.here(),
        model_files.model_folder(store, info.number).absolute(),
        unlearned(store, model),
        gpu,
        settings,
        current_edition(store),
        choices,
        reading,
        len(files) == 1,
        tagger.file.absolute(),
        tagger.record(),
        render,
    )
    documents = labels = False
    guessed, workers = 0, workers or places(gpu)
    with reserved(workers, 1, gpu, listener) as options:
        listener(Progress("Predicting", 1))
        for outcome in _outcomes(plan, files, workers, options):
            if isinstance(outcome, Rendered):
                documents = True
                yield outcome.value
            elif isinstance(outcome, Guessed):
                guessed += outcome.documents
            elif isinstance(outcome, LaffError):
                raise outcome
            elif isinstance(outcome.record, Rejected):
                message = f"{outcome.place}: {outcome.record.reason}"
                if skipped is None:
                    raise InputError(message)
                skipped(message)
            else:
                labels = True
    if labels and not documents:
        raise only_labels(paths)
    if warn and (warning := guess_warning(guessed)):
        warn(warning)


def _files(paths: Sequence[Path], reading: ReadOptions) -> list[File]:
    found = [x.source for path in paths for x in walk.files_at(path, "text", reading)]
    aside, files = sidecars.among(found).every, []
    for source in (x for x in found if x not in aside):
        if source.path is None:
            raise InputError(f"Workers cannot read {source.name}, which is a pipe. Give a file.")
        files.append(File(source.path.resolve(), source.name, source.size))
    return files


def divide(files: Sequence[File], workers: int) -> Iterator[tuple[list[File], int]]:
    """Runs of files in order, each with how many workers share it.

    A file can only be read from its start, so all who share one read the whole of it.
    """
    total = sum(file.size for file in files) or 1
    limit = min(LARGEST_TASK, total / (TASKS_A_WORKER * workers))
    run: list[File] = []
    used = 0
    for file, following in zip(files, [*files[1:], None], strict=True):
        run.append(file)
        used += file.size
        if following is None or used + following.size > limit:
            yield run, max(math.ceil(workers * used / total), 1)
            run, used = [], 0


def _outcomes(
    plan: Plan, files: Sequence[File], workers: int, options: dict[str, Any]
) -> Iterator[Outcome]:
    import ray

    # Processes stay, with their model. Ray runs a dead worker's task again on another.
    task, sent = ray.remote(max_calls=0)(tag).options(**options), ray.put(plan)
    running: deque[list[Any]] = deque()
    for run, stripes in divide(files, workers):
        running.append([task.remote(sent, run, stripe, stripes) for stripe in range(stripes)])
        if len(running) > TASKS_AHEAD * workers:
            yield from _in_order(running.popleft())
    while running:
        yield from _in_order(running.popleft())


def _in_order(stripes: Sequence[Any]) -> Iterator[Outcome]:
    import ray

    for stripe in cycle(stripes):
        if (chunk := next(stripe, None)) is None:
            return
        yield from ray.get(chunk)
