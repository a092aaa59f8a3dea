"""JSON-LD, made whole for its parser. A context that is kept elsewhere is never fetched."""

import json
import re
from typing import Any

from laff_core.corpus.readers import limits
from laff_core.corpus.readers import rdf_terms as terms
from laff_core.corpus.readers.source import Source

_KEYWORD = re.compile(r'"@(?:context|graph)"\s*:|"@(?:id|type)"\s*:[^{}]*"http://www\.w3\.org/')
_VOCABULARY = re.compile(r"prefLabel|skos[/:]|/owl#|owl:Class|rdfs:Class|d-nb\.info|/mesh/vocab")
_SPACE = re.compile(r"[\s\ufeff]*")
_TAG = re.compile(r"[a-z]{2,3}(?:-\w+)*")
_WORDED = ("prefLabel", "altLabel", "hiddenLabel", "definition", "scopeNote")
_LINKS = ("broader", "narrower", "related", "member", "inScheme", "topConceptOf", "hasTopConcept")
# What Skosmos, JSKOS and lobid mean by a key, where the file's own context does not say.
_USUAL: dict[str, Any] = {
    "uri": "@id",
    "id": "@id",
    "type": "@type",
    "graph": "@graph",
    "lang": "@language",
    "value": "@value",
    "skos": terms.SKOS,
    "rdfs": terms.RDFS,
    "owl": terms.OWL,
    "dct": terms.DCT,
    **{x: terms.SKOS + x for x in (*_WORDED, "notation", "Concept", "ConceptScheme")},
    **{x: {"@id": terms.SKOS + x, "@type": "@id"} for x in _LINKS},
    **{
        name: uri
        for uri in terms.ROLES
        if (name := uri.removeprefix(terms.GND)) not in (uri, *_WORDED)
    },
}


def recognises(source: Source) -> bool:
    opening = source.opening
    is_linked = opening.startswith(("{", "[")) and _KEYWORD.search(opening)
    return bool(is_linked and (source.suffix == ".jsonld" or _VOCABULARY.search(opening)))


def has_context_elsewhere(source: Source) -> bool:
    return bool(re.search(r'"@context"\s*:\s*(?:\[\s*)?"', source.opening))


def completed(source: Source) -> bytes:
    """The file's values as one graph, under a context for the keys that it leaves undefined."""
    text, decoder, values = source.text(limits.LONGEST_RECORD), json.JSONDecoder(strict=False), []
    try:
        at = 0
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            value, at = decoder.raw_decode(text, space.end())
            values += value if isinstance(value, list) else [value]
        nodes = [_with_usual_context(x) for x in values if isinstance(x, dict)]
    except RecursionError:
        message = f"it is nested more than {limits.DEEPEST_JSON_LD} deep, which is the limit."
        raise source.error(message) from None
    except ValueError as error:
        line = f"line {getattr(error, 'lineno', 1)}"
        raise source.error("it is not valid JSON. Repair it, or export it again.", line) from None
    return json.dumps(nodes, ensure_ascii=False).encode(errors="replace")


def _with_usual_context(node: dict[str, Any]) -> dict[str, Any]:
    keys: set[str] = set()
    node = _mended(node, keys, 0)
    own = node.pop("@context", [])
    defined = [x for context in own if context for x in context.items()]
    meant = [x.get("@id") if isinstance(x, dict) else x for _, x in defined]
    # Two keys for one keyword are an error, so the first that the file uses has it.
    usual: dict[str, Any] = {}
    for key, meaning in _USUAL.items():
        is_keyword = isinstance(meaning, str) and meaning.startswith("@")
        if not is_keyword or (key in keys and meaning not in (*keys, *meant, *usual.values())):
            usual[key] = meaning
    if any(name == "@vocab" for name, _ in defined):
        usual = {}
    return {"@context": [usual, *own], **node}


def _mended(value: Any, keys: set[str], depth: int) -> Any:
    """Without contexts from elsewhere, and with maps by language as lists. It collects `keys`."""
    if depth > limits.DEEPEST_JSON_LD:
        raise RecursionError
    if isinstance(value, list):
        return [_mended(x, keys, depth + 1) for x in value]
    if not isinstance(value, dict):
        return value
    keys.update(value)
    node = {x: _mended(y, set() if x == "@context" else keys, depth + 1) for x, y in value.items()}
    if "@context" in node:
        given = node["@context"] if isinstance(node["@context"], list) else [node["@context"]]
        node["@context"] = [x for x in given if isinstance(x, dict)]
    for key in _WORDED:
        texts = node.get(key)
        if isinstance(texts, dict) and all(map(_TAG.fullmatch, texts)) and {*texts} - {"id", "uri"}:
            listed = ((tag, x if isinstance(x, list) else [x]) for tag, x in texts.items())
            node[key] = [{"@language": tag, "@value": x} for tag, each in listed for x in each]
    return node
