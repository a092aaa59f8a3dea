"""A result as tables: for people in cells of text, and for programs in flat rows."""

import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from laff_core.evaluation.metrics import RANKS
from laff_core.research.experiments.results import Gap, Result, ResultRow

STALE = "The project's documents or labels have changed since this was run."
INTERVALS = (
    "Gaps are in points, with 95% intervals from resampling the scored documents. "
    "They leave out the chance in training, which another seed shows."
)

_BENEATH = "↳"
_HEADINGS = {"labels_placed": "labels placed (%)", "noise_segments": "NOISE segments"}

Cell = str | float


class Table(NamedTuple):
    """A titled table of results.

    The first `words` columns hold words, and the others figures.
    """

    title: str
    columns: list[str]
    cells: list[list[Cell]]
    words: int = 1


def notes(result: Result) -> list[str]:
    """What a reader of the figures must know."""
    lines = [result.experiment.about, conditions(result)]
    if result.missing:
        lines.append(f"Not run yet: {', '.join(result.missing)}.")
    return [*lines, STALE] if result.stale else lines


def conditions(result: Result) -> str:
    encoders = dict.fromkeys(row.encoder for row in result.rows)
    return f"{result.scope} Text was encoded by {' and '.join(encoders)}."


def command(result: Result) -> str:
    return shlex.join(result.setup.command())


def tables(result: Result, published: Sequence[ResultRow]) -> list[Table]:
    found = [
        scores_table("Precision", ("P", "PSP"), result.rows, published),
        scores_table("Coverage", ("Cov", "C"), result.rows, published),
        training_table(result),
        findings_table(result),
    ]
    return [table for table in found if table.cells]


def scores_table(
    title: str, families: Sequence[str], rows: Sequence[ResultRow], published: Sequence[ResultRow]
) -> Table:
    """A table of these families of metrics.

    Published figures follow the row that they compare with.
    """
    metrics = [f"{family}@{rank}" for family in families for rank in RANKS]
    cells: list[list[Cell]] = []
    for row in rows:
        cells.append([row.name, *(row.scores[name] for name in metrics)])
        for other in published:
            if other.name == row.name and other.scores.keys() & metrics:
                figures = (other.scores.get(name, "") for name in metrics)
                cells.append([f"{_BENEATH} {other.source}", *figures])
    return Table(title, ["run", *metrics], cells)


def is_published(cells: Sequence[Cell]) -> bool:
    return text(cells[0]).startswith(_BENEATH)


def text(cell: Cell) -> str:
    return (
        cell if isinstance(cell, str) else f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"
    )


def training_table(result: Result) -> Table:
    arms = {row.arm: row for row in result.rows}
    names = _figure_names(result.rows)
    cells: list[list[Cell]] = [
        [arm, round(row.seconds or 0), *(_figure(row.figures.get(name)) for name in names)]
        for arm, row in arms.items()
    ]
    headings = (_HEADINGS.get(name, name.replace("_", " ")) for name in names)
    return Table("Training", ["run", "seconds", *headings], cells)


def findings_table(result: Result) -> Table:
    metrics = sorted({metric for finding in result.findings for metric in finding.gaps})
    cells: list[list[Cell]] = [
        [claim, verdict, *(_gap(gaps.get(metric)) for metric in metrics)]
        for claim, verdict, gaps in result.findings
    ]
    return Table("Claims", ["claim", "verdict", *metrics], cells, words=2)


def flat_rows(
    result: Result, published: Sequence[ResultRow]
) -> tuple[list[str], list[dict[str, Any]]]:
    """Columns and rows. Each measured row says what it was measured on, so files can be joined."""
    scope = result.scope
    context = {
        "train_documents": scope.train,
        "scored_documents": scope.scored,
        "split": scope.split,
        "stale": result.stale,
        "command": command(result),
    }
    rows = [
        {
            "experiment": result.setup.experiment,
            "run": row.arm,
            "strategy": row.strategy,
            "source": row.source,
            **row.scores,
            **({} if row.seconds is None else {**context, **_training(row.encoder, row.seconds)}),
            **row.figures,
        }
        for row in (*result.rows, *published)
    ]
    return list(dict.fromkeys(name for row in rows for name in row)), rows


def markdown(result: Result, published: Sequence[ResultRow]) -> str:
    parts = [f"# {result.experiment.title}", " ".join(notes(result))]
    parts.append(f"```sh\n{command(result)}\n```")
    for table in tables(result, published):
        rule = ["---" if at < table.words else "---:" for at in range(len(table.columns))]
        rows = (table.columns, rule, *(map(text, cells) for cells in table.cells))
        lines = (f"| {' | '.join(row)} |" for row in rows)
        parts += [f"## {table.title}", "\n".join(lines)]
    return "\n\n".join([*parts, INTERVALS] if result.findings else parts) + "\n"


def _training(encoder: str, seconds: float) -> dict[str, Any]:
    return {"encoder": encoder, "seconds": round(seconds, 1)}


def _figure_names(rows: Sequence[ResultRow]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.figures))


def _figure(value: float | None) -> Cell:
    if value is None:
        return ""
    return int(value) if value == int(value) else value


def _gap(gap: Gap | None) -> str:
    return f"{gap.points:+z.1f} ±{(gap.high - gap.low) / 2:.1f}" if gap else ""
