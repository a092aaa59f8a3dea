"""A result as files to take away."""

from collections.abc import Sequence
from pathlib import Path

from laff_core.corpus.writers import csv_lines, json_line
from laff_core.research.experiments import tables
from laff_core.research.experiments.plots import plot
from laff_core.research.experiments.results import Result, Row

# By suffix: a name and a media type.
FORMATS = {
    "md": ("Markdown", "text/markdown"),
    "csv": ("CSV", "text/csv"),
    "jsonl": ("JSON Lines", "application/jsonl"),
    "svg": ("SVG plot", "image/svg+xml"),
    "png": ("PNG plot", "image/png"),
}


def content(result: Result, published: Sequence[Row], suffix: str) -> bytes:
    if suffix == "md":
        return tables.markdown(result, published).encode()
    if suffix in ("svg", "png"):
        return plot(result, published, suffix)
    columns, rows = tables.flat_rows(result, published)
    return b"".join(csv_lines(columns, rows) if suffix == "csv" else map(json_line, rows))


def export(result: Result, published: Sequence[Row], folder: Path) -> list[Path]:
    """Write a file of each format, named after the experiment."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{result.setup.experiment}.{suffix}" for suffix in FORMATS]
    for path, suffix in zip(paths, FORMATS, strict=True):
        path.write_bytes(content(result, published, suffix))
    return paths
