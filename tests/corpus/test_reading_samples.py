"""Files as their publishers ship them. They are other people's, so they lie beside the project."""

from pathlib import Path

import pytest

from laff_core.corpus.records import Deletion, Document, Label, Rejected
from tests.corpus.files import records

SAMPLES = Path(__file__).parents[3] / "shared" / "data" / "formats"

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the publishers' samples are absent")


@pytest.mark.parametrize(
    ("name", "documents", "assignments", "labels", "deletions"),
    [
        ("baseline_pubmed20n0014_first100.xml.gz", 100, 892, 519, 0),
        # A machine assigned 18 more.
        ("update_pubmed21n1298_first100.xml.gz", 100, 610, 425, 20),
        ("efetch_29768149.xml", 1, 23, 23, 0),
        ("efetch_pubmed1.xml", 2, 32, 32, 0),
        ("efetch_pubmed5.xml", 1, 0, 0, 0),
        ("pubmed_75.nbib", 75, 580, 0, 0),
        ("bioasq_task_a_sample.json", 5, 72, 0, 0),
        ("eurlex57k", 30, 160, 7201, 0),
        ("eurovoc-en.skos.ttl", 0, 0, 7317, 0),
        ("mesh_ascii_sample.bin", 0, 0, 11, 0),
        ("mesh_desc2017_sample.xml", 0, 0, 6, 0),
    ],
)
def test_counts(name, documents, assignments, labels, deletions):
    found = records(SAMPLES / name, object)
    kinds = [type(record) for record in found]
    counts = [kinds.count(kind) for kind in (Document, Label, Deletion, Rejected)]
    assert counts == [documents, labels, deletions, 0]
    read = [record for record in found if isinstance(record, Document)]
    assert sum(len(document.labels or ()) for document in read) == assignments
    assert all(document.title and document.date for document in read)
