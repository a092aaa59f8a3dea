"""A new signal takes one file, toy.py, and one line in the registry."""

from dataclasses import replace

import pytest

from laff_core.corpus.records import Label
from laff_core.engine.model import Model
from laff_core.engine.recipes import train
from laff_core.engine.registry import SIGNALS
from laff_core.errors import LaffError
from tests import corpora
from tests.trained import OFFLINE, predict, selected

TEST = corpora.examples("test")


def urgent(example):
    """No word tells it from the same document without the label."""
    labels = replace(example.labels, accepted=example.labels.accepted | {"urgent"})
    return replace(example, text=f"{example.text}!", labels=labels)


def test_a_new_signal_trains_saves_loads_updates_and_shows_evidence(tmp_path, monkeypatch):
    monkeypatch.setitem(SIGNALS, "exclamation", "tests.engine.signals.toy:ExclamationSignal")
    data = corpora.training_set()
    examples, fit = (
        [urgent(x) if at % 3 == 0 else x for at, x in enumerate(xs)]
        for xs in (data.train, data.fit)
    )
    data = replace(data, labels=[*data.labels, Label("urgent", "urgent")], train=examples, fit=fit)
    trained = train(data, replace(OFFLINE, epochs=1))
    trained.save(tmp_path)
    loaded = Model.load(tmp_path)
    assert list(loaded.predict(TEST)) == list(trained.predict(TEST))
    updated = train(replace(data, labels=[*data.labels, Label("new", "new")]), OFFLINE, base=loaded)
    assert updated.tuning is loaded.tuning

    for model in (loaded, updated):
        assert "urgent" not in selected(predict(TEST[0], model).labels)
        [found] = [x for x in predict(urgent(TEST[0]), model).labels if x.id == "urgent"]
        assert found.selected
        assert [reason.text for reason in found.evidence.reasons] == ["exclaims: 98%"]
        assert len(found.evidence) == 4, "programs may unpack it"

    monkeypatch.delitem(SIGNALS, "exclamation")
    with pytest.raises(LaffError, match="uses the signal 'exclamation'"):
        Model.load(tmp_path)
