"""The sentence learner: segments' labels from corrected segments, on top of a model's own scores.

It is a stack. Kernel ridge regression and cue phrases each score a label from the corrections, and
the label's name and definition stand in where there are few. A logistic regression joins those with
the model's own probability, the prior. That is fitted to each segment's scores without its
document, so the learner needs no labelled documents.

Fitting is quick, so a model stores only the segments.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.engine.arrays import Array, Csr, best, indptr_of, kernel, log_odds, row_ids
from laff_core.engine.batch import Batch
from laff_core.engine.cues import Phrases, cue_reason, find_phrases, phrases_of
from laff_core.engine.evidence import Explanation, Shown
from laff_core.engine.key_index import KeyIndex
from laff_core.engine.label_words import Overlap
from laff_core.engine.learner.calibration import FEATURES, Calibration, calibrate
from laff_core.engine.learner.cue_counts import (
    Counted,
    CueCounts,
    best_cues,
    left_out_cues,
    repeated_cues,
)
from laff_core.engine.learner.kernel_ridge import KernelRidge, Texts
from laff_core.engine.learner.sample import Sample
from laff_core.engine.learner.segments import PRIOR_LABELS, EncodedSegments, relative_positions
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.results import Cue, Reason
from laff_core.engine.tokens import words_of
from laff_core.engine.training.targets import RIGHT, UNKNOWN

MOST_NAMES = 200
RIDGE, LEAST_IMPUTED = 0.8, 0.04
# Labels that a segment is scored for beside its priors: by the corrections, and by shared words.
PROPOSED, WORDED, LEAST_PROPOSED = 6, 2, 0.02
LEAST_PRIOR = 1e-4
# The first guess at a probability is the prior plus this much of the residual, or of the best cue
# where the residual bears that out.
RESIDUAL_GAIN, CUE_GAIN = 1.3, 4.0
LEAST_CUE_SHOWN, CUES_LISTED = 0.3, 12
NEAR_REPEAT = 0.6  # The cosine of two segments' words and word pairs.
AT_ONCE = 1_000


class Estimates(NamedTuple):
    """[segments, n] labels, -1 where there is none, and their probabilities."""

    labels: Array
    probabilities: Array
    relevance: Array  # [segments]: roughly the chance of any label, among these or not.


class _Evidence(NamedTuple):
    """All but the priors. The first four are [segments, labels that corrections touch]."""

    scores: Array  # Regression on the verdicts.
    residuals: Array  # Regression on how far the priors were from them.
    cues: Array  # The best cue's precision.
    repeated_cues: Array  # The same among cues with more than one hit.
    relevance: Array  # Regression on whether there was any label.
    overlap: Overlap
    positions: Array
    lengths: Array


class SentenceLearner:
    """The regressions, the cue counts and the calibration.

    `threshold` suits its probabilities, and `examples` counts each label's segments.
    """

    def __init__(
        self,
        segments: EncodedSegments,
        lexicon: Lexicon,
        label_vectors: Array,
        ranked: bool,
        prior_threshold: float,
        banned: Mapping[int, Sequence[int]],
    ) -> None:
        """Fit it. `ranked` says that the priors are a ranker's. `banned` has cues' keys."""
        self._lexicon, width = lexicon, len(lexicon.labels)
        data = Sample.of(segments, lexicon.numbers)
        self.examples = np.bincount(data.accepted.indices, minlength=width)
        self._size = data.segments.corrected.sum()
        # Only the labels that corrections touch get a column. The others share the last.
        residuals = data.residuals()
        self._labels = np.union1d(data.accepted.indices, residuals.indices)
        self._columns = np.full(width + 1, len(self._labels))
        self._columns[self._labels] = np.arange(len(self._labels))

        # A rare label's name counts as one more example of it.
        seen = np.flatnonzero(self.examples)
        named = seen[np.argsort(self.examples[seen], kind="stable")][:MOST_NAMES]
        names = lexicon.reader.read_phrases([lexicon.labels[at].name for at in named])
        lengths = np.concatenate([np.diff(x.word_starts) for x in (data.segments, names)])
        phrases = find_phrases(indptr_of(lengths), np.append(data.segments.stems, names.stems))
        keys, places, incidence = phrases.incidence(np.arange(len(lengths)), len(lengths))
        self._phrases = KeyIndex(keys)
        uses = np.append(np.bincount(incidence.indices, minlength=len(keys)), 0)
        self._idf = (np.log((len(lengths) + 1) / (uses + 1)) + 0.5).astype(np.float32)

        vectors = data.segments.vectors.astype(np.float32)
        texts = Texts(np.concatenate([vectors, label_vectors[named]]), self._tfidf(phrases)[1])
        self._documents, self._accepted = data.segments.documents, data.accepted.tocsc()
        self._words = texts.words
        weights = np.where(data.segments.corrected, data.weights, data.background)
        ridges = RIDGE / np.append(weights, np.ones(len(named)))
        self._ridge = KernelRidge(texts, ridges.astype(np.float32), vectors)
        targets = self._targets(data, residuals, named)
        self._coefficients = self._ridge.coefficients(targets)

        incidence = incidence[: len(vectors)]
        counted = Counted(Csr.of(incidence), Csr.of(data.accepted[:, self._labels]), data.misses())
        self._cues = CueCounts.of(
            counted, phrases.lengths[places], len(self._labels), self._pairs(banned)
        )
        self._occurrences = incidence.T @ data.segments.corrected
        self._calibration = self._calibrated(data, targets, counted, ranked, prior_threshold)
        self.threshold = self._calibration.threshold

    def proposed(self, batch: Batch) -> Csr:
        """Each document's labels that the learner would score in some segment, priors aside."""
        labels = self._proposed(batch.cached(self._of_batch))
        segments, slots = np.nonzero(labels >= 0)
        places = row_ids(batch.segment_starts)[segments], labels[segments, slots]
        shape = len(batch.examples), len(self.examples)
        return Csr.of(sparse.csr_array((np.ones(len(slots)), places), shape))

    def estimate(self, batch: Batch, priors: Csr) -> Estimates:
        """Probabilities for each segment's proposed labels, and for those in its `priors`."""
        return self._estimates(batch.cached(self._of_batch), priors)

    def estimate_encoded(self, segments: EncodedSegments, label: int = -1) -> Estimates:
        """The same for segments that were read before. A `label` is scored too, and comes last."""
        parts = []
        for first in range(0, len(segments), AT_ONCE):
            some = segments.take(np.arange(first, min(first + AT_ONCE, len(segments))))
            vectors, phrases = some.vectors.astype(np.float32), some.phrases()
            shape = some.positions, np.diff(some.word_starts)
            evidence = self._gather(vectors, phrases, *shape, [0, len(some)])
            parts.append(self._estimates(evidence, some.priors, label))
        return Estimates(*map(np.concatenate, zip(*parts, strict=True)))

    def covariance(self, segments: EncodedSegments) -> Array:
        """[segments, segments]: what the regression has yet to learn about them."""
        words = self._tfidf(segments.phrases())[1]
        return self._ridge.covariance(Texts(segments.vectors.astype(np.float32), words))

    def cues(self, label: int, texts: Sequence[str]) -> list[Cue]:
        """The few phrases that best cover a label's corrected segments, given their texts."""
        tokens = self._lexicon.reader.read_phrases(texts)
        phrases = find_phrases(tokens.word_starts, tokens.stems)
        keys, places, incidence = phrases.incidence(np.arange(len(texts)), len(texts))
        rows, words = self._phrases.positions(keys), [x for text in texts for x in words_of(text)]
        hits, precisions = repeated_cues(self._cues, rows, self._columns[label])
        found, uncovered = list[Cue](), np.ones(len(texts))
        while len(found) < CUES_LISTED:
            gains = (uncovered @ incidence) * precisions**2 * (precisions >= LEAST_CUE_SHOWN)
            if not gains.any():
                break
            at = gains.argmax()
            uncovered[incidence[:, [at]].nonzero()[0]] = 0
            wording = words[phrases.first_words[places[at]] :][: phrases.lengths[places[at]]]
            found.append(Cue(" ".join(wording), int(hits[at]), int(self._occurrences[rows[at]])))
        return found

    def explain(self, batch: Batch, shown: Shown) -> Explanation:
        """Each label's best cue among the corrected segments, and one of them that is repeated."""
        phrases, repeated = batch.cached(phrases_of), batch.cached(self._of_batch).repeated_cues
        reasons = self._repeats(batch, shown)
        for item in np.flatnonzero(self.examples[shown.labels] > 1).tolist():
            first, end = batch.segment_starts[shown.documents[item] :][:2].tolist()
            column = self._columns[shown.labels[item]]
            segment = first + int(repeated[first:end, column].argmax())
            if repeated[segment, column] >= LEAST_CUE_SHOWN:
                low, high = phrases.indptr[segment : segment + 2]
                rows = self._phrases.positions(phrases.keys[low:high])
                hits, precisions = repeated_cues(self._cues, rows, column)
                at = precisions.argmax()
                counts = hits[at], self._occurrences[rows[at]]
                reasons[item].append(
                    cue_reason(batch, segment, first, low + at, *counts, "corrected segments")
                )
        return {"reasons": reasons}

    def _repeats(self, batch: Batch, shown: Shown) -> list[list[Reason]]:
        """For each label on show, the other document whose corrected segment this one repeats."""
        words = self._tfidf(batch.cached(phrases_of))[1]
        reasons: list[list[Reason]] = [[] for _ in shown.slots]
        for item in np.flatnonzero(self.examples[shown.labels]).tolist():
            document = shown.documents[item]
            first, end = batch.segment_starts[document : document + 2]
            rows = self._accepted[:, [shown.labels[item]]].indices
            rows = [row for row in rows if self._documents[row] != batch.examples[document].id]
            cosines = (words[first:end] @ self._words[rows].T).toarray()
            if cosines.max(initial=0) >= NEAR_REPEAT:
                segment, at = np.unravel_index(cosines.argmax(), cosines.shape)
                text = f"like a corrected segment of {self._documents[rows[at]]}"
                reasons[item].append(Reason(text, int(segment)))
        return reasons

    def _of_batch(self, batch: Batch) -> _Evidence:
        shape = relative_positions(batch.segment_starts), np.diff(batch.tokens.word_starts)
        # A document at a time, since a matrix product's rounding depends on its batch.
        starts = batch.segment_starts.tolist()
        return self._gather(batch.encoded.texts, batch.cached(phrases_of), *shape, starts)

    def _gather(
        self, vectors: Array, phrases: Phrases, places: Array, lengths: Array, starts: list[int]
    ) -> _Evidence:
        rows, words, weights = self._tfidf(phrases)
        outputs = self._ridge.predict(Texts(vectors, words), self._coefficients, starts)
        cues = best_cues(phrases.indptr, rows, self._cues, len(self._labels))
        overlap = self._lexicon.label_words.overlap(phrases, weights)
        return _evidence(outputs, cues, overlap, places, lengths)

    def _tfidf(self, phrases: Phrases) -> tuple[Array, sparse.csr_array, Array]:
        """Each phrase's row in the counts or -1, the texts' vectors, and each phrase's weight."""
        rows, texts = self._phrases.positions(phrases.keys), row_ids(phrases.indptr)
        # Of words and pairs. One that no training text has still counts towards the length.
        weights = self._idf[rows] * ((phrases.lengths <= 2) & phrases.firsts())
        lengths = np.sqrt(np.bincount(texts, weights**2, len(phrases.indptr) - 1))
        weights = (weights / lengths[texts]).astype(np.float32)
        known = (rows >= 0) & (weights > 0)
        entries = weights[known], rows[known], indptr_of(known)[phrases.indptr]
        return rows, sparse.csr_array(entries, (len(lengths), len(self._phrases))), weights

    def _pairs(self, keys: Mapping[int, Sequence[int]]) -> Array:
        """Rows of a phrase's row and a label's column, for those that have both."""
        pairs = np.array([(key, x) for x, own in keys.items() for key in own], np.int64)
        phrases, labels = pairs.reshape(-1, 2).T.copy()
        pairs = np.stack([self._phrases.positions(phrases), self._columns[labels]], axis=1)
        return np.asarray(pairs[(pairs[:, 0] >= 0) & (pairs[:, 1] < len(self._labels))])

    def _targets(self, data: Sample, residuals: sparse.csr_array, named: Array) -> sparse.csr_array:
        """[segments and names, outputs]: the labels, the residuals and then the relevance."""
        of_names = Csr.marking([[x] for x in self._columns[named]]).matrix(len(self._labels))
        relevant = np.append(np.diff(data.accepted.indptr) > 0, np.full(len(named), 0.5))
        blocks = [
            sparse.vstack([data.accepted[:, self._labels], of_names]),
            sparse.vstack([residuals[:, self._labels], 0 * of_names]),
            relevant[:, None],
        ]
        targets = sparse.csr_array(sparse.hstack(blocks), dtype=np.float32)
        targets.eliminate_zeros()
        partial = np.flatnonzero(data.segments.corrected & ~data.verdicts.complete)
        if not len(partial) or not len(self._labels):
            return targets
        # What a partial verdict leaves open is taken to be what the other segments say.
        labels = np.broadcast_to(self._labels, (len(partial), len(self._labels))).copy()
        unknown = data.verdicts.states(partial, labels) == UNKNOWN
        unknown = np.hstack([unknown, unknown, relevant[partial, None] == 0])
        each = np.arange(len(partial) + 1)
        guesses = self._ridge.leave_out(targets, self._ridge.coefficients(targets), partial, each)
        rows, columns = np.nonzero(unknown & (np.abs(guesses) > LEAST_IMPUTED))
        entries = guesses[rows, columns], (partial[rows], columns)
        return targets + sparse.csr_array(entries, targets.shape)

    def _calibrated(
        self,
        data: Sample,
        targets: sparse.csr_array,
        counted: Counted,
        ranked: bool,
        prior_threshold: float,
    ) -> Calibration:
        """Fitted to what each segment would have got without its document."""
        rows = data.to_check()
        segments, accepted = data.segments.take(rows), data.accepted[rows]
        groups, phrases = segments.document_starts(), segments.phrases()
        outputs = self._ridge.leave_out(targets, self._coefficients, rows, groups)
        document = row_ids(groups)
        own = (sparse.csr_array((np.ones(len(rows)), (document, np.arange(len(rows))))) @ accepted)[
            document
        ]
        # Without its examples a label would have no score, since its name would be absent too.
        alone = own.data == self.examples[own.indices]
        outputs[row_ids(own.indptr)[alone], self._columns[own.indices[alone]]] = 0
        cues = left_out_cues(counted.take(rows), groups, self._cues, len(self._labels))
        overlap = self._lexicon.label_words.overlap(phrases, self._tfidf(phrases)[2])
        evidence = _evidence(
            outputs, cues, overlap, segments.positions, np.diff(segments.word_starts)
        )
        labels = self._candidates(evidence, segments.priors)
        states = data.verdicts.states(rows, np.maximum(labels, 0))
        checks = (data.weights * data.checkable)[rows]
        return calibrate(
            self._features(evidence, labels, segments.priors, _at(Csr.of(own), labels)),
            states == RIGHT,
            checks[:, None] * ((states != UNKNOWN) & (labels >= 0)),
            ~segments.corrected[:, None] & (labels >= 0),
            float(checks @ np.diff(accepted.indptr)),
            ranked,
            prior_threshold,
            data.added,
        )

    def _proposed(self, evidence: _Evidence) -> Array:
        """[segments, n] labels that are worth a score, or -1. One may come twice."""
        worded = _top_entries(evidence.overlap.cosines)
        return np.hstack([np.append(self._labels, -1)[_top_columns(*evidence[:3])], worded])

    def _candidates(self, evidence: _Evidence, priors: Csr) -> Array:
        usual = np.full((priors.height, PRIOR_LABELS), -1, np.int64)
        usual[_cells(priors)] = priors.columns
        labels = np.hstack([usual, self._proposed(evidence)])
        labels[np.tril(labels[:, :, None] == labels[:, None], -1).any(2)] = -1
        return labels

    def _estimates(self, evidence: _Evidence, priors: Csr, label: int = -1) -> Estimates:
        labels = self._candidates(evidence, priors)
        if label >= 0:
            labels = np.hstack([labels, np.full((len(labels), 1), label)])
        found = self._calibration.probabilities(self._features(evidence, labels, priors))
        return Estimates(labels, found * (labels >= 0), np.clip(evidence.relevance, 0, 1))

    def _features(
        self, evidence: _Evidence, labels: Array, priors: Csr, own: Array | int = 0
    ) -> Array:
        """[segments, n, FEATURES]. `own` counts the examples to leave out."""
        columns, real = self._columns[labels], labels >= 0
        touched = columns < len(self._labels)
        gathered = np.zeros((4, *labels.shape), np.float32)
        at = np.nonzero(touched)[0], columns[touched]
        for values, all_labels in zip(gathered, evidence[:4], strict=True):
            values[touched] = all_labels[at]
        scores, residuals, cues, repeated = gathered
        prior = _at(priors, labels)
        shared, name_shares = (_at(rows, labels) for rows in evidence.overlap)
        gains = RESIDUAL_GAIN * residuals
        gains = np.where(gains > 0, np.clip(repeated, gains, CUE_GAIN * gains), gains)
        counts = (self.examples[labels] - own) * real

        def behind_best(values: Array) -> Array:
            return np.asarray(values - np.where(real, values, 0).max(1, keepdims=True))

        features = {
            "first guess": log_odds(np.clip(prior + gains, LEAST_PRIOR, 0.99)),
            "prior": prior,
            "root of score": np.sqrt(np.maximum(scores, 0)),
            "score behind best": behind_best(scores),
            "residual": residuals,
            "cue": cues,
            "repeated cue": repeated,
            "shared words": 3 * shared,
            "shared words behind best": 3 * behind_best(shared),
            "root of shared words": np.sqrt(shared),
            "shared words, no example": 3 * shared * (counts == 0),
            "share of name": name_shares,
            "examples": np.log1p(counts),
            "no example": counts == 0,
            "rate": np.log((counts + 0.3) / (self._size + 10)) + 4,
            "has broader": self._lexicon.levels[0, labels],
            "has narrower": self._lexicon.levels[1, labels],
            "relevance": evidence.relevance[:, None],
            "position": evidence.positions[:, None] - 0.5,
            "length": np.log1p(evidence.lengths)[:, None] - 3,
            "always": np.ones(1),
        }
        return np.stack(np.broadcast_arrays(*(features[name] for name in FEATURES)), axis=2)


