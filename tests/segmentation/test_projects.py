"""When a project learns its tagger. Learning itself is real once, and then only counted."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from laff_core import Edit, Project
from laff_core.cli.main import main
from laff_core.corpus.records import Document, Span
from laff_core.errors import CancelledError, InputError
from laff_core.segmentation.tagger import learning
from laff_core.segmentation.training_data import count_words
from tests import corpora
from tests.segmentation.texts import SPOKEN, TRANSCRIPT, quotes

TALK = Document("talk", "", TRANSCRIPT)


@pytest.fixture
def trainings(tagger, monkeypatch):
    """The number of words in each training, which gives the shared tagger at once."""
    sizes = []

    def learn(passages, language, listener):
        sizes.append(count_words(passages))
        return replace(tagger, record=replace(tagger.record, language=language, words=sizes[-1]))

    monkeypatch.setattr(learning, "learn", learn)
    return sizes


@pytest.fixture
def laff(workspace, bare_machine, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LAFF_WORKSPACE", str(workspace))
    monkeypatch.setenv("LAFF_PROJECT", "default")
    monkeypatch.chdir(tmp_path)
    corpora.write_documents(tmp_path / "written.jsonl", corpora.documents())
    corpora.write_documents(tmp_path / "talk.jsonl", [TALK])

    def run(line, status=0):
        """The segments of the one document that is printed, and the messages."""
        monkeypatch.setattr(sys, "argv", ["laff", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        rows = [json.loads(row) for row in out.splitlines()]
        if rows and "segments" in rows[0]:
            spans = (Span(x["field"], x["start"], x["end"]) for x in rows[0]["segments"])
            return quotes(rows[0]["text"], spans), err
        return rows, err

    return run


def spoken(project, **options):
    return quotes(TRANSCRIPT, project.segmenting.segmenter(**options).segment(TALK))


def stored(project):
    return quotes(TRANSCRIPT, project.documents.get("talk").example.spans)


@pytest.mark.parametrize("segmenter", ["auto", "unpunctuated"])
def test_an_import_never_learns_and_says_how_to_get_sentences(project, trainings, segmenter):
    project.configure(segmenter=segmenter)
    [note] = project.imports.add([TALK, *corpora.documents()]).notes
    assert note.startswith("1 document has no punctuation") and "`laff resegment`" in note
    assert {len(piece.split()) for piece in stored(project)} <= set(range(25, 36))
    pasted = []
    project.imports.paste(TRANSCRIPT, warn=pasted.append)
    assert (pasted, trainings) == ([note], [])


def test_a_tagger_changes_stored_segments_only_when_asked(project, trainings):
    project.imports.add([TALK, *corpora.documents()])
    runs, corrected = stored(project), project.documents.get("talk").example.spans[0]
    project.corrections.record([Edit("noise", "talk", corrected)])
    project.jobs.run("segmenter")
    assert not project.imports.add([replace(TALK, id="later")]).notes
    assert quotes(TRANSCRIPT, project.documents.get("later").example.spans) == SPOKEN
    assert stored(project) == runs

    project.jobs.run("resegment")
    example = project.documents.get("talk").example
    assert [example.spans[at] for at in example.corrections] == [corrected]
    assert (stored(project)[-1], len(trainings)) == (SPOKEN[-1], 1)


def test_segmenting_again_learns_from_the_projects_text(project, tmp_path, monkeypatch):
    heard = []
    project.imports.add([TALK, *corpora.documents()])
    assert project.jobs.run("resegment", {}, heard.append).result["changed"] == 1
    assert stored(project) == SPOKEN
    assert learning.STAGE in {progress.stage for progress in heard}

    project.close()
    monkeypatch.setattr(learning, "learn", pytest.fail)
    moved = Project.open(shutil.move(project.workspace, tmp_path / "moved"))
    assert spoken(moved) == SPOKEN
    moved.close()


def test_with_nothing_to_learn_from_auto_says_so_and_unpunctuated_refuses(project):
    project.imports.add([TALK])
    assert "under 5,000 words of punctuated text" in project.jobs.run("resegment").result["warning"]
    assert not project.segmenting.must_learn(TRANSCRIPT)

    project.configure(segmenter="unpunctuated")
    with pytest.raises(InputError, match="under 5,000 words of punctuated text"):
        project.jobs.run("resegment")


@pytest.mark.parametrize("segmenter", ["auto", "unpunctuated"])
def test_predicting_never_learns_and_segments_as_an_import_does(
    trained_project, trainings, laff, segmenter
):
    project, command = trained_project, "predict talk.jsonl"
    project.configure(segmenter=segmenter)
    assert not project.segmenting.must_learn(corpora.documents()[0].text)
    assert project.segmenting.must_learn(TRANSCRIPT)
    project.imports.add([TALK])
    runs, warning = laff(command)
    assert runs == quotes(TRANSCRIPT, project.predict(TRANSCRIPT).segments) == stored(project)
    assert runs != SPOKEN and "`laff segmenters learn`" in warning and not trainings

    laff("segmenters learn")
    assert laff(command) == (SPOKEN, "")
    assert quotes(TRANSCRIPT, project.predict(TRANSCRIPT).segments) == SPOKEN
    assert project.jobs.run("segmenter").result["words"] == trainings[0]
    assert (len(trainings), project.segmenting.must_learn(TRANSCRIPT)) == (1, False)


def test_of_several_at_once_only_one_learns(corpus_project, trainings):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(spoken, [corpus_project] * 3)) == [SPOKEN] * 3
    assert len(trainings) == 1


def test_a_cancelled_training_leaves_nothing(corpus_project):
    def cancel(progress):
        if progress.stage == learning.STAGE:
            raise CancelledError

    with pytest.raises(CancelledError):
        spoken(corpus_project, listener=cancel)
    assert corpus_project.segmenting.must_learn(TRANSCRIPT)


def test_it_learns_again_after_much_growth_damage_or_a_change_of_language(project, trainings):
    for count, expected in ((110, 1), (200, 1), (400, 2)):
        project.imports.add(corpora.documents(count=count))
        assert (spoken(project), len(trainings)) == (SPOKEN, expected)
    (project.store.folder / "unpunctuated.safetensors").write_bytes(b"damaged")
    assert (spoken(project), len(trainings)) == (SPOKEN, 3)
    project.configure(language="de")
    assert (spoken(project), len(trainings)) == (SPOKEN, 4)


def test_the_projects_language_reaches_imports_and_the_command(project, laff, tmp_path):
    text = "Am 3. Oktober kam der 2. Schwarm."
    project.configure(language="de")
    assert len(project.documents.get(project.imports.paste(text)).example.spans) == 1
    (tmp_path / "note.txt").write_text(text)
    assert laff("segment note.txt")[0] == [text]
    assert len(laff("segment note.txt --language en")[0]) == 3


def test_the_command_without_a_project(laff, workspace, trainings):
    assert "runs of about 30 words" in laff("segment talk.jsonl")[1]
    assert "laff segmenters learn" in laff("segment talk.jsonl --segmenter unpunctuated", 2)[1]
    assert "at least 5,000" in laff("segment talk.jsonl --learn-from talk.jsonl", 2)[1]
    for _ in range(2):
        assert laff("segment talk.jsonl --learn-from written.jsonl")[0] == SPOKEN
    assert (len(trainings), workspace.exists()) == (1, False)


def test_a_named_corpus_is_not_imported_and_its_tagger_stays(laff, workspace, trainings):
    assert "words of written.jsonl" in laff("segmenters --project talks learn written.jsonl")[1]
    project = Project.open(workspace, "talks")
    assert not any(project.documents.counts().values())
    project.imports.add([TALK, *corpora.documents(count=500)])
    assert (stored(project), len(trainings)) == (SPOKEN, 1)
    project.close()
    listed = {row["name"]: row for row in laff("segmenters --project talks")[0]}
    assert "written.jsonl" in listed["unpunctuated"]["note"]
    assert [name for name in listed if not listed[name]["ready"]] == ["blackstone", "deepsegment"]
