"""What a page shows by its fonts and its layout, and not by its characters alone."""

import io
import textwrap

import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from laff_core.corpus.readers import read_documents
from laff_core.corpus.readers.texts.typography import from_symbol_font
from laff_core.corpus.records import Document, Note
from laff_core.errors import InputError
from tests.corpus.files import column, docx, pdf, records, zipped

PROSE = (
    "The keepers weighed each hive at dusk and wrote the figures down before they went home. "
    "After the wet spring the colonies in the upper valley stayed light, while those by the "
    "river gained 40 kilograms in all. Nobody could say why the river mattered so much, and "
    "the survey was therefore repeated in the following year with twice as many hives and "
    "with scales that recorded every hour of the day and of the night without any help."
)
STAMP = "Downloaded from https://example.org/a by Ann on 2 May 2024"


def text_of(write, name, content):
    (document,) = read_documents(write(name, content))
    return document.text


def set_in_a_row(*pieces):
    """Each piece has a rise and a size. Without those it is an accent, drawn over the next."""
    x, drawn = 72, []
    for text, *style in pieces:
        rise, size = style or (0, 11)
        drawn.append((text, x + (not style), 700 + rise, size))
        x += stringWidth(text, "Helvetica", size) if style else 0
    return pdf([drawn])


def test_accents_join_their_letters_and_raised_numbers_stay_raised(write):
    def plain(text):
        return text, 0, 11

    content = set_in_a_row(
        *(plain("G"), ("¨",), plain("odel and "), ("´",), plain("Emile don´t use `x` for 10")),
        *(("-5", 4, 7), plain(" g of CO"), ("2", -2, 7), plain(" a day.")),
    )
    assert (
        text_of(write, "a.pdf", content) == "Gödel and Émile don´t use `x` for 10⁻⁵ g of CO2 a day."
    )


def pdf_in_a_font(name, meanings, shown):
    """Its codes stand for these texts, by a ToUnicode map."""
    pairs = " ".join(f"<{ord(x):02X}> <{y.encode('utf-16-be').hex()}>" for x, y in meanings.items())
    streams = (
        f"BT /F 12 Tf 72 700 Td ({shown}) Tj ET",
        "begincmap 1 begincodespacerange <00> <FF> endcodespacerange "
        f"{len(meanings)} beginbfchar {pairs} endbfchar endcmap",
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 5 0 R"
        "/Resources<</Font<</F 4 0 R>>>>>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/{name}/ToUnicode 6 0 R>>",
        *(f"<</Length {len(x)}>>stream\n{x}\nendstream" for x in streams),
    ]
    body = "".join(f"{number} 0 obj\n{x}\nendobj\n" for number, x in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


@pytest.mark.parametrize("lam_alef", ["لا", "\ufefc"])
def test_an_arabic_ligature_keeps_its_order(write, lam_alef):
    letters = dict(zip("abcdef", ["ا", "ل", "ب", lam_alef, "د", " "], strict=True))
    assert text_of(write, "a.pdf", pdf_in_a_font("Helvetica", letters, "edcba")) == "البلاد"


def test_the_symbol_font_is_adobes(write):
    letters = bytes([*range(0x41, 0x44), *range(0x61, 0x7B), 0xA3, 0xB3, 0xB4, 0xD6, 0xE5, 0xF2])
    assert from_symbol_font("".join(chr(0xF000 + x) for x in letters)) == letters.decode("symbol")
    content = pdf_in_a_font("Symbol", {"a": "\uf061", "b": "\uf062"}, "ab")
    assert text_of(write, "a.pdf", content) == "αβ"


@pytest.mark.parametrize(
    ("x", "step", "apart"), [(40, 1, False), (40, 1, True), (480, 1, False), (40, 5, False)]
)
def test_line_numbers_are_left_out(write, x, step, apart):
    pages, lines = [], textwrap.wrap(PROSE, 36 if step > 1 else 70)
    for page, texts in enumerate([lines, [line.replace("e", "é") for line in lines]]):
        body = column(texts, y=700 - 5 * page)
        numbers = [
            [(str(number), x, y, 9)] * (number % step == 0)
            for number, (_, _, y, _) in enumerate(body, 1 + page * len(lines))
        ]
        rows = [
            sorted([*y, z], key=lambda text: text[1]) for y, z in zip(numbers, body, strict=True)
        ]
        pages.append([text for row in ([body, *numbers] if apart else rows) for text in row])
    text = text_of(write, "a.pdf", pdf(pages))
    assert " ".join(text.split()) == f"{PROSE} {PROSE.replace('e', 'é')}"
    assert text.count("\n\n") <= 1


@pytest.mark.parametrize(
    "row", ["{} wheat flour, sifted twice and kept dry", "{} The court heard the parties. It rose."]
)
def test_the_numbers_of_rows_and_paragraphs_stay(write, row):
    lines = [row.format(number) for number in range(1, 9)]
    assert text_of(write, "a.pdf", pdf([column(lines)])).split() == " ".join(lines).split()


def scan(pages):
    from PIL import Image
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(file := io.BytesIO())
    for text, y in pages:
        canvas.drawInlineImage(Image.new("L", (8, 8), 200), 0, 0, 595, 842)
        canvas.drawString(72, y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def test_a_stamp_is_no_text(write):
    other = "Property of the Hive Library, for private study only"
    for pages in ([(STAMP, 400)], [(other, 20)], [(other, 400)] * 2):
        with pytest.raises(InputError, match="it is a scan"):
            text_of(write, "a.pdf", scan(pages))
    assert text_of(write, "a.pdf", scan([(other, 400)])) == other
    page = [*column(textwrap.wrap(PROSE, 70)), (STAMP, 72, 30, 8)]
    assert text_of(write, "a.pdf", pdf([page])) == PROSE


def test_symbols_and_superscripts_in_word(write):
    def run(text, style=""):
        return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    def symbol(font, code):
        return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'

    up, greek = '<w:vertAlign w:val="superscript"/>', '<w:rFonts w:ascii="Symbol"/>'
    runs = (
        *(run("IFN-"), run("g", greek), run(" "), symbol("Symbol", "F0B3"), run(" 10")),
        *(run("\uf02d", greek + up), run("3", up), run(" "), symbol("Symbol", "006D")),
        *(run("M on the 2"), run("nd", up), run(", 2"), run("n", up), symbol("Webdings", "F021")),
    )
    document, note = records(write("a.docx", docx(f"<w:p>{''.join(runs)}</w:p>")), Document | Note)
    assert document.text == "IFN-γ ≥ 10⁻³ µM on the 2nd, 2^n" and "Webdings" in note.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.htm", "<h1>Wax</h1><p>Süß."),
        ("a.txt", "Wax\n\nSüß."),
        (
            "a.mht",
            "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\n"
            "Content-Type: text/html; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n"
            "\n<p>Wax<p>S=C3=BC=C3=9F.\n--b--",
        ),
        ("a.docx", docx("".join(f"<w:p><w:r><w:t>{x}</w:t></w:r></w:p>" for x in ("Wax", "Süß.")))),
        ("a.rtf", r"{\rtf1 Wax}"),
    ],
    ids=lambda value: value[:6] if type(value) is str else "",
)
def test_a_file_inserted_into_word(write, name, content):
    body = '<d xmlns:r="x:r"><p><t>Cover</t></p><altChunk r:id="one"/></d>'
    links = f'<Relationships><Relationship Id="one" Target="/word/{name}"/></Relationships>'
    parts = {"word/document.xml": body, "word/_rels/document.xml.rels": links}
    document, *notes = records(
        write("a.docx", zipped(parts | {f"word/{name}": content})), Document | Note
    )
    expected = ("Cover", 1) if name == "a.rtf" else ("Cover\n\nWax\n\nSüß.", 0)
    assert (document.text, len(notes)) == expected


