import textwrap

import numpy as np
import pytest

from benchmarks import boundaries
from laff_core.segmentation import Context, segment
from laff_core.segmentation.tagger import counts, model
from laff_core.segmentation.tagger.model import Tagger
from laff_core.segmentation.training_data import gather
from laff_core.segmentation.unpunctuated import lacks_punctuation
from laff_core.segmentation.words import words_and_cuts
from tests import corpora
from tests.segmentation.texts import SPOKEN, TRANSCRIPT, pieces


@pytest.mark.parametrize("segmenter", ["auto", "unpunctuated"])
@pytest.mark.parametrize("typed", [str, str.upper, lambda text: textwrap.fill(text, 70)])
def test_it_finds_sentences_that_it_has_not_seen(tagger, segmenter, typed):
    found = pieces(typed(TRANSCRIPT), segmenter, tagger=lambda: tagger)
    assert [" ".join(piece.lower().split()) for piece in found] == SPOKEN


def test_it_never_cuts_between_the_parts_of_a_word(tagger):
    joined = f"{SPOKEN[0]}-{SPOKEN[1]} ({SPOKEN[2]})"
    found = pieces(joined, "unpunctuated", tagger=lambda: tagger)
    assert " ".join(found) == joined
    assert found[-1] == f"({SPOKEN[2]})"


def test_chinese_may_be_cut_at_any_character():
    assert words_and_cuts("蜂蜜 p53-null") == (["蜂", "蜜", "p53", "null"], [0, 1, 3, None])


def test_punctuated_text_never_asks_for_the_tagger():
    text = corpora.documents()[0].text
    for segmenter in ("auto", "unpunctuated"):
        assert pieces(text, segmenter, tagger=pytest.fail) == pieces(text, "prose")


def test_nor_does_an_overlong_title():
    assert len(segment(TRANSCRIPT * 3, "", context=Context(tagger=pytest.fail))) > 1


@pytest.mark.parametrize("dash", ["--", "\u2014"])
def test_a_contents_note_is_cut_at_its_dashes_without_a_tagger(dash):
    entries = [f"Über Bienen und ihr Wachs im Jahr {year} {dash}" for year in range(1990, 2000)]
    assert pieces(" ".join(entries), tagger=pytest.fail) == entries


def test_the_dashes_of_speech_are_left_to_the_tagger():
    assert len(pieces("so we -- we kept the honey bees " * 13)) == 3


def test_without_a_tagger_it_cuts_even_runs():
    assert [len(piece.split()) for piece in pieces("honey bees " * 47)] == [32, 31, 31]


@pytest.mark.parametrize(
    ("text", "lacks"),
    [
        (TRANSCRIPT, True),
        (f"{TRANSCRIPT} 3.5 e.g. it's over", True),
        (f"{TRANSCRIPT} {TRANSCRIPT}.", True),
        ("蜜蜂采集花蜜" * 60, True),
        ("蜜蜂采集花蜜。" * 60, False),
        ("honey bees and their hives", False),
        ("It is so, and so; or so. " * 5 + "a long row of the table goes on\n" * 900, False),
        ("keepers report hives, losses; " * 30, False),
        ("honey bees\nwax combs\n" * 40, False),
        ("0409 00 12 honey 15 " * 40, False),
        ("wild honey\tfrom the north\tin jars\n" * 20, False),
    ],
    ids=range(11),
)
def test_which_text_lacks_punctuation(text, lacks):
    assert lacks_punctuation(text) == lacks


def test_lessons_are_whole_sentences():
    text = "Bees\n\nThe hive is full. Is it well-kept, too?\n\n0409 12\n0410 13"
    sentences = [["the", "hive", "is", "full"], ["is", "it", "well", "kept", "too"]]
    assert gather([text, TRANSCRIPT], "en") == [sentences]


def test_counts_for_training_are_those_that_the_other_folds_would_give():
    random = np.random.default_rng(0)
    words, starts = random.integers(1, 6, 400, np.int32), random.random(400) < 0.2
    # Each half opens alike, so runs that cross the join are the same with or without the other.
    words[200:203], starts[200:204] = words[:3], starts[:4]
    _, trained_on = counts.count(words, starts, np.repeat(np.int32([0, 1]), 200))
    tables, _ = counts.count(words[200:], starts[200:], np.zeros(200, np.int32))
    assert trained_on[3:200].any()
    assert (counts.features(tables, words[:200])[3:] == trained_on[3:200]).all()


def test_a_long_text_is_read_in_windows_to_the_same_effect(tagger, monkeypatch):
    whole = tagger.cuts(TRANSCRIPT)
    monkeypatch.setattr(model, "_WINDOW", 37)
    assert tagger.cuts(TRANSCRIPT) == whole


def test_it_is_saved_whole_and_a_damaged_file_counts_as_missing(tagger, tmp_path):
    tagger.save(file := tmp_path / "tagger.safetensors")
    loaded, words = Tagger.load(file), TRANSCRIPT.split()
    assert (loaded.emissions(words) == tagger.emissions(words)).all()
    assert (loaded.record, list(tmp_path.iterdir())) == (tagger.record, [file])
    file.write_bytes(file.read_bytes()[:-9])
    assert Tagger.load(file) is None


def test_the_benchmark(tmp_path, capsys):
    texts = str(corpora.write_folder(tmp_path) / "test.jsonl.gz")
    boundaries.main([texts])
    assert "| `auto` | 100.0 |" in capsys.readouterr().out
    boundaries.main([texts, "--strip", "--segmenters", "prose"])
    assert "| `prose` | 0.0 | 30 |" in capsys.readouterr().out
