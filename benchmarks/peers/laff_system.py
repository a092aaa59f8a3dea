"""LAFF, driven as its commands drive it: import, train and predict."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers.measure import Ranking, Row
from laff_core import Document, Label, Project
from laff_core.corpus.readers import read_documents

WARM_UP_DOCUMENTS = 40


class Laff:
    """Importing counts toward training. Predictions carry evidence if the task asks for it."""

    def __init__(self, task: Row) -> None:
        self.task = task
        self.workspace = Path(task["model"])
        self.folder = self.workspace / "projects" / "1" / "models"

    def warm(self) -> None:
        """Download the encoder and compile the kernels, which an installation does only once."""
        documents = list(islice(read_documents(self.task["train"]), WARM_UP_DOCUMENTS))
        labels = [Label(id, id) for id in {id for x in documents for id in x.labels or ()}]
        with TemporaryDirectory() as folder:
            project = self._new_project(Path(folder))
            project.imports.add(documents, labels, split="train")
            project.train(self.task["settings"] | {"epochs": 1})
            project.predict(documents[0].text)
            project.close()

    def train(self) -> None:
        project = self._new_project(self.workspace)
        project.imports.run(self.task["train"], self.task["labels"], split="train")
        if self.task["dev"]:
            project.imports.run(self.task["dev"], split="dev")
        project.train(self.task["settings"])
        project.close()

    def load(self) -> None:
        self.project = Project.open(self.workspace)

    def predict(self, rows: Sequence[Row], rare: float = 0.0) -> list[Ranking]:
        documents = (Document(str(at), row["title"], row["text"]) for at, row in enumerate(rows))
        evidence = self.task.get("evidence", False)
        predictions = self.project.predictions.documents(documents, rare=rare, segments=evidence)
        return [[(x.id, x.score, x.selected) for x in found.labels] for found in predictions]

    def variants(self, rows: Sequence[Row]) -> dict[str, list[Ranking]]:
        """Untimed extra runs: the same model with the rare-label dial half way."""
        return {"`--rare 0.5`": self.predict(rows, rare=0.5)}

    def _new_project(self, workspace: Path) -> Project:
        project = Project.open(workspace, create=True)
        project.configure(language=self.task["language"])
        return project
