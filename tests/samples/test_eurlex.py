import pytest

from laff_core import InputError, LaffError
from laff_core.errors import CancelledError
from laff_core.samples import eurlex
from tests.eurlex_host import serving, write_downloads

COUNTS = {"train": 12, "dev": 3, "test": 2, "inbox": 0, "trash": 0}


@pytest.fixture
def folder(tmp_path):
    return write_downloads(tmp_path / "downloads")


@pytest.fixture(autouse=True)
def host(folder, tmp_path, monkeypatch):
    with serving(folder) as server:
        monkeypatch.setenv("LAFF_EURLEX57K_URL", server.url)
        monkeypatch.setenv("LAFF_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def fetch(project, **options):
    return project.jobs.run(eurlex.KIND, {"paths": []}, **options)


def cached(tmp_path):
    return sorted(path.name for path in (tmp_path / "cache").rglob("*") if path.is_file())


@pytest.mark.sqlite_only
def test_it_downloads_once_and_imports_the_published_splits(project, host):
    fetch(project)
    assert project.documents.counts() == COUNTS
    assert project.vocabulary.name("007") == "aviation"
    assert project.settings().uri_prefix == "http://eurovoc.europa.eu/"
    assert fetch(project).result["unchanged"] == 17
    assert host.requests == [eurlex.CONCEPTS, eurlex.DOCUMENTS]


@pytest.mark.sqlite_only
def test_a_download_that_fails_says_why_and_keeps_nothing_of_it(project, host, folder, tmp_path):
    def cancel(progress):
        if progress.stage.startswith("Downloading"):
            raise CancelledError("Stop.")

    with pytest.raises(CancelledError):
        fetch(project, listener=cancel)
    host.cut = True
    with pytest.raises(LaffError, match=r"closed after 100 of .*--files"):
        fetch(project)
    assert cached(tmp_path) == []

    host.cut = False
    (folder / eurlex.DOCUMENTS).unlink()
    with pytest.raises(LaffError, match=r"dataset.zip: the server answered 404"):
        fetch(project)
    (folder / eurlex.DOCUMENTS).write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(InputError, match=r"dataset.zip"):
        fetch(project)
    assert (cached(tmp_path), project.documents.count()) == ([], 0)


@pytest.mark.sqlite_only
def test_files_that_the_user_has_need_no_download(project, host, folder):
    with pytest.raises(InputError, match=r"also needs eurovoc_concepts.jsonl"):
        eurlex.set_up(project.store, [folder / eurlex.DOCUMENTS])
    (folder / "holiday.jpg").write_bytes(b"\xff\xd8\xff")
    for _ in range(2):
        eurlex.set_up(project.store, [folder])
    warming_up, importing, training = project.jobs.unfinished()
    assert warming_up.kind == "warm-up"
    assert (training.kind, training.after) == ("train", importing.id)
    project.jobs.run(importing.kind, importing.params)
    assert (project.documents.counts(), host.requests) == (COUNTS, [])
    assert (folder / eurlex.DOCUMENTS).exists()
