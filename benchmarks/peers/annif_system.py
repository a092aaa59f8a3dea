"""Annif's ensemble of Omikuji Bonsai and MLLM. This runs in Annif's environment, without LAFF."""

import configparser
import csv
import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from annif.corpus import Document, DocumentList, SubjectSet
from annif.registry import AnnifRegistry
from annif.vocab import VocabFileSKOS
from rdflib import RDF, SKOS, Graph, Literal, URIRef

from benchmarks.peers.measure import Ranking, Row, read_rows

TOP, PREFIX = 10, "urn:label:"
# Annif's manual advises 100 to 10,000 documents for MLLM, and a small set to weigh an ensemble on.
MLLM_DOCUMENTS, DEV_DOCUMENTS, TRIALS = 5_000, 1_000, 30
BONSAI = {"cluster_balanced": False, "cluster_k": 100, "max_depth": 3, "ngram": 2, "min_df": 2}
PARTS = {"bonsai": "Bonsai alone", "mllm": "MLLM alone"}


class Annif:
    """Its weights come from `annif hyperopt` on dev, and are equal without one."""

    def __init__(self, task: Row) -> None:
        self.task = task
        self.folder = Path(task["model"])
        self.configuration = self.folder / "projects.cfg"

    def train(self) -> None:
        self._configure(",".join(PARTS))
        self.load()
        skos = self.folder.parent / "vocabulary.ttl"
        _vocabulary(self.task["labels"], self.task["language"]).serialize(skos)
        self.registry.get_vocab("labels").load_vocabulary(VocabFileSKOS(str(skos)))
        rows, jobs = list(read_rows(self.task["train"])), self.task["threads"]
        self.registry.get_project("bonsai").train(self._corpus(rows), jobs=jobs)
        sample = self._corpus(_sample(rows, MLLM_DOCUMENTS))
        self.registry.get_project("mllm").train(sample, jobs=jobs)
        if self.task["dev"]:
            dev = self._corpus(_sample(list(read_rows(self.task["dev"])), DEV_DOCUMENTS))
            best = self.registry.get_project("ensemble").hyperopt(dev, TRIALS, jobs, "NDCG", None)
            self._configure(best.lines[0].removeprefix("sources="))

    def load(self) -> None:
        self.registry = AnnifRegistry(str(self.configuration), str(self.folder), False)

    def predict(self, rows: Sequence[Row], name: str = "ensemble") -> list[Ranking]:
        project = self.registry.get_project(name)
        return [
            [(_id(project.subjects[x.subject_id].uri), x.score, None) for x in found]
            for batch in self._corpus(rows).doc_batches
            for found in project.suggest(batch).filter(TOP)
        ]

    def variants(self, rows: Sequence[Row]) -> dict[str, list[Ranking]]:
        """Untimed extra runs: each part alone, and dev, on which the harness picks a threshold."""
        found = {title: self.predict(rows, name) for name, title in PARTS.items()}
        dev = self.task["dev"]
        return found | ({"dev": self.predict(list(read_rows(dev)))} if dev else {})

    def _configure(self, sources: str) -> None:
        language = self.task["language"]
        analyzer = "snowball(english)" if language == "en" else f"simplemma({language})"
        common = {"language": language, "vocab": "labels"}
        projects = configparser.ConfigParser()
        projects.read_dict(
            {
                "bonsai": common | {"backend": "omikuji", "analyzer": analyzer} | BONSAI,
                "mllm": common | {"backend": "mllm", "analyzer": analyzer},
                "ensemble": common | {"backend": "ensemble", "sources": sources},
            }
        )
        with self.configuration.open("w") as file:
            projects.write(file)

    def _corpus(self, rows: Sequence[Row]) -> Any:
        number = self.registry.get_project("ensemble").subjects.by_uri
        return DocumentList(
            [
                Document(
                    f"{row.get('title') or ''}\n{row.get('text') or ''}",
                    SubjectSet([number(str(_uri(id))) for id in row.get("labels") or ()]),
                )
                for row in rows
            ]
        )


def _sample(rows: list[Row], most: int) -> list[Row]:
    return rows[:: -(-len(rows) // most)]


def _uri(id: object) -> URIRef:
    return URIRef(PREFIX + quote(str(id), safe=""))


def _id(uri: str) -> str:
    return unquote(uri.removeprefix(PREFIX))


def _vocabulary(path: str, language: str) -> Graph:
    """The table as SKOS. MLLM matches in one language, so translations become synonyms in it."""
    graph = Graph()
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""):
            concept = _uri(row["id"])
            graph.add((concept, RDF.type, SKOS.Concept))
            graph.add((concept, SKOS.prefLabel, Literal(row["name"], language)))
            others = [row[key] for key in row if key.startswith(("synonyms", "name_"))]
            for name in filter(None, "|".join(others).split("|")):
                graph.add((concept, SKOS.altLabel, Literal(name, language)))
            for parent in filter(None, row.get("parents", "").split("|")):
                graph.add((concept, SKOS.broader, _uri(parent)))
                graph.add((_uri(parent), SKOS.narrower, concept))
    return graph
