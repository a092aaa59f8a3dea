"""Vocabularies in RDF, as labels. `rdf_graph.py` puts other ontologies in the terms of SKOS."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from laff_core.corpus.languages import base_language
from laff_core.corpus.readers import json_ld, languages, limits, rdf
from laff_core.corpus.readers.languages import Text
from laff_core.corpus.readers.rdf_graph import NOTES, Graph
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.vocabularies import unkept_notes, with_final_replacements
from laff_core.corpus.records import UPPER_LEVELS, Label, Layout, Note, join_definition

recognises = rdf.recognises


def read(source: Source) -> Iterator[Entry]:
    graph = Graph(source)
    if not graph.concepts:
        types = ", ".join(graph.commonest_types())
        raise source.error(
            "it holds no labels: no SKOS concepts, OWL classes, or records of the GND or MeSH"
            f"{f', only: {types}' if types else ''}. Export it as SKOS, in Turtle."
        )
    names = {id_: graph.names(id_) for id_ in graph.concepts}
    counts = Counter(tag for texts in names.values() for tag in {tag for tag, _ in texts} if tag)
    layout = Layout(f"SKOS ({rdf.syntax(source)})")
    layout, notes = languages.choose(source, layout, counts)
    yield source.entry(layout)
    yield from notes
    if json_ld.has_context_elsewhere(source):
        text = "Its context is in another file, which LAFF does not fetch. Only keys with the names"
        yield source.entry(Note(f"{text} of SKOS or the GND were read. For all, export Turtle."))
    own = languages.ranked(layout.language, list(counts))
    order = list(dict.fromkeys([*own, "en", *(tag for tag, _ in counts.most_common())]))
    language = layout.language or source.options.language or source.options.usual_language or "en"
    labels, borrowed = {}, 0
    for id_, texts in names.items():
        tag, name = min(texts, key=lambda text: order.index(text[0]), default=("", ""))
        label = _label(graph, id_, (tag, name), own, language)
        label = _as_upper_level(label) if id_ in graph.upper_levels else label
        if not label.name or any(map(limits.is_long_name, (label.name, label.id))):
            cause = "has too long a name or URI" if label.name else "has no skos:prefLabel"
            yield source.reject(f"the concept {cause}. Correct or remove it.", label.id[:200])
        else:
            labels[label.id] = label
            borrowed += tag not in own and not label.deprecated
    if borrowed:
        yield source.entry(languages.borrowed_note(borrowed, layout.language))
    yield from unkept_notes(source, graph.unread(labels))
    for label in labels.values():
        yield source.entry(with_final_replacements(label, labels), label.id)


def _label(graph: Graph, id_: str, named: Text, own: list[str], language: str) -> Label:
    """`own` are the tags of the language that was chosen, and `named` may be in another."""
    tag, name = named
    names, others = graph.names(id_), graph.texts(id_, "synonym")
    spoken = base_language(tag or own[0])
    synonyms = (
        text
        for x, text in graph.texts(id_, "name") + others
        if base_language(x) in (spoken, "") and text != name
    )
    parents = (x for x in graph.ids(id_, "parent") if x != id_ and not graph.is_group(x))
    replaced_by = tuple(graph.ids(id_, "replacement"))
    deprecated = bool(replaced_by) or graph.is_deprecated(id_)
    groups = list(filter(None, map(graph.names, graph.ids(id_, "collection"))))
    # Each language lists all of them, under another's name where it has none.
    tags = sorted({base_language(x) for texts in groups for x, _ in texts})
    grouped = [(x, _nearest(texts, [x, *own])) for x in tags for texts in groups]
    notes = [text for role in NOTES for text in graph.texts(id_, role)]
    translations = languages.translations(names, others, notes, grouped)
    return Label(
        id_,
        name or id_ * deprecated,
        tuple(parents),
        tuple(dict.fromkeys(synonyms)),
        "".join(graph.ids(id_, "notation")[:1]),
        deprecated,
        replaced_by,
        join_definition(*(x for role in NOTES for x in _notes(graph, id_, role, language)))
        or next((x.definition for x in translations if x.language == spoken), ""),
        related=tuple(x for x in graph.ids(id_, "related") if x != id_),
        collections=tuple(dict.fromkeys(_nearest(texts, own) for texts in groups)),
        language=spoken if name else "",
        translations=tuple(x for x in translations if x.language != spoken),
    )


def _notes(graph: Graph, id_: str, role: str, language: str) -> list[str]:
    """Those with the tag that is nearest to the language. No other language stands in."""
    texts = graph.texts(id_, role)
    tags = [tag for tag, _ in texts]
    best = next((tag for tag in languages.ranked(language, tags) if tag in tags), None)
    return [text for tag, text in texts if tag == best]


def _as_upper_level(label: Label) -> Label:
    """In every language, since a label's collections go with its wording."""
    others = (x._replace(collections=(*x.collections, UPPER_LEVELS)) for x in label.translations)
    collections = (*label.collections, UPPER_LEVELS)
    return replace(label, collections=collections, translations=tuple(others))


def _nearest(texts: list[Text], wanted: list[str]) -> str:
    """The text in the first of these languages that has one, else in English, else any."""
    order = [*map(base_language, wanted), "en"]
    return min(texts, key=lambda x: [*order, base := base_language(x[0])].index(base))[1]