def _evidence(outputs: Array, cues: Array, overlap: Overlap, *texts: Array) -> _Evidence:
    """`outputs` are the regression's: the scores, the residuals and then the relevance."""
    scores, residuals = np.hsplit(outputs[:, :-1], 2)
    return _Evidence(scores, residuals, cues[0], cues[1], outputs[:, -1], overlap, *texts)


@kernel
def _at(rows: Csr, labels: Array) -> Array:
    """Each row's values for its labels. Its entries may be in any order."""
    found = np.zeros(labels.shape, np.float32)
    for row in range(len(labels)):
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            for slot in range(labels.shape[1]):
                if labels[row, slot] == rows.columns[entry]:
                    found[row, slot] = rows.values[entry]
    return found


def _cells(rows: Csr) -> tuple[Array, Array]:
    """Each entry's row, and its place in that row."""
    row = row_ids(rows.indptr)
    return row, np.arange(len(row)) - rows.indptr[row]


@kernel
def _top_columns(scores: Array, residuals: Array, cues: Array) -> Array:
    top = np.full((len(scores), PROPOSED), -1, np.int64)
    for row in range(len(scores)):
        merit = scores[row] + np.maximum(residuals[row], 0) + cues[row] / 2
        for place, column in enumerate(best(merit, PROPOSED)):
            if merit[column] >= LEAST_PROPOSED:
                top[row, place] = column
    return top


@kernel
def _top_entries(rows: Csr) -> Array:
    top = np.full((len(rows.indptr) - 1, WORDED), -1, np.int64)
    for row in range(len(top)):
        first = rows.indptr[row]
        for place, entry in enumerate(best(rows.values[first : rows.indptr[row + 1]], WORDED)):
            top[row, place] = rows.columns[first + entry]
    return top
