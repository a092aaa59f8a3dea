"""A small invented corpus of harbour notices, the same on every run.

Each document has a title, one or two sentences for each of its labels, and boilerplate that
supports none. Most labels are named in their sentences, by name or synonym. Those in IMPLICIT
never are, and UNSEEN is in no document.
"""

import gzip
import json
import random
from dataclasses import replace

from laff_core.corpus.examples import Example, TrainingSet, Verdict
from laff_core.corpus.records import Document, Label
from laff_core.segmentation import segment

# id, name, parents, synonyms, and phrases that go with it; commonest first.
_TOPICS = [
    ("honey", "honey", "food", "", "hives|beekeepers|wax combs|apiaries|heather nectar"),
    ("fishing", "fishing", "food|sea", "fishery", "trawlers|nets|herring quotas|cod landings"),
    ("railway", "railway", "transport", "railroad", "locomotives|sidings|signals|freight wagons"),
    ("cheese", "cheese", "food", "", "dairies|rennet|ripening cellars|curds"),
    ("disease", "animal health", "nature", "", "vaccines|quarantine pens|infected herds|vets"),
    ("shipping", "shipping", "transport|sea", "sea freight", "tankers|berths|pilots|cargo holds"),
    ("wind", "wind power", "energy", "wind farm", "turbines|rotor blades|masts|gusts"),
    ("wine", "wine", "food", "", "vineyards|grapes|oak barrels|vintages"),
    ("tax", "public revenue", "", "", "levies|tariffs|excise stamps|customs duties"),
    ("forest", "forest", "nature", "woodland", "saplings|sawmills|pines|timber"),
    ("solar", "solar power", "energy", "photovoltaics", "panels|inverters|sunny roofs|cells"),
    ("007", "aviation", "transport", "air travel", "runways|hangars|airliners|control towers"),
    ("water", "water quality", "nature", "", "sewers|nitrates|wells|reservoirs"),
    ("olive", "olive oil", "food", "", "groves|stone presses|green fruit|first pressings"),
    ("birds", "seabirds", "nature|sea", "", "puffins|gannets|nesting cliffs|terns"),
    ("cycling", "cycling", "transport", "bicycle", "pedals|saddles|helmets|towpaths"),
]
_BRANCHES = ["food", "transport", "energy", "nature", "sea"]
_CUES = {id_: cues.split("|") for id_, *_, cues in _TOPICS}

IMPLICIT = ("disease", "tax")
UNSEEN = "saffron"
LABELS = [
    *(Label(branch, branch) for branch in _BRANCHES),
    *(
        Label(id_, name, *(tuple(filter(None, cell.split("|"))) for cell in lists))
        for id_, name, *lists, _ in _TOPICS
    ),
    Label(UNSEEN, "saffron", ("food",), ("crocus spice",)),
]
NAMES = {label.id: label.name for label in LABELS}

NOISE = [
    "This notice takes effect on the day after it is posted.",
    "The council met in the town hall and heard the clerk.",
    "Copies may be had from the office during opening hours.",
    "The minutes of the last meeting were read and approved.",
    "Any objection must be made in writing within thirty days.",
    "Signed and sealed on behalf of the council.",
]
_PLACES = (
    "Aldmoor Brinwick Corvale Dunmere Eastholm Fennick Garrow Hallin Isterby Jorvale Kelby "
    "Lowick Marram Norrow Ormsay Pellam Quarley Rushby Selwick Tarn Ulvane Verrow Wexby Yarrel"
)
_TITLES = ["Notice on {a} in {place}", "Report from {place} on {a}", "New rules for {a} at {place}"]
_NAMED = [
    "The plan for {name} in {place} covers {a} and {b}.",
    "Spending on {name} rose by {n} per cent because of {a} near {place}.",
    "Inspectors of {name} counted {n} faults among the {a} and the {b}.",
    "A grant for {name} will pay for {a} in {place} over {n} months.",
]
_UNNAMED = [
    "People in {place} asked about {a} and {b} on {n} occasions.",
    "A survey of {a} around {place} found {n} problems with {b}.",
    "Records of {a} and {b} must be kept in {place} for {n} weeks.",
]


