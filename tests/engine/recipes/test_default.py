import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from laff_core.context import NO_JOB
from laff_core.corpus.examples import TrainingSet
from laff_core.corpus.records import Label
from laff_core.engine.options import PredictOptions
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.engine.training.loop import Schedule, fit_network
from laff_core.engine.training.segment_objective import SegmentObjective
from laff_core.engine.training.setup import TrainingSetup
from laff_core.engine.training.targets import RIGHT, UNKNOWN, WRONG, Targets, Verdicts
from laff_core.errors import CancelledError, InputError
from tests import corpora
from tests.trained import OFFLINE, document, hurry, micro_f1, model, predict, selected, verdict

TEST = corpora.examples("test")


def test_the_same_seed_gives_the_same_files(tmp_path, monkeypatch):
    hurry(monkeypatch)
    files = []
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        (tmp_path / name).mkdir()
        settings = replace(OFFLINE, seed=seed, epochs=1, batch=10)
        train(corpora.training_set(30, 10), settings).save(tmp_path / name)
        files.append([path.read_bytes() for path in sorted((tmp_path / name).iterdir())])
    assert files[0] == files[1] != files[2]


@pytest.mark.parametrize("documents", [0, 1, 5])
def test_a_small_beginning_suggests_by_name_and_says_what_it_lacks(documents):
    small = train(corpora.training_set(documents, 0), OFFLINE)
    assert small.default_strategy == "attention"
    assert small.notes
    assert micro_f1(small, TEST) > 0.5
    with pytest.raises(InputError, match="too few documents"):
        small.predict(TEST, PredictOptions(strategy="learned"))


def test_fifty_documents_without_dev_fit_a_ranker_by_cross_fitting():
    small = train(corpora.training_set(50, 0), OFFLINE)
    assert small.default_strategy == "learned"
    assert micro_f1(small, TEST) > 0.8


def test_awkward_documents_and_a_single_label_train():
    sure = verdict("a", complete=True)
    examples = [
        document("", id="empty", labels=sure),
        document("!!! ???", id="no words", labels=sure),
        document(
            "Half an emoji \ud83d here.", id="surrogate", labels=verdict("gone", complete=True)
        ),
        document("Apples fall. " * 400, id="long", labels=sure, corrections={399: sure}),
    ]
    tiny = train(TrainingSet([Label("a", "apples")], examples, examples[:2]), OFFLINE)
    assert selected(predict(document("Apples fall."), tiny).labels) == {"a"}


def test_no_labels_is_a_clear_error():
    with pytest.raises(InputError, match="no labels"):
        train(TrainingSet([], [], []), OFFLINE)


def test_progress_only_rises_carries_curves_and_can_cancel(monkeypatch):
    hurry(monkeypatch)
    reports = []
    train(corpora.training_set(30, 10), replace(OFFLINE, epochs=2, batch=10), reports.append)
    fractions = [round(report.fraction, 6) for report in reports]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    curves = [report.curves for report in reports if report.curves]
    assert [list(point) for point in curves] == [["epoch", "training loss", "dev RP@5"]] * 2

    def cancel(report):
        if report.fraction > 0.2:
            raise CancelledError

    with pytest.raises(CancelledError):
        train(corpora.training_set(30, 10), OFFLINE, cancel)


def test_only_a_complete_verdict_makes_other_labels_wrong():
    verdicts = [verdict("a", rejected=["b"]), verdict("a", complete=True, later=["c"])]
    states = Verdicts.of(verdicts, {"a": 0, "b": 1, "c": 2}).states(
        np.arange(2), np.tile(np.arange(3), (2, 1))
    )
    assert states.tolist() == [[RIGHT, WRONG, UNKNOWN], [RIGHT, WRONG, UNKNOWN]]


def objective_for(examples):
    lexicon, network = model().lexicon, copy.deepcopy(model().scorer.primary.network)
    dataset, targets = lexicon.read(examples)[1], Targets.of(examples, lexicon.numbers)
    counts, setup = (
        model().scorer.documents.counts,
        TrainingSetup(lexicon, Settings(loss="bce"), NO_JOB),
    )
    return SegmentObjective(network, dataset, targets, counts, model().train_size, setup)


def test_a_correction_adds_to_the_loss_and_unknown_labels_do_not():
    plain = document(corpora.sentence("honey"))
    corrected = replace(plain, corrections={0: verdict(rejected=["honey"])})
    losses = [objective_for([e, *TEST]).loss(np.array([0])).item() for e in (plain, corrected)]
    assert losses[0] == 0
    assert losses[1] > 1


def test_training_and_prediction_compute_the_same_logits():
    scorer = model().scorer
    scores = scorer.score(batch := scorer.encode(TEST[:1]))
    grades = np.append(batch.mentions.grades, -1)[scores.mention_ids]
    arrays = batch.vectors[None], scores.candidates, grades[None]
    logits = scorer.primary.network.logits(*map(torch.from_numpy, arrays))
    pooled = scorer.primary.network.pool(logits, torch.ones(logits.shape[:2], dtype=torch.bool))
    np.testing.assert_allclose(logits.detach()[0], scores.segment_logits, atol=1e-4)
    np.testing.assert_allclose(pooled.detach(), scores.document_logits, atol=1e-4)


def test_training_stops_and_goes_back_when_dev_clearly_falls():
    objective, states = objective_for(TEST), []

    def check():
        states.append(objective.network.queries.weight.clone())
        return np.full(50, [0.5, 0.8, 0.6, 0.6][len(states) - 1])

    fit_network(objective, np.arange(len(TEST)), Schedule(9, 8), check, lambda report: None)
    assert len(states) == 4
    assert torch.equal(objective.network.queries.weight, states[1])
    assert not torch.equal(states[1], states[3])


def test_a_slow_decline_is_measured_from_the_best_epoch():
    objective, states = objective_for(TEST), []

    def check():
        states.append(objective.network.queries.weight.clone())
        # Each epoch alone loses too little to tell.
        return (np.arange(100) >= 3 * len(states)).astype(float)

    fit_network(objective, np.arange(len(TEST)), Schedule(9, 8), check, lambda report: None)
    assert len(states) == 4
    assert torch.equal(objective.network.queries.weight, states[0])
