import pytest

from laff_core.services.curation.corrections.service import Edit
from laff_core.upkeep import backups


@pytest.fixture
def curated(trained_project):
    trained_project.corrections.record([Edit("noise", "train-1"), Edit("noise", "inbox-1")], "one")
    return trained_project


@pytest.fixture
def backup(curated, tmp_path):
    return backups.back_up(curated.workspace, tmp_path / "backup.zip")[0]
