"""A training set in a folder, from which any process can read it a document at a time."""

import json
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from laff_core.corpus.example_file import ExampleFile, write_examples
from laff_core.corpus.examples import Example, TrainingSet
from laff_core.corpus.records import Label, decode_label, encode_label

_TRAIN, _FIT, _VOCABULARY = "train.examples", "fit.examples", "vocabulary.json"


def save_training_set(data: TrainingSet, folder: Path) -> TrainingSet:
    """The same set, read from a new folder."""
    folder.mkdir()
    write_training_set(
        data.labels, data.train, data.fit, data.language, folder, data.standing, data.fields
    )
    return open_training_set(folder)


def write_training_set(
    labels: Sequence[Label],
    train: Iterable[Example],
    fit: Iterable[Example],
    language: str,
    folder: Path,
    standing: Collection[str] = (),
    fields: Sequence[str] = (),
) -> None:
    """Write into an existing folder."""
    write_examples(train, folder / _TRAIN)
    write_examples(fit, folder / _FIT)
    rows = list(map(encode_label, labels))
    facts = {"language": language, "labels": rows, "standing": list(standing), "fields": fields}
    (folder / _VOCABULARY).write_text(json.dumps(facts))


def open_training_set(folder: Path, owner: object = None) -> TrainingSet:
    """The training set in a folder. Its examples keep `owner` alive, such as a temporary folder."""
    stored = json.loads((folder / _VOCABULARY).read_bytes())
    labels = list(map(decode_label, stored["labels"]))
    train, fit = (ExampleFile.open(folder / name, owner) for name in (_TRAIN, _FIT))
    standing, fields = frozenset(stored.get("standing", ())), tuple(stored.get("fields", ()))
    return TrainingSet(labels, train, fit, stored["language"], folder, standing, fields)
