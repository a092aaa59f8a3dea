"""Building the review queue: one pass over the documents, in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Field, Span
from laff_core.engine.options import PredictOptions
from laff_core.services.curation.review.reasons import DOCUMENT_REASONS, REASONS, Flag, Reviewer
from laff_core.services.curation.similar import wording
from laff_core.store.paging import batches

if TYPE_CHECKING:
    from laff_core.engine.model import Model

# Of each reason, so that no filter comes up empty because another reason filled the queue.
PER_REASON = 6000
# Past this many wordings, the rarer half start their counts of repeats again.
MOST_COUNTED = 1_000_000
_BATCH = 256
_NEIGHBOURS = 32


class Queued(NamedTuple):
    """One item as it is stored. `labels` are all that are assigned to it or selected for it."""

    document: str
    field: Field
    start: int
    end: int
    wording: int
    reason: str
    label: str
    score: float
    assigned: bool
    labels: list[str]
    priority: float
    repeats: int

    @property
    def span(self) -> Span:
        return Span(self.field, self.start, self.end)


class _Candidate(NamedTuple):
    """A flagged segment that may get into the queue."""

    flag: Flag
    item: Queued
    text: str


def scan(
    model: "Model", examples: Iterable[Example], aliases: Mapping[str, str | None]
) -> list[Queued]:
    """The segments most worth a look, best first, with no two near-identical."""
    reviewer = Reviewer(model.label_counts)
    options = PredictOptions(assign=True, aliases=aliases)
    pools: dict[str, dict[int, _Candidate]] = {reason: {} for reason in REASONS}
    repeats: Counter[int] = Counter()
    for batch in batches((example for example in examples if example.spans), _BATCH):
        opinions = model.second_opinion(batch)
        for example, prediction, opinion in zip(
            batch, model.predict(batch, options), opinions, strict=True
        ):
            texts = [example.quote(span) for span in example.spans]
            keys = [wording.wording_key(wording.words_of(text)) for text in texts]
            repeats.update(keys)
            current = {id: score for id, score in opinion.items() if id not in aliases}
            for flag in reviewer.flags(example, prediction, current):
                position, reason, label, score, priority = flag
                rival = pools[reason].get(keys[position])
                if position in example.corrections or (rival and rival.item.priority >= priority):
                    continue
                segment = prediction.segments[position]
                assigned = segment.assigned or []
                selected = (guess.id for guess in segment.predicted if guess.selected)
                item = Queued(
                    example.id, segment.field, segment.start, segment.end, keys[position], reason,
                    label, round(score, 3), label in assigned,
                    list(dict.fromkeys([label, *assigned, *selected])), priority, 1,
                )  # fmt: skip
                pools[reason][keys[position]] = _Candidate(flag, item, texts[position])
        for reason, pool in pools.items():
            if len(pool) > 4 * PER_REASON:
                pools[reason] = {x.item.wording: x for x in _best(pool, reviewer, 2 * PER_REASON)}
        if len(repeats) > MOST_COUNTED:
            repeats = Counter(dict(repeats.most_common(MOST_COUNTED // 2)))

    kept = [
        candidate._replace(
            item=candidate.item._replace(
                priority=priority, repeats=repeats[candidate.item.wording] or 1
            )
        )
        for pool in pools.values()
        for candidate in _best(pool, reviewer, PER_REASON)
        if (priority := reviewer.weighed(candidate.flag).priority)
    ]
    kept.sort(key=_precedence)
    return _varied(_distinct(kept))


def _best(pool: Mapping[int, _Candidate], reviewer: Reviewer, count: int) -> list[_Candidate]:
    return sorted(pool.values(), key=lambda x: -reviewer.weighed(x.flag).priority)[:count]


def _precedence(candidate: _Candidate) -> tuple[bool, float]:
    """Of the reasons to look at one sentence, a firm doubt about its document says the most."""
    item = candidate.item
    return not (item.reason in DOCUMENT_REASONS and item.priority >= 0.5), -item.priority


def _distinct(candidates: list[_Candidate]) -> list[Queued]:
    """Keep the first of near-identical segments, and add the others to its repeats."""
    firsts: dict[int, _Candidate] = {}
    for candidate in candidates:
        firsts.setdefault(candidate.item.wording, candidate)
    unique = list(firsts.values())
    sentences = [wording.words_of(candidate.text) for candidate in unique]
    sketches = wording.sketches_of(sentences)
    kept: dict[int, Queued] = {}
    # Against those kept so far and its own batch, so a large family cannot crowd out its first.
    for rows in batches(range(len(unique)), 500):
        among = [*kept, *rows]
        nearest = wording.candidates(sketches[rows], sketches[among], _NEIGHBOURS)
        earlier = wording.candidates(sketches[rows], sketches[among[: len(kept)]], _NEIGHBOURS)
        for row, *found in zip(rows, nearest, earlier, strict=True):
            others = (among[at] for places in found for at in places if among[at] in kept)
            twin = next((x for x in others if wording.likeness(sentences[row], sentences[x])), None)
            item = unique[row].item
            if twin is None:
                kept[row] = item
            else:
                kept[twin] = kept[twin]._replace(repeats=kept[twin].repeats + item.repeats)
    return list(kept.values())


def _varied(items: list[Queued]) -> list[Queued]:
    """Each further look at the same label teaches less."""
    seen: Counter[str] = Counter()
    varied = []
    for item in sorted(items, key=lambda item: -item.priority):
        seen[item.label] += 1
        varied.append(item._replace(priority=round(item.priority / seen[item.label] ** 0.05, 4)))
    return sorted(varied, key=lambda item: -item.priority)
