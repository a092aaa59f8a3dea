"""Labels and examples with every field filled, so that a store or file that drops one fails."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from types import UnionType
from typing import get_args, get_origin, get_type_hints

import pytest

from laff_core import Label, Project, Span
from laff_core.corpus.examples import Example, TrainingSet
from laff_core.corpus.records import LABEL_STATUS, Translation, decode_label, encode_label
from laff_core.corpus.training_set_files import save_training_set
from laff_core.services.models.snapshot import take_snapshot

ATTRIBUTES = [x.name for x in fields(Label) if x.name not in LABEL_STATUS]


def filled(kind, word):
    """A value of this type that is nobody's default, and differs from one word to the next."""
    origin, inner = get_origin(kind), get_args(kind)
    if is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: filled(hint, f"{word} {name}") for name, hint in hints.items()})
    if kind is Translation:
        parts = {name: filled(x, f"{word} {name}") for name, x in get_type_hints(kind).items()}
        return Translation(**parts | {"language": "sv"})
    if origin is UnionType:
        return filled(inner[-1], word)
    if origin is Mapping:
        return {filled(inner[0], word): filled(inner[1], word)}
    if origin in (tuple, list, frozenset, Sequence):
        return (list if origin is Sequence else origin)([filled(inner[0], word)])
    return {str: f"é {word}", bool: True, int: 1, Span: Span("text", 1, 4)}[kind]


def vocabulary(word):
    """A label in use with all else filled, after its parent."""
    unset = {x.name: x.default for x in fields(Label) if x.name in LABEL_STATUS}
    label = replace(filled(Label, word), id="full", language="en", **unset)
    return [Label(label.parents[0], f"{word} parent"), label]


LABELS = vocabulary("first")
FULL = LABELS[1]


def reopened(project):
    """The project with nothing cached."""
    return Project.open(project.workspace, project.name)


def test_a_training_set_keeps_every_field(tmp_path):
    label, example = filled(Label, "a"), filled(Example, "a")
    assert decode_label(encode_label(label)) == label
    saved = save_training_set(TrainingSet([label], [example], [example]), tmp_path / "set")
    assert saved.labels == [label]
    for read in (saved.train[0], saved.fit[0]):
        assert replace(read, spans=list(read.spans)) == example


def test_the_database_and_a_snapshot_keep_every_field(project, tmp_path):
    project.imports.add([], LABELS)
    assert list(reopened(project).vocabulary.labels()) == LABELS
    take_snapshot(project.store, tmp_path / "snapshot")
    resumed = take_snapshot(project.store, tmp_path / "snapshot")
    assert list(resumed.edition.labels) == list(resumed.training_set.labels) == LABELS


@pytest.mark.parametrize("name", [x for x in ATTRIBUTES[1:] if x != "language"])
def test_a_new_edition_updates_each_field(project, name):
    parent, other = vocabulary("second")
    project.imports.add([], [*LABELS, parent])
    before = take_snapshot(project.store).digest
    changed = replace(FULL, **{name: getattr(other, name)})
    assert project.imports.add([], [LABELS[0], changed, parent]).labels_updated == 1
    assert project.vocabulary.get("full") == changed
    assert take_snapshot(project.store).digest != before


def test_a_list_of_names_and_edits_take_no_field_away(project):
    project.imports.add([], LABELS)
    assert not project.imports.add([], [Label(x.id, x.name) for x in LABELS]).labels_updated
    project.vocabulary.rename("full", "renamed")
    project.vocabulary.retire("full")
    assert project.vocabulary.withdrawn() == [(replace(FULL, name="renamed"), None)]
    project.vocabulary.restore("full")
    assert reopened(project).vocabulary.get("full") == replace(FULL, name="renamed")


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_exported_vocabulary_keeps_every_field(project, tmp_path, format):
    project.imports.add([], LABELS)
    project.exports.save("vocabulary", path := tmp_path / f"vocabulary.{format}")
    copy = Project.open(project.workspace, "copy", create=True)
    copy.imports.run([], path)
    assert list(copy.vocabulary.labels()) == LABELS


def test_a_model_file_keeps_every_field(trained_project, tmp_path):
    trained_project.imports.add([], LABELS)
    trained_project.exports.model(path := tmp_path / "model.laff")
    copy = Project.open(trained_project.workspace, "copy", create=True)
    copy.imports.model(path)
    assert copy.vocabulary.get("full") == FULL
