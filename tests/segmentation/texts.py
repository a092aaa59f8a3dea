"""Text without punctuation, and checks that the segmenters' tests share."""

from laff_core.segmentation import Context, segment
from laff_core.segmentation.stretches import LONGEST
from laff_core.segmentation.words import words_of
from tests import corpora

# Sentences that no tagger has seen, and the transcript that they make.
SPOKEN = [
    " ".join(words_of(document.text[span.start : span.end]))
    for document in corpora.documents("test", 3)
    for span in segment("", document.text)
]
TRANSCRIPT = " ".join(SPOKEN)


def pieces(text, segmenter="auto", **context):
    return quotes(text, segment("", text, segmenter, Context(**context)))


def quotes(text, spans):
    return [text[span.start : span.end] for span in spans if span.field == "text"]


def assert_sound(title, text, spans, longest=LONGEST):
    """In order, trimmed, bounded, and covering all but white space."""
    fields = [span.field for span in spans]
    assert fields == sorted(fields, key=["title", "text"].index)
    for field, source in (("title", title), ("text", text)):
        position = 0
        for _, start, end in (span for span in spans if span.field == field):
            assert position <= start < end <= min(len(source), start + longest)
            assert not source[position:start].strip()
            assert source[start:end] == source[start:end].strip()
            position = end
        assert not source[position:].strip()
