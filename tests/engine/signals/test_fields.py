"""Labels that no word of the text tells of, and a field does."""

from dataclasses import replace

import pytest

from laff_core.corpus.records import Label
from laff_core.engine.model import Model
from laff_core.engine.recipes import train
from laff_core.engine.recipes.updating import mismatch
from tests import corpora
from tests.trained import OFFLINE, model, predict, selected

TEXT = corpora.examples("test")[0]
EXTRA = [Label("urgent", "urgent"), Label("botany", "botany"), Label("geology", "geology")]
BRIEF = replace(OFFLINE, epochs=1)


def with_fields(example, at):
    fields = {"series": ["Alerts", "Notices", "Reports"][at % 3], "secret": str(at % 3)}
    added = {"urgent"} if at % 3 == 0 else set()
    if at % 4 == 0:
        fields["keywords"], added = ["Botany", "misc"], added | {"botany"}
    labels = replace(example.labels, accepted=example.labels.accepted | added)
    return replace(example, fields=fields, labels=labels)


@pytest.fixture(scope="module")
def data():
    plain = corpora.training_set()
    examples, fit = ([*map(with_fields, xs, range(len(xs)))] for xs in (plain.train, plain.fit))
    labels, fields = [*plain.labels, *EXTRA], ("series", "keywords")
    return replace(plain, labels=labels, train=examples, fit=fit, fields=fields)


@pytest.fixture(scope="module")
def learned(data):
    return train(data, BRIEF)


def found(using, **fields):
    return predict(replace(TEXT, fields=fields), using).labels


def reasons(labels, id):
    return [x.text for label in labels if label.id == id for x in label.evidence.reasons]


def test_a_value_or_a_name_in_a_chosen_field_selects_a_label(learned):
    alert = found(learned, series="alerts", keywords="botany")
    assert selected(alert) == TEXT.labels.accepted | {"urgent", "botany"}
    assert "its name is in keywords" in reasons(alert, "botany")
    assert any(x.startswith("series “alerts”: ") for x in reasons(alert, "urgent"))
    assert selected(found(learned, series="Notices")) == TEXT.labels.accepted


def test_other_fields_change_nothing_and_a_text_needs_none(learned):
    assert found(learned, secret="0") == found(learned)
    assert TEXT.labels.accepted <= selected(found(learned))
    assert found(model(), series="Alerts") == found(model())
    assert not [name for name in model().tuning.ranker.names if name.startswith("fields")]


def test_it_is_saved_and_does_not_depend_on_the_batch(learned, data, tmp_path):
    learned.save(tmp_path)
    batch = [*data.fit[:5], TEXT]
    assert list(Model.load(tmp_path).predict(batch)) == [predict(x, learned) for x in batch]


def test_an_update_learns_new_values_unless_the_fields_have_changed(learned, data):
    new = [replace(x, id=f"new-{x.id}", fields={"series": "Alarms"}) for x in data.train[:18:3]]
    updated = train(replace(data, train=[*data.train[3:], *new]), BRIEF, base=learned)
    assert updated.tuning is learned.tuning
    assert "series “Alarms”: 6 of 6 documents" in reasons(found(updated, series="Alarms"), "urgent")
    obstacle = mismatch(learned, replace(data, fields=()), BRIEF)
    assert obstacle == "other fields are to be learned from"
