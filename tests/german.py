"""A small invented corpus of German council notices, as an office would hand it over."""

import csv
import random

SITE = "http://example.org/themen/"
# German name, English name, and inflected words that go with it.
TOPICS = {
    "bienen": ("Imkerei", "beekeeping", "Bienenstöcken Honigwaben Imkern Blütenpollen"),
    "bahn": ("Eisenbahn", "railway", "Güterzügen Gleisen Bahnhöfen Lokomotiven"),
    "wald": ("Forstwirtschaft", "forestry", "Fichten Sägewerken Förstern Borkenkäfern"),
    "fisch": ("Fischerei", "fishing", "Kuttern Heringen Fangquoten Netzen"),
    "schule": ("Schule", "school", "Lehrkräften Klassenräumen Zeugnissen Schülern"),
    "wasser": ("Gewässerschutz", "water protection", "Flüssen Kläranlagen Brunnen Nitraten"),
}
_PLACES = ["Altmoor", "Brückau", "Dünenried", "Eschweg", "Föhrenau", "Großhallin", "Üllwick"]
_SENTENCES = [
    "Der Ausschuss sprach am {n}. Oktober in {place} von {a} und {b}.",
    "Für {name} gibt {place} ca. {n} Mio. Euro aus, z. B. wegen Schäden an {a}.",
    "Laut Bericht Nr. {n} fehlt es in {place} an {a} bzw. an {b}.",
]
_FORMALITIES = [
    "Die Sitzung ist öffentlich.",
    "Einwände sind schriftlich einzureichen.",
    "Das Protokoll wurde verlesen und genehmigt.",
]
UNSEEN = "Die Sitzung ist öffentlich. Am 3. Mai fehlte es u. a. an Güterzügen und Lokomotiven."


def _notice(number):
    rng = random.Random(number)
    topics, place = rng.sample(list(TOPICS), rng.randint(1, 2)), rng.choice(_PLACES)
    sentences = rng.sample(_FORMALITIES, 2)
    for name, _, words in map(TOPICS.get, topics):
        for template in rng.sample(_SENTENCES, 2):
            a, b = rng.sample(words.split(), 2)
            sentences.insert(
                1, template.format(name=name, a=a, b=b, place=place, n=rng.randint(2, 28))
            )
    names = ", ".join(TOPICS[topic][0] for topic in topics)
    return f"{number:03}", f"Mitteilung aus {place}", " ".join(sentences), names


def write_notices(path, count=48):
    """Semicolons, Windows-1252, a title above the header, and columns that need mapping."""
    with path.open("w", newline="", encoding="cp1252") as file:
        header = [("Mitteilungen des Rates",), (), ("Az.", "Betreff", "Wortlaut", "Sachgebiete")]
        csv.writer(file, delimiter=";").writerows([*header, *map(_notice, range(1, count + 1))])
    return path


def write_thesaurus(path):
    concepts = (
        f'<{SITE}{id}> a skos:Concept ; skos:prefLabel "{english}"@en, "{german}"@de .'
        for id, (german, english, _) in TOPICS.items()
    )
    prefix = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."
    path.write_text("\n".join([prefix, *concepts]), encoding="utf-8")
    return path
