"""A made-up corpus of any size, which a model can learn: abstracts, and a hierarchy of labels.

Words and labels follow Zipf's law. Each of a document's labels has a sentence with two of its cue
words and, half of the time, its name. One document in twenty has no labels.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WORDS, COMMON_WORDS = 60_000, 500
SENTENCES, SENTENCE_WORDS, TITLE_WORDS = 8, 17, 9
CUES, BRANCHING, FEWEST_LABELS = 4, 8, 3
UNLABELLED = 20
_AT_ONCE = 1_000
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


class Corpus:
    """The same labels and seed give the same documents, and a larger corpus starts with them."""

    def __init__(self, labels: int, sentences: int = SENTENCES) -> None:
        self._sentences = sentences
        random = np.random.default_rng(0)
        self.words = np.array([_word(number) for number in range(WORDS)], object)
        self._common_words, self._common_labels = _zipf(WORDS), _zipf(labels)
        # [labels, words]. A name ends as its parent's starts, as the names of a thesaurus often do.
        self._names = random.integers(COMMON_WORDS, WORDS, (labels, 2))
        self._names[1:, 1] = self._names[np.arange(labels - 1) // BRANCHING, 0]
        self._cues = random.integers(COMMON_WORDS, WORDS, (labels, CUES))

    def name(self, label: int) -> str:
        return " ".join(self.words[self._names[label]])

    def write_labels(self, path: Path) -> None:
        with path.open("w") as file:
            file.write("id\tname\tparents\tsynonyms\n")
            for label, cues in enumerate(self.words[self._cues[:, :2]]):
                parent = f"L{(label - 1) // BRANCHING}" if label else ""
                synonym = "" if label % 3 else " ".join(cues)
                file.write(f"L{label}\t{self.name(label)}\t{parent}\t{synonym}\n")

    def write_documents(self, path: Path, count: int, length: int = 1, seed: int = 0) -> None:
        """`length` multiplies the sentences of each document, and leaves its labels as they are."""
        with path.open("w") as file:
            for first in range(0, count, _AT_ONCE):
                rows = zip(range(first, count), self._rows(first, length, seed), strict=False)
                for number, (title, text, labels) in rows:
                    row = {"id": f"D{seed}-{number}", "title": title, "text": text}
                    known = {"labels": labels} if number % UNLABELLED else {}
                    file.write(json.dumps(row | known) + "\n")

    def _rows(self, first: int, length: int, seed: int) -> Iterator[tuple[str, str, list[str]]]:
        random = np.random.default_rng([seed, first])
        labels = random.choice(self._common_labels, (_AT_ONCE, self._sentences))
        counts = random.integers(min(FEWEST_LABELS, self._sentences), self._sentences + 1, _AT_ONCE)
        shape = (_AT_ONCE, self._sentences * length, SENTENCE_WORDS)
        words = random.choice(self._common_words, shape)
        document, place = np.nonzero(np.arange(self._sentences) < counts[:, None])
        owned, sentence = labels[document, place], place * length
        for position in (3, 12):
            words[document, sentence, position] = self._cues[
                owned, random.integers(CUES, size=len(owned))
            ]
        named = random.random(len(owned)) < 0.5
        words[document[named], sentence[named], 6:8] = self._names[owned[named]]
        titles = random.choice(self._common_words, (_AT_ONCE, TITLE_WORDS))
        titles[:, 4] = self._cues[labels[:, 0], 0]
        for title, sentences, own, count in zip(
            self.words[titles].tolist(), self.words[words].tolist(), labels, counts, strict=True
        ):
            text = " ".join([" ".join(sentence).capitalize() + "." for sentence in sentences])
            ids = [f"L{label}" for label in dict.fromkeys(own[:count].tolist())]
            yield " ".join(title).capitalize(), text, ids


def _word(number: int) -> str:
    """Commoner words are shorter. The last letter keeps a stemmer from making two words one."""
    rest, syllable = divmod(number, len(_SYLLABLES))
    return _SYLLABLES[syllable] + (_word(rest - 1) if rest else "n")


def _zipf(size: int) -> NDArray[np.int32]:
    """A bag to draw from, which holds each number in proportion to one over its rank."""
    return np.repeat(
        np.arange(size, dtype=np.int32), (3 * size / np.arange(1, size + 1)).astype(int)
    )
