"""Files that are each one document to tag."""

from laff_core.corpus.readers import limits
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Document, Layout


def whole_file(source: Source, format_: str, title: str, text: str) -> list[Entry]:
    """Its id is its path. That keeps most suffixes, so that a.pdf does not replace a.docx."""
    if len(title) + len(text) > limits.LONGEST_DOCUMENT:
        raise source.error(limits.too_long())
    if not title.strip() and not text.strip():
        raise source.error("it has no text. Check that it is the right file.")
    key = source.key.with_suffix("") if source.suffix in (".txt", ".md") else source.key
    document = Document(str(key).strip() or source.name, title, text)
    return [source.entry(Layout(format_)), source.entry(document)._replace(id_origin="name")]
