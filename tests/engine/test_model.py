import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.engine.model import Model
from laff_core.engine.options import PredictOptions
from laff_core.errors import InputError, LaffError
from tests import corpora
from tests.trained import document, micro_f1, model, predict, selected, verdict

TEST = corpora.examples("test")
HONEY, RAILWAY = corpora.sentence("honey"), corpora.sentence("railway")
NOTICE = document(f"{HONEY} {corpora.NOISE[0]} {RAILWAY}")


@pytest.mark.parametrize(
    ("strategy", "floor"),
    [("learned", 0.9), ("attention", 0.9), ("first-label", 0.85), ("probability", 0.6)],
)
def test_each_strategy_finds_unseen_documents_labels(strategy, floor):
    assert micro_f1(model(), TEST, strategy=strategy) > floor


def test_labels_land_on_their_sentences_and_boilerplate_is_noise():
    segments = predict(NOTICE).segments
    assert [selected(s.predicted) for s in segments] == [{"honey"}, set(), {"railway"}]
    assert [s.noise for s in segments] == [False, True, False]


def test_a_label_with_no_training_document_is_suggested_by_its_synonym():
    labels = predict(document("The price of crocus spice rose. Crocus spice is scarce.")).labels
    (saffron,) = (label for label in labels[:3] if label.id == corpora.UNSEEN)
    assert saffron.evidence.matches[0].name == "crocus spice"


def test_a_prediction_is_exactly_the_same_alone_in_any_batch_and_in_any_thread():
    options = PredictOptions(assign=True)
    together = list(model().predict(TEST, options))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda example: predict(example, assign=True), TEST)) == together
    assert list(model().predict(TEST[::-1] * 3, options))[: len(TEST)] == together[::-1]


def test_known_labels_never_change_a_prediction():
    told = predict(replace(NOTICE, labels=verdict("wine", "water", complete=True)), assign=True)
    plain = predict(NOTICE)
    assert told.labels == plain.labels
    assert [s.predicted for s in told.segments] == [s.predicted for s in plain.segments]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.text(max_size=12) | st.sampled_from(["honey", "(wine)", "\r\n", ". ", "🐝", " "]))
)
def test_any_text_gives_shares_that_add_up_and_evidence_that_quotes_it(parts):
    example = document(" ".join(parts), title=" ".join(parts[:2]))
    prediction = predict(example)
    assert [(s.field, s.start, s.end) for s in prediction.segments] == list(example.spans)
    for label in prediction.labels:
        assert 0 <= label.score <= 1
        shares = [segment.attention.get(label.id, 0) for segment in prediction.segments]
        assert sum(shares) == pytest.approx(1, abs=0.006)
        assert shares[label.evidence.segments[0]] == max(shares)
        for word in label.evidence.words:
            span = example.spans[word.segment]._replace(start=word.start, end=word.end)
            assert example.quote(span) == word.text


def test_evidence_names_the_words_the_match_and_similar_documents():
    example = document(f"🐝 {corpora.NOISE[1]} The “railroad”, with its sidings, was closed.")
    evidence = predict(example).labels[0].evidence
    (match,) = evidence.matches
    assert (match.name, example.text[match.start : match.end]) == ("railroad", "railroad")
    assert evidence.words[0].text == "railroad"
    having = {e.id for e in corpora.examples() if "railway" in e.labels.accepted}
    assert {neighbour.id for neighbour in evidence.neighbours} < having
    assert evidence.neighbours


def test_a_300_page_document_is_read_to_its_end():
    long = document("\n".join([*corpora.NOISE * 1_500, HONEY]))
    prediction = predict(long)
    assert len(prediction.segments) == 9_001
    assert prediction.labels[0].id == "honey"
    assert prediction.labels[0].evidence.segments == [9_000]


def test_repeating_a_text_does_not_add_labels():
    repeated = document(" ".join([NOTICE.text] * 100))
    for strategy in ("learned", "attention"):
        assert selected(predict(repeated, strategy=strategy).labels) == {"honey", "railway"}


def test_the_dial_reorders_by_rarity_and_changes_no_score():
    plain, rare = (predict(NOTICE, rare=r, top=len(corpora.LABELS)).labels for r in (0, 1))
    assert sorted(plain, key=lambda x: x.id) == sorted(rare, key=lambda x: x.id)
    scale = (np.log(model().train_size) - 1) * 2.5**0.55
    worth = [x.score * (1 + scale * (model().label_counts[x.id] + 1.5) ** -0.55) for x in rare]
    assert worth == sorted(worth, reverse=True)
    assert plain != rare


def test_top_is_exact_and_the_default_is_ten():
    assert [len(predict(NOTICE, top=top).labels) for top in (1, None, 15)] == [1, 10, 15]


def test_merged_labels_speak_for_their_heir_and_retired_ones_are_gone():
    prediction = predict(NOTICE, aliases={"honey": "wine", "railway": None})
    ids = [label.id for label in prediction.labels]
    assert (ids[0], prediction.labels[0].name, len(set(ids))) == ("wine", "wine", 10)
    assert not {"honey", "railway"} & set(ids)
    assert [selected(s.predicted) for s in prediction.segments] == [{"wine"}, set(), set()]


def test_the_dial_does_not_change_a_merged_labels_score():
    everything = {"top": len(corpora.LABELS), "aliases": {"saffron": "wine", "birds": "cheese"}}
    for example in TEST:
        plain, rare = (predict(example, rare=r, **everything).labels for r in (0, 1))
        assert {x.id: x.score for x in plain} == {x.id: x.score for x in rare}


def test_an_empty_document_keeps_its_place():
    found = list(model().predict([document(" "), NOTICE]))
    assert (found[0].labels, found[0].segments, found[1]) == ([], [], predict(NOTICE))


def test_a_second_opinion_doubts_a_wrong_label_of_a_training_document():
    example = next(e for e in corpora.examples() if e.labels.accepted == {"honey"})
    (opinion,) = model().second_opinion([replace(example, labels=verdict("honey", "cycling"))])
    assert opinion["honey"] > 0.5 > opinion["cycling"]


def test_an_unknown_strategy_is_refused_before_any_work():
    with pytest.raises(InputError, match="Choose from learned, attention"):
        model().predict([], PredictOptions(strategy="best"))


def test_a_saved_model_predicts_the_same_and_a_damaged_or_newer_one_says_so(tmp_path):
    model().save(tmp_path)
    assert list(Model.load(tmp_path).predict(TEST)) == list(model().predict(TEST))

    (tmp_path / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(LaffError, match="damaged"):
        Model.load(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(LaffError, match="newer"):
        Model.load(tmp_path)
