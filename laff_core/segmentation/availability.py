"""What each segmenter is for, and whether it can run on this machine."""

from typing import NamedTuple

from laff_core.errors import InputError
from laff_core.segmentation import SEGMENTERS, deepsegment, segmenter_named
from laff_core.segmentation.side import installation
from laff_core.segmentation.tagger.record import Record

_NOT_LEARNED = "It learns from punctuated text when documents that need it are segmented again."


class SegmenterInfo(NamedTuple):
    """A segmenter, and whether it can run on this machine."""

    name: str
    purpose: str
    ready: bool
    # What it runs with, or what it lacks.
    note: str


def check_ready(name: str, language: str) -> None:
    """Raise an error that says what is missing, if this segmenter cannot run."""
    segmenter_named(name)
    if name == "blackstone":
        installation.python(name)
    elif name == "deepsegment":
        deepsegment.model_for(language)


def describe(language: str, learned: Record | None) -> list[SegmenterInfo]:
    found = []
    for name, segmenter in SEGMENTERS.items():
        try:
            check_ready(name, language)
            ready, note = True, _note(name, language, learned)
        except InputError as error:
            ready, note = False, str(error)
        found.append(SegmenterInfo(name, segmenter.purpose, ready, note))
    return found


def account_of(learned: Record) -> str:
    source = learned.corpus or "the project's text"
    return (
        f"It has learned from {learned.words:,} words of {source}. "
        f"Its boundary F1 on the part held out is {learned.score:.1f}."
    )


def _note(name: str, language: str, learned: Record | None) -> str:
    if name == "unpunctuated":
        return account_of(learned) if learned else _NOT_LEARNED
    if name == "deepsegment":
        return f"It uses the model in {deepsegment.model_for(language)}."
    if name == "blackstone":
        model = installation.blackstone_model()
        return f"It uses the model in {model}." if model else "It uses its rules, without a model."
    return ""
