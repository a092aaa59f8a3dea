import json
import zipfile
from dataclasses import replace

import pytest

from laff_core import InputError, Label, Project
from laff_core.store.model_archive import DESCRIPTION
from laff_core.store.project_store import open_project
from tests import corpora

HONEY = corpora.sentence("honey")


@pytest.fixture(scope="module")
def source(trained_workspace, tmp_path_factory):
    """The file, and what its model said at home."""
    project = Project.open(trained_workspace)
    path = tmp_path_factory.mktemp("model") / "harbour.laff"
    project.exports.model(path)
    said = project.predict(HONEY)
    project.close()
    return path, said


def rewritten(path, target, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in change(members).items():
            archive.writestr(name, data)
    return target


def described(**changes):
    return lambda x: x | {DESCRIPTION: json.dumps(json.loads(x[DESCRIPTION]) | changes)}


def weights(members):
    return next(name for name in members if name.endswith(".safetensors"))


def test_an_empty_project_gets_the_model_and_its_vocabulary(project, source):
    path, said = source
    info = project.imports.model(path)
    assert (info.number, info.active, info.documents) == (1, True, 160)
    assert project.predict(HONEY) == said
    assert list(project.vocabulary.labels()) == corpora.LABELS
    assert project.imports.model(path) == info


def test_the_strategy_and_the_dial_travel_with_it(trained_project, source, tmp_path):
    def imported(name, path, **settings):
        project = Project(open_project(trained_project.store.workspace, name, create=True))
        project.configure(**settings)
        return project, " ".join(project.imports.model(path).notes)

    def as_released(members):
        description = json.loads(members[DESCRIPTION])
        for part in (description, description["record"]):
            del part["strategy"], part["rare"]
        return members | {DESCRIPTION: json.dumps(description)}

    path = tmp_path / "voting.laff"
    trained_project.configure(strategy="voting", rare=0.7)
    trained_project.exports.model(path)
    copy, notes = imported("copy", path)
    assert copy.predict(HONEY) == trained_project.predict(HONEY) != source[1]
    assert "ranks differently" not in notes

    own, notes = imported("own dial", path, rare=0.2)
    assert own.settings().rare == 0.2
    assert "used strategy voting and the dial at 0.7" in notes

    old, _ = imported("old file", rewritten(path, tmp_path / "old.laff", as_released))
    assert old.predict(HONEY) == source[1]
    for wrong in ({"strategy": "document"}, {"rare": 7}):
        with pytest.raises(InputError, match="damaged"):
            imported("bad", rewritten(path, tmp_path / "bad.laff", described(**wrong)))


def test_it_leaves_the_active_model_and_knows_what_it_has_memorised(trained_project, source):
    from laff_core.services.models.evaluate import score_split

    (trained_project.store.folder / "models" / "1" / "model.json").write_text("{}")
    info = trained_project.imports.model(source[0])
    assert (info.number, info.active) == (2, False)
    assert score_split(trained_project.store, "train", 2)["memorised"] == 160


def test_its_labels_are_matched_to_the_projects_own(project, source):
    labels = [replace(x, id=f"http://example.org/{x.id}") for x in corpora.LABELS if x.id != "wine"]
    project.imports.add([], labels)
    assert "will not suggest 1 label" in project.imports.model(source[0]).notes[1]
    assert project.predict(HONEY).labels[0].id == "http://example.org/honey"
    assert "wine" not in [x.id for x in project.predict(corpora.sentence("wine")).labels]
    assert len(project.vocabulary.labels()) == len(labels)


def test_a_model_for_another_vocabulary_is_refused_unless_its_labels_are_added(project, source):
    project.imports.add([], [Label("x", "kites")])
    with pytest.raises(InputError, match="no label in common"):
        project.imports.model(source[0])
    project.imports.model(source[0], add_labels=True)
    assert project.predict(HONEY).labels[0].id == "honey"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: {"notes.txt": "Hello"}, "not a LAFF model"),
        (lambda x: x | {"model/../../a.json": "{}"}, "no part of a model"),
        (lambda x: x | {"model/weights.pkl": "x"}, "no part of a model"),
        (lambda x: x | {weights(x): x[weights(x)][:999]}, "damaged"),
        (lambda x: x | {"model/model.json": "[]"}, "damaged"),
        (lambda x: x | {DESCRIPTION: "{"}, "its description is not valid"),
        (described(format=2), "newer version"),
        (described(labels=[]), "damaged"),
        (described(record={"recipe": 3}), "record.recipe is not valid"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_is_stored(project, source, tmp_path, change, message):
    before = project.settings()
    with pytest.raises(InputError, match=f"bad.laff.*{message}"):
        project.imports.model(rewritten(source[0], tmp_path / "bad.laff", change))
    assert (project.settings(), project.models.all()) == (before, [])
    assert not [path for path in project.store.folder.rglob("*") if path.is_file()]


def test_a_file_that_was_cut_short_or_altered_is_refused(project, source, tmp_path):
    data = source[0].read_bytes()
    middle = len(data) // 2
    for spoiled in (data[:middle], data[:middle] + b"spoiled" + data[middle + 7 :]):
        (tmp_path / "bad.laff").write_bytes(spoiled)
        with pytest.raises(InputError, match="damaged or cut short"):
            project.imports.model(tmp_path / "bad.laff")
