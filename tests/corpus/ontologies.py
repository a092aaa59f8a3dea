"""One small vocabulary, as each of several publishers would ship it."""

SKOS = "http://www.w3.org/2004/02/skos/core#"
PREFIXES = f"""@prefix : <http://example.org/> . @prefix s: <{SKOS}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
"""
WAX, PRODUCT = "http://example.org/wax", "http://example.org/product"

GND = f"""{PREFIXES}@prefix g: <https://d-nb.info/standards/elementset/gnd#> .
:wax a g:SubjectHeadingSensoStricto; g:preferredNameForTheSubjectHeading "wax";
  g:variantNameForTheSubjectHeading "beeswax"; g:broaderTermGeneral :product;
  g:definition "What combs are made of."@en .
:product a g:SubjectHeading; g:preferredNameForTheSubjectHeading "bee product" ."""

OWL = f"""{PREFIXES}@prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
: a owl:Ontology; rdfs:label "Hives" . :madeBy a owl:ObjectProperty; rdfs:label "made by" .
:wax a owl:Class; rdfs:label "wax"; o:hasExactSynonym "beeswax";
  rdfs:comment "What combs are made of.";
  rdfs:subClassOf :product, [a owl:Restriction; owl:onProperty :madeBy] .
:product a owl:Class; rdfs:label "bee product"; rdfs:subClassOf owl:Thing, :foreign .
:foreign a owl:Class ."""

MESH = f"""{PREFIXES}@prefix m: <http://id.nlm.nih.gov/mesh/vocab#> .
:wax a m:TopicalDescriptor; rdfs:label "wax"@en; m:broaderDescriptor :product; m:active true;
  m:preferredConcept :m1; m:concept :m2 .
:m1 a m:Concept; rdfs:label "wax"@en; m:scopeNote "What combs are made of."@en;
  m:preferredTerm :t1 .
:m2 a m:Concept; m:scopeNote "Of bees."@en; m:term :t2 .
:t1 a m:Term; m:prefLabel "wax"@en . :t2 a m:Term; m:prefLabel "beeswax"@en .
:product a m:TopicalDescriptor; rdfs:label "bee product"@en .
:pair a m:AllowedDescriptorQualifierPair; rdfs:label "wax/analysis"@en ."""

SUBPROPERTIES = f"""{PREFIXES}
:wax a s:Concept; s:prefLabel "wax"@eng; :jargon "beeswax"@en; s:broadMatch :elsewhere;
  s:definition "What combs are made of."@eng .
:product a s:Concept; s:prefLabel "bee product"@eng;
  <http://purl.org/iso25964/skos-thes#narrowerGeneric> :wax .
:jargon rdfs:subPropertyOf :variant . :variant rdfs:subPropertyOf s:altLabel .
s:broadMatch rdfs:subPropertyOf s:broader ."""


def _nodes(id, type, text, link):
    wax = {"prefLabel": text("wax"), "altLabel": text("beeswax"), "broader": link(PRODUCT)}
    wax["definition"] = text("What combs are made of.")
    product = {id: PRODUCT, **type, "prefLabel": text("bee product")}
    return [{id: WAX, **type, **wax}, product]


SKOSMOS = {
    "@context": {"skos": SKOS, "uri": "@id", "type": "@type", "prefLabel": "skos:prefLabel"},
    "graph": _nodes(
        "uri", {"type": "skos:Concept"}, lambda x: {"lang": "en", "value": x}, lambda x: {"uri": x}
    ),
}
WITH_A_VOCAB = {
    "@graph": _nodes("@id", {"@type": "Concept"}, str, str),
    "@context": {"@vocab": SKOS, "@language": "en", "broader": {"@type": "@id"}},
}
EXPANDED = [
    {key if key[0] == "@" else SKOS + key: value for key, value in node.items()}
    for node in _nodes(
        "@id", {"@type": [f"{SKOS}Concept"]}, lambda x: [{"@value": x}], lambda x: [{"@id": x}]
    )
]
JSKOS = [
    {"@context": "context.json", **node}
    for node in _nodes("uri", {}, lambda x: {"en": x}, lambda x: [{"uri": x}])
]

EUROVOC = f"""{PREFIXES}
:wax a s:Concept; s:prefLabel "wax"@en; s:broader :product; s:inScheme :mt, :whole .
:product a s:Concept; s:prefLabel "bee product"@en, "Imkereiprodukt"@de; s:topConceptOf :mt .
:mt a s:ConceptScheme; s:prefLabel "5631 farming"@en, "5631 Landbau"@de .
:whole a s:ConceptScheme; s:prefLabel "The thesaurus"@en .
:domain a s:Concept; s:prefLabel "56 AGRICULTURE"@en, "56 LANDWIRTSCHAFT"@de;
  s:topConceptOf <http://eurovoc.europa.eu/domains> ."""

EUROVOC_TABLE = """ID;TERMS (PT-NPT);RELATIONS;PT;MT
7;beeswax;USE;wax;5631 farming
8;drone;;;5631 farming
7;wax;;;5631 farming
"""
