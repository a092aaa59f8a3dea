"""What the reader may ask, besides storing edits."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from laff_app.pages.reader import views
from laff_app.pages.reader.heatmap import HeatmapSubject
from laff_app.pages.reader.views import Json
from laff_app.pages.shared import session
from laff_app.pages.shared.downloads import report_name
from laff_app.pages.shared.jobs import indexing_job
from laff_app.pages.shared.preliminary import preliminary_notice
from laff_core import Project, Span
from laff_core.frontend import (
    DOCUMENT_REASONS,
    REASONS,
    DocumentFilter,
    DocumentState,
    NotFoundError,
    QueuePage,
    ReviewItem,
)

# Where to look for a document when none is named: those that the model has not seen come first.
SPLITS = ("inbox", "test", "dev", "train")
# Besides a split, previous and next can go through these parts of the inbox, or through the
# documents on which two people differ.
STAGES = ("audit", "released")
QUEUES = (*SPLITS, *STAGES, "differences")
HITS = 10
# The queue is read again after this many, in the order that the new corrections give it.
BATCH = 12


class Questions:
    """The answers to one tab's read-only requests."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._index_job: int | None = None
        self.heatmap_subject: HeatmapSubject | None = None

    def answer(self, kind: str, given: Mapping[str, Any]) -> Any:
        answers: dict[str, Callable[..., Any]] = {
            "colleagues": self._project.notes.colleagues,
            "document": self._document,
            "documents": self._documents,
            "flag": self._flag,
            "heatmap": self._heatmap,
            "labels": self._labels,
            "place": self._place,
            "propose": self._propose,
            "relatives": self._relatives,
            "report": self._report,
            "resolve": self._resolve,
            "retrain": self._retrain,
            "review": partial(_next_batch, self._project),
            "similar": self._similar,
            # Every reply carries the status.
            "status": lambda: None,
            "strategies": self._strategies,
            "threshold": self._threshold,
        }
        return answers[kind](**given)

    def _document(
        self,
        id: str | None,
        queue: str | None,
        assignee: str | None,
        strategy: str | None,
        rare: float | None,
        more: float | None = None,
        order: str | None = None,
    ) -> Json:
        """A document, whose previous and next are among those of split `queue` and `assignee`."""
        project = self._project
        document = project.documents.for_indexing(id or self._first(queue, assignee))
        example = document.example
        split: Any = queue if queue in QUEUES else document.split
        around, blind = _queue(split, assignee, order), project.documents.is_blind(example.id)
        previous, following = project.documents.neighbours(example.id, around)
        view: Json = {
            "id": example.id,
            "title": views.heading(example),
            "assignee": document.assignee,
            "language": views.language(project, example),
            "fields": views.fields(example),
            "unlabelled": not document.imported.complete and not document.imported.accepted,
            "queue": split,
            "previous": previous,
            "next": following,
            "waiting": project.documents.count(around)
            if split in ("inbox", "audit", "differences")
            else None,
            "notes": [views.note(note) for note in project.notes.open(example.id)],
            "state": views.state(project, document),
            "blind": blind,
            **(_unaided(document) if blind else self._predicted(document, strategy, rare, more)),
        }
        listed = views.known_labels(document) | {label["id"] for label in view["labels"]}
        named = set(listed)
        for segment in view["segments"]:
            named.update(label["id"] for label in segment["predicted"])
        view["definitions"] = views.definitions(project, named, listed)
        return {**view, "names": views.names(project, named)}

    def _predicted(
        self, document: DocumentState, strategy: str | None, rare: float | None, more: float | None
    ) -> Json:
        project = self._project
        active = project.models.active()
        if active is None:
            return _unaided(document)
        model, settings = project.models.load(active.number), project.settings()
        wanted = (strategy, settings.strategy, model.default_strategy)
        strategy = next(name for name in wanted if name in model.strategies)
        rare = settings.rare if rare is None else rare
        more = settings.more if more is None else more
        prediction = project.predictions.document(document.example, None, strategy, rare, more=more)
        segments = views.segments(document, prediction)
        derived = views.derivations(project, prediction)
        for position, neighbours in derived["segments"].items():
            segments[position]["neighbours"] = neighbours
        return {
            "model": active.number,
            "preliminary": preliminary_notice(project, active),
            "caveat": model.caveat,
            "beyond": project.predictions.beyond(views.known_labels(document), active.number),
            "strategy": strategy,
            "rare": rare,
            "more": more,
            "savedMore": settings.more,
            "labels": views.document_labels(project, prediction, model.label_counts),
            "segments": segments,
            "titles": derived["titles"],
        }

    def _first(self, queue: str | None, assignee: str | None) -> str:
        splits: Sequence[Any] = [queue] if queue in QUEUES else SPLITS
        for split in splits:
            if rows := self._project.documents.find(_queue(split, assignee), limit=1).rows:
                return rows[0].id
        raise NotFoundError("No document is waiting here.")

    def _documents(self, query: str) -> list[Json]:
        found = DocumentFilter(search=query.strip())
        rows = self._project.documents.find(found, limit=HITS).rows
        return [
            {"id": row.id, "title": row.title, "excerpt": row.excerpt, "split": row.split}
            for row in rows
        ]

    def _labels(self, query: str) -> list[Json]:
        hits = self._project.label_search.find(query, HITS)
        names = views.names(self._project, (hit.id for hit in hits))
        return [asdict(hit) | {"name": names[hit.id]} for hit in hits]

    def _relatives(self, id: str, labels: Sequence[str], strategy: str | None) -> Json:
        return self._project.relatives.of(labels, id, strategy)

    def _strategies(self, id: str, rare: float, more: float | None = None) -> list[Json]:
        project = self._project
        example = project.documents.get(id).example
        columns = []
        for strategy in () if project.documents.is_blind(id) else project.models.load().strategies:
            [prediction] = project.predictions.examples(
                [example], None, strategy, rare, top=HITS, segments=False, more=more
            )
            scored = [label for label in prediction.labels if round(label.score, 2)]
            names = views.names(project, (label.id for label in scored))
            labels = [{**views.suggestion(label), "name": names[label.id]} for label in scored]
            columns.append({"strategy": strategy, "labels": labels})
        return columns

    def _heatmap(
        self,
        id: str | None,
        strategy: str | None = None,
        rare: float | None = None,
        more: float | None = None,
        marks: Mapping[str, str] | None = None,
    ) -> list[str]:
        """Have the page draw a document's heatmap, or none. Returns the labels of its rows."""
        self.heatmap_subject = None
        if id is None or self._project.documents.is_blind(id) or not self._project.models.active():
            return []
        subject = self._project.predictions.document(id, strategy=strategy, rare=rare, more=more)
        names = views.names(self._project, (x.id for x in (*subject.labels, *subject.missed)))
        titles = {id: f"{(marks or {}).get(id, '')} {name}" for id, name in names.items()}
        self.heatmap_subject = HeatmapSubject(subject, titles)
        return list(names)

    def _similar(self, id: str, span: Sequence[Any], limit: int) -> Json:
        project = self._project
        if project.models.active() is None:
            return {"neighbours": [], "note": "Sentences can be compared once there is a model."}
        if project.documents.is_blind(id):
            return {"neighbours": [], "note": "They are hidden while you index this on your own."}
        found = project.similar.neighbours(id, Span(*span), limit)
        answer: Json = {"neighbours": [views.neighbour(project, other) for other in found]}
        return answer | self._indexing() if project.similar.unindexed() else answer

    def _indexing(self) -> Json:
        job = indexing_job(self._project, self._index_job)
        self._index_job = job.id
        if job.finished:
            return {"note": f"Indexing stopped. {job.error or ''} Reload the page to try again."}
        note = f"Indexing the sentences, once: {job.fraction:.0%}. Until then, some are missing."
        return {"note": note, "waiting": True}

    def _place(self, key: str, span: Sequence[Any] | None) -> None:
        self._project.corrections.place(key, views.span_of(span), session.curator())

    def _flag(self, id: str, text: str, recipient: str) -> None:
        self._project.notes.flag(id, text, recipient)

    def _propose(self, id: str, term: str, text: str) -> None:
        self._project.notes.propose(term, text, id)

    def _resolve(self, note: int) -> None:
        self._project.notes.close(note)

    def _report(self, id: str) -> Json:
        return {"name": report_name(id), "html": self._project.exports.report(id)}

    def _threshold(self, more: float) -> None:
        self._project.configure(more=more)

    def _retrain(self) -> None:
        has_model = self._project.models.active() is not None
        self._project.jobs.train(update=has_model, preliminary=not has_model)


