"""SKOS and SKOS-XL vocabularies."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from laff_core.corpus.languages import base_language
from laff_core.corpus.readers import languages, limits, rdf, replacements
from laff_core.corpus.readers.languages import Text
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.unkept import unkept_notes
from laff_core.corpus.records import Label, Layout, join_definition

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_TERMS = "http://purl.org/dc/terms/"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_EUVOC = "http://publications.europa.eu/ontology/euvoc#"
_NOTES = ("definition", "scope note")
_ROLES = {
    f"{_RDF}type": "type",
    f"{_RDFS}subClassOf": "subclass",
    f"{_RDFS}label": "label",
    f"{_SKOS}prefLabel": "name",
    f"{_SKOS}altLabel": "synonym",
    f"{_SKOS}hiddenLabel": "synonym",
    f"{_SKOS}broader": "parent",
    f"{_SKOS}related": "related",
    f"{_SKOS}memberList": "member list",
    f"{_RDF}first": "first",
    f"{_RDF}rest": "rest",
    f"{_SKOS}notation": "notation",
    f"{_SKOS}topConceptOf": "top",
    f"{_XL}prefLabel": "xl name",
    f"{_XL}altLabel": "xl synonym",
    f"{_XL}hiddenLabel": "xl synonym",
    f"{_XL}literalForm": "form",
    "http://www.w3.org/2002/07/owl#deprecated": "deprecated",
    f"{_SKOS}definition": "definition",
    f"{_SKOS}scopeNote": "scope note",
    f"{_EUVOC}xlDefinition": "xl definition",
    f"{_EUVOC}xlScopeNote": "xl scope note",
    f"{_RDF}value": "form",
    f"{_EUVOC}status": "status",
    f"{_TERMS}isReplacedBy": "replacement",
}
_INVERSE_ROLES = {
    f"{_SKOS}narrower": "parent",
    f"{_SKOS}hasTopConcept": "top",
    f"{_TERMS}replaces": "replacement",
    f"{_SKOS}member": "collection",
}
_IN_SCHEME = f"{_SKOS}inScheme"
_CONCEPT = f"{_SKOS}Concept"
_GROUPS = {f"{_SKOS}ConceptScheme", f"{_SKOS}Collection", f"{_SKOS}OrderedCollection"}

recognises = rdf.recognises


def read(source: Source) -> Iterator[Entry]:
    graph = _Graph(source)
    names = {id_: graph.texts(id_, "name") or graph.texts(id_, "label") for id_ in graph.concepts()}
    counts = Counter(tag for texts in names.values() for tag in {tag for tag, _ in texts} if tag)
    layout = Layout("SKOS (RDF/XML)" if rdf.is_xml(source) else "SKOS (Turtle)")
    layout, notes = languages.choose(source, layout, counts)
    yield source.entry(layout)
    yield from notes
    own = languages.ranked(layout.language, list(counts))
    order = list(dict.fromkeys([*own, "en", *(tag for tag, _ in counts.most_common())]))
    language = layout.language or source.options.language or source.options.usual_language or "en"
    labels, borrowed = {}, 0
    for id_, texts in names.items():
        tag, name = min(texts, key=lambda text: order.index(text[0]), default=("", ""))
        label = graph.label(id_, (tag, name), own, language)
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
        yield source.entry(replacements.followed(label, labels), label.id)


class _Graph:
    """The statements that matter here, by role and subject, in the order of the file."""

    def __init__(self, source: Source) -> None:
        self._said: dict[str, dict[str, list[Text]]] = defaultdict(lambda: defaultdict(list))
        # The subjects of each other predicate.
        self._unread: dict[str, set[str]] = defaultdict(set)
        schemes: set[object] = set()
        for statement in rdf.statements(source):
            predicate = statement.predicate.value
            if role := _ROLES.get(predicate):
                subject, object_ = statement.subject, statement.object
            elif role := _INVERSE_ROLES.get(predicate):
                subject, object_ = statement.object, statement.subject
            else:
                self._unread[predicate].add(_id(statement.subject))
                schemes.update([statement.object] if predicate == _IN_SCHEME else ())
                continue
            if role in _NOTES and type(object_).__name__ != "Literal":
                # The note is a node, whose text is its rdf:value.
                role = f"xl {role}"
            tag = (getattr(object_, "language", None) or "").lower()
            self._said[role][_id(subject)].append((tag, _id(object_)))
        if len(schemes) == 1:
            # That says only that the vocabulary is one.
            del self._unread[_IN_SCHEME]
        for collection in self._said["member list"]:
            for member in self._listed(collection):
                self._said["collection"][member].append(("", collection))

    def unread(self, ids: Collection[str]) -> Counter[str]:
        """How many of these concepts have each property that is not read."""
        counts: Counter[str] = Counter()
        for predicate, subjects in self._unread.items():
            name = re.split("[/#]", predicate.rstrip("/#"))[-1]
            counts["skos:" * predicate.startswith(_SKOS) + name] += sum(x in ids for x in subjects)
        return counts

    def concepts(self) -> list[str]:
        """What is typed as a concept, or has a name and a place in the hierarchy."""
        classes = {_CONCEPT}
        for _ in range(10):
            classes |= {x for x in self._said["subclass"] if classes & {*self._ids(x, "subclass")}}
        typed = [id_ for id_ in self._said["type"] if classes & {*self._ids(id_, "type")}]
        placed = {*self._said["parent"], *self._said["top"]}
        placed |= {parent for parents in self._said["parent"].values() for _, parent in parents}
        named = [
            id_
            for id_ in (*self._said["name"], *self._said["xl name"])
            if (id_ in placed or not typed) and not self._is_group(id_)
        ]
        return [id_ for id_ in dict.fromkeys(typed + named) if id_ and not id_.startswith("_:")]

    def texts(self, id_: str, role: str) -> list[Text]:
        forms = (self._said["form"].get(node, ()) for node in self._ids(id_, f"xl {role}"))
        found = [*self._said[role].get(id_, ()), *(text for each in forms for text in each)]
        return [(tag, " ".join(text.split())) for tag, text in found if text.strip()]

    def label(self, id_: str, named: Text, own: list[str], language: str) -> Label:
        """`own` are the tags of the language that was chosen, and `named` may be in another."""
        tag, name = named
        names, others = (
            self.texts(id_, "name") or self.texts(id_, "label"),
            self.texts(id_, "synonym"),
        )
        spoken = base_language(tag or own[0])
        synonyms = (
            text
            for x, text in self.texts(id_, "name") + others
            if base_language(x) in (spoken, "") and text != name
        )
        parents = (x for x in self._ids(id_, "parent") if x != id_ and not self._is_group(x))
        replaced_by = tuple(self._ids(id_, "replacement"))
        deprecated = bool(replaced_by) or self._is_deprecated(id_)
        groups = [
            self.texts(x, "name") or self.texts(x, "label") for x in self._ids(id_, "collection")
        ]
        groups = [texts for texts in groups if texts]
        # Each language lists all of them, under another's name where it has none.
        tags = sorted({base_language(x) for texts in groups for x, _ in texts})
        grouped = [(x, _nearest(texts, [x, *own])) for x in tags for texts in groups]
        notes = [text for role in _NOTES for text in self.texts(id_, role)]
        translations = languages.translations(names, others, notes, grouped)
        return Label(
            id_,
            name or id_ * deprecated,
            tuple(parents),
            tuple(dict.fromkeys(synonyms)),
            "".join(self._ids(id_, "notation")[:1]),
            deprecated,
            replaced_by,
            join_definition(*(x for role in _NOTES for x in self._notes(id_, role, language)))
            or next((x.definition for x in translations if x.language == spoken), ""),
            related=tuple(x for x in self._ids(id_, "related") if x != id_),
            collections=tuple(dict.fromkeys(_nearest(texts, own) for texts in groups)),
            language=spoken if name else "",
            translations=tuple(x for x in translations if x.language != spoken),
        )

    def _listed(self, collection: str) -> Iterator[str]:
        """The members of an ordered collection, which are an RDF list."""
        nodes = self._ids(collection, "member list")
        seen = set(nodes)
        for node in nodes:
            yield from self._ids(node, "first")
            following = [x for x in self._ids(node, "rest") if x not in seen]
            seen.update(following)
            nodes += following

    def _notes(self, id_: str, role: str, language: str) -> list[str]:
        """Those with the tag that is nearest to the language. No other language stands in."""
        texts = self.texts(id_, role)
        tags = [tag for tag, _ in texts]
        best = next((tag for tag in languages.ranked(language, tags) if tag in tags), None)
        return [text for tag, text in texts if tag == best]

    def _ids(self, id_: str, role: str) -> list[str]:
        return list(dict.fromkeys(value for _, value in self._said[role].get(id_, ()) if value))

    def _is_group(self, id_: str) -> bool:
        types = self._ids(id_, "type")
        return _CONCEPT not in types and not _GROUPS.isdisjoint(types)

    def _is_deprecated(self, id_: str) -> bool:
        marks = self._ids(id_, "status") + self._ids(id_, "type")
        marked = any(x.endswith(("/DEPRECATED", "DeprecatedConcept")) for x in marks)
        return marked or any(x.lower() in ("true", "1") for x in self._ids(id_, "deprecated"))


def _nearest(texts: list[Text], wanted: list[str]) -> str:
    """The text in the first of these languages that has one, else in English, else any."""
    order = [*map(base_language, wanted), "en"]
    return min(texts, key=lambda x: [*order, base := base_language(x[0])].index(base))[1]


def _id(term: object) -> str:
    """A statement about a statement has no value, and is of no interest."""
    value = getattr(term, "value", "")
    if type(term).__name__ == "BlankNode":
        return f"_:{value}"
    return value.removeprefix(rdf.BASE).strip()
