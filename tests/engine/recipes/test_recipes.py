"""Every recipe keeps the one contract, on every kind of encoder."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from laff_core.corpus.examples import TrainingSet
from laff_core.engine.encoders import hub, transformer
from laff_core.engine.losses import LOSSES
from laff_core.engine.model import Model
from laff_core.engine.options import PredictOptions
from laff_core.engine.recipes import estimate, train
from laff_core.engine.settings import Settings
from laff_core.errors import InputError
from tests import corpora, tiny_transformers
from tests.trained import document, hurry, predict, selected, verdict

PAPERS = ("thesis", "thesis-document", "aplc")
TEST = corpora.examples("test")


def settings(recipe, **chosen):
    return Settings.parse({"recipe": recipe, "encoder": "corpus", "device": "cpu", **chosen})


@cache
def trained(recipe):
    return train(corpora.training_set(), settings(recipe, batch=16, epochs=12))


def first_right(model, strategy=None):
    found = model.predict(TEST, PredictOptions(strategy))
    return np.mean([x.labels[0].id in e.labels.accepted for e, x in zip(TEST, found, strict=True)])


def assert_keeps_the_contract(model, folder):
    options = PredictOptions(assign=True)
    model.save(folder)
    together = list(model.predict([*TEST[:4], document("")], options))
    assert list(Model.load(folder).predict(TEST[3:4], options)) == together[3:4]
    best = together[0].labels[0]
    assert best.evidence.segments
    assert sum(x.attention.get(best.id, 0) for x in together[0].segments) == pytest.approx(1, 0.01)
    assert model.segment_vectors(TEST[:1]).shape[1] == model.label_vectors().shape[1]


@pytest.mark.parametrize("recipe", PAPERS)
def test_the_papers_recipes_learn(recipe, tmp_path):
    model = trained(recipe)
    assert first_right(model) > 0.8
    assert min(first_right(model, strategy) for strategy in model.strategies) > 0.4
    assert (model.caveat is None) == (recipe == "thesis")
    assert_keeps_the_contract(model, tmp_path)
    with pytest.raises(InputError, match="its recipe has none"):
        model.predict(TEST, PredictOptions("learned"))


def test_a_derived_label_comes_with_the_neighbours_that_have_it():
    model, labels = trained("thesis"), {x.id: x.labels.accepted for x in corpora.examples()}
    segments = [s for x in model.predict(TEST, PredictOptions(assign=True)) for s in x.segments]
    assert any(segment.assigned for segment in segments)
    for segment in segments:
        assert list(segment.neighbours) == segment.assigned
        for label, neighbours in segment.neighbours.items():
            assert 1 <= len(neighbours) <= 7
            assert all(label in labels[neighbour.id] for neighbour in neighbours)
    assert model.figures["labels_placed"] > 80


def test_the_thesis_learns_noise_only_if_asked():
    def noisy(model):
        return np.mean([segment.noise for x in model.predict(TEST) for segment in x.segments])

    assert noisy(trained("thesis")) > 0.01
    assert noisy(train(corpora.training_set(20, 0), settings("thesis", noise="no", epochs=1))) == 0


@pytest.mark.parametrize("recipe", ["thesis", "aplc"])
def test_corrections_are_followed_and_an_update_says_that_it_started_over(recipe):
    text = f"{corpora.sentence('honey')} {corpora.sentence('railway')}"
    corrections = {0: verdict(complete=True), 1: verdict("wine", complete=True)}
    corrected = document(text, labels=verdict("wine"), corrections=corrections)
    data = corpora.training_set(40, 0)
    data = replace(data, train=[*data.train, corrected])
    model = train(data, settings(recipe, epochs=4), base=trained(recipe))
    assert [selected(x.predicted) for x in predict(corrected, model).segments] == [set(), {"wine"}]
    assert "from the start" in model.notes[-1]
    as_published = replace(model, corrected_segments=None)
    for example in corpora.examples("test")[:5]:
        taught, plain = (predict(example, one).labels for one in (model, as_published))
        assert [(x.id, x.score) for x in taught] == [(x.id, x.score) for x in plain]


@pytest.mark.parametrize("recipe", PAPERS)
def test_the_papers_need_labelled_documents_but_two_will_do(recipe, monkeypatch):
    hurry(monkeypatch)
    with pytest.raises(InputError, match="needs labelled"):
        train(corpora.training_set(0, 0), settings(recipe))
    one = document("Honey and wine. " * 200, labels=verdict("honey", complete=True))
    other = document("Wine.", id="other", labels=verdict("wine", complete=True))
    model = train(TrainingSet(corpora.LABELS, [one, other], []), settings(recipe, epochs=2))
    assert predict(one, model).labels


@pytest.mark.parametrize("loss", list(LOSSES)[1:])
@pytest.mark.parametrize("recipe", ["fast", "aplc"])
def test_every_loss_trains(recipe, loss):
    model = train(corpora.training_set(28, 0), settings(recipe, loss=loss))
    assert first_right(model) > 0.5


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    return {kind: tiny_transformers.write(root / kind, kind) for kind in ("bert", "xlnet")}


@pytest.mark.parametrize(
    ("recipe", "kind", "encoding"),
    [
        ("transformer", "bert", "fine-tuned"),
        ("transformer", "bert", "frozen"),
        ("thesis", "bert", "fine-tuned"),
        ("thesis-document", "bert", "frozen"),
        ("aplc", "xlnet", "fine-tuned"),
    ],
)
def test_every_recipe_trains_on_a_transformer(
    recipe, kind, encoding, encoders, tmp_path, monkeypatch
):
    hurry(monkeypatch)
    monkeypatch.setitem(transformer.PIECES_AT_ONCE, "cpu", 200)  # So gradients accumulate.
    chosen = settings(recipe, encoder=encoders[kind], encoding=encoding, epochs=3)
    data, reports = corpora.training_set(16, 6), []
    model = train(data, chosen, reports.append)
    losses = [report.curves["training loss"] for report in reports if report.curves]
    assert losses[-1] < losses[0]
    fractions = [round(report.fraction, 6) for report in reports]
    assert fractions == sorted(fractions)
    before = hub.load(str(encoders[kind]))[1].get_input_embeddings().weight
    moved = not before.equal(model.scorer.encoder.body.get_input_embeddings().weight)
    assert moved == (encoding == "fine-tuned")
    assert_keeps_the_contract(model, tmp_path)
    assert estimate(data, chosen) > 0


def test_a_transformer_model_takes_a_quick_update(encoders, monkeypatch):
    hurry(monkeypatch)
    chosen = settings("transformer", encoder=encoders["bert"], epochs=1)
    data = corpora.training_set(20, 60)
    base = train(data, chosen)
    corrected = replace(data.train[0], corrections={0: verdict("saffron", complete=True)})
    model = train(replace(data, train=[corrected, *data.train[1:]]), chosen, base=base)
    assert model.tuning is base.tuning
    assert selected(predict(corrected, model).segments[0].predicted) == {"saffron"}


def test_an_estimate_grows_with_the_work(monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr("laff_core.engine.training.estimating.perf_counter", lambda: next(clock))
    data = corpora.training_set(20, 0)
    # Reading takes one tick of this clock, and so does an epoch.
    assert [estimate(data, settings("aplc", epochs=n)) for n in (1, 10)] == pytest.approx(
        [2, 11], abs=0.3
    )
