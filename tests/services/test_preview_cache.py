"""A preview shows its first rows early, and an upload is read and segmented once."""

import pytest

from laff_core import Document, Label
from laff_core.corpus.readers import ReadOptions, read
from laff_core.segmentation.document_segmenter import DocumentSegmenter
from laff_core.services.imports import feed, preview_cache
from tests.corpus import files

ROWS = "".join(f"{n},Moss no. {n} is green. It grows on walls.,1|2,Oak\n" for n in range(8))
TABLE = f"id,text,labels,series\n{ROWS}9,,1\n"


@pytest.fixture
def upload(project):
    return lambda name, text: project.imports.keep_upload(name, text.encode())


@pytest.fixture
def work(monkeypatch):
    """The readings and segmentations that were really done."""
    done, segment = [], DocumentSegmenter.segment
    monkeypatch.setattr(preview_cache, "read", lambda *x: done.append("read") or read(*x))
    monkeypatch.setattr(DocumentSegmenter, "segment", lambda *x: done.append("cut") or segment(*x))
    return done


def test_an_import_takes_over_its_preview(project, upload, work):
    given = [upload("a.csv", TABLE)], upload("v.csv", "id,name\n1,moss\n2,wall")
    preview = project.imports.preview(*given, skip_rejected=True)
    assert (work.count("read"), work.count("cut")) == (2, 8)
    assert project.imports.preview(*given, split="dev", skip_rejected=True).report.splits == {
        "dev": 8
    }
    job = project.jobs.import_files(*given, skip_rejected=True)
    assert project.jobs.run("import", job.params).result == preview.report.as_dict()
    assert len(work) == 10 and not given[0][0].parent.exists()
    assert len(project.documents.get("3").example.spans) == 2


def test_the_cache_gives_way_to_what_has_changed_since(project, upload, work):
    path = upload("a.csv", "id,text,labels,other\n1,Moss. Fern.,a/b,c")
    project.imports.preview(path)
    assert project.imports.preview(path, columns={"labels": ["other"]}).documents[0].labels == (
        "c",
    )
    project.imports.preview(path)
    project.imports.add(Document("1", "", "Oak."), [Label("a", "a"), Label("b", "b")])
    project.configure(segmenter="lines")
    assert project.imports.run(path).amended == 1
    stored = project.documents.get("1")
    assert (stored.label_ids, len(stored.example.spans)) == (["a", "b"], 1)


def test_an_interrupted_preview_leaves_no_cache(project, upload, monkeypatch):
    def stop(first):
        raise KeyboardInterrupt

    monkeypatch.setattr(feed, "PATIENCE", 0)
    with pytest.raises(KeyboardInterrupt):
        project.imports.preview(path := upload("a.csv", TABLE), first_rows=stop)
    assert list(path.parent.iterdir()) == [path]


def test_every_kind_of_entry_comes_back_as_it_was(upload):
    samples = {"a.csv": TABLE, "b.xml": files.PUBMED, "c.ttl": files.TURTLE, "d.tsv": "A\t<x:a>"}
    paths = [upload(*sample) for sample in samples.items()]
    for keep in (True, False):
        with preview_cache.opened(paths[0].parent, keep) as opened:
            assert list(opened.entries(paths, "anything", ReadOptions())) == list(read(paths))
        assert (paths[0].parent / preview_cache.FILE_NAME).exists()


def test_the_first_rows_come_before_the_rest_is_read(project, upload, work, monkeypatch):
    monkeypatch.setattr(feed, "PATIENCE", 0)
    shown = []
    project.imports.preview(
        upload("a.csv", TABLE),
        upload("v.csv", "id,name\n1,moss\n2,wall"),
        first_rows=lambda first: shown.append((first, work.count("cut"))),
    )
    [(first, cut)] = shown
    assert (cut, first.documents[0].labels) == (5, ("moss", "wall"))
    assert first.layouts[0][1].mapping["text"] == ("text",)
