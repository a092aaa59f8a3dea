"""An RDF file as what it says of labels, in SKOS, OWL, the GND's ontology or MeSH's."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from laff_core.corpus.readers import rdf
from laff_core.corpus.readers import rdf_terms as terms
from laff_core.corpus.readers.languages import Text
from laff_core.corpus.readers.source import Source

NOTES = ("definition", "scope note")
_LONGEST_CHAIN = 10
_EUROVOC_LEVEL = re.compile(r"\d\d(\d\d)?\b")


class Graph:
    """The statements that matter here, by role and subject, in the order of the file."""

    def __init__(self, source: Source) -> None:
        self._read(source, terms.ROLES)
        # A file may declare its own properties after it has used them.
        if inherited := self._inherited_roles():
            self._read(source, {**terms.ROLES, **inherited})
        for collection in self._said["member list"]:
            for member in self._listed(collection):
                self._add("collection", member, [("", collection)])
        self.upper_levels = self._eurovoc_levels()
        found = self._concepts() or self._mesh_records()
        found = self._classes(found) or found
        ids = dict.fromkeys([*found, *self.upper_levels])
        self.concepts = [id_ for id_ in ids if id_ and not id_.startswith("_:")]

    def ids(self, id_: str, role: str) -> list[str]:
        return list(dict.fromkeys(value for _, value in self._said[role].get(id_, ()) if value))

    def texts(self, id_: str, role: str) -> list[Text]:
        forms = (self._said["form"].get(node, ()) for node in self.ids(id_, f"xl {role}"))
        found = [*self._said[role].get(id_, ()), *(text for each in forms for text in each)]
        return [(tag, " ".join(text.split())) for tag, text in found if text.strip()]

    def names(self, id_: str) -> list[Text]:
        return self.texts(id_, "name") or self.texts(id_, "label")

    def is_group(self, id_: str) -> bool:
        types = self.ids(id_, "type")
        is_label = terms.CONCEPT in types or id_ in self.upper_levels
        return not is_label and not terms.GROUPS.isdisjoint(types)

    def is_deprecated(self, id_: str) -> bool:
        marks = self.ids(id_, "status") + self.ids(id_, "type")
        return (
            any(x.endswith(("/DEPRECATED", "DeprecatedConcept", "#DeprecatedClass")) for x in marks)
            or any(x.lower() in ("true", "1") for x in self.ids(id_, "deprecated"))
            or any(x.lower() in ("false", "0") for x in self.ids(id_, "active"))
        )

    def unread(self, ids: Collection[str]) -> Counter[str]:
        """How many of these concepts have each property that is not read."""
        counts: Counter[str] = Counter()
        for predicate, subjects in self._unread.items():
            name = "skos:" * predicate.startswith(terms.SKOS) + _local_name(predicate)
            counts[name] += sum(x in ids for x in subjects)
        return counts

    def commonest_types(self) -> list[str]:
        types = Counter(_local_name(x) for said in self._said["type"].values() for _, x in said)
        return [name[:40] for name, _ in types.most_common(5)]

    def _read(self, source: Source, roles: Mapping[str, str]) -> None:
        self._said: dict[str, dict[str, list[Text]]] = defaultdict(lambda: defaultdict(list))
        # The subjects of each other predicate.
        self._unread: dict[str, set[str]] = defaultdict(set)
        for statement in rdf.statements(source):
            predicate, subject, object_ = (
                statement.predicate.value, statement.subject, statement.object
            )  # fmt: skip
            role = roles.get(predicate, "")
            if not role or role in terms.SELDOM_READ:
                self._unread[predicate].add(_id(subject))
            if role.startswith(terms.INVERSE):
                role, subject, object_ = role.removeprefix(terms.INVERSE), object_, subject
            if role in NOTES and type(object_).__name__ != "Literal":
                # The note is a node, whose text is its rdf:value.
                role = f"xl {role}"
            if role:
                tag = (getattr(object_, "language", None) or "").lower()
                self._said[role][_id(subject)].append((tag, _id(object_)))
        if len({x for said in self._said["scheme"].values() for _, x in said}) == 1:
            # That says only that the vocabulary is one.
            del self._unread[f"{terms.SKOS}inScheme"]

    def _inherited_roles(self) -> dict[str, str]:
        """SKOS's own schema makes broadMatch a kind of broader, though it leads elsewhere."""
        roles = {x: role for x, role in terms.ROLES.items() if role in terms.INHERITED}
        own = [x for x in self._said["subproperty"] if not x.startswith(terms.SKOS)]
        for _ in range(_LONGEST_CHAIN):
            for predicate in own:
                for role in filter(None, map(roles.get, self.ids(predicate, "subproperty"))):
                    roles.setdefault(predicate, role)
        return {x: role for x, role in roles.items() if x in self._unread and x not in terms.ROLES}

    def _concepts(self) -> list[str]:
        """What is typed as a concept, or has a name and a place in the hierarchy."""
        classes = {terms.CONCEPT}
        for _ in range(_LONGEST_CHAIN):
            classes |= {x for x in self._said["subclass"] if classes & {*self.ids(x, "subclass")}}
        typed = self._typed(classes)
        for id_, names in self._said["authority name"].items():
            self._add("name", id_, [] if self.texts(id_, "name") else names)
        placed = {*self._said["parent"], *self._said["top"], *self._said["authority name"]}
        placed |= {parent for parents in self._said["parent"].values() for _, parent in parents}
        return typed + [
            id_
            for id_ in (*self._said["name"], *self._said["xl name"])
            if (id_ in placed or not typed) and not self.is_group(id_)
        ]

    def _classes(self, concepts: list[str]) -> list[str]:
        """An ontology's classes, unless they are only the schema of a thesaurus."""
        classes = [x for x in self._typed(terms.CLASSES) if x not in terms.TOP_CLASSES]
        classes = [x for x in classes if not x.startswith("_:")]
        if not classes or 2 * len({*concepts} - {*classes}) > len(concepts):
            return []
        named = [x for x in classes if self.names(x) or self.is_deprecated(x)]
        # Among named classes, a bare one is only a mention of another ontology's.
        classes = named if 2 * len(named) >= len(classes) else classes
        known = {*classes}
        for id_ in classes:
            if not self.names(id_) and not self.is_deprecated(id_):
                words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", _local_name(id_))
                self._add("label", id_, [("", words)])
            self._add("parent", id_, (("", x) for x in self.ids(id_, "subclass") if x in known))
            if not any(self.texts(id_, role) for role in NOTES):
                self._add("definition", id_, self.texts(id_, "comment"))
                self._unread[f"{terms.RDFS}comment"].discard(id_)
        return [*concepts, *classes]

    def _mesh_records(self) -> list[str]:
        """The descriptors, else the supplementary concepts, with the terms of their concepts."""
        records = self._typed(terms.MESH_DESCRIPTORS) or self._typed(terms.MESH_SUPPLEMENTS)
        for id_ in records:
            preferred = self.ids(id_, "preferred concept")
            for node in (id_, *preferred, *self.ids(id_, "concept")):
                found = (self.texts(term, "form") for term in self.ids(node, "term"))
                self._add("synonym", id_, (text for texts in found for text in texts))
            self._add(
                "scope note", id_, (x for y in preferred for x in self.texts(y, "scope note"))
            )
        return records

    def _eurovoc_levels(self) -> dict[str, None]:
        """Its domains and microthesauri, each made the parent of what it is said to hold."""
        domains = self._typed(terms.DOMAINS)
        for role in ("top", "scheme"):
            domains += [x for x in self._said[role] if terms.OF_DOMAINS in self.ids(x, role)]
        by_number = {self._level_number(x): x for x in domains}
        schemes = self._typed(terms.MICROTHESAURI)
        # The plain SKOS export has no classes of its own, so only the numbers tell.
        schemes += [
            x
            for x in (self._typed(terms.GROUPS) if domains else ())
            if len(number := self._level_number(x)) == 4 and number[:2] in by_number
        ]
        levels = dict.fromkeys(x for x in (*domains, *schemes) if self.names(x))
        for id_ in schemes:
            above = self.ids(id_, "domain") or [
                by_number.get(self._level_number(id_)[:2] or "?", "")
            ]
            self._add("parent", id_, (("", x) for x in above if x in levels))
        for id_ in (*self._said["top"], *self._said["scheme"]) if levels else ():
            role = "top" if self.ids(id_, "parent") else "scheme"
            above = [*self.ids(id_, "top"), *self.ids(id_, role)]
            self._add("parent", id_, (("", x) for x in above if x in levels))
        return levels

    def _level_number(self, id_: str) -> str:
        given = (*self.ids(id_, "notation"), *(text for _, text in self.names(id_)))
        return next((match[0] for text in given if (match := _EUROVOC_LEVEL.match(text))), "")

    def _typed(self, classes: Collection[str]) -> list[str]:
        return [x for x, said in self._said["type"].items() if any(y in classes for _, y in said)]

    def _add(self, role: str, id_: str, texts: Iterable[Text]) -> None:
        if found := list(texts):
            self._said[role][id_] += found

    def _listed(self, collection: str) -> Iterator[str]:
        """The members of an ordered collection, which are an RDF list."""
        nodes = self.ids(collection, "member list")
        seen = set(nodes)
        for node in nodes:
            yield from self.ids(node, "first")
            following = [x for x in self.ids(node, "rest") if x not in seen]
            seen.update(following)
            nodes += following


def _local_name(uri: str) -> str:
    return re.split("[/#]", uri.rstrip("/#"))[-1]


def _id(term: object) -> str:
    """A statement about a statement has no value, and is of no interest."""
    value = getattr(term, "value", "")
    if type(term).__name__ == "BlankNode":
        return f"_:{value}"
    return value.removeprefix(rdf.BASE).strip()
