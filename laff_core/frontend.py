"""What pages need besides `Project`: result types, errors, constants and wording. It is internal.

Whatever holds a rule or touches the store is a method of one of the project's services instead.
"""

# ruff: noqa: F401 (every name is here for pages to import)
from laff_core.corpus.catalogue.formats import RECORD_FORMATS
from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.languages import LANGUAGES, UNDETERMINED, language_name, language_named
from laff_core.corpus.records import Layout, Split
from laff_core.corpus.writers import Columns, Row, write_table
from laff_core.engine.registry import RECIPES
from laff_core.engine.results import Suggestion
from laff_core.engine.settings import AUTO, CHOICES, CORPUS_ENCODER, HELP, Settings
from laff_core.errors import ForbiddenError, NotFoundError
from laff_core.evaluation.metrics import FREQUENT, GROUPS, RANKS
from laff_core.evaluation.report import DIAL, StrategyReport
from laff_core.evaluation.risk_control import Estimate
from laff_core.evaluation.selection import Selection, Share
from laff_core.jobs.failures import known_cause
from laff_core.jobs.queue import Job, WorkerStatus
from laff_core.progress import Listener, Progress
from laff_core.research.experiments import tables as experiment_tables
from laff_core.research.experiments.catalogue import EXPERIMENTS
from laff_core.research.experiments.data import QUICK_DOCUMENTS
from laff_core.research.experiments.files import FORMATS as EXPERIMENT_FORMATS
from laff_core.research.experiments.plan import FEWEST_DOCUMENTS, Setup
from laff_core.research.experiments.published import CORPORA
from laff_core.research.experiments.results import Result, ResultRow
from laff_core.research.experiments.running import FAMILIES
from laff_core.research.experiments.tables import Cell, Table
from laff_core.roles import PURPOSES, ROLES, Role, covers
from laff_core.roles import refusal as role_refusal
from laff_core.samples.service import DEMO, EURLEX57K, EURLEX57K_FILES, Sample
from laff_core.services.curation.corrections.history import Event, Reversal
from laff_core.services.curation.corrections.service import Correction
from laff_core.services.curation.progress import LearningCurve
from laff_core.services.curation.review.reasons import DOCUMENT_REASONS
from laff_core.services.curation.review.service import REASONS, QueuePage, QueueStatus, ReviewItem
from laff_core.services.curation.sentence_search import SentenceHit, SentenceHits
from laff_core.services.curation.similar.service import SimilarSegment
from laff_core.services.documents import EVERY, DocumentFilter, DocumentRow
from laff_core.services.findings import Finding, FindingsTable, Quote, TableRow, tally
from laff_core.services.imports.report import ImportReport, Preview, describe_layout
from laff_core.services.map.service import MOST_SEGMENTS, Map, Point
from laff_core.services.models.comparison import FEWEST_TO_TELL
from laff_core.services.models.estimates import describe_estimate
from laff_core.services.models.held_out import SPLITS
from laff_core.services.models.info import Comparison, LabelChange, ModelInfo
from laff_core.services.models.reports import Mistake, Report
from laff_core.services.models.scoreboard import Scoreboard, describe_conditions
from laff_core.services.phrases import counted, duration, percent
from laff_core.services.release.audit import audit_size
from laff_core.services.release.plan import ReleasePlan
from laff_core.services.release.service import Release
from laff_core.services.state.document import TRAINING_SPLITS, DocumentState
from laff_core.services.team.activity import Figures, LabelCount, month_name
from laff_core.services.team.agreement import Consistency
from laff_core.services.team.month_report import MonthReport
from laff_core.services.team.notes import Note
from laff_core.services.vocabulary.rules import MOST_LABELS
from laff_core.store.log_entries import REVERSALS
from laff_core.store.paging import Page
