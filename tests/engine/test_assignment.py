import pytest

from tests import corpora
from tests.trained import document, predict, verdict

TEXT = f"{corpora.sentence('honey')} {corpora.NOISE[0]} {corpora.sentence('tax', named=False)}"
BOTH = verdict("honey", "tax", complete=True)


@pytest.mark.parametrize(
    ("labels", "corrections", "expected"),
    [
        (None, {}, [None, None, None]),
        (BOTH, {}, [["honey"], [], ["tax"]]),
        (verdict(complete=True), {}, [[], [], []]),
        (verdict("honey"), {}, [["honey"], None, None]),
        (None, {1: verdict(complete=True)}, [None, [], None]),
        (BOTH, {1: verdict("tax")}, [["honey"], ["tax"], ["tax"]]),
        (BOTH, {0: verdict(rejected=["honey"]), 1: verdict("honey")}, [[], ["honey"], ["tax"]]),
        (BOTH, {0: verdict(complete=True, later=["honey"])}, [["honey"], [], ["tax"]]),
        # A label that the model has never heard of could belong anywhere.
        (verdict("honey", "brand new", complete=True), {}, [["honey"], None, None]),
    ],
)
def test_known_labels_are_placed_and_corrections_win(labels, corrections, expected):
    prediction = predict(document(TEXT, labels=labels, corrections=corrections), assign=True)
    assert [segment.assigned for segment in prediction.segments] == expected


def test_a_known_label_that_was_not_suggested_is_listed_as_missed_and_still_placed():
    prediction = predict(document(TEXT, labels=verdict("cycling")), assign=True, top=2)
    assert [label.id for label in prediction.missed] == ["cycling"]
    assert any(segment.assigned == ["cycling"] for segment in prediction.segments)
    assert sum(s.attention.get("cycling", 0) for s in prediction.segments) > 0.99
