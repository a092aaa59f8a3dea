"""Each document is read by the stemmer and the names of its own language."""

import json
from dataclasses import replace

import pytest

from laff_core.corpus.examples import TrainingSet, Verdict
from laff_core.corpus.records import Label, Translation
from laff_core.engine import mentions
from laff_core.engine.lexicon import Lexicon, other_languages
from laff_core.engine.model import Model
from laff_core.engine.recipes import train
from laff_core.engine.recipes.updating import mismatch
from laff_core.engine.tokens import TokenReader
from tests import corpora, trained

LABELS = [
    Label("house", "Haus", translations=(Translation("en", "house", ("dwelling",)),)),
    Label("poison", "Gift", translations=(Translation("en", "poison"),)),
    Label("present", "Geschenk", translations=(Translation("en", "present"),)),
    Label("linux", "Linux"),
]


def document(text, language):
    return replace(trained.document(text), language=language)


def test_a_batch_may_mix_languages():
    lexicon = Lexicon.of(LABELS, TokenReader(trained.tokenizer(), "de", ["en"]))
    batch = [
        document("Die Häuser stehen leer. No dwellings.", "de"),
        document("Nothing here. The dwellings run Linux.", "en"),
        document("Die Häuser.", "fi"),
    ]
    found = lexicon.read(batch)[1].mentions
    assert found.indptr.tolist() == [0, 1, 1, 1, 3, 4]
    assert [LABELS[at].id for at in found.labels] == ["house", "house", "linux", "house"]
    assert found.kinds.tolist() == [mentions.STEMMED] * 2 + [mentions.LITERAL, mentions.STEMMED]


def test_a_language_needs_names_or_a_share_of_the_documents():
    texts = [document("a", x) for x in ["de"] * 30 + ["", "fr", "fr", "nl"]]
    assert other_languages(TrainingSet(LABELS, texts, [], "de")) == ["en", "fr"]


@pytest.fixture(scope="module")
def model():
    return train(TrainingSet(LABELS, [], [], "de"), trained.OFFLINE)


def test_the_evidence_names_the_translation_also_once_saved(model, tmp_path):
    english = document("They sold two dwellings.", "en")
    before = trained.predict(english, model)
    model.save(tmp_path)
    assert trained.predict(english, Model.load(tmp_path)) == before
    assert (before.labels[0].id, before.labels[0].evidence.matches[0].name) == ("house", "dwelling")


def test_a_labels_vector_takes_its_name_in_a_language_that_the_documents_have():
    def likeness(language):
        text = replace(
            document("Das Gift im Haus. A present, a house, some poison.", language),
            labels=Verdict(frozenset({"linux"}), complete=True),
        )
        scorer = train(TrainingSet(LABELS, [text], [], "de"), trained.OFFLINE).scorer
        english = scorer.encode([document("poison", "en")]).encoded.texts[0]
        return scorer.primary.name_vectors[1] @ english

    assert likeness("en") > 0.5 > likeness("de")


def test_an_earlier_model_reads_everything_in_its_one_language(model, tmp_path):
    model.save(tmp_path)
    described = json.loads((tmp_path / "model.json").read_text())
    del described["languages"]
    (tmp_path / "model.json").write_text(json.dumps(described))
    earlier, text = Model.load(tmp_path), "Die Häuser, the dwellings."
    assert not earlier.lexicon.by_document
    assert trained.predict(document(text, "en"), earlier) == trained.predict(
        document(text, ""), model
    )


def test_names_in_a_new_language_need_a_full_training():
    data, base = corpora.training_set(), trained.model()
    labels = [replace(x, translations=(Translation("de", x.name),)) for x in data.labels]
    obstacle = mismatch(base, replace(data, labels=labels), trained.OFFLINE)
    assert obstacle == "the vocabulary has names in a new language"


def test_a_cue_is_banned_in_every_language():
    labels = [replace(x, translations=(Translation("en", x.name),)) for x in corpora.LABELS]
    data = TrainingSet(labels, corpora.examples("train", 25), [], "de")
    model = train(data, replace(trained.OFFLINE, epochs=1))
    cues = {x.id: [cue.phrase for cue in model.cues(x.id)] for x in labels}
    assert sum(map(len, cues.values())) > 10
    assert not any(map(model.banning(cues).cues, cues))
