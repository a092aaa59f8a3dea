from dataclasses import replace
from importlib.metadata import distributions

import pytest

from laff_core.corpus.package_file import fetch
from laff_core.corpus.readers import read_documents
from laff_core.errors import CancelledError, LaffError
from tests.package_index import SOURCE, WHEEL, package_index


@pytest.fixture
def index(monkeypatch, tmp_path):
    monkeypatch.setenv("LAFF_CACHE", str(tmp_path / "cache"))
    with package_index(monkeypatch) as index:
        yield index


@pytest.fixture
def downloads(tmp_path):
    return tmp_path / "cache" / "downloads"


def test_replaces_a_damaged_copy_then_uses_the_cache_and_installs_nothing(
    index, downloads, tmp_path
):
    cached = downloads / f"{SOURCE.sha256}.whl"
    downloads.mkdir(parents=True)
    cached.write_bytes(WHEEL[:100])
    reports = []
    assert len(list(read_documents(fetch(SOURCE, tmp_path, reports.append)))) == 62
    assert (reports[-1].stage, reports[-1].fraction) == ("Downloading 1 MB", 1.0)
    assert list(downloads.iterdir()) == [cached]
    assert not list(distributions(name=SOURCE.package))

    index.requests.clear()
    assert fetch(SOURCE, tmp_path).is_file()
    assert index.requests == []


def test_a_wheel_with_another_digest_is_thrown_away(index, downloads, tmp_path):
    with pytest.raises(LaffError, match="wrong checksum"):
        fetch(replace(SOURCE, sha256="0" * 64), tmp_path)
    assert list(downloads.iterdir()) == []


def test_a_stalled_download_can_be_cancelled(index, downloads, tmp_path):
    def cancel(progress):
        if index.requests:
            raise CancelledError

    index.open.clear()
    with pytest.raises(CancelledError):
        fetch(SOURCE, tmp_path, cancel)
    assert list(downloads.iterdir()) == []
