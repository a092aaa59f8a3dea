import os
import threading
from dataclasses import replace
from itertools import combinations

import pytest

from laff_core import Project
from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.records import Document, Span
from laff_core.engine.results import Prediction, Segment, Suggestion
from laff_core.errors import InputError, NotFoundError
from laff_core.progress import ignore
from laff_core.services import wording
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.curation.review import ordering, regions
from laff_core.services.curation.review import service as review
from laff_core.services.curation.review.reasons import LabelAuditor
from laff_core.services.curation.review.service import REASONS, QueueStatus
from tests import corpora
from tests.conftest import copy, opened

CATCH = next(d for d in corpora.documents(seed=1) if d.labels == ("fishing", "cheese"))
RAILS = next(d for d in corpora.documents(seed=1) if d.labels == ("railway",))
SPICE = "A grant for saffron will pay for the crocus spice harvest in {} this year."
PLANTED = [
    replace(CATCH, id="lacks", labels=("cheese",)),
    replace(RAILS, id="spurious", labels=("railway", "honey")),
    *(
        Document(f"spice-{place}", "", SPICE.format(place), ("saffron",), split="train")
        for place in ("Tarn", "Kelby", "Wexby")
    ),
]


@pytest.fixture(scope="module")
def queued_workspace(trained_workspace, tmp_path_factory):
    """A model that was trained on the planted mistakes, and its queue."""
    project = Project.open(copy(trained_workspace, tmp_path_factory.mktemp("queued")))
    project.imports.add(PLANTED)
    project.models.activate(project.train(update=True).number)
    project.jobs.run("review", {}, ignore)
    project.close()
    return project.workspace


@pytest.fixture
def project(database, queued_workspace, workspace):
    yield from opened(database, queued_workspace, workspace)


def everything(project, **filters):
    return project.review.find(**filters, limit=5000).items


def test_planted_mistakes_are_found_though_the_model_trained_on_them(project):
    missing, wrong = (project.review.find([reason]).items[0] for reason in ("missing", "wrong"))
    assert (missing.document, missing.label) == ("lacks", "fishing")
    assert missing.explanation.startswith("The document lacks “fishing”")
    assert (wrong.document, wrong.label) == ("spurious", "honey")


def test_a_label_that_is_only_a_guess_is_not_named(project, monkeypatch):
    monkeypatch.setattr(ordering, "WORTH_NAMING", 1.1)
    [item] = project.review.find(["uncertain"], limit=1).items
    assert (item.label, "cannot tell which" in item.explanation) == (None, True)
    assert project.review.find(label="honey", limit=1).items[0].label == "honey"


def test_nothing_disagrees_where_no_document_has_its_labels(project):
    project.documents.trash(project.documents.ids())
    lines = [corpora.sentence("honey"), corpora.sentence("wine"), "Honey is sold by the jar."]
    project.imports.add([Document("report", "", " ".join(lines))])
    first = project.documents.get("report").example.spans[0]
    project.corrections.record(Edit("confirm", "report", first, ["honey"]))
    project.jobs.run("review", {}, ignore)
    assert "disagree" not in project.review.status().reasons


def test_a_label_is_doubted_less_the_better_a_segment_supports_it():
    def priorities(support):
        example = Example("d", "", "Bees.", [Span("text", 0, 5)], Verdict(frozenset({"honey"})))
        segment = Segment("text", 0, 5, False, [Suggestion("honey", "honey", support, True)], {})
        prediction = Prediction("d", "", "Bees.", [], [segment])
        found = LabelAuditor().flags(example, prediction, {"honey": 0.02})
        return [x.priority for x in found if x.reason == "wrong"]

    assert priorities(0.1) > priorities(0.7) > []
    assert priorities(0.97) == []


def test_the_queue_is_held_in_and_free_of_near_duplicates(project):
    items = everything(project)
    assert (
        len(items) == project.review.status().total == sum(project.review.find().by_reason.values())
    )
    assert not any(item.document.startswith(("dev", "test")) for item in items)
    sentences = [wording.words_of(item.text) for item in items[:60]]
    assert not any(wording.likeness(*pair) for pair in combinations(sentences, 2))
    [spice] = [x for x in everything(project, reasons=REASONS) if x.document.startswith("spice")]
    assert (spice.label, spice.repeats) == ("saffron", 3)


