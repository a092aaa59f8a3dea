import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

from laff_core.context import NO_JOB
from laff_core.corpus.examples import Example, TrainingSet, Trait, Verdict, having, pick, where
from laff_core.corpus.records import Span
from laff_core.corpus.training_set_files import open_training_set, save_training_set
from laff_core.engine import spill
from laff_core.engine.encoders import base as encoders
from laff_core.engine.model import Model
from laff_core.engine.recipes import train
from laff_core.engine.signals.base import TrainingData, TrainingDocuments
from laff_core.engine.training import setup
from laff_core.engine.training.targets import RIGHT, UNKNOWN, WRONG, Verdicts
from laff_core.progress import ignore
from tests import corpora, trained
from tests.engine.test_spill import on_disk

QUICK = settings(max_examples=30, deadline=None, derandomize=True, database=None)
LABELS = "abcdef"
label_sets = st.frozensets(st.sampled_from(LABELS + "z"))
verdicts = st.builds(Verdict, label_sets, label_sets, st.booleans(), label_sets)
texts = st.text(st.sampled_from('a é𝔸\ud800\0\n"'), max_size=8)
spans = st.sampled_from([[], [Span("text", 0, 1)], [Span("title", 0, 2), Span("text", 1, 3)]])
examples = st.builds(
    Example,
    texts,
    texts,
    texts,
    spans,
    verdicts,
    st.dictionaries(st.just(0), verdicts),
    st.booleans(),
)


@pytest.fixture
def cramped(monkeypatch):
    """As if the corpus were a thousand times larger."""
    for name in ("IN_MEMORY", "MODEL_IN_MEMORY", "BLOCK"):
        monkeypatch.setattr(spill, name, 5_000)
    monkeypatch.setattr(setup, "CHARACTERS_AT_ONCE", 10_000)


@QUICK
@given(st.lists(examples, max_size=4))
def test_a_saved_training_set_comes_back_as_it_was(tmp_path_factory, saved):
    folder = tmp_path_factory.mktemp("spool") / "set"
    save_training_set(TrainingSet(corpora.LABELS, saved, saved[:1], "de"), folder)
    data = open_training_set(folder)
    assert (list(data.train), list(data.fit), data.language) == (saved, saved[:1], "de")
    assert [x.synonyms for x in data.labels] == [x.synonyms for x in corpora.LABELS]
    assert list(data.train[::-2]) == saved[::-2]
    assert [data.train[at] for at in range(-len(saved), 0)] == saved
    assert list(where(data.train, lambda x: x.edited)) == [x for x in saved if x.edited]
    corrected = [x for x in saved[1:] if x.edited or x.corrections]
    assert list(having(data.train[1:], Trait.CORRECTED)) == corrected
    teaching = [x for x in saved if x.spans and (x.corrections or x.labels != Verdict())]
    assert list(having(data.train, Trait.TEACHES)) == having(saved, Trait.TEACHES) == teaching
    with pytest.raises(IndexError):
        pick(data.train, [len(saved)])


@QUICK
@given(st.lists(verdicts, max_size=5))
def test_later_labels_are_unknown_without_being_listed_for_each_row(listed):
    def state(verdict, id):
        if id in verdict.accepted:
            return RIGHT
        ruled_out = id in verdict.rejected or (verdict.complete and id not in verdict.later)
        return WRONG if ruled_out else UNKNOWN

    width, rows = len(LABELS), np.arange(len(listed))
    expected = np.array([[state(x, id) for id in LABELS] for x in listed]).reshape(-1, width)
    shared = Verdicts.of(listed, {id: number for number, id in enumerate(LABELS)})
    assert len(shared.stated.columns) == sum(len((x.accepted | x.rejected) - {"z"}) for x in listed)
    for found in (shared, shared.spelled_out(width)):
        assert np.array_equal(
            found.states(rows, np.tile(np.arange(width), (len(rows), 1))), expected
        )
        assert np.array_equal(found.wrong_counts(width), (expected == WRONG).sum(0))


def test_training_from_disk_gives_the_same_model(tmp_path, request, monkeypatch):
    def arrays(model, name):
        (tmp_path / name).mkdir()
        model.save(tmp_path / name)
        stored = load_file(tmp_path / name / "weights.safetensors")
        kept = {key: x.tobytes() for key, x in stored.items()}
        return kept, model.tuning.thresholds, model.segment_threshold

    trained.hurry(monkeypatch)
    data, brief = corpora.training_set(), replace(trained.OFFLINE, epochs=2, batch=32)
    base = train(data, brief)
    new = replace(data.train[0], id="new", labels=trained.verdict(corpora.UNSEEN, complete=True))
    changed = replace(data, train=[*data.train[3:], new])
    expected = arrays(base, "a"), arrays(train(changed, brief, base=base), "b")
    predicted = list(base.predict(data.fit[:5]))

    request.getfixturevalue("cramped")
    assert arrays(train(save_training_set(data, tmp_path / "1"), brief), "c") == expected[0]
    loaded = Model.load(tmp_path / "c")
    assert not loaded.scorer.signals["neighbours"].index.columns.flags.owndata
    assert list(loaded.predict(data.fit[:5])) == predicted
    updated = train(save_training_set(changed, tmp_path / "2"), brief, base=loaded)
    assert updated.drift and on_disk(updated.scorer.signals["neighbours"].index.columns)
    assert arrays(updated, "d") == expected[1]


@pytest.mark.usefixtures("cramped")
def test_memory_does_not_follow_the_text(tmp_path):
    lexicon, short = trained.lexicon(corpora.LABELS), corpora.examples(count=150)
    prepared = setup.TrainingSetup(lexicon, trained.OFFLINE, NO_JOB)
    documents = TrainingDocuments.of(lexicon.read(short)[1], None, len(lexicon.labels))

    def peak(length):
        longer = [replace(x, spans=list(x.spans) * length, text=x.text * length) for x in short]
        data = save_training_set(TrainingSet([], longer, []), tmp_path / str(length))
        tracemalloc.start()
        try:
            dataset = prepared.read(data.train, ignore)
            targets = prepared.targets(data.train)
            targets.named(dataset.segment_starts, len(lexicon.labels))
            given = TrainingData(
                setup=prepared, documents=documents, dataset=dataset, targets=targets
            )
            assert given.tfidf.height == len(short)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # Loads the kernels.
    added = 8 * sum(len(x.text) for x in short)
    # A batch runs over by one document, which is longer too. Arrays would take 3 bytes a letter.
    assert peak(12) - peak(4) < added / 2


def test_held_out_documents_are_read_where_the_network_trained(monkeypatch):
    devices, during = [], set()
    monkeypatch.setattr(encoders, "pick_device", lambda name: f"the {name} that trains")
    monkeypatch.setattr(
        encoders.Encoder, "run_on", lambda self, device: devices.append(str(device))
    )

    def listener(progress):
        if progress.stage == "Scoring held-out documents":
            during.add(devices[-1])

    train(corpora.training_set(train=8, fit=4), replace(trained.OFFLINE, epochs=1), listener)
    assert (during, devices[-1]) == ({"the cpu that trains"}, "cpu")
