"""A FAISS index of segments. Each wording is held once, with a list of the places that use it."""

import json
from array import array
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Span
from laff_core.engine.vector_search import VectorIndex, Vectors
from laff_core.services.wording import wording_key, words_of

if TYPE_CHECKING:
    from laff_core.engine.model import Model

# Up to this many wordings are searched exactly. More are clustered and kept at 4 bits a number.
EXACT_UP_TO = 25_000
CLUSTERS = 512
CLUSTERS_SEARCHED = 32
# The index takes about 160 bytes of memory a segment, here and again in FAISS's process.
MOST_SEGMENTS = 2_000_000
_BATCH = 2000


class Place(NamedTuple):
    """A segment of a document."""

    document: str
    span: Span


def text_vectors(model: "Model", texts: Sequence[str]) -> Vectors:
    """One vector for each text, taken as a segment."""
    ends = accumulate(len(text) + 1 for text in texts)
    spans = [
        Span("text", end - len(text) - 1, end - 1) for text, end in zip(texts, ends, strict=True)
    ]
    vectors = model.segment_vectors([Example("", "", "\n".join(texts), spans)])
    return np.ascontiguousarray(vectors, np.float32)


@dataclass(frozen=True)
class SegmentIndex:
    """A nearest-neighbour index of segments' wordings.

    Wording `n` is used at the rows `starts[n]` to `starts[n + 1]` of `places`.
    """

    vectors: VectorIndex | None  # None if there was no text
    keys: NDArray[np.int64]
    starts: NDArray[np.int64]
    places: NDArray[np.int32]  # [segments, 4]: document, whether in the title, start, end
    documents: list[str]
    # What `newest_content` said before the documents were read.
    content: int

    @classmethod
    def build(cls, model: "Model", examples: Iterable[Example], content: int) -> "SegmentIndex":
        """Build an index of these documents' segments.

        Give a large corpus in random order.
        Clusters are learned from the first examples, and the last are left out once it is full.
        """
        numbers: dict[int, int] = {}
        owners, places, documents = array("i"), array("i"), list[str]()

        def new_wordings() -> Iterator[Vectors]:
            texts = []
            for example in takewhile(lambda _: len(owners) < MOST_SEGMENTS, examples):
                for span in example.spans:
                    key = wording_key(words_of(text := example.quote(span)))
                    if key not in numbers:
                        numbers[key] = len(numbers)
                        texts.append(text)
                    owners.append(numbers[key])
                    places.extend((len(documents), span.field == "title", span.start, span.end))
                documents.append(example.id)
                if len(texts) >= _BATCH:
                    yield text_vectors(model, texts)
                    texts = []
            if texts:
                yield text_vectors(model, texts)

        vectors = _indexed(new_wordings())
        wordings = np.array(owners, np.int32)
        starts = np.concatenate([[0], np.cumsum(np.bincount(wordings))]).astype(np.int64)
        by_wording = np.array(places, np.int32).reshape(-1, 4)[np.argsort(wordings, kind="stable")]
        return cls(vectors, np.fromiter(numbers, np.int64), starts, by_wording, documents, content)

    def nearest(self, vector: Vectors, key: int, count: int) -> list[int]:
        """The wordings nearest to a vector, led by the one with this key if there is one."""
        if self.vectors is None:
            return []
        found = self.vectors.search(vector[None], count)[1][0]
        same = np.flatnonzero(self.keys == key)
        return list(dict.fromkeys([*same.tolist(), *found[found >= 0].tolist()]))

    def uses(self, wording: int) -> int:
        return int(self.starts[wording + 1] - self.starts[wording])

    def places_of(
        self, wording: int, limit: int, among: Container[str] | None = None
    ) -> list[Place]:
        """The first places that use a wording, in any document or `among` some."""
        rows = self.places[self.starts[wording] : self.starts[wording + 1]]
        places = (
            Place(self.documents[document], Span("title" if in_title else "text", start, end))
            for document, in_title, start, end in map(np.ndarray.tolist, rows)
            if among is None or self.documents[document] in among
        )
        return list(islice(places, limit))

    def save(self, folder: Path) -> None:
        packed = self.vectors.packed if self.vectors else np.zeros(0, np.uint8)
        arrays: dict[str, Any] = {"keys": self.keys, "starts": self.starts, "places": self.places}
        np.savez(folder / "index.npz", allow_pickle=False, vectors=packed, **arrays)
        described = {"content": self.content, "documents": self.documents}
        (folder / "index.json").write_text(json.dumps(described))

    @classmethod
    def load(cls, folder: Path) -> "SegmentIndex":
        with np.load(folder / "index.npz") as file:
            arrays = dict(file)
        packed = arrays.pop("vectors")
        vectors = VectorIndex(packed) if len(packed) else None
        return cls(vectors, **arrays, **json.loads((folder / "index.json").read_text()))


def _indexed(batches: Iterator[Vectors]) -> VectorIndex | None:
    first = []
    for batch in batches:
        first.append(batch)
        if sum(map(len, first)) > EXACT_UP_TO:
            break
    if not first:
        return None
    sample = np.concatenate(first)
    layout = "Flat" if len(sample) <= EXACT_UP_TO else f"IVF{CLUSTERS},SQ4"
    # Between unit vectors distance orders as the cosine does, and it suits the quantiser better.
    return VectorIndex.build(layout, sample, batches, CLUSTERS_SEARCHED)
