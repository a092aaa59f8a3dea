"""What an import asks or points out about another tool's export, and where its advice leads."""

import json
import re
import shlex

import pytest

from laff_core import Document, InputError, Label
from laff_core.cli.options import column_choices


@pytest.fixture
def file(tmp_path):
    def write(content, name="a.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


def advice(message):
    """The choices that each bracket of options in a message stands for."""
    found = []
    for options in re.findall(r"\((--[^()]+)\)", message):
        flag, *rest = shlex.split(options)
        name, given = flag[2:].replace("-", "_"), rest[::2]
        found.append(
            {"columns": column_choices(given)} if name == "column" else {name: given or True}
        )
    return found


def stored(project):
    rows = project.exports.rows("documents")
    return [(x["text"], x.get("labels") or [], x["split"]) for x in rows]


def test_one_id_with_different_texts_is_a_question(project, file):
    paths = [file("Item id,key,text\n1,k,Moss."), file("key,text\nk,Fern.", "b.csv")]
    with pytest.raises(InputError, match="line 2: an earlier row has the same key") as error:
        project.imports.run(paths)
    every, last = advice(str(error.value))
    assert project.imports.preview(paths, **last).report.read == 1
    project.imports.run(paths, **every)
    assert [text for text, *_ in stored(project)] == ["Moss.", "Fern."]


def test_rows_for_each_label_are_united_wherever_they_are(project, file):
    answers = [("A", "moss", "accept"), ("B", "moss", "reject"), ("A", "fern", "accept")]
    answers += [("A", "oak", "reject")]
    rows = (dict(zip(("text", "label", "answer"), x, strict=True)) for x in answers)
    project.imports.run(file("\n".join(map(json.dumps, rows)), "a.jsonl"))
    project.imports.run(file("text,label\nC,moss\nD,moss\nC,fern"))
    assert [sorted(x[1]) for x in stored(project)] == [
        ["fern", "moss"],
        [],
        ["fern", "moss"],
        ["moss"],
    ]


def test_each_line_of_annifs_corpus_is_a_document(project, file):
    path = file(
        "Report\t<id:a>\nReport\t<id:b>\nMap\t<id:a>\nReport\t<id:c>\nReport\t<id:b>", "a.tsv"
    )
    assert project.imports.run(path).added == project.imports.run(path).unchanged == 4
    assert [x[1] for x in stored(project)] == [["id:a"], ["id:b"], ["id:a"], ["id:c"]]


@pytest.mark.parametrize(
    ("name", "content", "count"),
    [
        ("a.csv", "id,title,text,tags\n1,T,Moss.,moss\n2,T,\\N,NULL", 2),
        ("a.jsonl", '{"id":1,"text":"Moss.","tags":["moss"]}\n{"id":2,"title":"T","tags":[]}', 1),
    ],
)
def test_what_may_mean_no_value_is_counted_and_the_advice_mends_it(
    project, file, name, content, count
):
    [note] = project.imports.run(path := file(content, name)).notes
    assert f": {count} of the" in note
    assert not project.imports.run(path, **advice(note)[0]).notes
    assert stored(project) == [("Moss.", ["moss"], "train"), ("", [], "inbox")]


def test_spellings_of_one_label_are_united(project):
    spellings = ["CAFÉ  noir", "cafe\u0301\xa0noir", "Café noir", "café noir", "café noir"]
    documents = [Document(str(n), "", "Text.", (x,)) for n, x in enumerate(spellings)]
    assert "United 3 spellings" in project.imports.add(documents).notes[0]
    project.imports.add(Document("later", "", "Text.", ("Ｃafé Noir", "café noir")))
    assert [x[1] for x in stored(project)] == [["café noir"]] * 6


def test_a_vocabulary_keeps_spellings_apart(project):
    documents = [Document(x, "", "Text.", (x,)) for x in ("Turkey", "turkey")]
    project.imports.add(documents, [Label(x.id, x.id) for x in documents])
    assert [x[1] for x in stored(project)] == [["Turkey"], ["turkey"]]


def test_junk_labels_are_not_made_without_a_word(project, file):
    path = file("text,labels\nA,[moss|fern\nB,[oak|moss\nC,fern]\nD,elm")
    with pytest.raises(
        InputError, match=r"line 2: 3 of the 6 new labels look like pieces"
    ) as error:
        project.imports.run(path)
    assert not project.vocabulary.labels()
    assert "pieces of a list" in project.imports.run(path, **advice(str(error.value))[-1]).notes[0]


def test_a_vocabulary_keeps_paths_whole_that_look_like_authorities(project, file):
    paths = ["Drinks::Wine::100", "Food::Cheese::200"]
    path = file(f"text,labels\nA,{'|'.join(paths)}")
    assert any("give a vocabulary" in x for x in project.imports.preview(path).report.notes)
    project.imports.run(path, file("\n".join(["name", *paths]), "terms.csv"))
    assert stored(project) == [("A", paths, "train")]


def test_labels_that_are_several_others_are_pointed_out(project, file):
    path = file("text,labels\nA,moss / fern\nB,moss\nC,fern")
    assert "--separator" in project.imports.preview(path).report.notes[0]
    assert project.imports.run(path, separator="/").labels_added == 2
