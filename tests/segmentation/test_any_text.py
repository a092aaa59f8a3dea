"""No text makes a segmenter fail, and a failure that nobody foresaw costs only its document."""

import json
import random
from itertools import product

import pytest

from laff_core.corpus.records import Document
from laff_core.errors import CancelledError, InputError
from laff_core.segmentation import SEGMENTERS, Context, segment
from laff_core.segmentation.blocks import PLAIN_STOPS
from laff_core.segmentation.document_segmenter import DocumentSegmenter
from tests.segmentation.texts import TRANSCRIPT, assert_sound, pieces

# Those with rules of LAFF's or of sentencex's, and one with neither.
LANGUAGES = """en de fi fr el lb gsw nds am ar bg bn ca da es gu hi hy it ja kk kn ml mr my nl pa pl
pt ru sk ta te uk zh xx"""
MARKS = [
    *".....!?…;:,\u037e",
    *PLAIN_STOPS,
    *"\"'“”‘’«»„‚‹›()[]」（）¿¡-–•§%/",
    "(.)",
    "...",
    ". .",
]
WORDS = [
    "a",
    "A",
    "I",
    "iv",
    "Dr",
    "No",
    "e.g",
    "z.B",
    "U.S",
    "al",
    "etc",
    "Art",
    "3",
    "12",
    "1999",
    "The",
    "Die",
    "word",
    "mRNA",
    "ß",
    "İ",
    "ǅ",
    "²",
    "٣",
    "ა",
    "蜂",
    "é",
    "🐝",
]
ODD = ["\0", "\ud83d", "\u0301", "\u200b", "\ufeff", "x" * 40, "so on " * 60]
GAPS = [*[""] * 6, *[" "] * 12, "\n", "\n\n", "\r\n", "\t", "\xa0", "\u2028", "\x1f", " " * 35]
CURSED = "Bees hum. A curse."


def punctuation_heavy(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        kinds = rng.choices([MARKS, ["."], WORDS, ODD], [8, 4, 8, 1], k=rng.choice([4, 12, 80]))
        yield "".join(rng.choice(kind) + rng.choice(GAPS) for kind in kinds)


@pytest.mark.parametrize("segmenter", ["auto", "prose", "legal", "unpunctuated", "lines"])
def test_segments_cover_punctuation_heavy_text_in_every_language(segmenter):
    longest = {"longest": 10**6} if segmenter == "lines" else {}
    for language in LANGUAGES.split():
        for text in punctuation_heavy(segmenter + language, 400 if language == "en" else 30):
            spans = segment(text[:9], text, segmenter, Context(language))
            assert_sound(text[:9], text, spans, **longest)


@pytest.mark.parametrize("language", ["en", "de"])
def test_segments_cover_every_short_run_of_marks(language):
    for run in product('. ()"\na', repeat=4):
        text = f"It was late. {''.join(run)} Sheep were bleating."
        assert_sound("", text, segment("", text, "prose", Context(language)))


def test_a_tagger_covers_punctuation_heavy_text(tagger):
    for text in punctuation_heavy(0, 30):
        assert_sound("", text, segment("", text, "unpunctuated", Context(tagger=lambda: tagger)))


def test_a_full_stop_with_no_word_before_it():
    late, sheep = "It was late.", "Sheep were bleating."
    assert pieces(f"{late} (.) {sheep}") == [late, f"(.) {sheep}"]
    spaced = "It was late" + " " * 40 + "."
    assert pieces(f"{spaced} {sheep}") == [spaced, sheep]


def test_each_line_is_one_segment():
    lines = ["One. Two", "and three", "long " * 400 + "line", "-"]
    assert pieces(" {}\r\n{} \n\t\n{}\r{}\n".format(*lines), "lines") == lines


@pytest.fixture
def buggy(monkeypatch):
    """`auto` and `prose` have a bug that one word sets off."""
    for name in ("auto", "prose"):
        sound = SEGMENTERS[name]

        def split(text, context, sound=sound):
            return [][0] if "curse" in text else sound.split(text, context)

        monkeypatch.setitem(SEGMENTERS, name, sound._replace(split=split))


@pytest.fixture
def file(tmp_path):
    texts = {"a": "Bees hum. They do.", "b": CURSED, "c": "Wax melts."}
    path = tmp_path / "three.jsonl"
    path.write_text("\n".join(json.dumps({"id": x, "text": y}) for x, y in texts.items()))
    return path


def test_an_import_names_the_document_and_can_go_on_without_it(project, file, buggy):
    named = r"three.jsonl, line 2: the auto segmenter failed on the document 'b' \(IndexError"
    with pytest.raises(InputError, match=f"{named}.*--skip-rejected"):
        project.imports.run(file)
    assert project.documents.counts()["inbox"] == 0
    assert len(project.imports.preview(file).report.rejected) == 1
    report = project.imports.run(file, skip_rejected=True)
    assert (report.ids, len(report.rejected)) == (["a", "c"], 1)


def test_resegmenting_names_the_document_and_leaves_its_segments(project, file, buggy):
    project.configure(segmenter="lines")
    project.imports.run(file)
    project.configure(segmenter="prose")
    result = project.jobs.run("resegment").result
    assert (result["changed"], result["segments"]) == (1, 4)
    assert "'b'" in result["warning"]


def test_a_stream_names_the_document_and_can_go_on_without_it(buggy):
    documents = [Document("b", "", CURSED), Document("c", "", "Wax melts.")]
    segmenter, skipped = DocumentSegmenter("auto", "en"), []
    with pytest.raises(InputError, match="document 'b'"):
        list(segmenter.examples(documents))
    assert [x.id for x in segmenter.examples(documents, skipped.append)] == ["c"]
    assert "document 'b'" in skipped[0]


@pytest.mark.parametrize("error", [CancelledError, OSError])
def test_a_failure_to_learn_is_not_blamed_on_the_document(error):
    def source():
        raise error

    with pytest.raises(error):
        DocumentSegmenter("auto", "en", source).example(Document("a", "", TRANSCRIPT))
