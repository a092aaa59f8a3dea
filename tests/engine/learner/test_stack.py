import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from laff_core.corpus.examples import TrainingSet
from laff_core.corpus.records import Label
from laff_core.engine.learner import sample
from laff_core.engine.learner.acquisition import most_informative
from laff_core.engine.learner.segments import EncodedSegments
from laff_core.engine.model import Model
from laff_core.engine.recipes import train
from laff_core.evaluation.metrics import micro_f1
from tests import corpora
from tests.trained import OFFLINE, document, model, predict, selected, verdict

SMUGGLING = [
    "A zorblat was found under the floor of the inn.",
    "Nobody would say who had rowed the zorblat ashore.",
    "The zorblat lay hidden for three winters.",
    "Two men were fined for keeping a zorblat.",
    "It took a crane to lift that zorblat.",
]
UNSEEN = document(f"{corpora.NOISE[2]} Children playing near the weir dug up a zorblat.")


def corrected(source):
    """A document with no list of its own, each of whose sentences is confirmed."""
    example = document(source.text, id=source.id)
    rows = corpora.sentence_labels(source)["segments"]
    verdicts = {at: verdict(*row["labels"], complete=True) for at, row in enumerate(rows)}
    return replace(example, labels=verdict(*source.labels), corrections=verdicts)


TRAIN, TEST = ([corrected(x) for x in corpora.documents(s, 40)] for s in ("train", "test"))
USUAL = corpora.examples("dev", 30)


@cache
def unlabelled():
    """A model that has seen the text, and of the labels only their names."""
    return replace(train(TrainingSet(corpora.LABELS, TRAIN, []), OFFLINE), corrected_segments=None)


def taught(base, examples):
    return base.taught(base.background(USUAL) + base.observe(examples))


def sentence_f1(using):
    found = using.predict(replace(x, corrections={}) for x in TEST)
    return micro_f1(
        (x.corrections[at].accepted, selected(segment.predicted))
        for x, prediction in zip(TEST, found, strict=True)
        for at, segment in enumerate(prediction.segments)
    )


def smuggling(known):
    return [
        document(
            f"{noise} {line}", id=line, labels=verdict(*known.accepted), corrections={1: known}
        )
        for noise, line in zip(corpora.NOISE, SMUGGLING, strict=False)
    ]


def test_more_corrections_teach_more_without_a_labelled_document():
    none, few, many = (sentence_f1(taught(unlabelled(), TRAIN[:n])) for n in (0, 10, 40))
    assert none < few < many
    assert many > 90


@pytest.mark.parametrize("base", [unlabelled, model])
def test_five_added_labels_teach_a_shared_word_and_say_so(base):
    assert "tax" not in selected(predict(UNSEEN, base()).segments[1].predicted)
    after = taught(base(), smuggling(verdict("tax")))
    prediction = predict(UNSEEN, after, top=30)
    assert [selected(x.predicted) for x in prediction.segments] == [set(), {"tax"}]
    [reason] = next(x for x in prediction.labels if x.id == "tax").evidence.reasons
    assert reason.text == "zorblat: 5 of 5 corrected segments"
    assert UNSEEN.text[reason.start : reason.end].rstrip(".") == "zorblat"
    assert ("zorblat", 5, 5) in after.cues("tax", SMUGGLING)
    assert sentence_f1(after) > sentence_f1(base()) - 2


def test_a_banned_cue_is_neither_listed_nor_shown():
    after = taught(unlabelled(), smuggling(verdict("tax"))).banning({"tax": ["Zorblats"]})
    assert "zorblat" not in [cue.phrase for cue in after.cues("tax", SMUGGLING)]
    tax = next(x for x in predict(UNSEEN, after, top=30).labels if x.id == "tax")
    assert not any(reason.text.startswith("zorblat:") for reason in tax.evidence.reasons)


def test_a_partial_correction_leaves_the_other_labels_open_and_a_complete_one_does_not():
    def honey_stays(complete):
        lines = [corpora.sentence("honey", random.Random(seed)) for seed in range(7)]
        known = verdict("tax", complete=complete)
        examples = [document(x, id=x, corrections={0: known}) for x in lines[1:]]
        found = predict(document(lines[0]), taught(model(), examples))
        return "honey" in selected(found.segments[0].predicted)

    assert (honey_stays(False), honey_stays(True)) == (True, False)


def test_rejections_lower_a_label_on_similar_sentences():
    lines = [
        f"The honey bus to {place} runs late." for place in ("Tarn", "Kelby", "Wexby", "Rushby")
    ]
    examples = [document(x, id=x, corrections={0: verdict(rejected=["honey"])}) for x in lines[1:]]
    for using, expected in ((model(), True), (taught(model(), examples), False)):
        found = predict(document(lines[0]), using).segments[0]
        assert ("honey" in selected(found.predicted)) == expected
    real = predict(document(corpora.sentence("honey")), taught(model(), examples))
    assert "honey" in selected(real.segments[0].predicted)


def test_a_definition_speaks_for_a_label_that_has_no_example():
    def score(definition):
        labels = [*corpora.LABELS, Label("x1", "X1", definition=definition)]
        found = predict(UNSEEN, train(TrainingSet(labels, TRAIN, []), OFFLINE), top=30)
        return next(x.score for x in found.labels if x.id == "x1")

    assert score("Anything dug up near a weir, such as a zorblat.") > 10 * score("")


def test_it_is_stored_with_the_model_and_no_document_depends_on_its_batch(tmp_path):
    before = taught(unlabelled(), TRAIN)
    before.save(tmp_path)
    together = list(Model.load(tmp_path).predict(TEST[:6]))
    assert together == [predict(example, before) for example in TEST[:6]]


def test_the_newest_corrections_are_learned_however_many_there_are(monkeypatch):
    monkeypatch.setattr(sample, "MOST_CORRECTED", 80)
    after = taught(unlabelled(), [*TRAIN, *smuggling(verdict("tax", complete=True))])
    assert "tax" in selected(predict(UNSEEN, after).segments[1].predicted)


def test_the_most_informative_segments_are_unlike_each_other_and_the_corrected():
    base = unlabelled()
    lines = [*SMUGGLING[:1] * 3, *[corpora.sentence("wine")] * 3, *[corpora.sentence("wind")] * 3]
    pool = EncodedSegments.joined(list(base.encode(map(document, lines))))
    learner = taught(base, smuggling(verdict("tax", complete=True))).learner
    chosen = most_informative(learner, pool, np.ones(len(pool)), 2)
    assert sorted(chosen // 3) == [1, 2]
