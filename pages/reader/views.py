"""Documents, verdicts and the model's state, as the JSON that the reader paints."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from laff_app.pages.shared.markup import shorten
from laff_core import Prediction, Project, Span
from laff_core.frontend import (
    TRAINING_SPLITS,
    DocumentState,
    Example,
    Job,
    Note,
    SimilarSegment,
    Suggestion,
    Verdict,
    duration,
    language_name,
)

Json = dict[str, Any]

# Of the label's strongest share. Anything fainter would not show as shading.
FAINTEST_SHADE = 0.03
SIMILAR_DOCUMENTS = 3
# In characters. A long document names hundreds of labels.
DEFINITION_START = 400
SHORTEST_HEADING = 20


def span_of(value: Sequence[Any] | None) -> Span | None:
    return None if value is None else Span(*value)


def heading(example: Example) -> str:
    """Its title or else the start of its text, up to a first line that could be a title."""
    start = example.text[:400].strip()
    line = start.partition("\n")[0]
    return example.title or shorten(line if len(line) >= SHORTEST_HEADING else start, 120)


def language(project: Project, example: Example) -> str | None:
    """The name of its language, unless that is the project's."""
    usual = project.settings().language
    return None if example.language in ("", usual) else language_name(example.language)


def fields(example: Example) -> list[tuple[str, str]]:
    return [(x, y if isinstance(y, str) else "; ".join(y)) for x, y in example.fields.items()]


def verdict(known: Verdict) -> Json:
    accepted, rejected = sorted(known.accepted), sorted(known.rejected)
    return {"accepted": accepted, "rejected": rejected, "complete": known.complete}


def state(project: Project, document: DocumentState) -> Json:
    """All that an edit changes at once. It stays small, however long the document is."""
    example = document.example
    return {
        "layout": str(hash(tuple(example.spans))),
        "seen": document.last_correction,
        "labels": verdict(example.labels),
        "segments": _segment_verdicts(project, example),
        "machine": list(document.machine_labels),
        "split": document.split,
        "review": document.review,
        "trains": document.trains,
        "trashed": document.trashed,
        "double": _double_indexing(document),
        "unanchored": [
            {
                "key": lost.key,
                "quote": lost.quote,
                "summary": " ".join([lost.action.title(), *names(project, lost.labels).values()]),
            }
            for lost in document.unanchored
        ],
    }


def _double_indexing(document: DocumentState) -> Json | None:
    """Who indexes it, and their lists while those differ."""
    double, header = document.double_indexing, document.header
    if double is None:
        return None
    lists = {x.user: sorted(x.labels) for x in double.indexings if double.stage == "differs"}
    people = list(lists) or [x for x in (header.assignee, header.second_assignee) if x]
    return {
        "stage": double.stage,
        "people": people,
        "finishedBy": double.finished_by,
        "lists": lists,
    }


def note(one: Note) -> Json:
    whom = f" for {one.recipient}" if one.recipient else ""
    heading = f"{one.user} proposes “{one.term}”." if one.term else f"From {one.user}{whom}:"
    return {"id": one.id, "heading": heading, "text": one.text, "term": one.term}


def _segment_verdicts(project: Project, example: Example) -> Json:
    """By span. A NOISE mark that displaced accepted labels has the earlier verdict as `before`."""
    known = {example.spans[position]: one for position, one in example.corrections.items()}
    rows = {span: verdict(one) for span, one in known.items()}
    if noise := [span for span, x in known.items() if x.complete and x.rejected and not x.accepted]:
        earlier = project.corrections.before_noise(example.id)
        for span in earlier.keys() & noise:
            rows[span]["before"] = verdict(earlier[span])
    return {":".join(map(str, span)): row for span, row in rows.items()}


def known_labels(document: DocumentState) -> set[str]:
    verdicts = [document.example.labels, *document.example.corrections.values()]
    judged = (known.accepted | known.rejected for known in verdicts)
    indexings = document.double_indexing.indexings if document.double_indexing else ()
    lists = (x.labels for x in indexings if document.split == "inbox")
    return set().union(*judged, *document.undecided.values(), *lists, document.machine_labels)


def names(project: Project, ids: Iterable[str]) -> dict[str, str]:
    return project.vocabulary.display_names(ids)


def definitions(project: Project, ids: Iterable[str], listed: Collection[str]) -> dict[str, str]:
    """The definitions of those that have one. Labels that are not `listed` get only the start."""
    in_use = project.vocabulary.by_id()
    return {
        id: text if id in listed else shorten(text, DEFINITION_START)
        for id in ids
        if id in in_use and (text := in_use[id].definition)
    }


