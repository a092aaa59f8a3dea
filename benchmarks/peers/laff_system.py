"""LAFF's engine, as the harness drives it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus_folder import example
from benchmarks.peers.measure import Ranking, Row
from laff_core.corpus.examples import TrainingSet
from laff_core.corpus.readers import read_documents, read_vocabulary
from laff_core.corpus.records import Document
from laff_core.engine.model import Model
from laff_core.engine.options import PredictOptions
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.progress import ignore

WARM_UP_DOCUMENTS = 200


class Laff:
    """Segmenting counts toward both training and prediction, and predictions carry evidence."""

    def __init__(self, task: Row) -> None:
        self.task = task
        self.folder = Path(task["model"])
        self.settings = Settings.parse(task["settings"])

    def warm(self) -> None:
        """Download the encoder and compile the kernels, which an installation does only once."""
        small = self._training_set(WARM_UP_DOCUMENTS)
        used = {label for item in (*small.train, *small.fit) for label in item.labels.accepted}
        small = replace(small, labels=[label for label in small.labels if label.id in used])
        with TemporaryDirectory() as folder:
            train(small, replace(self.settings, epochs=1), ignore).save(Path(folder))
            list(Model.load(Path(folder)).predict(small.train[:2], PredictOptions()))

    def train(self) -> None:
        train(self._training_set(), self.settings, ignore).save(self.folder)

    def load(self) -> None:
        self.model = Model.load(self.folder)

    def predict(self, rows: Sequence[Row], options: PredictOptions | None = None) -> list[Ranking]:
        examples = (example(Document("", row["title"], row["text"])) for row in rows)
        return [
            [(label.id, label.score, label.selected) for label in prediction.labels]
            for prediction in self.model.predict(examples, options or PredictOptions())
        ]

    def variants(self, rows: Sequence[Row]) -> dict[str, list[Ranking]]:
        """Untimed extra runs: the same model with the rare-label dial half way."""
        return {"rare": self.predict(rows, PredictOptions(rare=0.5, segments=False))}

    def _training_set(self, limit: int | None = None) -> TrainingSet:
        train, fit = (
            [example(document) for document in islice(read_documents(path), limit)] if path else []
            for path in (self.task["train"], self.task["dev"])
        )
        return TrainingSet(read_vocabulary(self.task["labels"]), train, fit)
