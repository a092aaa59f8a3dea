"""Searching a project's sentences by word or by meaning, and labelling many of them at once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Span, Split
from laff_core.errors import InputError
from laff_core.roles import allow
from laff_core.services.curation.corrections.service import Correction, Corrections, Edit
from laff_core.services.curation.similar.service import Similar
from laff_core.services.documents import DocumentFilter, Documents
from laff_core.services.state.document import load_states
from laff_core.services.state.edition import current_edition
from laff_core.services.state.verdicts import UNKNOWN, rules_out
from laff_core.store import search
from laff_core.store.paging import batches
from laff_core.store.phrase_matcher import PhraseMatcher
from laff_core.store.project_store import ProjectStore

MOST_BY_WORD, MOST_BY_MEANING = 1000, 200
# How far down the nearest sentences to look for ones that nobody has ruled on.
_NEAREST_OPEN = 1500


class SentenceHit(NamedTuple):
    """A segment that a search found, with what people have said of it."""

    document: str
    title: str
    split: Split
    position: int
    span: Span
    text: str
    verdict: Verdict
    # Where in `text` the words are, or else how near the meaning is.
    marks: Sequence[tuple[int, int]] = ()
    similarity: float | None = None

    def ruling(self, label: str) -> bool | None:
        """Whether a person has said that it has the label. None if nobody has said either way."""
        if label in self.verdict.accepted:
            return True
        return False if rules_out(self.verdict, label) else None


class SentenceHits(NamedTuple):
    """What a search found. `is_cut` says that there is more."""

    rows: list[SentenceHit]
    is_cut: bool


class SentenceSearch:
    """The search for sentences. `open_for` leaves out those with a ruling on that label."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def by_word(
        self, query: str, splits: Sequence[Split] = (), open_for: str | None = None
    ) -> SentenceHits:
        """The segments with all of these words, "phrases" and prefixes*, oldest first."""
        return _first(self._having(query, splits), MOST_BY_WORD, open_for)

    @allow("viewer")
    def by_meaning(
        self, query: str, splits: Sequence[Split] = (), open_for: str | None = None
    ) -> SentenceHits:
        """The segments nearest to a text, nearest first. Any model will do."""
        if not query.strip():
            return SentenceHits([], False)
        among = Documents(self._store).ids(DocumentFilter(splits=tuple(splits))) if splits else None
        limit = _NEAREST_OPEN if open_for else MOST_BY_MEANING + 1
        hits = (
            SentenceHit(
                x.document, x.title, x.split, x.position, x.span, x.text, x.verdict or UNKNOWN,
                similarity=x.similarity,
            )
            for x in Similar(self._store).nearest(" ".join(query.split()), limit, among)
        )  # fmt: skip
        return _first(hits, MOST_BY_MEANING, open_for)

    @allow("curator")
    def judge(
        self,
        hits: Iterable[SentenceHit],
        action: Literal["add", "reject"],
        label: str,
        user: str = "",
    ) -> list[Correction]:
        """Add a label to segments, or reject it on them, as one step of undo.

        Those that were found with that ruling already are left alone.
        """
        if action not in ("add", "reject"):
            raise InputError(f"Sentences take add or reject, not {action!r}.")
        edits = [
            Edit(action, hit.document, hit.span, [label], quote=hit.text)
            for hit in hits
            if hit.ruling(label) != (action == "add")
        ]
        return Corrections(self._store).record(edits, user, together=True) if edits else []

    def _having(self, query: str, splits: Sequence[Split]) -> Iterator[SentenceHit]:
        """The full-text index finds the documents, and only those are read."""
        store, matcher = self._store, PhraseMatcher(query)
        with store.read() as db:
            keys = search.having_text(db, store.id, query, splits)
        for batch in batches(keys, 100):
            with store.read() as db:
                states = list(load_states(db, batch, current_edition(store, db)))
            for state in states:
                example, spans = state.example, list(state.example.spans)
                texts = [example.quote(span) for span in spans]
                for at in matcher.matching(texts):
                    yield SentenceHit(
                        example.id, example.title, state.split, at, spans[at], texts[at],
                        example.corrections.get(at, UNKNOWN), matcher.places(texts[at]),
                    )  # fmt: skip


def _first(hits: Iterable[SentenceHit], most: int, open_for: str | None) -> SentenceHits:
    wanted = (hit for hit in hits if open_for is None or hit.ruling(open_for) is None)
    rows = list(islice(wanted, most + 1))
    return SentenceHits(rows[:most], len(rows) > most)
