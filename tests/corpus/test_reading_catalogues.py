import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laff_core.corpus.catalogue import marc8
from laff_core.corpus.readers import ReadOptions, read, read_documents
from laff_core.corpus.records import Deletion, Document, Note, Rejected
from laff_core.errors import InputError
from tests.corpus import catalogues
from tests.corpus.catalogues import HONEY, binary, field, marc_records, marcxml, raw, record
from tests.corpus.files import records


def harvested(marc):
    """With a prefix, and inside the records of OAI-PMH."""
    inner = re.sub(r"<(/?)(?!/?collection)(\w)", r"<\1m:\2", marcxml(marc).decode())
    inner = re.sub("</?collection[^>]*>", "", inner)
    inner = inner.replace("<m:record>", "<record><header/><metadata><m:record>")
    inner = inner.replace("</m:record>", "</m:record></metadata></record>")
    return f'<OAI-PMH xmlns:m="http://www.loc.gov/MARC21/slim">{inner}</OAI-PMH>'


def documents(path, **options):
    return list(read_documents(path, options=ReadOptions(**options)))


@pytest.mark.parametrize(
    "form",
    [
        binary,
        marcxml,
        harvested,
        lambda marc: "\n".join(map(str, marc)),
        lambda marc: b"".join(x.as_marc() + b"\r\n" for x in marc),
    ],
)
def test_marc_is_the_same_in_every_form(write, form):
    indexed, new = documents(write("export.dat", form(marc_records())))
    fields = {"authors": ["Mäki, A."], "other subjects": ["Bee culture--Finland"]}
    assert indexed == Document(
        "b1",
        "Honey harvests : a survey",
        "The wet spring halved the yield.",
        (HONEY, "Bees"),
        date="2019",
        language="en",
        fields=fields | {"keywords": ["yields"]},
    )
    assert (new.id, new.title, new.labels) == ("b2", "Winter losses", None)


def test_the_vocabulary_or_the_user_says_which_headings_are_labels(write):
    path = write("a.mrc", binary(marc_records()))
    assert documents(path, known_label={"Bee culture"}.__contains__)[0].labels == ("Bee culture",)
    assert documents(path, known_label={"17", "Bees"}.__contains__)[0].labels == ("17", "Bees")
    assert documents(path, known_label={"Cod"}.__contains__)[0].labels is None
    [note] = records(path, Note)
    advised = re.search(r"--column labels=(\w+)", note.text)[1]
    assert documents(path, columns={"labels": advised})[0].labels == ("Bee culture",)
    with pytest.raises(InputError, match=r"no 'gnd', only: .*apis, lcsh"):
        documents(path, columns={"labels": "gnd"})


def test_the_encodings_of_binary_marc(write):
    def title(data, **options):
        return documents(write("a.mrc", data), **options)[0].title

    assert title(catalogues.MARC_8) == "Brücke in Łódź, β"
    assert title(raw("Brücke".encode())) == "Brücke"
    with pytest.raises(InputError, match=r"record 1: .* not MARC-8.*--encoding"):
        title(raw("Пчёлы".encode("cp1251")))
    assert title(raw("Пчёлы".encode("cp1251")), encoding="cp1251") == "Пчёлы"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("aZ 9$\\{}éüŁßøǖβ漢😀", max_size=12))
def test_any_name_survives_marc_8_and_mnemonics(name):
    for is_unicode in (True, False):
        written = marc8.with_mnemonics(f"{name}$", is_unicode)
        assert "$" not in written and marc8.without_mnemonics(written) == f"{name}$"


def test_qualifiers_are_left_out_and_other_slashes_stay(write):
    content = catalogues.RIS.replace(
        "Honey\r\nWax", "*Honey/analysis\r\nInput/output; Wax -- Trade"
    )
    assert documents(write("a.ris", content))[0].labels == ("Honey", "Input/output", "Wax")


def test_marc_text_with_mnemonics(write):
    first, second = documents(write("a.mrk", catalogues.MRK))
    assert (first.title, first.text) == ("Café and café for $5", "A line that goes on.")
    assert (first.labels, second.title) == (("Honey",), "Mesiläiset")


def test_faulty_marc_is_named(write):
    good = binary(marc_records())
    faulty = [
        record("u", field("200", "1 ", "$aTitre")),
        record("z", field("150", "  ", "$aHoney"), leader="00000nz  a2200000n  4500"),
    ]
    edited = good.replace(b"halved", b"cut")
    reasons = [x.reason for x in records(write("a.mrc", binary(faulty) + edited), Rejected)]
    assert [re.search("UNIMARC|authority|not as long", x)[0] for x in reasons] == [
        "UNIMARC", "authority", "not as long",
    ]  # fmt: skip
    with pytest.raises(InputError, match="record 2: it is cut short"):
        list(read(write("a.mrc", good[:-9])))


def test_dublin_core(write):
    path = write("a.xml", catalogues.OAI)
    first, second, deletion = records(path, Document | Deletion)
    read_as = ("Wax & honey", "Combs melt.", ("Honey", "Wax"))
    assert first == Document("oai:x:1", *read_as, date="2019", language="en")
    assert (second.labels, deletion) == (None, Deletion("oai:x:3"))
    assert "one page of a harvest" in records(path, Note)[0].text
    assert documents(write("b.xml", catalogues.DUBLIN_CORE))[0].id == "urn:x:1"
    with pytest.raises(InputError, match="metadataPrefix=oai_dc"):
        documents(write("c.xml", catalogues.OAI.replace("purl.org/dc", "example.org")))


@pytest.mark.parametrize("change", [str, lambda x: x.replace("  -", " –").replace("\r", "")])
def test_ris(write, change):
    first, second = documents(write("a.txt", change(catalogues.RIS)))
    read_as = ("Pollen counts", "Counts rose in May.", ("Honey", "Wax"))
    assert first == Document("r1", *read_as, date="2021", fields={"authors": ["Ode, B."]})
    assert (second.id, second.labels) == ("10.1/x", None)
    [rejected] = records(write("a.ris", change(catalogues.RIS[:-8])), Rejected)
    assert "cut short" in rejected.reason


def test_german_subject_chains_are_labels(write):
    honey, title = "$0(DE-588)4025846-4$aHonig", field("245", "00", "$aTitel")
    chain = [
        field("689", "00", f"$Ds{honey}"),
        field("689", "01", "$Ds$aJava$gProgrammiersprache"),
        field("689", "02", "$Az$aGeschichte 1990-2010"),
        field("689", "0 ", "$5DE-101"),
    ]
    marc = [
        record("chain", title, *chain),
        record("both", title, field("650", "07", f"{honey}$2gnd"), *chain),
        record("local", title, field("689", "  ", "$aShelf 4")),
    ]
    labels = ("(DE-588)4025846-4", "Java (Programmiersprache)")
    assert [x.labels for x in documents(write("a.xml", marcxml(marc)))] == [labels, labels, None]