def test_an_inserted_page_is_read_in_the_encoding_that_it_states(write):
    page = "MIME-Version: 1.0\nContent-Type: text/html; charset=windows-1252\n\n<p>Süß, 5 €."
    parts = {
        "word/document.xml": '<d xmlns:r="x:r"><altChunk r:id="one"/></d>',
        "word/_rels/document.xml.rels": '<R><Relationship Id="one" Target="a.mht"/></R>',
        "word/a.mht": page.encode("cp1252"),
    }
    assert text_of(write, "a.docx", zipped(parts)) == "Süß, 5 €."


def test_superscripts_in_pages_and_citations(write):
    marked = "3 × 10<sup><i>−6</i></sup> m<sup>2</sup> of H<sub>2</sub>O"
    page = f'<p>{marked} at 5 <span style="font-family: Symbol">m</span>m'
    assert text_of(write, "a.html", page) == "3 × 10⁻⁶ m² of H2O at 5 µm"
    formula = "<math><mfrac><mn>1</mn><msup><mn>2</mn><mn>8</mn></msup></mfrac></math>"
    citation = (
        "<PubmedArticleSet><MedlineCitation><PMID>1</PMID><Article><Abstract><AbstractText>"
        f"<b>{marked}</b>, {formula}</AbstractText></Abstract></Article></MedlineCitation>"
        "</PubmedArticleSet>"
    )
    assert text_of(write, "a.xml", citation) == "3 × 10⁻⁶ m² of H2O, 1/2⁸"


@pytest.mark.parametrize(
    "body",
    [
        '<div aria-hidden="true">{}</div><div><p>May we store cookies? '
        + "Please. " * 20
        + "</div>",
        '<div class="cookie-banner"><p>May we store cookies?</div>{}',
        '{}<div aria-hidden="true"><p>Menu</div>',
        '{}<div class="modal" aria-hidden="true"><h1>Log in</h1><p>' + "Please. " * 20 + "</div>",
    ],
)
def test_a_page_behind_a_dialog(write, body):
    article = '<h1>Wax</h1><p>It melts at 63 degrees.<span aria-hidden="true">★</span></p>'
    (document,) = read_documents(write("a.html", f"<html><body>{body.format(article)}"))
    assert (document.title, document.text) == ("Wax", "It melts at 63 degrees.")