def segments(document: DocumentState, prediction: Prediction | None) -> list[Json]:
    example = document.example
    rows: list[Json] = [
        {"span": span, "text": example.quote(span), "predicted": []} for span in example.spans
    ]
    for row, segment in zip(rows, prediction.segments if prediction else (), strict=False):
        row["noise"], row["sure"] = segment.noise, segment.is_sure_noise
        row["relevance"] = round(segment.relevance or 0, 4)
        row["derived"] = segment.assigned
        row["predicted"] = [suggestion(label) for label in segment.predicted]
    for position, labels in document.undecided.items():
        rows[position]["undecided"] = sorted(labels)
    return rows


def derivations(project: Project, prediction: Prediction) -> Json:
    """The training documents behind derived labels: by segment and label, and their titles."""
    nearest = {
        position: {label: found[:SIMILAR_DOCUMENTS] for label, found in segment.neighbours.items()}
        for position, segment in enumerate(prediction.segments)
        if segment.neighbours
    }
    every = (other for labels in nearest.values() for found in labels.values() for other in found)
    titles = _titles(project, {other.id for other in every})
    segments = {
        position: {
            label: [(x.id, round(float(x.similarity), 3)) for x in found if x.id in titles]
            for label, found in labels.items()
        }
        for position, labels in nearest.items()
    }
    return {"segments": segments, "titles": {id: shorten(x, 200) for id, x in titles.items()}}


def suggestion(label: Suggestion) -> Json:
    return {"id": label.id, "score": round(float(label.score), 3), "selected": bool(label.selected)}


def document_labels(
    project: Project, prediction: Prediction, counts: Mapping[str, int]
) -> list[Json]:
    """The suggested labels and then the missed ones, each with its evidence."""
    shares: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for position, segment in enumerate(prediction.segments):
        for id, share in segment.attention.items():
            shares[id].append((position, round(float(share), 4)))
    labels = [*prediction.labels, *prediction.missed]
    evidence = [label.evidence for label in labels if label.evidence]
    titles = _titles(
        project, {x.id for why in evidence for x in why.neighbours[:SIMILAR_DOCUMENTS]}
    )
    rows, trained = [], any(counts.values())
    for label in labels:
        faintest = FAINTEST_SHADE * max((share for _, share in shares[label.id]), default=0)
        positions, words, matches, neighbours = label.evidence or ([], [], [], [])
        rows.append(
            {
                **suggestion(label),
                "documents": counts.get(label.id, 0) if trained else None,
                "attention": [pair for pair in shares[label.id] if pair[1] > faintest],
                "segments": positions,
                "words": [word._asdict() for word in words],
                "matches": [match._asdict() for match in matches],
                "reasons": [x._asdict() for x in label.evidence.reasons] if label.evidence else [],
                "neighbours": [
                    {**other._asdict(), "title": titles[other.id]}
                    for other in neighbours[:SIMILAR_DOCUMENTS]
                    if other.id in titles
                ],
            }
        )
    return rows


def _titles(project: Project, ids: Iterable[str]) -> dict[str, str]:
    """Of those documents that still exist."""
    titles = project.documents.titles(ids)
    if untitled := [id for id, title in titles.items() if not title]:
        titles |= {other.id: heading(other) for other in project.documents.examples(ids=untitled)}
    return titles


def neighbour(project: Project, other: SimilarSegment) -> Json:
    return {
        "document": other.document,
        "span": other.span,
        "text": other.text,
        "similarity": round(float(other.similarity), 3),
        "trains": other.split in TRAINING_SPLITS,
        "correction": other.verdict and _in_words(project, other.verdict),
    }


def _in_words(project: Project, known: Verdict) -> str:
    if known.accepted:
        return ", ".join(sorted(names(project, known.accepted).values()))
    if known.complete:
        return "NOISE"
    return "not " + ", ".join(sorted(names(project, known.rejected).values()))


def status(project: Project) -> Json:
    model = project.models.active()
    job = next(iter(project.jobs.recent("train", limit=1)), None)
    return {
        "model": model and model.number,
        "unlearned": project.corrections.unlearned() if model else 0,
        "slow": bool(model and not model.quick),
        "job": job and {"running": not job.finished, "fraction": job.fraction, "text": _news(job)},
    }


def _news(job: Job) -> str:
    if job.state == "queued":
        return "Training is waiting its turn"
    if job.state == "running":
        left = "" if job.seconds_left is None else f" · {duration(job.seconds_left)} left"
        return f"{job.stage or 'Starting'}{left}"
    if job.result is None:
        return f"Training failed. {job.error}" if job.error else "Training was cancelled."
    if job.result.get("unchanged"):
        return f"There was nothing new to learn since model {job.result['model']}."
    if job.result["activated"]:
        return f"Model {job.result['model']} is now active."
    return f"Model {job.result['model']} is ready, but was not made active."
