"""A document's segments and their verdicts, while corrections are replayed over them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Field, Span
from laff_core.services.state import verdicts
from laff_core.services.state.verdicts import UNKNOWN


def trim(span: Span, source: str) -> Span:
    """The span without white space at either end. `source` is the whole of its field."""
    quote = source[span.start : span.end]
    start = span.start + len(quote) - len(quote.lstrip())
    return Span(span.field, start, start + len(quote.strip()))


def _order(span: Span) -> tuple[bool, int]:
    return span.field == "text", span.start


class SegmentLayout:
    """A document's segments, each with its verdict.

    Whatever is done to it, the spans stay in order, trimmed, and cover all of the text.
    """

    def __init__(self, title: str, text: str, spans: Iterable[Span]) -> None:
        self.sources = {"title": title, "text": text}
        self.spans = list(spans)
        self.verdicts: dict[Span, Verdict] = {}
        # Positives of a segment that was split, until someone says which part they belong to.
        self.undecided: dict[Span, frozenset[str]] = {}

    def position(self, span: Span) -> int:
        return bisect_left(self.spans, _order(span), key=_order)

    def impose(self, span: Span) -> None:
        """Make a trimmed span one segment, splitting and merging whatever is in its way."""
        self.cut(span.field, span.start)
        self.cut(span.field, span.end)
        first, last = self.position(span), self.position(span._replace(start=span.end))
        parts = self.spans[first:last]
        if parts == [span]:
            return
        self.spans[first:last] = [span]
        verdict = verdicts.merged([self.verdicts.pop(part, UNKNOWN) for part in parts])
        asked = frozenset().union(*(self.undecided.pop(part, ()) for part in parts))
        # With every part that it might belong to joined again, a positive has found its place.
        neighbours = self.spans[max(first - 1, 0) : first] + self.spans[first + 1 : first + 2]
        elsewhere = frozenset().union(*(self.undecided.get(other, ()) for other in neighbours))
        if settled := asked - elsewhere:
            verdict = verdicts.apply(verdict, "accept", settled, frozenset())
        self._set(span, verdict, asked - verdict.accepted)

    def cut(self, field: Field, at: int) -> None:
        """Split the segment that has this offset inside it, if there is one."""
        place = bisect_right(self.spans, (field == "text", at), key=_order) - 1
        if place < 0:
            return
        whole = self.spans[place]
        if whole.field != field or not whole.start < at < whole.end:
            return
        source = self.sources[field]
        parts = [trim(whole._replace(end=at), source), trim(whole._replace(start=at), source)]
        self.spans[place : place + 1] = parts
        verdict = self.verdicts.pop(whole, UNKNOWN)
        asked = self.undecided.pop(whole, frozenset()) | verdict.accepted
        for part in parts:
            self._set(part, verdicts.halved(verdict), asked)

    def judge(
        self,
        span: Span,
        action: str,
        labels: frozenset[str],
        later: frozenset[str],
        covered: frozenset[str],
    ) -> None:
        """Apply a correction to a segment. `covered` adds what was merged into its labels."""
        verdict = verdicts.apply(self.verdicts.get(span, UNKNOWN), action, labels, later)
        asked = self.undecided.get(span, frozenset())
        if action != "reject" and (placed := asked & covered):
            self._stop_asking(self.position(span), placed)
        self._set(span, verdict, frozenset() if verdict.complete else asked - covered)

    def withdraw(self, labels: frozenset[str]) -> None:
        """The document has lost these labels, so no segment has them."""
        for span in [*self.verdicts, *self.undecided]:
            verdict = self.verdicts.get(span, UNKNOWN)
            if lost := verdict.accepted & labels:
                verdict = verdicts.apply(verdict, "reject", lost, frozenset())
            self._set(span, verdict, self.undecided.get(span, frozenset()) - labels)

    def _stop_asking(self, place: int, labels: frozenset[str]) -> None:
        for side in (reversed(self.spans[:place]), self.spans[place + 1 :]):
            for span in side:
                if not (asked := self.undecided.get(span, frozenset())) & labels:
                    break
                self._set(span, self.verdicts.get(span, UNKNOWN), asked - labels)

    def _set(self, span: Span, verdict: Verdict, asked: frozenset[str]) -> None:
        self.verdicts[span], self.undecided[span] = verdict, asked
        if verdict == UNKNOWN:
            del self.verdicts[span]
        if not asked:
            del self.undecided[span]
