"""A search finds the same documents, in the same order, on both databases."""

import random

import pytest

from laff_core import Document, Project
from laff_core.services.documents import DocumentFilter
from laff_core.store import contents, search_index

WORDS = (
    *("honey", "Honeycombs", "imports", "imported", "of", "the", "Curaçao", "curacao", "ÄRGER"),
    *("NOT", "AND", "near(", "it's", "x-ray", "3.5", "a\\b", "a:b", "'", "&", "!", "蜂蜜", "мёд"),
    *("e\u0301te\u0301", "été", "a\0b", "w" * 3000, "ああing", "😀", "%s", "_", "²", "İstanbul"),
)


def ids(project, search):
    return project.documents.ids(DocumentFilter(search=search))


def test_both_databases_agree_on_random_searches(postgres, empty_workspace, tmp_path):
    draw = random.Random(0)

    def words(least, most):
        weights = range(len(WORDS) + 5, 5, -1)
        return " ".join(draw.choices(WORDS, [x**3 for x in weights], k=draw.randint(least, most)))

    def term():
        cut = draw.choice(WORDS)[: draw.randint(1, 6)]
        return draw.choice([draw.choice(WORDS), words(1, 1), f'"{words(1, 3)}"', f"{cut}*", cut])

    documents = [Document(f"d{n}", words(0, 3), f"Start {words(1, 30)}") for n in range(60)]
    in_file = Project.open(tmp_path / "file", create=True)
    on_server = Project.open(postgres.copy(empty_workspace, tmp_path / "server"))
    for project in (in_file, on_server):
        project.imports.add(documents)
    searches = [" ".join(term() for _ in range(draw.randint(1, 3))) for _ in range(150)]
    expected = {search: ids(in_file, search) for search in searches}
    assert {search: ids(on_server, search) for search in searches} == expected
    assert sum(len(found) > 1 for found in expected.values()) > 40


@pytest.mark.parametrize("distinct", [50, 200_000])
def test_a_text_of_any_length_is_searched_to_its_end(project, distinct):
    filler = " ".join(f"the w{number % distinct}x" for number in range(200_000))
    project.imports.add([Document("short", "", "The end of the honey.")])
    with project.store.write() as db:
        [key] = contents.add(db, project.store.id, None, [("", f"{filler} of the bees.", b"")])

        def found(search):
            hits = search_index.hits(db, search_index.phrases(search), ranked=True)
            return key in db.scalars(hits.select())

        assert all(map(found, ['"of the bee" w0x', "be*", f'"the w{distinct - 1}x of"']))
        assert not any(map(found, ['"the of"', "honey", "bees wasps"]))