def test_a_correction_counts_as_progress_until_it_is_undone(project):
    before = project.review.find()
    first = before.items[0]
    project.corrections.record([Edit("noise", first.document, first.span)])
    after = project.review.find()
    assert first.key not in [item.key for item in after.items]
    assert (after.left, after.done) == (before.left - 1, 1)
    project.corrections.undo()
    assert project.review.find() == before


def test_ruling_on_a_documents_label_answers_the_question_about_it(project):
    project.corrections.record(
        [Edit("add", "lacks", None, ["fishing"]), Edit("reject", "spurious", None, ["honey"])]
    )
    left = everything(project, reasons=["missing", "wrong"])
    assert {item.document for item in left}.isdisjoint({"lacks", "spurious"})


def test_upholding_a_doubted_label_answers_the_question_until_it_is_undone(project):
    def asked():
        return "spurious" in {item.document for item in everything(project, reasons=["wrong"])}

    project.corrections.record([Edit("accept", "spurious", None, ["railway"])])
    assert asked()
    project.corrections.record([Edit("accept", "spurious", None, ["honey"])])
    assert (asked(), project.review.find(["wrong"]).done) == (False, 1)
    project.corrections.undo()
    assert asked()


def test_correcting_a_near_duplicate_takes_an_item_off(project):
    def spices():
        return [x for x in everything(project, label="saffron") if x.document.startswith("spice")]

    [item] = spices()
    twin = next(d.id for d in PLANTED if d.id.startswith("spice") and d.id != item.document)
    span = project.documents.get(twin).example.spans[0]
    project.corrections.record([Edit("confirm", twin, span, ["saffron"])])
    assert spices() == []


def test_filters_and_skipping(project):
    for reason in REASONS:
        page = project.review.find([reason], limit=5000)
        assert {item.reason for item in page.items} <= {reason}
        assert page.left == len(page.items) == page.by_reason[reason]
    keys = {item.key for item in project.review.find(limit=5).items}
    assert keys.isdisjoint(item.key for item in project.review.find(skip=keys).items)
    with pytest.raises(InputError, match="'odd' is not a reason"):
        project.review.find(["odd"])


def test_the_queue_follows_the_vocabulary_the_trash_and_amended_text(project):
    project.vocabulary.merge("fishing", "sea")
    item = project.review.find(["missing"], "sea").items[0]
    assert (item.document, item.label) == ("lacks", "sea")
    assert "“sea”" in item.explanation
    project.vocabulary.retire("saffron")
    project.documents.trash(["lacks"])
    project.imports.add([replace(PLANTED[1], title="", text="It has been withdrawn.")])
    items = everything(project)
    assert {item.document for item in items}.isdisjoint(d.id for d in PLANTED[:2])
    assert "saffron" not in {item.label for item in items}


def test_a_label_is_missing_only_with_a_segments_support():
    def reasons(support):
        example = Example("d", "", "Bees.", [Span("text", 0, 5)], Verdict(complete=True))
        segment = Segment("text", 0, 5, True, [Suggestion("honey", "honey", support, False)], {})
        prediction = Prediction("d", "", "Bees.", [], [segment])
        return [x.reason for x in LabelAuditor().flags(example, prediction, {"honey": 0.95})]

    assert (reasons(0.3), reasons(0.01)) == (["missing"], [])


def test_spot_checks_are_mixed_in_unless_the_queue_is_filtered(project):
    assert [x.reason == "random" for x in project.review.find(limit=4).items] == [False, True] * 2
    assert "random" not in {x.reason for x in project.review.find(label="honey").items}


