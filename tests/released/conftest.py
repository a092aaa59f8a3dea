import pytest

from tests.released.make import releases, unpack


@pytest.fixture(params=releases(), ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def files(release, tmp_path, monkeypatch):
    """A copy of the release's files, as the current folder. Commands use its workspace."""
    monkeypatch.chdir(unpack(release, tmp_path))
    monkeypatch.setenv("LAFF_WORKSPACE", str(tmp_path / "workspace"))
    return tmp_path
