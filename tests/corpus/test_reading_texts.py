"""PDF, Word, HTML and Markdown."""

import pytest

from laff_core.corpus.readers import read_documents
from laff_core.corpus.records import Document, Note
from laff_core.errors import InputError
from tests.corpus.files import column, docx, pdf, records
from tests.segmentation.texts import pieces


def only(path):
    (document,) = read_documents(path)
    return document


def test_a_pdf_becomes_paragraphs_without_its_margins(write):
    bodies = [
        [
            "Honey is the best known product of the hive, and its inter-",
            "national trade has grown in each of the last ten years in",
            "spite of the long-term decline of bees.",
            "",
            "Wax comes second. Those who sell it depend on the long-",
            "term health of colonies, and on the rules of the Anglo-",
            "Irish market, which were written before the great wave of",
        ],
        ["imports began.", "", "The products are:", "• honey", "• wax"],
        ["Article 3", "", "Prices rose by 3 percent."],
    ]
    pages = [
        [("Hive Quarterly, volume 12", 72, 800, 9), *column(body), (f"Page {n} of 3", 280, 40, 9)]
        for n, body in enumerate(bodies, start=1)
    ]
    pages[0].insert(1, ("Trade in honey", 72, 765, 18))
    pages[0].insert(-1, ("1 See the annex.", 72, 80, 8))
    document = only(write("a.pdf", pdf(pages)))
    assert (document.id, document.title) == ("a.pdf", "Trade in honey")
    assert document.text.split("\n\n") == [
        "Honey is the best known product of the hive, and its international trade has grown in "
        "each of the last ten years in spite of the long-term decline of bees.",
        "Wax comes second. Those who sell it depend on the long-term health of colonies, and on "
        "the rules of the Anglo-Irish market, which were written before the great wave of imports "
        "began.",
        "1 See the annex.",
        "The products are:",
        "• honey",
        "• wax",
        "Article 3",
        "Prices rose by 3 percent.",
    ]


def test_a_sentence_runs_from_one_column_into_the_next(write):
    left = column(["Bees gather nectar from many", "flowers, and carry it back to the"])
    right = column(["hive, where pre-", "and post-harvest care begins."], x=320)
    assert only(write("a.pdf", pdf([left + right + [("- 1 -", 290, 40, 11)]]))).text == (
        "Bees gather nectar from many flowers, and carry it back to the hive, where pre- and "
        "post-harvest care begins."
    )


def test_spaces_follow_the_gaps_on_the_page(write):
    words = b"[(Bees ha)-2( )278(v)] TJ 3 Tc (ea) Tj 0 Tc (hive.) Tj"
    content = pdf([column(["x" * (len(words) - 5)])]).replace(
        b"(%s) Tj" % (b"x" * (len(words) - 5)), words
    )
    assert only(write("a.pdf", content)).text == "Bees have a hive."


def test_scanned_and_locked_pdfs_say_so(write):
    text = column(["Only this page has text."])
    with pytest.raises(InputError, match=r"a\.pdf: it is a scan"):
        only(write("a.pdf", pdf([None, None])))
    with pytest.raises(InputError, match="locked with a password"):
        only(write("a.pdf", pdf([text], password="hive")))
    (note,) = records(write("a.pdf", pdf([text, None])), Note)
    assert note.text.endswith("images without text: 2.")


def test_word(write):
    def run(text, properties=""):
        return f'<w:r>{properties}<w:t xml:space="preserve">{text}</w:t></w:r>'

    def row(*cells):
        return f"<w:tr>{''.join(f'<w:tc><w:p>{run(x)}</w:p></w:tc>' for x in cells)}</w:tr>"

    body = (
        f'<w:p><w:pPr><w:pStyle w:val="Titel"/></w:pPr>{run("Hon")}{run("ey")}</w:p>'
        f"<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>{run('Bees ')}<w:del>{run('never ')}</w:del>"
        f"<w:ins>{run('often ')}</w:ins>{run('secret', '<w:rPr><w:vanish/></w:rPr>')}"
        f"<w:r><w:instrText>HYPERLINK</w:instrText></w:r><w:hyperlink>{run('swarm.')}</w:hyperlink>"
        f"</w:p><w:p/><w:tbl>{row('Wax', '5')}{row('Honey', '7')}</w:tbl>"
        f"<w:sdt><w:sdtContent><w:p>{run('The end.')}</w:p></w:sdtContent></w:sdt>"
    )
    path = write("a.docx", docx(body, f"<w:footnote><w:p>{run('A note.')}</w:p></w:footnote>"))
    text = "Bees often swarm.\n\nWax\t5\n\nHoney\t7\n\nThe end.\n\nA note."
    assert only(path) == Document("a.docx", "Honey", text)
    assert pieces(text)[1:3] == ["Wax\t5", "Honey\t7"]


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-15"])
def test_html(write, encoding):
    page = f"""<!DOCTYPE html><meta charset="{encoding}"><title>Honey | Site</title>
    <style>p {{}}</style><header><a href="/">Site</a></header><nav>Home</nav>
    <h1>Honey</h1><p>It <b>costs</b>
    5&nbsp;€ &amp; is<script>x("<p>")</script> sw<i>ee</i>t.<br>Very.<p hidden>Hidden<p>Kinds:
    <ul><li>clear<li><p>set</p></ul><table><tr><th>Wax<td>5<tr><td><p>Mead</p><td>7</table>
    <pre>a
      b</pre><footer>Imprint</footer>"""
    text = (
        "It costs 5\xa0€ & is sweet.\nVery.\n\nKinds:\n\nclear\nset\n\n"
        "Wax\t5\n\nMead\t7\n\na\n      b"
    )
    assert only(write("a.html", page.encode(encoding))) == Document("a.html", "Honey", text)
    assert {"Wax\t5", "Mead\t7"} < {*pieces(text)}


def test_the_main_part_of_a_page(write):
    page = "<html><title>Wax</title><div>Cookies?</div><main><p>It melts.</main><div>More</div>"
    assert only(write("saved", page)) == Document("saved", "Wax", "It melts.")


@pytest.mark.parametrize("opening", ["# Honey\n", '---\ntitle: "Honey"\nlang: en\n---\n'])
def test_markdown(write, opening):
    path = write("a.md", opening + "It is *sweet*\nand [good](x.html).\n\n## Kinds\n- clear\n- set")
    assert only(path) == Document("a", "Honey", "It is sweet and good.\n\nKinds\n\nclear\nset")
