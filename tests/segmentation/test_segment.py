import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.errors import InputError
from laff_core.segmentation import Context, segment
from laff_core.segmentation.auto import looks_legal
from laff_core.segmentation.stretches import LONGEST
from tests.segmentation.texts import assert_sound, pieces

PIECES = [
    *(
        "word",
        "Word",
        "The",
        "No.",
        "U.S.",
        "v.",
        "e.g.",
        "12",
        "1.",
        "(a)",
        "-",
        "§",
        "蜂蜜",
        "🐝",
    ),
    *(
        ".",
        " .",
        "!",
        "?",
        "…",
        "。",
        "」",
        "»",
        "“",
        "।",
        '"',
        ")",
        "(",
        ",",
        ";",
        ":",
        "x" * 70,
        "so on " * 90,
    ),
    *(" ", " ", " ", "\n", "\n\n", "\r\n", "\r", "\xa0", "\t", "\u2028", "\x0c", "\x1f", "\u200b"),
]
texts = st.text(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


@pytest.mark.parametrize(
    ("segmenter", "language"),
    [("auto", "en"), ("legal", "en"), ("unpunctuated", "en"), ("auto", "de"), ("prose", "el")],
)
@settings(max_examples=100, derandomize=True, deadline=None)
@given(title=texts, text=texts)
def test_segments_are_ordered_trimmed_bounded_and_cover_the_text(segmenter, language, title, text):
    assert_sound(title, text, segment(title, text, segmenter, Context(language)))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(text=texts)
def test_the_same_holds_with_a_tagger(tagger, text):
    assert_sound("", text, segment("", text, "unpunctuated", Context(tagger=lambda: tagger)))


@pytest.mark.parametrize(
    ("segmenter", "sentences"),
    [
        (
            "prose",
            ["Dr. Lee fed E. coli to mice, e.g. Strain B.", "It took 5 ms.", "Why?", "Sugar."],
        ),
        (
            "prose",
            ["See Fig. 2 and Lee et al. (1999).", "They lacked vitamin D.", "The rest grew."],
        ),
        ("prose", ["Cells died .", "p53 rose ( see Fig. 2 ) .", "mRNA fell .", "in vivo too ."]),
        ("prose", ["Levels fell.", "mRNA rose.", "p53 did not."]),
        ("prose", ['She said "stop."', "He did."]),
        ("legal", ["See Roe v. Doe, 12 F. Supp. 2d 34 (S.D. Cal. 1999).", "We affirm."]),
        (
            "legal",
            ["1. It is in OJ L 24, 2.9.2000, p. 14.", "Art. 5 applies.", "No.\xa07 does not."],
        ),
    ],
)
@pytest.mark.parametrize("gap", [" ", "\xa0", "  ", "\r\n\r\n"])
def test_sentences(segmenter, sentences, gap):
    assert pieces(gap.join(sentences), segmenter) == sentences


def test_sentences_without_spaces_between_them():
    assert pieces("蜂蜜很甜。他说「好。」蜜蜂呢？") == ["蜂蜜很甜。", "他说「好。」", "蜜蜂呢？"]


def test_a_title_is_one_segment():
    assert segment(" Honey. A survey ", "") == [("title", 1, 16)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("width", [40, 60, 80])
def test_hard_wrapped_lines_are_rejoined(newline, width):
    sentences = [
        "The keepers of the northern valley met the Board of Trade in Bergen to ask for new hives.",
        "They had lost most of their colonies during a winter that lasted well into the spring.",
        "The Board promised an answer before the heather came into flower on the higher slopes.",
    ]
    text = newline.join(["Report", "", *textwrap.wrap(" ".join(sentences), width)])
    assert [" ".join(piece.split()) for piece in pieces(text)] == ["Report", *sentences]


def test_table_rows_are_grouped_and_sentences_are_not():
    rows = "\n".join(f"0409 {row:02} 12,5" for row in range(30))
    text = (
        f"Prices are fixed below.\n{rows}\nThis rule applies in every port from the first of May."
    )
    assert pieces(text) == ["Prices are fixed below.", rows, text.rpartition("\n")[2]]


def test_a_short_list_stays_with_its_opening_and_a_number_with_its_paragraph():
    listing = "Keepers shall report:\n(a) hives;\n(b) losses."
    assert pieces(f"{listing}\n(2)\nThe fee is waived.") == [listing, "(2)\nThe fee is waived."]


def test_footnotes_are_grouped_and_their_dates_stay_whole():
    notes = "(1) OJ L 7, 25. 3. 1982, p. 4.\n(2) OJ L 9, 2. 11. 1990, p. 23."
    assert pieces(f"It ends here.\n{notes}") == ["It ends here.", notes]


def test_endless_runs_are_cut_between_words():
    found = pieces("honey bees " * 2000, "prose")
    assert {word for piece in found for word in piece.split()} == {"honey", "bees"}
    assert all(LONGEST // 5 < len(piece) <= LONGEST for piece in found)


def test_auto_tells_law_from_prose():
    assert looks_legal("Having regard to Article 4, the Court hereby dismisses the appeal.")
    assert not looks_legal("The tennis Court was closed. Bees had settled in the net.")


def test_an_unknown_segmenter_is_named_with_the_choices():
    with pytest.raises(InputError, match=r"'verse'.*auto, prose, legal"):
        segment("", "Text.", "verse")
