"""The facade for pages, the command line, the REST API and Python. It only delegates."""

from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from laff_core.context import RunContext
from laff_core.corpus.records import Document, Fields, Split
from laff_core.engine.results import Prediction
from laff_core.errors import InputError, NotFoundError
from laff_core.jobs.queue import Jobs
from laff_core.learning import Learning
from laff_core.progress import Listener, ignore
from laff_core.research.experiments.service import Experiments
from laff_core.roles import allow
from laff_core.samples.service import Samples
from laff_core.services import preferences
from laff_core.services.curation.corrections.history import History
from laff_core.services.curation.corrections.service import Corrections
from laff_core.services.curation.progress import SentenceProgress
from laff_core.services.curation.review.service import Review
from laff_core.services.curation.sentence_search import SentenceSearch
from laff_core.services.curation.similar.service import Similar
from laff_core.services.documents import Documents
from laff_core.services.exports.service import Exports
from laff_core.services.findings import Findings
from laff_core.services.imports.service import Imports
from laff_core.services.inbox import Inbox
from laff_core.services.map.service import Maps
from laff_core.services.models.evaluate import score_split
from laff_core.services.models.predictions import Predictions
from laff_core.services.models.reports import Reports
from laff_core.services.models.service import ModelInfo, ModelName, Models
from laff_core.services.record_fields import RecordFields
from laff_core.services.release.service import Releases
from laff_core.services.segmenting.service import Segmenting
from laff_core.services.team.activity import Activity
from laff_core.services.team.agreement import Agreement
from laff_core.services.team.month_report import MonthReports
from laff_core.services.team.notes import Notes
from laff_core.services.vocabulary.finder import LabelFinder
from laff_core.services.vocabulary.profiles import LabelProfiles
from laff_core.services.vocabulary.relatives import Relatives
from laff_core.services.vocabulary.service import Vocabulary
from laff_core.services.writing.bulk_change import finish_committed
from laff_core.store.project_store import ProjectSettings, ProjectStore, all_projects, open_project
from laff_core.store.workspace import Workspace

Folder = str | PathLike[str] | None


