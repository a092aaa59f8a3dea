"""The names that columns go by, in lower case and without spaces, accents or punctuation.

Within a field, an earlier name wins.
"""

from collections.abc import Mapping

from laff_core.corpus.readers.options import Kind

# A table with one of these holds documents, whatever else it has.
_SUMMARIES = "abstract abstracttext abstractnote zusammenfassung tiivistelma"
_BODIES = "text fulltext documenttext body maintext content contents teksti texte texto inhalt"
SUMMARIES, BODIES = _SUMMARIES.split(), _BODIES.split()
# A label's definition is all of these together. A description only stands in for them.
_DEFINITIONS = (
    "definition definitions def definicion maaritelma scopenote scopenotes sn "
    "notedapplication notadealcance"
)
DEFINITIONS = _DEFINITIONS.split()
_TITLES = "title documenttitle articletitle headline titel haupttitel titre titulo otsikko nimeke"

_SPELLED = {
    "documents": {
        "id": "id documentid docid pmid pubmedid celexid celex recordid articleid identifier uid "
        "key uri doi url code filename nr tunniste",
        "title": f"{_TITLES} heading",
        "text": f"{_BODIES} {_SUMMARIES} summary description document article sentence resume "
        "message beschreibung kuvaus",
        "labels": "labels labelids labeluris subjecturis subjectids tags subjects meshmajor "
        "meshterms meshheadings mesh eurovocconcepts eurovoc concepts descriptors subjectheadings "
        "indexterms categories topics classes terms codes labelnames label tag subject category "
        "topic class descriptor keywords keyword manualtags schlagworter schlagworte asiasanat "
        "aiheet motscles cats",
        "labels_complete": "labelscomplete",
        "split": "split",
        "language": "language lang languagecode sprache kieli langue idioma",
        "assignee": "assignee assignedto",
        "date": "date publicationdate pubdate published datepublished issued dateissued year "
        "publicationyear pubyear created createdat datum jahr paivamaara vuosi",
    },
    "labels": {
        "id": "id labelid conceptid termid subjectid tagid descriptorui ui uri concepturi "
        "identifier code url tunniste",
        "name": "name preflabel preferredlabel preferredterm labelname termname conceptname "
        f"descriptorname term label descriptor heading subject concept tag category {_TITLES} "
        "termsptnpt bezeichnung benennung begriff nimi termi nom nombre",
        "parents": "parents parent parentids parentid parentcode broader broaderterms broaderterm "
        "broaderconcepts bt oberbegriff ylakasite",
        "synonyms": "synonyms synonym altlabels altlabel alternativelabels alternativenames "
        "aliases entryterms usedfor uf synonyme synonyymit",
        "notation": "notation",
        "related": "related relatedterms relatedterm relatedconcepts relatedids rt seealso",
        "collections": "collections collection groups group memberof microthesaurus",
        "deprecated": "deprecated obsolete retired",
        "replaced_by": "replacedby isreplacedby",
        "definition": f"{_DEFINITIONS} description beschreibung kuvaus descripcion",
    },
}
NAMES: Mapping[Kind, Mapping[str, list[str]]] = {
    kind: {field: names.split() for field, names in _SPELLED[kind].items()}
    for kind in ("documents", "labels")
}

# The field tags of Web of Science, MEDLINE and RIS, where they head a table's columns.
TAGS = {
    **dict.fromkeys(("TI", "T1"), "title"),
    **dict.fromkeys(("AB", "N2"), "abstract"),
    **dict.fromkeys(("DE", "KW", "K1", "OT"), "keywords"),
    **dict.fromkeys(("PY", "DP", "YR"), "year"),
    **dict.fromkeys(("DI", "DO"), "doi"),
    "UT": "record id",
    "PM": "PubMed number",
    "ID": "Keywords Plus",
    "MH": "mesh",
    "LA": "language",
    "PT": "type",
    "AU": "authors",
    "SO": "source",
}

# Single words of a longer name. These leave it the same field, and the last are Solr's.
_QUALIFIERS = (
    "primary main full original raw plain clean cleaned item record paper work article document "
    "doc display in t s ss tesim tsim ssim tesi txt"
)
# With one of these, a column says something about a field, and does not hold it.
_ABOUT = (
    "count counts length len number num n score scores confidence probability predicted pred "
    "prediction predictions suggested suggestion suggestions status users agent url link language "
    "type flag has is available source scheme complete machine model rejected negative"
)
_LABEL_WORDS = (
    "labels tags subjects keywords keyword terms descriptors headings mesh schlagworte "
    "schlagwörter schlagwort asiasanat clés"
)
_ID_WORDS = "id eid ut uuid handle accession identifier doi uri number"
QUALIFIERS, ABOUT_WORDS, LABEL_WORDS, ID_WORDS = (
    frozenset(words.split()) for words in (_QUALIFIERS, _ABOUT, _LABEL_WORDS, _ID_WORDS)
)
