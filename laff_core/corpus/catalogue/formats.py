"""The formats in which records are kept and written back."""

from collections.abc import Callable, Iterable
from typing import IO, NamedTuple

from laff_core.corpus.catalogue import dublin_core, marc, ris, spreadsheet
from laff_core.corpus.catalogue.descriptions import Description, Outgoing
from laff_core.corpus.records import SourceRecord


class RecordFormat(NamedTuple):
    """A format. Those of one `family` hold the same records, and convert into each other."""

    title: str
    suffix: str
    family: str
    # None where subjects go into a place of their own, whatever the record has.
    describe: Callable[[SourceRecord], Description] | None
    # It may return notes for the user.
    write: Callable[[IO[bytes], Iterable[Outgoing]], list[str] | None]


# The keys and the families are stored.
RECORD_FORMATS = {
    "marcxml": RecordFormat("MARCXML", "xml", "MARC", marc.describe, marc.write_xml),
    "marc": RecordFormat("Binary MARC", "mrc", "MARC", marc.describe, marc.write_binary),
    "mrk": RecordFormat("MARC text", "mrk", "MARC", marc.describe, marc.write_text),
    "dc": RecordFormat(
        "Dublin Core", "xml", "Dublin Core", dublin_core.describe, dublin_core.write
    ),
    "ris": RecordFormat("RIS", "ris", "RIS", ris.describe, ris.write),
    "xlsx": RecordFormat("Excel", "xlsx", "table", None, spreadsheet.write_excel),
    "csv": RecordFormat("CSV", "csv", "table", None, spreadsheet.write_csv),
}
