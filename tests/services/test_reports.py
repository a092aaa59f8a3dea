from dataclasses import replace

import numpy as np
import pytest

from laff_core import Document
from laff_core.corpus.records import Label
from laff_core.errors import InputError
from laff_core.evaluation.report import DIAL
from laff_core.progress import ignore
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.map import layout as map_layout
from laff_core.services.map import service as maps
from laff_core.services.models.evaluate import score_split
from laff_core.services.state.edition import Edition
from laff_core.services.vocabulary.profiles import Hierarchy
from laff_core.store.labels import new_row
from tests import corpora


def report(project, split="test", corrected=False):
    project.jobs.run("report", {"model": 1, "split": split, "corrected": corrected}, ignore)
    return project.reports.get(1, split, corrected)


def test_every_strategy_and_the_dial_agree_with_the_evaluate_command(trained_project):
    made = report(trained_project)
    assert list(made.strategies) == list(trained_project.models.load().strategies)
    for strategy, figures in made.strategies.items():
        for rare in (0, 0.5, 1):
            direct = score_split(trained_project.store, "test", strategy=strategy, rare=rare)
            assert figures.dial[DIAL.index(rare)].items() <= direct.items()
        assert figures.scores == figures.dial[0]
        low, high = figures.intervals["P@3"]
        assert low < figures.scores["P@3"] < high


def test_dev_scores_are_those_of_the_part_that_only_checks(trained_project):
    made, model = report(trained_project, "dev"), trained_project.models.get()
    assert made.documents == model.checked < 60
    assert made.strategies[made.default_strategy].scores["P@5"] == model.scores["P@5"]


def test_corrections_count_only_when_asked_for_and_new_truth_needs_a_new_report(trained_project):
    project, document = trained_project, corpora.documents("test")[0]
    before = report(project)
    wrong = document.labels[0]
    project.corrections.record(
        [Edit("add", document.id, None, ["saffron"]), Edit("reject", document.id, None, [wrong])]
    )
    assert project.reports.get(1, "test") is before
    corrected = report(project, corrected=True)
    assert [x.document for x in corrected.mistakes("learned", "saffron")[0]] == [document.id]
    assert document.id in [x.document for x in corrected.mistakes("learned", wrong)[1]]
    assert corrected.tallies("learned")["saffron"].recall == 0
    project.imports.add([replace(document, labels=("wine",))])
    assert project.reports.get(1, "test") is None


def test_a_confirmed_inbox_document_changes_no_score_until_it_is_learned(trained_project):
    project, before = trained_project, report(trained_project, "dev")
    project.corrections.record([Edit("confirm", "inbox-1", labels=["wine"])])
    assert project.documents.get("inbox-1").split == "train"
    assert project.reports.get(1, "dev") is before
    direct = score_split(project.store, "dev", held_out_only=True)
    assert before.strategies[before.default_strategy].scores.items() <= direct.items()

    counts, documents = before.frequencies
    project.train(update=True)
    after = report(project, "dev").frequencies
    assert (after.counts["wine"], after.documents) == (counts["wine"] + 1, documents + 1)


def test_documents_that_the_model_trained_on_are_left_out(trained_project):
    trained_project.imports.add(corpora.documents("train", 4), split="test")
    made = report(trained_project)
    assert (made.documents, made.memorised) == (30, 4)
    with pytest.raises(InputError, match="held-out"):
        trained_project.reports.size("train")


def test_so_is_one_whose_near_duplicate_trained_from_the_inbox(trained_project):
    project, twin = trained_project, corpora.documents("test", 1)[0]
    project.imports.add([Document("copy", twin.title, f"{twin.text} Amended.")])
    project.corrections.record([Edit("confirm", "copy", labels=twin.labels)])
    model = project.train(update=True)
    assert project.documents.get("copy").split == "train"
    assert "leave out 1 held-back document" in " ".join(model.notes)
    project.jobs.run("report", {"model": model.number, "split": "test"})
    made = project.reports.get(model.number, "test")
    assert (made.documents, made.memorised) == (29, 1)
    assert twin.id not in made.answers("learned")


def test_a_hierarchy_with_several_parents_and_a_cycle_is_all_reachable():
    parents = {
        "a": (),
        "b": ("a", "gone"),
        "c": ("b", "a"),
        "leaf": ("x",),
        "x": ("y",),
        "y": ("x",),
    }
    rows = {id: new_row(Label(id, id, above), 0, "vocabulary", 1) for id, above in parents.items()}
    edition = Edition(rows, 1)
    hierarchy = Hierarchy(edition)
    assert hierarchy.roots == ["a", "y"]
    assert edition.below(hierarchy.roots) == set(parents)
    assert (hierarchy.children("a"), hierarchy.parents("b")) == (["b", "c"], ["a"])
    assert hierarchy.path("c") == ["a", "b", "c"]
    assert hierarchy.uses("a", {"a": 1, "c": 5}) == 6


def test_a_labels_company_and_evidence(trained_project):
    profiles = trained_project.label_profiles
    both = sum({"honey", "fishing"} <= set(d.labels) for d in corpora.documents())
    assert ("fishing", both) in profiles.companions("honey")
    quotes = profiles.evidence("cheese")
    assert len({quote.document for quote in quotes}) == 5
    cues = ("cheese", "dairies", "rennet", "cellars", "curds")
    assert all(any(cue in x.quote.text for cue in cues) for x in quotes)
    span = trained_project.documents.get("inbox-1").example.spans[1]
    trained_project.corrections.record([Edit("add", "inbox-1", span, ["saffron"])])
    [(document, _, quote)] = profiles.evidence("saffron")
    assert (document, quote.position, quote.origin) == ("inbox-1", 1, "checked")


def test_the_map_puts_labels_among_their_segments(trained_project, monkeypatch):
    monkeypatch.setattr(maps, "MOST_SEGMENTS", 300)
    assert trained_project.maps.get() is None
    trained_project.jobs.run("map", {}, ignore)
    drawn = trained_project.maps.get()
    assert drawn.segment_places.shape == (300, 2)
    hits = []
    for label, place in list(zip(drawn.labels, drawn.label_places, strict=True))[:8]:
        nearest = np.linalg.norm(drawn.segment_places - place, axis=1).argsort()[:5]
        hits += [label in drawn.segments[row].labels for row in nearest]
    assert np.mean(hits) > 0.8
    trashed = drawn.segments[0].document
    trained_project.documents.trash([trashed])
    visible = trained_project.maps.visible(drawn).tolist()
    assert visible == [point.document != trashed for point in drawn.segments]

    trained_project.documents.purge()
    trained_project.imports.add([Document(trashed, "", "Another text under that id.")])
    after = trained_project.maps.get()
    assert [bool(point.excerpt) for point in after.segments] == visible
    assert trained_project.maps.visible(after).tolist() == visible

    trained_project.inbox.share(["Ann", "Bo"], double=1)
    shown = trained_project.maps.visible(after)
    hidden = {x.document for x, seen in zip(after.segments, shown, strict=True) if not seen}
    assert hidden - {""} == {x.document for x in after.segments if "inbox" in x.document} != set()


@pytest.mark.parametrize(("segments", "labels"), [(1, 0), (1, 1), (5, 3)])
def test_a_few_points_are_laid_out_too(segments, labels):
    vectors = np.eye(8, dtype=np.float32)
    places = map_layout.layout(vectors[:segments], vectors[segments : segments + labels])
    assert places.shape == (segments + labels, 2)
    assert np.isfinite(places).all()
