"""Files that belong to a text beside them, and are no documents themselves."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from laff_core.corpus.readers.source import Source

TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".xhtml", ".mhtml", ".pdf", ".docx")
# Annif's suggestions, brat's annotations, checksums and metadata.
_SUFFIXES = (".annif", ".ann", ".md5", ".sha1", ".sha256", ".xmp")
# What a browser calls the folder of a saved page's images and scripts, after the page's name.
_PAGE_FOLDERS = ("_files", "-Dateien", "_fichiers", "_archivos", "_tiedostot", "_bestanden")
# Beside an item's dublin_core.xml, in DSpace's Simple Archive Format.
_OF_AN_ITEM = ("contents", "handle", "collections", "license.txt", "license_rdf", "license_text")


def among(sources: Sequence[Source]) -> list[Source]:
    texts = {source.key for source in sources if source.suffix in TEXT_SUFFIXES}
    owners = texts | {key.with_suffix("") for key in texts}
    pages = [key for key in texts if key.suffix.lower() in (".html", ".htm")]
    folders = {key.with_name(key.stem + ending) for key in pages for ending in _PAGE_FOLDERS}
    items = {source.key.parent for source in sources if source.key.name == "dublin_core.xml"}

    def belongs(key: PurePosixPath) -> bool:
        return (
            (key.suffix.lower() in _SUFFIXES and key.with_suffix("") in owners)
            or (key.name in _OF_AN_ITEM and key.parent in items)
            or bool(folders and not folders.isdisjoint(key.parents))
        )

    return [source for source in sources if belongs(source.key)]
