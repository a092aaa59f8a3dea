"""Parquet, a batch of rows at a time."""

import json
from collections.abc import Iterator

from laff_core.corpus.readers import json_shapes, rows
from laff_core.corpus.readers.rows import Row
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Layout

_BATCH = 256


def recognises(source: Source) -> bool:
    return source.head.startswith(b"PAR1") and (source.suffix == ".parquet" or source.binary)


def read(source: Source) -> Iterator[Entry]:
    shaped = (json_shapes.to_row(source, row.values, row.where) for row in rows_of(source))
    return rows.read(source, Layout("Parquet"), shaped)


def rows_of(source: Source) -> Iterator[Row]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with source.seekable() as file:
            table = ParquetFile(file, pre_buffer=False)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            # A repeated value takes no room, so each row counts as some bytes at least.
            source.allowance.spend(sum(max(x.total_byte_size, 16 * x.num_rows) for x in groups))
            names = _class_names(table.schema_arrow.metadata)
            number = 0
            for batch in table.iter_batches(_BATCH, use_threads=False):
                source.reached((number + len(batch)) / max(table.metadata.num_rows, 1))
                for values in batch.to_pylist():
                    number += 1
                    values |= {x: _named(values.get(x), names[x]) for x in names if x in values}
                    yield Row(values, f"row {number}")
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise source.error("it is damaged or cut short. Copy or export it again.") from error


def _class_names(metadata: dict[bytes, bytes] | None) -> dict[str, list[object]]:
    """Hugging Face's datasets store each label as a number, and list the names in the metadata."""
    try:
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        inner = {
            column: x[0] if isinstance(x, list) else x.get("feature", x)
            for column, x in features.items()
        }
        return {
            column: list(x["names"])
            for column, x in inner.items()
            if isinstance(x, dict) and x.get("_type") == "ClassLabel"
        }
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return {}


def _named(value: object, names: list[object]) -> object:
    if isinstance(value, int):
        # They write -1 where the label is withheld.
        return None if value < 0 else _named([value], names)
    if isinstance(value, list):
        return [names[x] if isinstance(x, int) and 0 <= x < len(names) else x for x in value]
    return value
