from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.corpus.records import Document, Span
from laff_core.progress import ignore
from laff_core.services import wording
from laff_core.services.curation.similar import segment_index
from laff_core.services.curation.similar import service as similar
from tests import corpora


def add(project, id, text, split="train"):
    labels = None if split == "inbox" else ()
    project.imports.add([Document(id, "", text, labels, split=split)])
    return Span("text", 0, len(text))


def place_of(project, id, text):
    example = project.documents.get(id).example
    return next(span for span in example.spans if text in example.quote(span))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.text("abcdefgh", min_size=3, max_size=8), min_size=20, max_size=40, unique=True))
def test_sketches_find_a_sentence_with_one_word_changed(words):
    one, other = tuple(words), ("changed", *words[1:])
    among = wording.sketches_of([*map(wording.words_of, corpora.NOISE), other])
    assert wording.candidates(wording.sketches_of([one]), among, 1) == [[len(corpora.NOISE)]]
    assert wording.likeness(one, other) >= 0.95


def test_figures_matter_only_where_there_is_little_else():
    key = lambda text: wording.wording_key(wording.words_of(text))  # noqa: E731
    assert key("Done on 3.5.1990.") == key("done on 12") != key("Done by 12")
    assert key("Article 4") != key("Article 5")
    assert key("It binds p53 well.") != key("It binds p21 well.")


def test_neighbours_are_on_the_same_subject_nearest_first(trained_project):
    span = add(trained_project, "new", "Beekeepers moved their hives to get more honey.", "inbox")
    found = trained_project.similar.neighbours("new", span, 8)
    assert len(found) == 8
    assert [x.similarity for x in found] == sorted((x.similarity for x in found), reverse=True)
    for neighbour in found:
        assert any(word in neighbour.text for word in ("honey", "hives", "beekeepers"))
        example = trained_project.documents.get(neighbour.document).example
        assert example.quote(example.spans[neighbour.position]) == neighbour.text
        assert neighbour.document != "new"


def test_boilerplate_is_counted_and_fills_only_half_the_list(trained_project):
    line = corpora.NOISE[5]
    found = trained_project.similar.neighbours(
        "train-1", place_of(trained_project, "train-1", line)
    )
    documents = [*corpora.corpus(), *corpora.documents("inbox")]
    assert [x.text == line for x in found] == [True] * 5 + [False] * 5
    assert found[0].repeats == sum(line in document.text for document in documents)


def test_a_large_project_is_indexed_by_a_job_and_stays_current(trained_project, monkeypatch):
    project = trained_project
    span = place_of(project, "train-1", "A grant for railway")
    exact = project.similar.neighbours("train-1", span, 6)
    monkeypatch.setattr(similar, "ON_THE_SPOT", 5)
    for name, value in {"EXACT_UP_TO": 300, "_BATCH": 100, "CLUSTERS": 8}.items():
        monkeypatch.setattr(segment_index, name, value)
    assert project.similar.unindexed() == 256
    assert project.similar.neighbours("train-1", span) == []

    project.jobs.run("similar", {}, ignore)
    assert project.similar.unindexed() == 0
    assert project.similar.neighbours("train-1", span, 6) == exact

    project.documents.trash([exact[0].document])
    amended = next(d for d in corpora.corpus() if d.id == exact[1].document)
    project.imports.add([replace(amended, text=amended.text.replace(exact[1].text, "Gone."))])
    add(project, "copy", project.documents.get("train-1").example.quote(span), "inbox")
    found = project.similar.neighbours("train-1", span, 6)
    assert (found[0].document, found[0].similarity, found[0].repeats) == ("copy", 1, 2)
    assert {x.text for x in found}.isdisjoint({exact[0].text, exact[1].text})
