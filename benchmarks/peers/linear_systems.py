"""The two peers, on the same TF-IDF features. This runs in their environment, without LAFF."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.peers.measure import Ranking, Row, read_rows

TOP = 10
BEAM = 10
FEATURES = {"ngram_range": (1, 2), "sublinear_tf": True, "dtype": np.float32}


def _text(row: Row) -> str:
    return f"{row.get('title') or ''}\n{row.get('text') or ''}"


class LinearSystem:
    """Features and label numbers. A subclass supplies the learner."""

    def __init__(self, task: Row) -> None:
        self.task = task
        self.folder = Path(task["model"])

    def train(self) -> None:
        rows = [row for row in read_rows(self.task["train"]) if row.get("labels")]
        labels = sorted({str(label) for row in rows for label in row["labels"]})
        numbers = {label: number for number, label in enumerate(labels)}
        targets = sparse.lil_matrix((len(rows), len(labels)), dtype=np.float32)
        for place, row in enumerate(rows):
            targets[place, [numbers[str(label)] for label in row["labels"]]] = 1
        vectorizer = TfidfVectorizer(min_df=3, max_features=300_000, **FEATURES)
        features = vectorizer.fit_transform(map(_text, rows)).tocsr()
        features.sort_indices()
        words = vectorizer.get_feature_names_out().tolist()
        (self.folder / "names.json").write_text(json.dumps({"labels": labels, "words": words}))
        np.save(self.folder / "idf.npy", vectorizer.idf_)
        del rows, vectorizer
        self.fit(features, targets.tocsr())

    def load(self) -> None:
        names = json.loads((self.folder / "names.json").read_text())
        self.labels = names["labels"]
        self.vectorizer = TfidfVectorizer(vocabulary=names["words"], **FEATURES)
        self.vectorizer.idf_ = np.load(self.folder / "idf.npy")
        self.restore()

    def predict(self, rows: Sequence[Row]) -> list[Ranking]:
        features = self.vectorizer.transform(map(_text, rows)).astype(np.float32)
        features.sort_indices()
        return [
            [(self.labels[number], float(score), None) for number, score in ranking]
            for ranking in self.rank(features)
        ]

    def variants(self, rows: Sequence[Row]) -> dict[str, list[Ranking]]:
        """Untimed extra runs: rankings of dev, on which the harness picks a threshold."""
        dev = self.task["dev"]
        return {"dev": self.predict(list(read_rows(dev)))} if dev else {}

    def fit(self, features: Any, targets: Any) -> None:
        raise NotImplementedError

    def restore(self) -> None:
        raise NotImplementedError

    def rank(self, features: Any) -> list[list[tuple[int, float]]]:
        raise NotImplementedError


class Bonsai(LinearSystem):
    """Omikuji with Bonsai's settings: 3 unbalanced trees, 100 clusters a node, depth 3."""

    def fit(self, features: Any, targets: Any) -> None:
        import omikuji

        data = self.folder.parent / "bonsai-train.txt"
        with data.open("wb") as file:
            file.write(f"{features.shape[0]} {features.shape[1]} {targets.shape[1]}\n".encode())
            dump_svmlight_file(features, targets.astype(np.int32), file, multilabel=True)
        settings = omikuji.Model.default_hyper_param()
        settings.n_trees, settings.max_depth = 3, 3
        settings.cluster_balanced, settings.cluster_k = False, 100
        model = omikuji.Model.train_on_data(str(data), settings, self.task["threads"])
        model.save(str(self.folder / "trees"))
        data.unlink()

    def restore(self) -> None:
        import omikuji

        self.model = omikuji.Model.load(str(self.folder / "trees"))
        self.model.init_prediction_thread_pool(self.task["threads"])
        # As its own command line does, for speed.
        self.model.densify_weights()

    def rank(self, features: Any) -> list[list[tuple[int, float]]]:
        starts, columns, values = features.indptr, features.indices, features.data
        return [
            self.model.predict(
                zip(columns[start:end].tolist(), values[start:end].tolist(), strict=True), BEAM, TOP
            )
            for start, end in pairwise(starts)
        ]


class XrLinear(LinearSystem):
    """PECOS XR-Linear with its defaults: a hierarchical k-means tree of PIFA label vectors."""

    def fit(self, features: Any, targets: Any) -> None:
        from pecos.xmc import Indexer, LabelEmbeddingFactory
        from pecos.xmc.xlinear.model import XLinearModel

        threads = self.task["threads"]
        vectors = LabelEmbeddingFactory.create(targets, features, method="pifa", threads=threads)
        tree = Indexer.gen(vectors, indexer_type="hierarchicalkmeans", threads=threads)
        model = XLinearModel.train(features, targets, C=tree, threads=threads)
        model.save(str(self.folder / "trees"))

    def restore(self) -> None:
        from pecos.xmc.xlinear.model import XLinearModel

        self.model = XLinearModel.load(str(self.folder / "trees"), is_predict_only=True)

    def rank(self, features: Any) -> list[list[tuple[int, float]]]:
        options = {"beam_size": BEAM, "only_topk": TOP, "threads": self.task["threads"]}
        scores = self.model.predict(features, **options)
        starts, columns, values = scores.indptr, scores.indices.tolist(), scores.data.tolist()
        return [
            sorted(zip(columns[start:end], values[start:end], strict=True), key=lambda x: -x[1])
            for start, end in pairwise(starts)
        ]
