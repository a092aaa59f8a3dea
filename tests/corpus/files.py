"""Small files of each format, made afresh for the readers' tests."""

import io
import zipfile

from laff_core.corpus.readers import ReadOptions, read

PUBMED = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID>11</PMID>
  <Article><Journal><JournalIssue><PubDate><Year>2019</Year><Month>Mar</Month><Day>4</Day>
  </PubDate></JournalIssue><Title>Apiary</Title></Journal>
  <ArticleTitle>Hives of <i>Apis</i> in winter.</ArticleTitle><Abstract>
    <AbstractText Label="AIM">We measured CO
      <sub>2</sub> &amp; heat.</AbstractText>
    <AbstractText Label="RESULTS">Both <b>rose</b>.</AbstractText>
    <CopyrightInformation>Ours.</CopyrightInformation></Abstract></Article>
  <CommentsCorrectionsList><CommentsCorrections><PMID>99</PMID></CommentsCorrections>
  </CommentsCorrectionsList>
  <KeywordList><Keyword>hives</Keyword></KeywordList>
  <MeshHeadingList><MeshHeading><DescriptorName UI="D1">Bees</DescriptorName>
    <QualifierName UI="Q1">physiology</QualifierName></MeshHeading></MeshHeadingList>
</MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="2">12</PMID>
  <Article><Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate>
  </JournalIssue></Journal><ArticleTitle>Not yet indexed.</ArticleTitle></Article>
</MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">12</PMID>
  <Article><ArticleTitle>An earlier version.</ArticleTitle></Article>
</MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID>13</PMID>
  <Article><ArticleTitle/><VernacularTitle>Bienen über Land.</VernacularTitle></Article>
  <MeshHeadingList><MeshHeading><DescriptorName UI="D1">Bees</DescriptorName></MeshHeading>
  </MeshHeadingList>
</MedlineCitation></PubmedArticle>
<DeleteCitation><PMID Version="1">7</PMID><PMID Version="1">12</PMID></DeleteCitation>
</PubmedArticleSet>"""

MEDLINE = """
PMID- 11
DP  - 2019 Mar-Apr
TI  - Hives in
      winter.
AB  - We measured heat
      - and damp.
