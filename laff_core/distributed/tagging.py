"""A worker's part in bulk prediction: it reads files, segments them and predicts."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from laff_core.corpus.examples import Example
from laff_core.corpus.readers import Entry, ReadOptions, walk
from laff_core.corpus.readers.source import Source
from laff_core.corpus.records import Document, Label, Rejected
from laff_core.distributed.workers import Origin
from laff_core.engine.results import Prediction
from laff_core.errors import LaffError
from laff_core.segmentation.document_segmenter import DocumentSegmenter, SegmenterError
from laff_core.segmentation.tagger.record import Record, read_record
from laff_core.services.models.live import Unlearned
from laff_core.services.models.predictions import predicted
from laff_core.services.state.edition import Edition
from laff_core.store import model_files
from laff_core.store.project_store import ProjectSettings

if TYPE_CHECKING:
    from laff_core.engine.model import Model
    from laff_core.segmentation.tagger.model import Tagger

CHUNK = 64


class Choices(NamedTuple):
    """The options of a prediction, as `Predictions.documents` takes them."""

    strategy: str | None = None
    rare: float | None = None
    top: int | None = None
    segments: bool = True


class Plan(NamedTuple):
    """What a worker needs of the project, since it opens no database."""

    origin: Origin
    model: Path
    unlearned: Unlearned
    gpu: bool
    settings: ProjectSettings
    edition: Edition
    choices: Choices
    reading: ReadOptions
    alone: bool  # Whether there is one file in all, which is then an error if it cannot be read.
    tagger: Path
    # Whether a tagger must be learned before its first use, and the one that it will replace.
    tagger_due: bool
    old_tagger: Record | None
    render: Callable[[Prediction], Any]


class File(NamedTuple):
    """One file to predict for."""

    path: Path
    name: str
    size: int


class Rendered(NamedTuple):
    """One document's prediction, in the form in which it is written out."""

    value: Any


class Guessed(NamedTuple):
    """The number of documents that needed a tagger and had none."""

    documents: int


# A document comes back as it is while it waits for the tagger. An error ends its file.
Outcome = Rendered | Guessed | Document | Entry | LaffError


def tag(plan: Plan, files: Sequence[File], stripe: int, stripes: int) -> Iterator[list[Outcome]]:
    """The files' outcomes in chunks. Workers that share files each take every so many chunks."""
    plan.origin.adopt(plan.model, *(file.path for file in files))
    name = plan.settings.segmenter
    by_document = _model(plan.model, plan.gpu).lexicon.by_document
    segmenter = DocumentSegmenter(
        name, plan.settings.language, lambda: _tagger(plan), name == "unpunctuated", by_document
    )
    records, model = _records(plan, files), plan.unlearned.applied(_model(plan.model, plan.gpu))
    for chunk in islice(iter(lambda: list(islice(records, CHUNK)), []), stripe, None, stripes):
        prepared = [_segmented(x, segmenter) if isinstance(x, Document) else x for x in chunk]
        examples = [x for x in prepared if isinstance(x, Example)]
        found = _rendered(plan, model, examples)
        guessed, segmenter.guessed = Guessed(segmenter.guessed), 0
        yield [guessed, *(next(found) if isinstance(x, Example) else x for x in prepared)]


def _rendered(plan: Plan, model: "Model", examples: Sequence[Example]) -> Iterator[Rendered]:
    for prediction in predicted(model, examples, plan.settings, plan.edition, *plan.choices):
        yield Rendered(plan.render(prediction))


def _records(plan: Plan, files: Sequence[File]) -> Iterator[Document | Entry | LaffError]:
    """Documents, what was rejected, and the first label, which tells of a vocabulary."""
    labelled = False
    try:
        for file in files:
            source = Source(file.path, file.name, "text", plan.reading)
            for entry in walk.read_text(source, plan.alone):
                record = entry.record
                if isinstance(record, Document):
                    yield record
                elif isinstance(record, Rejected) or (isinstance(record, Label) and not labelled):
                    labelled = labelled or isinstance(record, Label)
                    yield entry
    except LaffError as error:
        yield error


class _NotLearnedError(Exception):
    """The project's tagger has yet to be trained.

    Only the process that has the project can teach it.
    """


def _segmented(document: Document, segmenter: DocumentSegmenter) -> Example | Document | Entry:
    try:
        return segmenter.example(document)
    except SegmenterError as error:
        return Entry(Rejected(error.reason), document.id, 1.0)
    except _NotLearnedError:
        return document


def _tagger(plan: Plan) -> "Tagger | None":
    record = read_record(plan.tagger)
    if plan.tagger_due and record == plan.old_tagger:
        raise _NotLearnedError
    suits = record is not None and record.language == plan.settings.language
    return _loaded_tagger(plan.tagger, record) if suits else None


@lru_cache(1)
def _loaded_tagger(path: Path, record: Record | None) -> "Tagger | None":
    from laff_core.segmentation.tagger.model import Tagger

    return Tagger.load(path)


@lru_cache(1)
def _model(folder: Path, gpu: bool) -> "Model":
    import torch

    model = model_files.load(folder, gpu)
    if gpu:
        model.scorer.encoder.run_on(torch.device("cuda"))
    return model