def sentence(label, rng=None, named=True):
    """A sentence that supports the label."""
    rng = rng or random.Random(label)
    term = next(term for term in LABELS if term.id == label)
    a, b = rng.sample(_CUES[label], 2)
    template = rng.choice(_NAMED if named and label not in IMPLICIT else _UNNAMED)
    name = rng.choice([term.name, term.name, *term.synonyms])
    return template.format(
        name=name, a=a, b=b, place=rng.choice(_PLACES.split()), n=rng.randint(2, 90)
    )


def _compose(id_, split, seed):
    """A document, and the labels of each sentence of its text."""
    rng = random.Random(f"{seed} {id_}")
    weights = [1 / (rank + 2) for rank in range(len(_TOPICS))]
    labels = tuple(dict.fromkeys(rng.choices(list(_CUES), weights, k=rng.randint(1, 3))))
    body = [(sentence(label, rng), [label]) for label in labels]
    body += [(sentence(label, rng, named=False), [label]) for label in labels if rng.random() < 0.6]
    rng.shuffle(body)
    opening, *closing = ((line, []) for line in rng.sample(NOISE, rng.randint(2, 3)))
    sentences = [opening, *body, *closing]
    title = rng.choice(_TITLES).format(
        a=rng.choice(_CUES[labels[0]]), place=rng.choice(_PLACES.split())
    )
    text = " ".join(line for line, _ in sentences)
    return Document(id_, title, text, None if split == "inbox" else labels, True, split), sentences


def documents(split="train", count=None, seed=0):
    """Documents named train-1, train-2 and so on. Those of the inbox have no labels."""
    count = {"train": 160, "dev": 60, "test": 30, "inbox": 6}[split] if count is None else count
    return [_compose(f"{split}-{number}", split, seed)[0] for number in range(1, count + 1)]


def corpus(seed=0):
    """The train, dev and test documents."""
    return [d for split in ("train", "dev", "test") for d in documents(split, seed=seed)]


def sentence_labels(document, seed=0):
    """The true labels of a document's sentences, in the shape that imports as corrections."""
    segments, start = [], 0
    for line, labels in _compose(document.id, document.split, seed)[1]:
        segments.append({"start": start, "end": start + len(line), "labels": labels})
        start += len(line) + 1
    return {"id": document.id, "segments": segments}


def example(document):
    """A document as the engine takes it."""
    known = document.labels is not None
    verdict = Verdict(frozenset(document.labels or ()), complete=known and document.labels_complete)
    spans = segment(document.title, document.text)
    return Example(document.id, document.title, document.text, spans, verdict, language="en")


def examples(split="train", count=None, seed=0):
    return [example(document) for document in documents(split, count, seed)]


def training_set(train=None, fit=None, seed=0):
    return TrainingSet(LABELS, examples("train", train, seed), examples("dev", fit, seed))


def write_jsonl(path, rows):
    """Write JSON Lines, as gzip if the name ends so."""
    data = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def write_documents(path, items=None, splits=True):
    """Write documents, by default the whole corpus. `splits=False` leaves their splits out."""
    items = corpus() if items is None else items
    rows = (
        {"id": d.id, "title": d.title, "text": d.text, "labels": d.labels, "split": d.split}
        for d in (items if splits else [replace(item, split=None) for item in items])
    )
    return write_jsonl(path, ({k: v for k, v in row.items() if v is not None} for row in rows))


def write_vocabulary(path, labels=LABELS):
    rows = [("id", "name", "parents", "synonyms")]
    rows += [(x.id, x.name, "|".join(x.parents), "|".join(x.synonyms)) for x in labels]
    data = "".join("\t".join(row) + "\n" for row in rows).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def write_folder(folder, **sizes):
    """Write a benchmark corpus: labels.tsv.gz, SPLIT.jsonl.gz and SPLIT.sentences.jsonl.gz.

    `sizes` has the number of documents, by split, where it is not the usual one.
    """
    folder.mkdir(parents=True, exist_ok=True)
    write_vocabulary(folder / "labels.tsv.gz")
    for split in ("train", "dev", "test"):
        items = documents(split, sizes.get(split))
        write_documents(folder / f"{split}.jsonl.gz", items, splits=False)
        write_jsonl(folder / f"{split}.sentences.jsonl.gz", map(sentence_labels, items))
    return folder
