"""A result as files: tables in three formats, and a plot in two."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path

from laff_core.corpus.writers import csv_lines, json_line
from laff_core.evaluation.metrics import RANKS
from laff_core.research.experiments import tables
from laff_core.research.experiments.results import Result, ResultRow
from laff_core.research.experiments.running import FAMILIES

# By suffix: a name and a media type.
FORMATS = {
    "md": ("Markdown", "text/markdown"),
    "csv": ("CSV", "text/csv"),
    "jsonl": ("JSON Lines", "application/jsonl"),
    "svg": ("SVG plot", "image/svg+xml"),
    "png": ("PNG plot", "image/png"),
}
# The app's first chart colours, which differ for colour-blind readers too.
_COLOURS = ("#14968b", "#e08a1e", "#5b7fe0", "#d45d8c", "#8a6bd1", "#6fa33a")
_MARKERS = "osD^vP"
_PUBLISHED_LINES = ("--", ":")


def content(result: Result, published: Sequence[ResultRow], suffix: str) -> bytes:
    if suffix == "md":
        return tables.markdown(result, published).encode()
    if suffix in ("svg", "png"):
        return _plot(result, published, suffix)
    columns, rows = tables.flat_rows(result, published)
    return b"".join(csv_lines(columns, rows) if suffix == "csv" else map(json_line, rows))


def export(result: Result, published: Sequence[ResultRow], folder: Path) -> list[Path]:
    """Write a file of each format, named after the experiment."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{result.setup.experiment}.{suffix}" for suffix in FORMATS]
    for path, suffix in zip(paths, FORMATS, strict=True):
        path.write_bytes(content(result, published, suffix))
    return paths


def _plot(result: Result, published: Sequence[ResultRow], suffix: str) -> bytes:
    """Each family of metrics by rank, with a line for each row, as an "svg" or "png" file."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    figure = Figure(figsize=(11, 4.2), layout="constrained")
    sources = list(dict.fromkeys(row.source for row in published))
    dashes = dict(zip(sources, _PUBLISHED_LINES, strict=False))
    lines: list[Line2D] = []
    for axes, family in zip(figure.subplots(1, len(FAMILIES)), FAMILIES, strict=True):
        keys, lines = [f"{family}@{rank}" for rank in RANKS], []
        for place, row in enumerate(result.rows):
            colour, marker = _COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)]
            scores = [row.scores[key] for key in keys]
            lines += axes.plot(RANKS, scores, color=colour, marker=marker, ms=4, label=row.name)
            for other in published:
                if other.name == row.name and keys[0] in other.scores:
                    scores = [other.scores[key] for key in keys]
                    axes.plot(RANKS, scores, dashes[other.source], color=colour, linewidth=1)
        axes.set(title=f"{family}@k (%)", xlabel="k", xticks=RANKS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
    lines += [Line2D([], [], color="grey", ls=dash, label=name) for name, dash in dashes.items()]
    figure.legend(handles=lines, loc="outside lower center", ncols=4, frameon=False)
    scope = textwrap.fill(str(result.scope), 130)
    figure.suptitle(f"{result.experiment.title}\n{scope}", fontsize=11)
    file = io.BytesIO()
    # Without a date or random ids, the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "laff"}):
        figure.savefig(file, format=suffix, dpi=150, metadata={"Date": None})
    return file.getvalue()