class Project:
    """One vocabulary with its documents, corrections and models. Threads may share it.

    docs/commands.md lists the members that are promised. All others are internal.
    """

    def __init__(self, store: ProjectStore) -> None:
        self.store = store  # Internal.
        self.id = store.id  # Internal.
        self.name = store.name
        self.workspace: Path = store.workspace.folder

    @classmethod
    def open(
        cls, workspace: Folder = None, name: str = "default", create: bool = False
    ) -> "Project":
        """Open a project of a workspace.

        No workspace means LAFF_WORKSPACE, or else the user's data folder.
        """
        store = open_project(Workspace(workspace, create), name, create)
        finish_committed(store)
        return cls(store)

    @staticmethod
    def create(workspace: Folder, name: str, user: str) -> None:
        """Internal. Make a project in this user's name, unless it exists."""
        with closing(Workspace(workspace, create=True)) as opened:
            open_project(opened, name, create=True, user=user)

    @staticmethod
    def names(workspace: Folder = None) -> list[str]:
        """The projects of a workspace, which need not exist yet."""
        try:
            opened = Workspace(workspace)
        except NotFoundError:
            return []
        try:
            return [store.name for store in all_projects(opened)]
        finally:
            opened.close()

    def acting_as(self, user: str, display_language: str | None = None) -> "Project":
        """Internal. The same project, whose changes carry this name and not the system user's."""
        return Project(self.store.acting_as(user, display_language))

    def running_in(self, context: RunContext) -> "Project":
        """Internal. The same project, whose trainings run in this context, such as on a cluster."""
        return Project(self.store.running_in(context))

    def close(self) -> None:
        """Let go of the database's files. Using the project opens them again."""
        self.store.workspace.close()

    @allow("admin")
    def delete(self) -> None:
        """Delete the project and all that is in it, for good."""
        self.store.delete()

    @allow("viewer")
    def settings(self) -> ProjectSettings:
        return self.store.settings()

    @allow("admin")
    def configure(self, **choices: Any) -> None:
        """Set any of the keys of `laff configure`, such as `language` or `more`."""
        preferences.configure(self.store, choices)

    def train(
        self,
        settings: Mapping[str, Any] | None = None,
        update: bool = False,
        *,
        listener: Listener = ignore,
    ) -> ModelInfo:
        """Train here and now. `update` continues from the active model."""
        job = self.jobs.run("train", self.jobs.training_params(settings, update), listener)
        return self.models.get((job.result or {}).get("model", "latest"))

    def predict(
        self,
        text: str,
        title: str = "",
        model: ModelName = None,
        strategy: str | None = None,
        rare: float | None = None,
        top: int | None = None,
        language: str | None = None,
        fields: Fields | None = None,
    ) -> Prediction:
        """Suggest labels for a text, and store nothing. Without a `language`, it is detected."""
        if not text.strip() and not title.strip():
            raise InputError("There is no text to suggest labels for.")
        unseen = [Document("", title, text, language=language, fields=fields or {})]
        [prediction] = self.predictions.documents(unseen, model, strategy, rare, top)
        return prediction

    def evaluate(
        self,
        split: Split = "test",
        model: ModelName = None,
        strategy: str | None = None,
        rare: float | None = None,
        corrected: bool = False,
        *,
        listener: Listener = ignore,
    ) -> dict[str, Any]:
        """What `laff evaluate` prints: metrics in percent, such as "RP@5"."""
        if split not in ("train", "dev", "test"):
            raise InputError(f"There is no {split!r} split to score. Use train, dev or test.")
        return score_split(self.store, split, model, strategy, rare, corrected, listener)

    @cached_property
    def imports(self) -> Imports:
        return Imports(self.store)

    @cached_property
    def exports(self) -> Exports:
        return Exports(self.store)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.store)

    @cached_property
    def documents(self) -> Documents:
        return Documents(self.store)

    @cached_property
    def corrections(self) -> Corrections:
        return Corrections(self.store)

    @cached_property
    def models(self) -> Models:
        return Models(self.store)

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions(self.store)

    @cached_property
    def releases(self) -> Releases:
        return Releases(self.store)

    # The rest are internal: they serve the app, the commands and the REST API, and may change.

    @cached_property
    def label_search(self) -> LabelFinder:
        """Internal. Finding labels by what is typed."""
        return LabelFinder(self.store)

    @cached_property
    def relatives(self) -> Relatives:
        """Internal. The terms around a label, scored for a document."""
        return Relatives(self.store)

    @cached_property
    def fields(self) -> RecordFields:
        """Internal. The names and values of the documents' fields."""
        return RecordFields(self.store)

    @cached_property
    def history(self) -> History:
        """Internal. Every change to the project."""
        return History(self.store)

    @cached_property
    def inbox(self) -> Inbox:
        """Internal. The documents that wait for labels."""
        return Inbox(self.store)

    @cached_property
    def notes(self) -> Notes:
        """Internal. Flags on documents, and proposed terms."""
        return Notes(self.store)

    @cached_property
    def activity(self) -> Activity:
        """Internal. What people have done."""
        return Activity(self.store)

    @cached_property
    def agreement(self) -> Agreement:
        """Internal. The results of double indexing."""
        return Agreement(self.store)

    @cached_property
    def month_reports(self) -> MonthReports:
        """Internal. Each month's figures."""
        return MonthReports(self.store)

    @cached_property
    def segmenting(self) -> Segmenting:
        """Internal. Segmenting with the project's settings."""
        return Segmenting(self.store)

    @cached_property
    def review(self) -> Review:
        """Internal. The review queue."""
        return Review(self.store)

    @cached_property
    def progress(self) -> SentenceProgress:
        """Internal. What sentence corrections have taught."""
        return SentenceProgress(self.store)

    @cached_property
    def similar(self) -> Similar:
        """Internal. Similar sentences."""
        return Similar(self.store)

    @cached_property
    def sentence_search(self) -> SentenceSearch:
        """Internal. Finding sentences by word or by meaning."""
        return SentenceSearch(self.store)

    @cached_property
    def findings(self) -> Findings:
        """Internal. Documents by labels, with quotes."""
        return Findings(self.store)

    @cached_property
    def reports(self) -> Reports:
        """Internal. Scores on held-out documents."""
        return Reports(self.store)

    @cached_property
    def label_profiles(self) -> LabelProfiles:
        """Internal. What is known of each label."""
        return LabelProfiles(self.store)

    @cached_property
    def maps(self) -> Maps:
        """Internal. The map of labels and segments."""
        return Maps(self.store)

    @cached_property
    def experiments(self) -> Experiments:
        """Internal. The papers' experiments."""
        return Experiments(self.store)

    @cached_property
    def samples(self) -> Samples:
        """Internal. Setting up with published data."""
        return Samples(self.store)

    @cached_property
    def jobs(self) -> Jobs:
        """Internal. The job queue."""
        return Jobs(self.store)

    @cached_property
    def learning(self) -> Learning:
        """Internal. Learning from finished indexing."""
        return Learning(self.store)
