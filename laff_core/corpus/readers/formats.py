"""The formats, and which of them a file is in."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from laff_core.corpus.readers import (
    archive,
    grid,
    html_table,
    json_file,
    json_lines,
    medline,
    mesh,
    mime,
    parquet,
    pubmed,
    rdf,
    skos,
    table,
    term_list,
    unread_formats,
    web_of_science,
    workbook,
)
from laff_core.corpus.readers.catalogue import files as catalogue
from laff_core.corpus.readers.source import PACKED_SUFFIXES, Entry, Source
from laff_core.corpus.readers.texts import html, markdown, pdf, plain, word


class Format(NamedTuple):
    """How to tell a format by its content, and how to read it."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Entry]]


def _is_zip(source: Source) -> bool:
    return source.head.startswith(archive.MAGIC) and source.suffix not in _ADVICE


# Its members are read, each in its own format.
ZIP = Format("zip", (".zip",), _is_zip, lambda source: iter(()))
# The first to recognise a file reads it.
FORMATS = (
    Format("PDF", (".pdf",), pdf.recognises, pdf.read),
    Format("Word", (".docx",), word.recognises, word.read),
    Format("Excel", (".xlsx", ".xlsm", ".xls", ".ods"), workbook.recognises, workbook.read),
    ZIP,
    Format("Parquet", (".parquet",), parquet.recognises, parquet.read),
    Format("Markdown", (".md", ".markdown"), markdown.recognises, markdown.read),
    Format("MARC", (".mrc", ".marc"), catalogue.is_marc, catalogue.read_marc),
    Format("MARCXML", (".marcxml",), catalogue.is_marcxml, catalogue.read_marcxml),
    Format("MARC text", (".mrk",), catalogue.is_marc_text, catalogue.read_marc_text),
    Format("Dublin Core", (), catalogue.is_dublin_core, catalogue.read_dublin_core),
    Format("RIS", (".ris",), catalogue.is_ris, catalogue.read_ris),
    Format("PubMed XML", (".xml",), pubmed.recognises, pubmed.read),
    Format("MEDLINE", (".nbib", ".medline"), medline.recognises, medline.read),
    Format("Web of Science", (".ciw",), web_of_science.recognises, web_of_science.read),
    Format("MeSH", (".bin",), mesh.recognises, mesh.read),
    Format("SKOS", rdf.SUFFIXES, skos.recognises, skos.read),
    Format("MHTML or email", mime.SUFFIXES, mime.recognises, mime.read),
    Format("HTML table", (), html_table.recognises, html_table.read),
    Format("HTML", (".html", ".htm", ".xhtml"), html.recognises, html.read),
    Format("list of terms", (), term_list.recognises, term_list.read),
    Format("JSON", (".json",), json_file.recognises, json_file.read),
    Format("JSON Lines", (".jsonl", ".ndjson"), json_lines.recognises, json_lines.read),
    Format("TSV or CSV", (".tsv", ".tab", ".csv"), table.recognises, table.read),
    Format("plain text", (".txt", ".key"), plain.recognises, plain.read),
)
SUFFIXES = (*(suffix for format_ in FORMATS for suffix in format_.suffixes), *PACKED_SUFFIXES)

_ADVICE = {
    suffix: advice
    for suffixes, advice in (
        (".doc .odt .rtf .pages .epub", "Save it as .docx or PDF."),
        (".ppt .pptx .odp", "Save it as PDF."),
        (".xlsb .numbers", "Save it as .xlsx or CSV."),
        (".bib .enw", "Export the references as RIS or CSV."),
        (".tar .tgz .7z .rar", "Unpack it, and import the folder."),
        (".png .jpg .jpeg .tif .tiff", "Run text recognition (OCR) on it first."),
    )
    for suffix in suffixes.split()
}


def format_of(source: Source) -> Format:
    if not source.opening and len(source.head) < 1 << 16:
        raise source.error("it is empty. Check that it is the right file.")
    if source.suffix not in _ADVICE:
        for format_ in FORMATS:
            if format_.recognises(source):
                return format_
    if source.head.startswith(archive.COMPOUND_MAGIC) and source.suffix in SUFFIXES:
        raise source.error(
            "it is locked with a password, or is in an older format than its name says. "
            "Open it, and save a copy without a password."
        )
    if refusal := unread_formats.refusal(source):
        raise source.error(refusal)
    names = ", ".join(format_.name for format_ in FORMATS)
    advice = _ADVICE.get(source.suffix, f"Save it as one of: {names}.")
    raise source.error(f"LAFF does not read this format. {advice}")


def raw_rows(file: Path | Source) -> Iterator[tuple[str, dict[str, object]]]:
    """The place and values of each row of a table whose first row is its header, as they are."""
    source = file if isinstance(file, Source) else Source(file, file.name)
    if parquet.recognises(source):
        return ((row.where, dict(row.values)) for row in parquet.rows_of(source))
    cells = workbook.first_sheet(source) if workbook.recognises(source) else table.cells_of(source)
    return grid.under_first_row(cells)
