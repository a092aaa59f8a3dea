from laff_core import Document
from laff_core.corpus.records import Span
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter

TEXT = "Der Rat tagte am 3. Oktober im Saal. Die Imkerei wird gefördert."


def quotes(project):
    example = project.documents.get("d").example
    return [example.quote(span) for span in example.spans]


def test_a_new_language_reaches_stored_text_and_keeps_its_corrections(project):
    project.imports.add([Document("d", "", TEXT, language="en"), Document("e", "", "Kurz.")])
    # It ends inside a word, which holds only for as long as the text does not count as amended.
    project.corrections.record([Edit("noise", "d", Span("text", 37, 46))])
    assert quotes(project)[0] == "Der Rat tagte am 3."
    assert project.imports.add([Document("d", "", TEXT, language="German")]).updated == 1
    assert project.jobs.run("resegment").result["changed"] == 1
    assert quotes(project) == [TEXT[:36], "Die Imker", "ei wird gefördert."]
    assert list(project.documents.get("d").example.corrections) == [1]
    assert project.documents.ids(DocumentFilter(search="Oktober")) == ["d"]
    assert project.jobs.run("resegment").result["changed"] == 0
    assert project.imports.add([Document("d", "", TEXT)]).unchanged == 1
