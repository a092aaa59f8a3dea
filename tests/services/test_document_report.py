from lxml import html

from laff_core import Document, Label
from laff_core.services.curation.corrections.service import Edit
from tests import corpora

MARKUP = '</style><script>alert(1)</script><img src="x"> {{ 7 * 7 }}'


def texts(page, path):
    return [element.text_content() for element in page.xpath(path)]


def test_a_report_has_every_segment_with_its_labels_and_evidence(trained_project):
    example = trained_project.documents.get("train-1").example
    trained_project.corrections.record([Edit("add", "train-1", example.spans[1], ["saffron"])])
    page = html.fromstring(trained_project.exports.report("train-1"))
    assert texts(page, "//article//p") == list(map(example.quote, example.spans))
    right = texts(page, "//label[contains(@class, 'right')]/span[@class='name']")
    assert set(right) == {corpora.NAMES[id] for id in example.labels.accepted}
    assert texts(page, "//label[contains(@class, 'missed')]/span[@class='name']") == ["saffron"]
    assert texts(page, "//*[@id='segment-2']//*[contains(@class, 'corrected')]") == ["saffron ✎"]
    assert right[0] in texts(page, "//mark[contains(@class, 'for-0 ')]")
    assert not page.xpath("//script | //link | //@src | //a[not(starts-with(@href, '#'))]")


def test_users_text_stays_text_and_no_model_is_needed(project):
    project.imports.add(
        [Document(MARKUP, MARKUP, f"🐝 {MARKUP}", (MARKUP,))], [Label(MARKUP, MARKUP)]
    )
    page = html.fromstring(project.exports.report(MARKUP))
    assert not page.xpath("//script | //img")
    assert texts(page, "//h1 | //span[@class='name']") == [MARKUP, MARKUP]
