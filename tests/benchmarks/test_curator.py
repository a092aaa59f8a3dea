from xml.etree.ElementTree import fromstring

from benchmarks.curator import answer, curate
from benchmarks.curator_plot import plot
from laff_core.corpus.records import Span
from tests import corpora

SENTENCES = [{"start": 0, "end": 10, "labels": ["a"]}, {"start": 11, "end": 30, "labels": ["b"]}]


def test_the_curator_answers_for_the_sentences_that_a_segment_mostly_shares():
    spans = [(0, 10), (0, 30), (8, 30), (12, 16)]
    assert [answer(SENTENCES, Span("text", *x)) for x in spans] == [["a"], ["a", "b"], ["b"], ["b"]]


def test_a_round_stores_true_answers_updates_the_model_and_is_plotted(trained_project):
    gold = {
        split: {d.id: corpora.sentence_labels(d)["segments"] for d in corpora.documents(split)}
        for split in ("train", "dev")
    }
    curve = curate(trained_project, "queue", [5], 0, gold)
    assert all(f1 > 60 for _, f1 in curve)
    assert trained_project.models.active().number == 2
    history = trained_project.corrections.history()
    assert 0 < history.total == curve[-1][0] <= 5
    assert all(bool(x.labels) == (x.quote not in corpora.NOISE) for x in history.rows)
    drawing = fromstring(
        plot({"queue": curve, "random": curve}, {"queue": [curve], "random": [curve]})
    )
    assert {"Review queue", "Random order"} <= set(drawing.itertext())
