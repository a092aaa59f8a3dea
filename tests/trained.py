"""Trained models that the engine's tests share, and small ways to make documents."""

from dataclasses import replace
from functools import cache

from laff_core.corpus.examples import Example, Verdict
from laff_core.engine.encoders import pretrained
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.options import PredictOptions
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.engine.tokens import TokenReader
from laff_core.segmentation import segment
from tests import corpora

OFFLINE = Settings(encoder="corpus", device="cpu")


@cache
def model():
    return train(corpora.training_set(), OFFLINE)


def hurry(monkeypatch):
    """Cut the fixed work of a training, for tests that neither judge accuracy nor share a model."""
    monkeypatch.setattr("laff_core.engine.ranker.FEWEST_STEPS", 5)
    monkeypatch.setattr("laff_core.engine.ranker.EPOCHS", 1)
    monkeypatch.setattr("laff_core.research.networks.gcn.STEPS", 3)


def cut_short(monkeypatch):
    """Hurry, and train for one epoch of large batches unless the settings say otherwise."""
    filled = Settings.filled

    def brief(settings, *args, **options):
        short = replace(settings, epochs=settings.epochs or 1, batch=settings.batch or 40)
        return filled(short, *args, **options)

    hurry(monkeypatch)
    monkeypatch.setattr(Settings, "filled", brief)


@cache
def tokenizer():
    return pretrained.from_corpus([d.text for d in corpora.documents()], seed=0)[0]


def lexicon(labels, language="en"):
    return Lexicon.of(labels, TokenReader(tokenizer(), language))


def document(text, title="", id="new", labels=None, corrections=None):
    return Example(id, title, text, segment(title, text), labels or Verdict(), corrections or {})


def verdict(*accepted, rejected=(), complete=False, later=()):
    return Verdict(frozenset(accepted), frozenset(rejected), complete, frozenset(later))


def predict(example, using=None, **options):
    return next((using or model()).predict([example], PredictOptions(**options)))


def selected(suggestions):
    return {suggestion.id for suggestion in suggestions if suggestion.selected}


def micro_f1(using, examples, **options):
    found = using.predict(examples, PredictOptions(**options))
    pairs = [(e.labels.accepted, selected(p.labels)) for e, p in zip(examples, found, strict=True)]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