def _queue(split: Any, assignee: str | None, order: Any = None) -> DocumentFilter:
    """The documents that previous and next go through. Released ones wait for nobody."""
    if split == "differences":
        return DocumentFilter(double_indexing=("differs",))
    if split in STAGES:
        return DocumentFilter(splits=("inbox",), stage=split)
    stage: Any = "waiting" if split == "inbox" else None
    order = order if order in ("best", "worst") else "oldest"
    return DocumentFilter(splits=(split,), assignee=assignee, stage=stage, order=order)


def _unaided(document: DocumentState) -> Json:
    return {"model": None, "labels": [], "segments": views.segments(document, None)}


def _next_batch(
    project: Project,
    reasons: Sequence[str],
    label: str | None,
    region: str | None,
    skip: Sequence[str],
) -> Json:
    """The best items whose keys are not in `skip`. The progress counts those in `skip` too."""

    hurry = bool(skip)

    def read(skip: Collection[str], limit: int) -> QueuePage:
        if region:
            return project.review.chosen(project.review.region(region), skip, limit)
        return project.review.find(reasons, label, skip, limit, hurry)

    batch = read(set(skip), BATCH)
    # Skipped items are offered again only at the end. Until then, the counts are enough.
    whole = read((), 0 if batch.items else BATCH) if skip else batch
    return {
        "items": [_item(project, item, label) for item in batch.items],
        "done": whole.done,
        "total": whole.done + whole.left,
        "skipped": any(item.key in skip for item in whole.items),
    }


def _item(project: Project, item: ReviewItem, label: str | None) -> Json:
    # One of QUESTIONS in review.js.
    question, reason = "segment", item.explanation
    if item.reason in DOCUMENT_REASONS:
        question = "documentLabel"
    elif label and item.label:
        question = "segmentLabel"
        reason = f"Is this sentence about “{project.vocabulary.name(item.label)}”?"
    return {
        "key": item.key,
        "document": item.document,
        "span": item.span,
        "label": item.label,
        "kind": REASONS.get(item.reason, "From the Map"),
        "reason": reason,
        "repeats": item.repeats,
        "question": question,
    }
