"""What a release's files mean, as JSON: saved when they are made, and read again by the tests."""

import json
import re
from dataclasses import asdict
from io import BytesIO

from laff_core import Document
from laff_core.services.documents import DocumentFilter
from laff_core.store.events import Event
from tests import corpora
from tests.released import sample

# They depend on the reader's time zone.
_LOCAL = ("created_at", "month")


def scores(project, strategy, top, model=None):
    """What a model says of texts that it has not seen."""
    unseen = map(sample.with_fields, corpora.documents("inbox", 3, seed=1))
    found = project.predictions.documents(unseen, model, strategy, rare=0, top=top)
    return [_by_id(x.labels) for x in found]


def sentence_scores(project, model):
    """What it says of single sentences, of which the first two are like corrected ones."""
    texts = [sample.TAUGHT[0], "The autumn bloom is over.", corpora.sentence("honey")]
    unseen = [Document(text, "", text) for text in texts]
    found = project.predictions.documents(unseen, model, rare=0)
    return [_by_id(x.segments[0].predicted) for x in found]


def taught_by(project, model):
    """The documents whose corrections a model's sentence learner has."""
    return sorted(project.models.load(model).corrected_segments.corrected_documents())


def _by_id(suggestions):
    return {label.id: round(float(label.score), 3) for label in suggestions}


def corrected_segments(project):
    return [
        {"document": row["id"], **{x: segment[x] for x in ("field", "start", "end", "assigned")}}
        for row in project.exports.rows("sentences")
        for segment in row["segments"]
        if segment.get("origin") == "corrected"
    ]


def beyond_the_exports(project):
    """What the workspace holds that no export of documents, corrections or labels shows."""
    changes = project.history.timeline(limit=1000).rows
    twice = project.documents.ids(DocumentFilter(double_indexing=("waiting", "differs", "agreed")))
    found = {
        "events": [asdict(x) for x in changes if isinstance(x, Event)],
        "releases": list(map(asdict, project.releases.all())),
        "notes": list(map(asdict, project.notes.open())),
        "double indexing": {id: project.documents.get(id).double_indexing.stage for id in twice},
        "agreement": asdict(project.agreement.figures().people),
        "activity": list(project.exports.rows("activity")),
        "banned cues": project.vocabulary.banned_cues("honey"),
        "last batch": _last_batch(project),
    }
    for release in found["releases"]:
        # A later release may draw the bounds in a better way.
        if audit := release["audit"]:
            release["audit"] = {"documents": audit["documents"], "recall": audit["recall"].value}
    return json.loads(json.dumps(found, default=str), object_hook=_without_local)


def _last_batch(project):
    """Its records' ids, authors and subjects, without the name of the version that exports them."""
    stream = BytesIO()
    project.exports.write("records", stream, "mrk", again=True)
    lines = re.sub(r"LAFF [^,]+", "LAFF", stream.getvalue().decode()).splitlines()
    return [line for line in lines if line.startswith(("=001", "=100", "=650", "=883"))]


def _without_local(row):
    return {key: value for key, value in row.items() if key not in _LOCAL}