MH  - *Bees/anatomy & histology/*physiology
MH  - Aged, 80 and
      over
OT  - hives

PMID- 12
TI  - [Not Available].
TT  - Bienen.
PMID- 13
BTI - A Book of Wax
"""

MESH_ASCII = """*NEWRECORD
MH = Bees
PRINT ENTRY = Apidae|T204|NON|EQV|abcd
ENTRY = Bee
MN = B01.5.7
MN = J02.3
UI = D1

*NEWRECORD
MH = Animals
MN = B01
UI = D2

*NEWRECORD
MH = Livestock
MN = J02
UI = D3
"""

MESH_XML = """<?xml version="1.0"?>
<!DOCTYPE DescriptorRecordSet SYSTEM "descriptors.dtd">
<DescriptorRecordSet>
<DescriptorRecord><DescriptorUI>D1</DescriptorUI>
  <DescriptorName><String>Bees</String></DescriptorName>
  <SeeRelatedList><SeeRelatedDescriptor><DescriptorReferredTo><DescriptorUI>D9</DescriptorUI>
    <DescriptorName><String>Honey</String></DescriptorName>
  </DescriptorReferredTo></SeeRelatedDescriptor></SeeRelatedList>
  <TreeNumberList><TreeNumber>B01.5.7</TreeNumber><TreeNumber>J02.3</TreeNumber></TreeNumberList>
  <ConceptList><Concept><TermList><Term><String>Bees</String></Term>
    <Term><String>Apidae</String></Term><Term><String>Bee</String></Term></TermList></Concept>
  </ConceptList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>D2</DescriptorUI>
  <DescriptorName><String>Animals</String></DescriptorName>
  <TreeNumberList><TreeNumber>B01</TreeNumber></TreeNumberList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>D3</DescriptorUI>
  <DescriptorName><String>Livestock</String></DescriptorName>
  <TreeNumberList><TreeNumber>J02</TreeNumber></TreeNumberList></DescriptorRecord>
</DescriptorRecordSet>"""

TURTLE = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix dct: <http://purl.org/dc/terms/> .
@prefix : <http://example.org/> .
:scheme a s:ConceptScheme ; s:prefLabel "Farming"@en ; s:hasTopConcept :food .
:food a s:Concept ; s:prefLabel "food"@en-GB, "Nahrung"@de ; s:narrower :honey ; s:broader :honey .
:honey a s:Concept ; s:prefLabel "honey"@en, "Honig"@de ; s:notation "007" ;
  s:altLabel "bee honey"@en, "Bienenhonig"@de, "mel" ; s:broader :wax .
:wax a s:Concept ; xl:prefLabel [ xl:literalForm "wax"@en ] .
:plain a s:Concept ; s:prefLabel "propolis" .
:older a s:Concept ; s:prefLabel "nectar"@en ; owl:deprecated true ; dct:isReplacedBy :old .
:old a s:Concept ; owl:deprecated true ; dct:isReplacedBy :honey, :older .
"""

RDF_XML = """<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [<!ENTITY skos "http://www.w3.org/2004/02/skos/core#">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:skos="&skos;"
  xmlns:owl="http://www.w3.org/2002/07/owl#" xml:base="http://example.org/" xml:lang="fi">
<owl:Ontology rdf:about="v"><owl:imports rdf:resource="more.rdf"/></owl:Ontology>
<rdf:Description rdf:about="honey"><rdf:type rdf:resource="&skos;Concept"/>
  <skos:prefLabel>hunaja</skos:prefLabel><skos:prefLabel xml:lang="sv">honung</skos:prefLabel>
  <skos:broader><skos:Concept rdf:about="food"><skos:prefLabel>ruoka</skos:prefLabel>
  </skos:Concept></skos:broader></rdf:Description>
<rdf:Description rdf:about="honey"><skos:altLabel>mesi</skos:altLabel></rdf:Description>
</rdf:RDF>"""

WEB_OF_SCIENCE = """FN A database
VR 1.0
PT J
AU Oak, A
   Elm, B
TI "Moss" on
   old walls
DE moss; stone
   walls
ID GROWTH
AB It is green.
PY 2019
UT WOS:1
ER

PT J
TI Ferns
ID GROWTH
UT WOS:2
ER

EF"""

HTML_TABLE = """<html><head><style>td {}</style></head><body><table>
<thead><tr><th colspan=3>Plants</th></tr><tr><th>Id</th><th>Text</th><th>Tags</th></tr></thead>
<tr><td>007<td><p>Moss &amp;
  <b>fern</b>.</p><p>Both grow.</p><td rowspan=2>moss<br>fern
<tr><td>8<td>Oaks.&nbsp;
</table></body></html>"""

MHTML = """From: <Saved by a browser>
Subject: Mossa
MIME-Version: 1.0
Content-Type: multipart/related;
\ttype="text/html"; boundary="part"

--part
Content-Type: text/html
Content-Transfer-Encoding: quoted-printable

<meta charset=3D"windows-1252"><nav>Hem</nav><p>Gr=F6n p=E5 v=E4g=
gen.</p>
--part
Content-Type: text/css

p { color: green }
--part--
"""


def records(path, kind, wanted="anything", **options):
    entries = read(path, wanted, ReadOptions(**options))
    return [entry.record for entry in entries if isinstance(entry.record, kind)]


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def xlsx(sheets, formats=()):
    from openpyxl import Workbook

    book, file = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, number_format in dict(formats).items():
            sheet[cell].number_format = number_format
    book.save(file)
    return file.getvalue()


def xls(rows):
    import xlwt

    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet")
    for y, row in enumerate(rows):
        for x, value in enumerate(row):
            sheet.write(y, x, value)
    book.save(file)
    return file.getvalue()


def ods(rows):
    names = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in (("o", "office"), ("t", "table"), ("x", "text"))
    )
    empty = '<t:table-cell t:number-columns-repeated="16000"/>'
    body = "".join(
        "<t:table-row>"
        + "".join(f"<t:table-cell><x:p>{cell}</x:p></t:table-cell>" for cell in row)
        + f"{empty}</t:table-row>"
        for row in rows
    )
    rest = f'<t:table-row t:number-rows-repeated="1000000">{empty}</t:table-row>'
    table = f'<t:table t:name="Sheet">{body}{rest}</t:table>'
    return zipped({"content.xml": f"<o:document-content {names}>{table}</o:document-content>"})


def parquet(rows, metadata=None):
    import pyarrow
    from pyarrow.parquet import write_table

    file = io.BytesIO()
    write_table(pyarrow.Table.from_pylist(rows, metadata=metadata), file)
    return file.getvalue()


def docx(body, footnotes=""):
    w = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    style = '<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>'
    header = "<w:p><w:r><w:t>Draft</w:t></w:r></w:p>"
    return zipped(
        {
            "word/document.xml": f"<w:document {w}><w:body>{body}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {w}>{style}</w:styles>",
            "word/header1.xml": f"<w:hdr {w}>{header}</w:hdr>",
            "word/footnotes.xml": f"<w:footnotes {w}>{footnotes}</w:footnotes>",
        }
    )


def pdf(pages, password=None):
    """Each page is a list of (text, x, y, size), or None for a scanned one."""
    from PIL import Image
    from reportlab.pdfgen.canvas import Canvas

    file = io.BytesIO()
    canvas = Canvas(file, encrypt=password, invariant=True, pageCompression=False)
    for page in pages:
        if page is None:
            canvas.drawInlineImage(Image.new("L", (8, 8), 200), 0, 0, 595, 842)
        for text, x, y, size in page or ():
            canvas.setFont("Helvetica", size)
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def pdf_of_nested_drawings(depth):
    """A few kilobytes, in which each drawing shows the one before it ten times."""
    from reportlab.pdfgen.canvas import Canvas

    file = io.BytesIO()
    canvas = Canvas(file, invariant=True)
    for level in range(depth):
        canvas.beginForm(str(level))
        canvas.drawString(72, 72, "Again.")
        for _ in range(10 if level else 0):
            canvas.doForm(str(level - 1))
        canvas.endForm()
    canvas.doForm(str(depth - 1))
    canvas.save()
    return file.getvalue()


def column(lines, x=72, y=740, size=11):
    """An empty line leaves a gap."""
    return [(line, x, y - 1.25 * size * n, size) for n, line in enumerate(lines) if line]
