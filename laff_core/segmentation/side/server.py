"""The program that the side interpreter runs: `python server.py LIBRARY`.

It is Python 3.7, and imports nothing of LAFF. Each line of its input is a request in JSON, and
gets one line in reply. It ends when its input does.

    {"load": PATH or null}                        {}
    {"texts": [TEXT]}                             {"cuts": [[offset of each sentence]]}
    {"learn": [[[WORD]]], "folder": PATH}         {}

Any request may get {"error": MESSAGE} instead.
"""

from __future__ import annotations

import json
import os
import pickle  # noqa: TID251
import re
import sys
import traceback
from pathlib import Path
from typing import Any


class Blackstone:
    """Blackstone's sentence segmenter."""

    def load(self, model: str | None) -> None:
        import spacy
        from blackstone.pipeline.sentence_segmenter import SentenceSegmenter
        from blackstone.rules import CITATION_PATTERNS

        self._nlp = spacy.load(model, disable=["ner", "textcat"]) if model else spacy.blank("en")
        rules = SentenceSegmenter(self._nlp.vocab, CITATION_PATTERNS)
        if "parser" in self._nlp.pipe_names:
            self._nlp.add_pipe(rules, before="parser")
        else:
            self._nlp.add_pipe(self._nlp.create_pipe("sentencizer"), name="first_guess")
            self._nlp.add_pipe(rules)

    def cuts(self, texts: list[str]) -> list[list[int]]:
        return [[part.start_char for part in parsed.sents] for parsed in self._nlp.pipe(texts)]


class WordLists(pickle.Unpickler):
    """A restricted unpickler, which reads DeepSegment's word lists and refuses all else."""

    _CLASSES = (
        "seqtag_keras.preprocessing.IndexTransformer",
        "seqtag_keras.utils.Vocabulary",
        "collections.Counter",
    )

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self._CLASSES:
            raise ValueError(f"its utils file holds {module}.{name}, and not only word lists")
        return super().find_class(module, name)


class DeepSegment:
    """DeepSegment's sentence segmenter."""

    _FILES = ("checkpoint", "params", "utils")
    _WINDOW, _BATCH, _FEWEST_STEPS, _RATE = 40, 16, 60, 5e-3

    def load(self, model: str) -> None:
        import deepsegment

        # The library would hand its file to the unpickler that runs any code.
        vars(pickle)["load"] = lambda file: WordLists(file).load()
        files = {f"{x}_path": str(Path(model, x)) for x in self._FILES}
        # Given a language, it would download that language's model.
        self._model = deepsegment.DeepSegment(lang_code=None, **files)

    def cuts(self, texts: list[str]) -> list[list[int]]:
        return [self._cuts(text) for text in texts]

    def _cuts(self, text: str) -> list[int]:
        """It answers with words alone, so count them to find the offsets."""
        offsets = [word.start() for word in re.finditer(r"\S+", text)]
        cuts, words = [], 0
        for sentence in self._model.segment_long(text, n_window=self._WINDOW):
            cuts += offsets[words : words + 1]
            words += len(sentence.split())
        return cuts

    def learn(self, passages: list[list[list[str]]], folder: str) -> None:
        """DeepSegment's own `train` needs GloVe vectors, so call the trainer that it wraps."""
        from keras.optimizers import Adam
        from seqtag_keras import Sequence

        words = [word for passage in passages for sentence in passage for word in sentence]
        tags = [
            "O" if place else "B-sent"
            for passage in passages
            for sentence in passage
            for place in range(len(sentence))
        ]
        starts = range(0, len(words), self._WINDOW)
        examples = [[part[x : x + self._WINDOW] for x in starts] for part in (words, tags)]
        epochs = max(self._FEWEST_STEPS * self._BATCH // len(starts), 1)
        trainer = Sequence(optimizer=Adam(lr=self._RATE))
        trainer.fit(*examples, epochs=epochs, batch_size=self._BATCH, verbose=0)
        trainer.save(*(str(Path(folder, name)) for name in self._FILES))


def answer(library: Any, request: dict[str, Any]) -> dict[str, Any]:
    if "texts" in request:
        return {"cuts": library.cuts(request["texts"])}
    if "learn" in request:
        library.learn(request["learn"], request["folder"])
    else:
        library.load(request["load"])
    return {}


def serve(library: Any) -> None:
    # Both libraries print as they work, so replies take the real output for themselves.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        try:
            reply = answer(library, json.loads(line))
        except Exception as error:
            traceback.print_exc()
            reply = {"error": f"{type(error).__name__}: {error}"}
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    serve({"blackstone": Blackstone, "deepsegment": DeepSegment}[sys.argv[1]]())
