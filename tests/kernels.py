"""Compile the engine's inner loops into their cache, so that no two test processes both do."""

from tempfile import TemporaryDirectory

from laff_core import Project
from laff_core.services.curation.corrections.service import Edit
from tests import corpora

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        project = Project.open(folder, create=True)
        project.imports.add(corpora.corpus(), corpora.LABELS)
        project.train({"encoder": "corpus"})
        span = project.documents.get("train-1").example.spans[1]
        project.corrections.record([Edit("add", "train-1", span, [corpora.UNSEEN])])
        project.train(update=True)
        project.close()
