import pytest

from laff_core.segmentation.side import process
from laff_core.segmentation.training_data import gather
from tests import corpora


@pytest.fixture(scope="session")
def tagger():
    from laff_core.segmentation.tagger.learning import learn

    return learn(gather((x.text for x in corpora.documents()), "en"), "en")


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """No side interpreter, no models and no cached taggers."""
    monkeypatch.setenv("LAFF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path / "home")
    monkeypatch.delenv("LAFF_SIDE_PYTHON", raising=False)
    yield
    process.stop_all()
