"""The properties and classes of the ontologies in which vocabularies are published."""

SKOS = "http://www.w3.org/2004/02/skos/core#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
DCT = "http://purl.org/dc/terms/"
GND = "https://d-nb.info/standards/elementset/gnd#"
_MESH = "http://id.nlm.nih.gov/mesh/vocab#"
_EUVOC, _OLD_EUVOC = (
    "http://publications.europa.eu/ontology/euvoc#",
    "http://eurovoc.europa.eu/schema#",
)

# Before a role, it says that the statement is about its object.
INVERSE = "inverse "


def _each(prefix: str, endings: str) -> str:
    return " ".join(prefix + ending for ending in endings.split())


_GND_KINDS = (
    "SubjectHeading PlaceOrGeographicName Person Family CorporateBody ConferenceOrEvent Work"
)
_GND_ROLES = {
    "authority name": f"preferredName {_each('preferredNameForThe', _GND_KINDS)}",
    "synonym": f"variantName {_each('variantNameForThe', _GND_KINDS)}",
    "parent": f"broaderTerm {_each('broaderTerm', 'General Generic Instantial Partitive')}",
    "related": "relatedTerm relatedSubjectHeading",
    "definition": "definition",
    "notation": "gndIdentifier",
}
# By namespace: each role, and the properties that have it.
_PROPERTIES = {
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#": {
        "type": "type",
        "first": "first",
        "rest": "rest",
        "form": "value",
    },
    RDFS: {
        "subclass": "subClassOf",
        "subproperty": "subPropertyOf",
        "label": "label",
        "comment": "comment",
    },
    OWL: {"deprecated": "deprecated", "subproperty": "equivalentProperty"},
    SKOS: {
        "name": "prefLabel",
        "synonym": "altLabel hiddenLabel",
        "parent": "broader",
        "inverse parent": "narrower",
        "related": "related",
        "member list": "memberList",
        "inverse collection": "member",
        "notation": "notation",
        "top": "topConceptOf",
        "inverse top": "hasTopConcept",
        "scheme": "inScheme",
        "definition": "definition",
        "scope note": "scopeNote",
    },
    "http://www.w3.org/2008/05/skos-xl#": {
        "xl name": "prefLabel",
        "xl synonym": "altLabel hiddenLabel",
        "form": "literalForm",
    },
    "http://purl.org/iso25964/skos-thes#": {
        "parent": _each("broader", "Generic Instantial Partitive"),
        "inverse parent": _each("narrower", "Generic Instantial Partitive"),
    },
    DCT: {"replacement": "isReplacedBy", "inverse replacement": "replaces"},
    _EUVOC: {
        "xl definition": "xlDefinition",
        "xl scope note": "xlScopeNote",
        "status": "status",
        "domain": "domain",
    },
    _OLD_EUVOC: {"domain": "domain"},
    GND: _GND_ROLES,
    GND.replace("https", "http"): _GND_ROLES,
    _MESH: {
        "parent": "broaderDescriptor preferredMappedTo mappedTo",
        "related": "seeAlso",
        "preferred concept": "preferredConcept",
        "concept": "concept",
        "term": "preferredTerm term",
        "form": "prefLabel altLabel",
        "scope note": "scopeNote note",
        "active": "active",
    },
    "http://www.geneontology.org/formats/oboInOwl#": {
        "synonym": "hasExactSynonym",
        "notation": "id",
    },
    "http://purl.obolibrary.org/obo/": {
        "definition": "IAO_0000115",
        "synonym": "IAO_0000118",
        "replacement": "IAO_0100001",
    },
}
ROLES = {
    namespace + name: role
    for namespace, roles in _PROPERTIES.items()
    for role, names in roles.items()
    for name in names.split()
}
# The roles that a file's own subproperties take on.
INHERITED = frozenset(
    ("name", "synonym", "xl name", "xl synonym", "parent", "inverse parent", "related")
) | {"definition", "scope note", "notation", "replacement"}
# These mean something in only some vocabularies, and count as not kept in the others.
SELDOM_READ = frozenset(("scheme", "comment"))

CONCEPT = f"{SKOS}Concept"
GROUPS = frozenset(_each(SKOS, "ConceptScheme Collection OrderedCollection").split())
CLASSES = frozenset((f"{OWL}Class", f"{OWL}DeprecatedClass", f"{RDFS}Class"))
TOP_CLASSES = frozenset((f"{OWL}Thing", f"{OWL}Nothing", CONCEPT))
MESH_DESCRIPTORS = frozenset(
    _each(
        _MESH, "Descriptor TopicalDescriptor GeographicalDescriptor PublicationType CheckTag"
    ).split()
)
MESH_SUPPLEMENTS = frozenset(
    _each(f"{_MESH}SCR_", "Chemical Disease Protocol Organism Population Anatomy").split()
)
DOMAINS = frozenset((f"{_EUVOC}Domain", f"{_OLD_EUVOC}Domain"))
MICROTHESAURI = frozenset((f"{_EUVOC}MicroThesaurus", f"{_OLD_EUVOC}MicroThesaurus"))
# The scheme that EuroVoc's domains are in.
OF_DOMAINS = "http://eurovoc.europa.eu/domains"
