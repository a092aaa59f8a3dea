from dataclasses import replace

from laff_core.corpus.records import Label
from laff_core.engine.model import Model
from laff_core.engine.recipes import train
from tests import corpora
from tests.trained import OFFLINE, document, hurry, micro_f1, model, predict, selected, verdict

TEST = corpora.examples("test")
DATA = corpora.training_set()


def updated(*added, base=None, **changes):
    data = replace(DATA, **{"train": [*DATA.train, *added], **changes})
    return train(data, OFFLINE, base=base or model())


def test_an_update_follows_corrections_that_go_against_all_it_learned(tmp_path):
    text = f"{corpora.sentence('honey')} {corpora.NOISE[0]} {corpora.sentence('railway')}"
    corrections = {0: verdict(rejected=["honey"]), 1: verdict("wine"), 2: verdict(complete=True)}
    example = document(text, labels=verdict("wine"), corrections=corrections)
    before = predict(example)

    updated(example).save(tmp_path)
    after = Model.load(tmp_path)
    first, second, third = predict(example, after).segments
    assert "honey" not in selected(first.predicted)
    assert "wine" in selected(second.predicted)
    assert third.noise
    assert micro_f1(after, TEST) > micro_f1(model(), TEST) - 0.05
    assert predict(example) == before, "the base model must not change"
    assert list(after.predict([*TEST, example]))[-1] == predict(example, after)


def test_an_update_learns_a_new_label_from_new_documents():
    def notice(place):
        text = f"The kilns and glazes of {place} need clay. {corpora.NOISE[1]}"
        return document(text, id=place, labels=verdict("pots", complete=True))

    added = [notice(place) for place in ("Tarn", "Kelby", "Wexby", "Garrow")]
    after = updated(*added, labels=[Label("pots", "pottery"), *corpora.LABELS])
    assert (after.train_size, after.label_counts["pots"]) == (model().train_size + 4, 4)
    best = predict(notice("Lowick"), after).labels[0]
    assert (best.id, best.selected) == ("pots", True)
    assert {neighbour.id for neighbour in best.evidence.neighbours} < {e.id for e in added}


def test_an_update_follows_corrections_of_a_documents_own_labels(tmp_path):
    example = next(e for e in DATA.train if e.labels.accepted == {"honey"})
    labels = verdict("cycling", rejected=["honey"], complete=True)
    edited = replace(example, labels=labels, edited=True)
    updated(train=[edited if e is example else e for e in DATA.train]).save(tmp_path)
    after = Model.load(tmp_path)
    assert selected(predict(example, after).labels) == {"cycling"}
    assert micro_f1(after, TEST) > micro_f1(model(), TEST) - 0.05


def test_a_new_label_with_no_known_wrong_use_is_not_suggested_everywhere():
    lines = ["The keeper lit the lamp on the rock.", "The keeper mended foghorns and lamps."]
    known = verdict("light")
    added = [
        document(f"{noise} {line}", id=line, labels=known, corrections={1: known})
        for noise, line in zip(corpora.NOISE, lines, strict=False)
    ]
    older = [replace(e, labels=replace(e.labels, later=known.accepted)) for e in DATA.train]
    after = updated(train=older + added, labels=[*corpora.LABELS, Label("light", "lighthouses")])
    assert "light" in selected(predict(added[0], after).segments[1].predicted)
    assert sum("light" in selected(p.labels) for p in after.predict(TEST)) <= 1


def test_a_partly_labelled_document_does_not_vote_against_its_unknown_labels():
    example = replace(TEST[0], labels=verdict(), corrections={0: verdict(rejected=["wine"])})
    after = updated(example)
    nearest = after.scorer.signals["neighbours"].nearest(after.scorer.encode([example]))
    assert example.id not in [after.scorer.documents.ids[row] for row in nearest.rows[0]]
    assert selected(predict(example, after).labels) == TEST[0].labels.accepted


def test_an_update_forgets_removed_documents_and_can_be_updated_again():
    gone = DATA.train[0]
    once = updated(train=DATA.train[1:])
    twice = updated(base=once)
    for version, remembered in ((once, False), (twice, True)):
        neighbours = predict(gone, version).labels[0].evidence.neighbours
        assert (neighbours[0].id == gone.id) == remembered
    assert twice.label_counts == model().label_counts


def test_an_update_with_nothing_new_changes_nothing():
    assert list(updated().predict(TEST)) == list(model().predict(TEST))


def test_small_changes_that_add_up_train_from_the_start_and_say_why(monkeypatch):
    base = updated(train=DATA.train[:130])
    assert not base.notes
    hurry(monkeypatch)
    brief = replace(OFFLINE, epochs=1, batch=64)
    after = train(replace(DATA, train=DATA.train[:105]), brief, base=base)
    assert any("quarter" in note for note in after.notes)
