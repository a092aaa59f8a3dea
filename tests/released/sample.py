"""A small project that puts something into every part of the stored formats."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from laff_core import Document, Edit, Label, Span
from laff_core.corpus.records import Translation
from tests import corpora
from tests.corpus import catalogues

# Only corrections say that these support saffron, which no imported document has.
TAUGHT = [f"Pickers at {x} dried the red stigmas of the autumn bloom." for x in "ABCDEF"]
SALT = Label(
    "salt",
    "salt",
    notation="664.4",
    definition="Sodium chloride, as food or for roads.",
    related=("cheese",),
    collections=("Minerals",),
    language="en",
    translations=(Translation("de", "Salz", ("Kochsalz",), "Natriumchlorid.", ("Minerale",)),),
)


def with_fields(document):
    """A word of its title stands in for a field that says something about its labels."""
    return replace(document, fields={"desk": document.title.split()[2], "towns": ["Tarn", "Wexby"]})


def prepare(project):
    """Import, and make the corrections that the model is to learn."""
    counts = {"train": 40, "dev": 12, "test": 4, "inbox": 4}
    documents = [x for split, count in counts.items() for x in corpora.documents(split, count)]
    documents = list(map(with_fields, documents))
    documents[0] = replace(documents[0], date="2024-03-01")
    documents[1] = replace(documents[1], labels_complete=False)
    documents.append(Document("ä/🐝", "Käse 🐝", corpora.sentence("cheese"), assignee="curator-1"))
    project.imports.add(documents, [*corpora.LABELS, SALT])
    project.configure(learn_fields=["desk"])
    teach(project)


def teach(project):
    """Correct enough sentences for a sentence learner."""
    taught = [Document(f"taught-{n}", "", text) for n, text in enumerate(TAUGHT[1:], 1)]
    project.imports.add(taught)
    edits = [Edit("confirm", x.id, Span("text", 0, len(x.text)), [corpora.UNSEEN]) for x in taught]
    edits += [
        Edit("confirm", document.id, Span("text", x["start"], x["end"]), x["labels"])
        for document in corpora.documents("train", 16)[10:]
        for x in corpora.sentence_labels(document)["segments"]
    ]
    project.corrections.record(edits, "curator-2")


def curate(project):
    """Correct in every way, and change the vocabulary, after the model was trained."""
    _correct(project)
    project.vocabulary.add("mead", parents=["food"], synonyms=["honey wine"])
    project.vocabulary.rename("007", "flying")
    project.vocabulary.merge("shipping", into="fishing")
    project.vocabulary.rename("fishing", "fishing", synonyms=["fishery"])
    project.vocabulary.retire("wine")
    project.documents.trash(["train-40"])
    project.configure(rare=0.25, uri_prefix="https://example.org/terms/")
    project.models.activate(1)


def _correct(project):
    def spans(id):
        return project.documents.get(id).example.spans

    _, first, second, third, *_ = spans("inbox-1")
    _, one, two, *_ = spans("train-3")
    edits = [
        Edit("noise", "inbox-1", first),
        Edit("add", "inbox-1", second, ["honey"]),
        Edit("reject", "inbox-1", second, ["cheese"]),
        Edit("confirm", "inbox-1", third, ["shipping", "wine"]),
        Edit("confirm", "inbox-1"),
        Edit("accept", "inbox-2", labels=["railway"]),
        Edit("confirm", "inbox-2"),
        Edit("reopen", "inbox-2"),
        Edit("reject", "train-4", labels=corpora.documents("train", 4)[-1].labels[:1]),
        Edit("merge", "train-3", Span("text", one.start, two.end)),
        Edit("noise", "train-3", Span("text", one.start, two.end)),
        Edit("noise", "train-5", spans("train-5")[1]),
        Edit("split", "train-5", spans("train-5")[1], at=12),
        Edit("add", "ä/🐝", spans("ä/🐝")[0], ["cheese"]),
        Edit("add", "dev-1", labels=["saffron"]),
        Edit("undo", "dev-1"),
        Edit("redo", "dev-1"),
        Edit("add", "inbox-3", labels=["saffron"]),
        Edit("undo", "inbox-3"),
    ]
    for edit in edits:
        project.corrections.record([edit], "curator-1", model=1)


def work_as_a_library(project):
    """Use what came after release 0.1. It needs no more than that release's workspace has."""
    project.imports.add(corpora.documents("test", 60)[4:], [*corpora.LABELS[:1], SALT])
    project.vocabulary.define("honey", "What bees make.")
    project.acting_as("curator-1", "de").vocabulary.rename("salt", "Speisesalz")
    project.vocabulary.ban_cue("honey", "the council")
    project.configure(more=0.25, max_labels=5, most_specific=True, subject_scheme="harbour")
    project.configure(exclude=["birds"], exclude_branches=["energy"])
    project.configure(exclude_collections=["Minerals"])
    _import_records(project)
    _index_twice(project)
    _release(project)
    project.acting_as("curator-1").notes.flag("inbox-4", "Is this about cheese?", "curator-2")
    project.acting_as("curator-2").notes.propose("cider", "It keeps coming up.", "inbox-4")
    project.acting_as("curator-2").notes.propose("perry")
    project.notes.close(project.notes.open()[-1].id)
    with TemporaryDirectory() as folder:
        project.exports.save("records", Path(folder, "batch.xml"), unexported=True)
    project.predictions.tag(["inbox"])


def _import_records(project):
    records = [
        catalogues.record(
            f"record-{number}",
            catalogues.field("100", "1 ", "$aMäki, A."),
            catalogues.field("245", "10", f"$a{document.title}"),
            catalogues.field("520", "  ", f"$a{document.text}"),
        )
        for number, document in enumerate(corpora.documents("inbox", 13, seed=3), 1)
    ]
    with TemporaryDirectory() as folder:
        (path := Path(folder, "records.xml")).write_bytes(catalogues.marcxml(records))
        project.imports.run(path)
    done = Edit("confirm", "record-1", labels=["railway"], suggested=["railway"], seconds=12.5)
    project.corrections.record([done], "curator-1", model=1)


def _index_twice(project):
    """One pair of lists agrees, one differs, and one waits for its second."""
    lists = {"agreed": ["honey", "honey"], "differs": ["honey", "tax"], "waiting": ["tax"]}
    texts = corpora.documents("inbox", len(lists), seed=2)
    project.imports.add([replace(x, id=id) for id, x in zip(lists, texts, strict=True)])
    people = ["curator-1", "curator-2"]
    project.inbox.share(people, list(lists), double=1)
    for id, labels in lists.items():
        for user, label in zip(people, labels, strict=False):
            project.corrections.record([Edit("confirm", id, labels=[label])], user, model=1)


def _release(project):
    """Of three releases of records, one was taken back, one is out, and one is being audited."""
    for first, audit in [(2, 0), (6, 0), (10, 1)]:
        ids = [f"record-{number}" for number in range(first, first + 4)]
        # So low that they pass with any model, on any processor.
        done = project.releases.release(0.1, 0.05, ids, audit)
        assert len(done.documents) > 1, done.summary
    project.releases.take_back(1)
    audited = done.documents[0]
    project.corrections.record([Edit("confirm", audited.id, labels=audited.labels)], "curator-2")
