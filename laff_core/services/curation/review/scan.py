"""Choosing the review pool: one pass over the documents, in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Field, Span
from laff_core.engine.options import PredictOptions
from laff_core.engine.results import Segment
from laff_core.services import wording
from laff_core.services.curation.review.reasons import DOCUMENT_REASONS, Flag, LabelAuditor
from laff_core.store.paging import batches

if TYPE_CHECKING:
    from laff_core.engine.model import Model

# The pool has so many segments of each kind. All but the flagged are scored again as people work.
SIZES = {"wrong": 2_000, "missing": 2_000, "doubtful": 2_500, "sampled": 7_000}
# Past this many wordings, the rarer half start their counts of repeats again.
MOST_COUNTED = 1_000_000
_BATCH = 256
_NEIGHBOURS = 32


class Pooled(NamedTuple):
    """One segment of the pool, as it is stored."""

    document: str
    field: Field
    start: int
    end: int
    position: int
    wording: int
    assigned: list[str] | None
    flag: Flag | None = None
    # Its place in a random order of all segments, from 0 to 1, if it is in the random sample.
    draw: float | None = None
    repeats: int = 1

    @property
    def span(self) -> Span:
        return Span(self.field, self.start, self.end)


class _Candidate(NamedTuple):
    priority: float
    item: Pooled
    text: str


def scan(
    model: "Model", examples: Iterable[Example], aliases: Mapping[str, str | None]
) -> list[Pooled]:
    """Flagged segments, doubtful ones and a random sample, with no two near-identical."""
    auditor, options = LabelAuditor(), PredictOptions(assign=True, aliases=aliases)
    pools: dict[str, dict[int, _Candidate]] = {kind: {} for kind in SIZES}
    repeats: Counter[int] = Counter()

    def offer(kind: str, priority: float, item: Pooled, text: str) -> None:
        if (rival := pools[kind].get(item.wording)) is None or rival.priority < priority:
            pools[kind][item.wording] = _Candidate(priority, item, text)

    def best(kind: str, count: int) -> list[_Candidate]:
        found = [_weighed(x, auditor) for x in pools[kind].values()]
        return sorted(found, key=lambda x: -x.priority)[:count]

    for batch in batches((example for example in examples if example.spans), _BATCH):
        opinions = model.second_opinion(batch)
        for example, prediction, opinion in zip(
            batch, model.predict(batch, options), opinions, strict=True
        ):
            texts, items = [example.quote(span) for span in example.spans], []
            for at, (text, x) in enumerate(zip(texts, prediction.segments, strict=True)):
                key = wording.wording_key(wording.words_of(text))
                derived = None if at in example.corrections else x.assigned
                items.append(Pooled(example.id, x.field, x.start, x.end, at, key, derived))
                repeats[key] += 1
                offer("doubtful", _interest(x), items[at], text)
                draw = _draw(key)
                offer("sampled", -draw, items[at]._replace(draw=draw), text)
            current = {id: score for id, score in opinion.items() if id not in aliases}
            for flag in auditor.flags(example, prediction, current):
                if flag.position not in example.corrections:
                    item = items[flag.position]._replace(flag=flag)
                    offer(flag.reason, flag.priority, item, texts[flag.position])
        for kind, pool in pools.items():
            if len(pool) > 4 * SIZES[kind]:
                pools[kind] = {
                    x.item.wording: pool[x.item.wording] for x in best(kind, 2 * SIZES[kind])
                }
        if len(repeats) > MOST_COUNTED:
            repeats = Counter(dict(repeats.most_common(MOST_COUNTED // 2)))

    flagged = [x for kind in DOCUMENT_REASONS for x in best(kind, SIZES[kind]) if x.priority]
    kept = sorted(flagged, key=lambda x: -x.priority)
    kept += [x for kind in ("sampled", "doubtful") for x in best(kind, SIZES[kind])]
    return _distinct(kept, repeats)


def _interest(segment: Segment) -> float:
    selected = {guess.id for guess in segment.predicted if guess.selected}
    disputed = segment.assigned is not None and selected != set(segment.assigned)
    return sum(x.score * (1 - x.score) for x in segment.predicted) + 0.1 * disputed


def _draw(key: int) -> float:
    """The same for a wording in every pool, so that the spot checks go on where they were."""
    return crc32(str(key).encode()) / 2**32


def _weighed(candidate: _Candidate, auditor: LabelAuditor) -> _Candidate:
    if (flag := candidate.item.flag) is None:
        return candidate
    flag = flag._replace(score=round(flag.score, 3), priority=round(auditor.weighed(flag), 4))
    return _Candidate(flag.priority, candidate.item._replace(flag=flag), candidate.text)


def _distinct(candidates: list[_Candidate], repeats: Mapping[int, int]) -> list[Pooled]:
    """Keep the first of near-identical segments, and add the others to its repeats."""
    firsts: dict[int, _Candidate] = {}
    for candidate in candidates:
        firsts.setdefault(candidate.item.wording, candidate)
    unique = list(firsts.values())
    sentences = [wording.words_of(candidate.text) for candidate in unique]
    sketches = wording.sketches_of(sentences)
    kept: dict[int, Pooled] = {}
    # Against those kept so far and its own batch, so a large family cannot crowd out its first.
    for rows in batches(range(len(unique)), 500):
        among = [*kept, *rows]
        nearest = wording.candidates(sketches[rows], sketches[among], _NEIGHBOURS)
        earlier = wording.candidates(sketches[rows], sketches[among[: len(kept)]], _NEIGHBOURS)
        for row, *found in zip(rows, nearest, earlier, strict=True):
            others = (among[at] for places in found for at in places if among[at] in kept)
            twin = next((x for x in others if wording.likeness(sentences[row], sentences[x])), None)
            item = unique[row].item
            count = repeats.get(item.wording, 1)
            if twin is None:
                kept[row] = item._replace(repeats=count)
            else:
                kept[twin] = kept[twin]._replace(repeats=kept[twin].repeats + count)
    return list(kept.values())
