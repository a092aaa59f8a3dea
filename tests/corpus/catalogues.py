"""Catalogue records, as library systems, repositories and reference managers write them."""

import pymarc
from pymarc import Field, Indicators, Record, Subfield

HONEY, BEES = "http://example.org/terms/honey", "http://example.org/terms/bees"
FIXED = "240105s2019    fi            000 0 eng d"


def field(tag, indicators, text):
    """Subfields are written as "$aOne$bTwo"."""
    subfields = [Subfield(x[0], x[1:]) for x in text.split("$")[1:]]
    return Field(tag, Indicators(*indicators), subfields)


def record(id, *fields, leader="00000nam a2200000 i 4500"):
    return Record(fields=[Field("001", data=id), Field("008", data=FIXED), *fields], leader=leader)


def marc_records():
    """One that is indexed in two vocabularies, and one that is new."""
    return [
        record(
            "b1",
            field("100", "1 ", "$aMa\u0308ki, A."),
            field("245", "10", "$aHoney harvests :$ba survey /$cA. Mäki."),
            field("520", "  ", "$aThe wet spring halved the yield."),
            field("650", " 7", f"$aHoney$2apis$0(XX-1)17$0{HONEY}"),
            field("650", " 7", "$aBees$xDiseases.$2apis"),
            field("650", " 0", "$aBee culture$zFinland."),
            field("653", "  ", "$ayields"),
        ),
        record(
            "b2",
            field("245", "00", "$aWinter losses."),
            field("520", "  ", "$aA third of the colonies died. "),
            field("945", "  ", "$81\\c$aShelf 4"),
            field("500", "  ", "$aOut of order."),
        ),
    ]


def binary(records):
    return b"".join(x.as_marc() for x in records)


def marcxml(records):
    inner = b"".join(map(pymarc.record_to_xml, records))
    return b'<collection xmlns="http://www.loc.gov/MARC21/slim">' + inner + b"</collection>"


def raw(title, leader="00000nam  2200000 i 4500"):
    """A binary record whose title has these very bytes."""
    made = Record(leader=leader, to_unicode=False)
    made.add_field(pymarc.RawField("001", data=b"m1"))
    made.add_field(pymarc.RawField("245", Indicators("0", "0"), [Subfield("a", title)]))
    return made.as_marc()


MARC_8 = raw(b"Br\xe8ucke in \xa1\xe2od\xe2z, &#x03B2;")

MRK = (
    "=LDR  00000nam\\\\2200000\\i\\4500\r\n=001  k1\r\n"
    "=245  00$aCaf{acute}e and caf{eacute} for {dollar}5\r\n"
    "=520  \\\\$aA line that\r\ngoes on.\r\n=650  \\0$aHoney.\r\n\r\n\r\n"
    "=LDR  00000nam a2200000 i 4500\r\n=001  k2\r\n=245  00$aMesiläiset\r\n=900  \\\\$ax\r\n"
)

_DC = (
    '<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/">{}</oai_dc:dc>'
)
DUBLIN_CORE = _DC.format(
    "<dc:title>Wax &amp; honey</dc:title><dc:subject>Honey; Wax</dc:subject>"
    "<dc:description>Combs melt.</dc:description><dc:date>2024-05-01T09:00:00Z</dc:date>"
    "<dc:date>2019</dc:date><dc:language>eng</dc:language><dc:identifier>urn:x:1</dc:identifier>"
)
OAI = f"""<?xml version="1.0"?><OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>
<record><header><identifier>oai:x:1</identifier><setSpec>s</setSpec></header>
<metadata>{DUBLIN_CORE}</metadata></record>
<record><header><identifier>oai:x:2</identifier></header>
<metadata>{_DC.format("<dc:title>Swarms</dc:title>")}</metadata></record>
<record><header status="deleted"><identifier>oai:x:3</identifier></header></record>
<resumptionToken>next</resumptionToken></ListRecords></OAI-PMH>"""

RIS = (
    "Provider: A database\r\n\r\n"
    "TY  - JOUR\r\nID  - r1\r\nT1  - Pollen counts\r\nAU  - Ode, B.\r\nAB  - Counts rose\r\n"
    "in May.\r\nKW  - Honey\r\nWax\r\nZZ  - kept\r\nPY  - 2021///\r\nER  - \r\n\r\n"
    "TY  - BOOK\r\nTI  - Hives\r\nDO  - 10.1/x\r\nER  -\r\n"
)
