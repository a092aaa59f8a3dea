"""Which language of a multilingual vocabulary gives the names, and which give translations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from laff_core.corpus.languages import base_language
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Layout, Note, Translation, join_definition
from laff_core.corpus.translations import united

_LISTED = 30

# A language tag, which may be empty, and a text.
Text = tuple[str, str]


def choose(source: Source, layout: Layout, names: Mapping[str, int]) -> tuple[Layout, list[Entry]]:
    """The layout with its language, and any note. `names` counts the names in each language."""
    layout = replace(layout, languages=tuple(sorted(names)))
    if not names:
        return layout, []
    asked, usual = source.options.language, source.options.usual_language
    listed = ", ".join(layout.languages[:_LISTED]) + (", ..." if len(names) > _LISTED else "")
    language = _closest(asked or usual or "en", names)
    if asked and not language:
        message = f"it has no names in {asked!r}, only in: {listed}. Choose one (--language)."
        raise source.question(message, layout)
    expected = language is not None and bool(asked or usual)
    language = language or _closest("en", names) or max(layout.languages, key=names.__getitem__)
    notes = []
    if not expected and (len(names) > 1 or usual):
        others = f" The file has: {listed}. Choose with --language." if len(names) > 1 else ""
        lacking = f", since there are none in {usual!r}" if usual else ""
        notes.append(source.entry(Note(f"Names were read in {language!r}{lacking}.{others}", True)))
    return replace(layout, language=language), notes


def ranked(language: str | None, tags: Sequence[str]) -> list[str]:
    """The tags that stand for a language, best first. The empty one is text without a tag."""
    if language is None:
        return [""]
    kin = sorted(
        tag for tag in tags if tag != language and base_language(tag) == base_language(language)
    )
    return [language, *kin, ""]


def translations(
    names: Iterable[Text],
    synonyms: Iterable[Text],
    definitions: Iterable[Text],
    collections: Iterable[Text],
) -> tuple[Translation, ...]:
    """The texts that have a tag, by language. Beside a name in en, one in en-GB is a synonym."""
    parts = [Translation(tag, text) for tag, text in sorted(names, key=lambda x: x[0])]
    parts += (Translation(tag, synonyms=(text,)) for tag, text in synonyms)
    parts += (Translation(tag, definition=join_definition(text)) for tag, text in definitions)
    parts += (Translation(tag, collections=(text,)) for tag, text in collections)
    return united(x._replace(language=base_language(x.language)) for x in parts if x.language)


def borrowed_note(count: int, language: str | None) -> Note:
    return Note(
        f"{count:,} of the labels had no name in {language!r}, and took one in another language.",
        of_language=True,
    )


def _closest(language: str, names: Mapping[str, int]) -> str | None:
    language = language.lower().replace("_", "-")
    kin = sorted(tag for tag in names if base_language(tag) == base_language(language))
    return language if language in names else max(kin, key=names.__getitem__, default=None)
