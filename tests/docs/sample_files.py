"""Tiny files under the names that the docs' examples use."""

import csv
from dataclasses import replace

from laff_core import Document, Label
from tests import corpora
from tests.corpus import files

HONEY = "1907"
TEXT = "Ghana has submitted a plan for honey."


def _id(label):
    return HONEY if label == "honey" else label


LABELS = [Label(_id(x.id), x.name, x.parents, x.synonyms) for x in corpora.LABELS]
NAMES = {x.id: x.name for x in LABELS}


def _documents(split, count):
    found = corpora.documents(split, count)
    return [replace(x, labels=x.labels and tuple(map(_id, x.labels))) for x in found]


def _skos(label):
    return f'<https://example.org/{label.id}> a skos:Concept; skos:prefLabel "{label.name}"@en .'


def write(folder):
    train, test = _documents("train", 40), _documents("test", 6)
    corpora.write_vocabulary(folder / "labels.tsv", LABELS)
    corpora.write_documents(folder / "corpus.jsonl", [*train, *_documents("dev", 10), *test])
    corpora.write_documents(folder / "train.jsonl.gz", train, splits=False)
    corpora.write_documents(folder / "test.jsonl.gz", test, splits=False)
    corpora.write_documents(folder / "new.jsonl", _documents("inbox", 2), splits=False)
    prefix = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."
    (folder / "thesaurus.ttl").write_text("\n".join([prefix, *map(_skos, LABELS)]))

    def names(document):
        return "; ".join(NAMES[x] for x in document.labels)

    sheet = [Document("d1", "Honey imports", TEXT, (HONEY,)), *train]
    rows = [("id", "title", "text", "labels"), *((x.id, x.title, x.text, names(x)) for x in sheet)]
    (folder / "corpus.xlsx").write_bytes(files.xlsx({"Data": rows}))
    with (folder / "corpus.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(x.id, x.title, x.text, names(x)) for x in test]
        csv.writer(file).writerows([("Ref", "Motion", "Decision", "Filed under"), *rows])

    (folder / "report.pdf").write_bytes(files.pdf([files.column([TEXT, corpora.NOISE[0]])]))
    (folder / "notes.txt").write_text(train[0].text)
    (folder / "reports").mkdir()
    # Just over the fewest words that a segmenter learns from.
    for document in corpora.documents("train", 85):
        (folder / "reports" / f"{document.id}.txt").write_text(document.text)
    return folder