def test_a_correction_brings_its_like_into_the_queue_for_that_label(trained_project):
    project = trained_project
    lines = [f"The zorblat {x}." for x in ("sank", "was sold at noon", "rusted away", "is here")]
    project.imports.add([Document(f"z{at}", "", line) for at, line in enumerate(lines)])
    project.jobs.run("review", {}, ignore)

    def asked():
        return [x.document for x in project.review.find(label="tax", limit=500).items]

    assert "z3" not in asked()
    spans = [Span("text", 0, len(line)) for line in lines]
    project.corrections.record([Edit("add", f"z{at}", spans[at], ["tax"]) for at in range(3)])
    assert "z3" in asked()
    # An answer about another label leaves the question open.
    project.corrections.record([Edit("reject", "z3", spans[3], ["wine"])])
    assert "z3" in asked()
    project.corrections.record([Edit("reject", "z3", spans[3], ["tax"])])
    assert "z3" not in asked()


def test_in_a_hurry_the_order_catches_up_in_the_background(project):
    for item in project.review.find(limit=ordering.USUAL_LAG).items:
        project.corrections.record([Edit("confirm", item.document, item.span, ["saffron"])])
    threads = set(threading.enumerate())
    lagging = project.review.find(hurry=True)
    for thread in set(threading.enumerate()) - threads:
        thread.join()
    assert lagging != project.review.find(hurry=True) == project.review.find()


def test_the_next_items_need_no_job_and_store_nothing(trained_project):
    project = trained_project
    items = project.review.upcoming(7)
    assert (len(items), project.review.status().built) == (7, False)
    project.jobs.run("review", {}, ignore)
    assert items == project.review.find(limit=7).items == project.review.upcoming(7)


def test_status_says_when_to_build(trained_project):
    project = trained_project
    assert project.review.status() == QueueStatus(built=False)
    assert project.review.find().items == []
    project.jobs.run("review", {}, ignore)
    assert not project.review.status().stale
    project.imports.paste("New hives have come.")
    stale = project.review.status()
    project.jobs.run("review", {}, ignore)
    assert stale.stale
    assert project.review.status().version != stale.version


def test_a_large_project_has_a_queue_before_the_job_ends(trained_project, monkeypatch):
    monkeypatch.setattr(review, "FIRST_LOOK", 40)
    seen = []
    review.run_job(
        trained_project.store, {}, lambda _: seen.append(trained_project.review.status())
    )
    assert (seen[0].built, seen[-1].built, seen[-1].stale) == (False, True, True)
    assert not trained_project.review.status().stale


def test_chosen_segments_keep_their_order_and_leave_once_corrected(corpus_project):
    project = corpus_project
    places = [
        (id, project.documents.get(id).example.spans[1]) for id in ("dev-2", "train-9", "train-1")
    ]
    project.corrections.record([Edit("noise", *places[1])])
    page = project.review.chosen([*places, ("purged", places[0][1])])
    assert [(item.document, item.span) for item in page.items] == [places[0], places[2]]
    assert (page.left, page.done) == (2, 1)


def test_the_latest_regions_are_kept(corpus_project, monkeypatch):
    monkeypatch.setattr(regions, "MOST_REGIONS", 2)
    service = corpus_project.review
    picks = [[("dev-2", Span("text", 0, end)), ("é/1", Span("title", 0, 4))] for end in (1, 2, 3)]
    oldest = service.save_region(picks[0])
    os.utime(corpus_project.store.folder / "regions" / f"{oldest}.json", (0, 0))
    keys = [service.save_region(places) for places in picks[1:]]
    assert [service.region(key) for key in keys] == picks[1:]
    for key in (oldest, "", f"../regions/{keys[0]}"):
        with pytest.raises(NotFoundError, match="Draw it again"):
            service.region(key)


def test_what_noise_displaced_is_known_unless_the_document_lost_it(corpus_project):
    project = corpus_project
    first, second = list(project.documents.get("inbox-1").example.spans)[1:3]
    project.corrections.record(
        [
            Edit("reject", "inbox-1", first, ["cheese"]),
            Edit("accept", "inbox-1", first, ["honey", "wine"]),
            Edit("confirm", "inbox-1", second, ["forest"]),
            *(Edit("noise", "inbox-1", span) for span in (first, second, second)),
            Edit("reject", "inbox-1", None, ["wine"]),
        ]
    )
    before = project.corrections.before_noise("inbox-1")
    assert (before[first].accepted, before[first].complete) == ({"honey"}, False)
    assert (before[second].accepted, before[second].complete) == ({"forest"}, True)
