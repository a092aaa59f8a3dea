"""A worker's part in bulk prediction: it reads files, segments them and predicts."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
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
from laff_core.segmentation.tagger.record import Record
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
    # The project's tagger and its metadata, if it has one for its language.
    tagger: Path
    tagger_record: Record | None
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


# An error ends its file.
Outcome = Rendered | Guessed | Entry | LaffError


def tag(plan: Plan, files: Sequence[File], stripe: int, stripes: int) -> Iterator[list[Outcome]]:
    """The files' outcomes in chunks. Workers that share files each take every so many chunks."""
    plan.origin.adopt(plan.model, *(file.path for file in files))
    model = plan.unlearned.apply(_model(plan.model, plan.gpu))
    segmenter = DocumentSegmenter(
        plan.settings.segmenter,
        plan.settings.language,
        partial(_tagger, plan.tagger, plan.tagger_record),
        by_document=model.lexicon.by_document,
    )
    records = _records(plan, files)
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


def _segmented(document: Document, segmenter: DocumentSegmenter) -> Example | Entry:
    try:
        return segmenter.example(document)
    except SegmenterError as error:
        return Entry(Rejected(error.reason), document.id, 1.0)


@lru_cache(1)
def _tagger(path: Path, record: Record | None) -> "Tagger | None":
    from laff_core.segmentation.tagger.model import Tagger

    return Tagger.load(path) if record else None


@lru_cache(1)
def _model(folder: Path, gpu: bool) -> "Model":
    import torch

    model = model_files.load(folder, gpu)
    if gpu:
        model.scorer.encoder.run_on(torch.device("cuda"))
    return model
