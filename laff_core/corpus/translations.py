"""A label's wording in its several languages."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from laff_core.corpus.languages import UNDETERMINED, detect_language
from laff_core.corpus.records import Label, Translation, join_definition

_NAMES_TO_DETECT = 200


def own_wording(label: Label) -> Translation:
    """The label's own name, synonyms, definition and collections."""
    return Translation(*(getattr(label, name) for name in Translation._fields))


def wordings(label: Label) -> tuple[Translation, ...]:
    """Its wording in each stated language."""
    return (own_wording(label), *label.translations) if label.language else label.translations


def translation(label: Label, language: str | None) -> Translation | None:
    return next((x for x in label.translations if x.language == language), None)


def all_names(label: Label) -> Iterator[str]:
    """Its names and synonyms in every language."""
    yield from (label.name, *label.synonyms)
    yield from (name for x in label.translations for name in (x.name, *x.synonyms) if name)


def names_for(label: Label, language: str) -> tuple[str, ...]:
    """What a text in this language may call the label: the preferred name, and then the others.

    Its own names come too, since many are the same in any language.
    """
    own = (label.name, *label.synonyms)
    if not label.translations or label.language == language:
        return own
    other = translation(label, language) or translation(label, UNDETERMINED)
    if other is None:
        return own
    return (other.name, *other.synonyms, *own) if other.name else (*own, *other.synonyms)


def in_language(label: Label, language: str | None, unstated: str = UNDETERMINED) -> Label:
    """The label with this language's wording as its own, if it has a name in it.

    What was its own becomes a translation, into `unstated` if it does not say its language.
    """
    other = translation(label, language)
    if other is None or not other.name:
        return label
    former = own_wording(label)._replace(language=label.language or unstated)
    return replace(
        label,
        language=other.language,
        name=other.name,
        synonyms=other.synonyms,
        definition=other.definition or label.definition,
        collections=other.collections or label.collections,
        translations=united([former, *(x for x in label.translations if x is not other)]),
    )


def shown_in(label: Label, language: str | None) -> Label:
    """As `in_language`, but with what it has in the language even if that is not a name."""
    other = translation(label, language)
    if other is None or other.name:
        return in_language(label, language)
    definition = other.definition or label.definition
    return replace(label, definition=definition, collections=other.collections or label.collections)


def united(translations: Iterable[Translation]) -> tuple[Translation, ...]:
    """One translation for each language, in order of language. The first name stays the name."""
    found: dict[str, Translation] = {}
    for new in translations:
        if old := found.get(new.language):
            name = old.name or new.name
            synonyms = dict.fromkeys((*old.synonyms, new.name, *new.synonyms))
            new = Translation(
                new.language,
                name,
                tuple(x for x in synonyms if x and x != name),
                join_definition(old.definition, new.definition),
                tuple(dict.fromkeys(old.collections + new.collections)),
            )
        found[new.language] = new
    return tuple(x for _, x in sorted(found.items()) if any(x[1:]))


def language_of_names(names: Iterable[str], but: Iterable[str] = ()) -> str:
    """The language that a vocabulary's names seem to be in, which is known not to be in `but`."""
    found = detect_language(" ".join(islice(names, _NAMES_TO_DETECT)))
    return found if found and found not in but else UNDETERMINED
