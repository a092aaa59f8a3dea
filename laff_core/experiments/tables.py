"""A result as tables: for people in cells of text, and for programs in flat rows."""

import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from laff_core.evaluation.metrics import RANKS
from laff_core.experiments.results import Gap, Result, Row

STALE = "The project's documents or labels have changed since this was run."
INTERVALS = (
    "Gaps are in points, with 95% intervals from resampling the scored documents. "
    "They leave out the chance in training, which another seed shows."
)

_BENEATH = "↳"


class Table(NamedTuple):
    """The first `words` columns hold words, and the others figures."""

    title: str
    columns: list[str]
    cells: list[list[str]]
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


def tables(result: Result, published: Sequence[Row]) -> list[Table]:
    found = [
        scores_table("Precision", ("P", "PSP"), result.rows, published),
        scores_table("Coverage", ("Cov", "C"), result.rows, published),
        training_table(result),
        findings_table(result),
    ]
    return [table for table in found if table.cells]


def scores_table(
    title: str, families: Sequence[str], rows: Sequence[Row], published: Sequence[Row]
) -> Table:
    """Published figures follow the row that they compare with."""
    metrics = [f"{family}@{rank}" for family in families for rank in RANKS]
    cells = []
    for row in rows:
        cells.append([row.name, *(f"{row.scores[name]:.2f}" for name in metrics)])
        for other in published:
            figures = [f"{other.scores[x]:.2f}" if x in other.scores else "" for x in metrics]
            if other.name == row.name and any(figures):
                cells.append([f"{_BENEATH} {other.source}", *figures])
    return Table(title, ["run", *metrics], cells)


def is_published(cells: Sequence[str]) -> bool:
    return cells[0].startswith(_BENEATH)


def training_table(result: Result) -> Table:
    arms = {row.arm: row for row in result.rows}
    names = _figure_names(result.rows)
    cells = [
        [arm, f"{row.seconds:,.0f}", *(_figure(row.figures.get(name)) for name in names)]
        for arm, row in arms.items()
    ]
    return Table("Training", ["run", "seconds", *(x.replace("_", " ") for x in names)], cells)


def findings_table(result: Result) -> Table:
    metrics = sorted({metric for finding in result.findings for metric in finding.gaps})
    cells = [
        [claim, verdict, *(_gap(gaps.get(metric)) for metric in metrics)]
        for claim, verdict, gaps in result.findings
    ]
    return Table("Claims", ["claim", "verdict", *metrics], cells, words=2)


def flat_rows(result: Result, published: Sequence[Row]) -> tuple[list[str], list[dict[str, Any]]]:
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


def markdown(result: Result, published: Sequence[Row]) -> str:
    parts = [f"# {result.experiment.title}", " ".join(notes(result))]
    parts.append(f"```sh\n{command(result)}\n```")
    for table in tables(result, published):
        rule = ["---" if at < table.words else "---:" for at in range(len(table.columns))]
        lines = (f"| {' | '.join(cells)} |" for cells in (table.columns, rule, *table.cells))
        parts += [f"## {table.title}", "\n".join(lines)]
    return "\n\n".join([*parts, INTERVALS] if result.findings else parts) + "\n"


def _training(encoder: str, seconds: float) -> dict[str, Any]:
    return {"encoder": encoder, "seconds": round(seconds, 1)}


def _figure_names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.figures))


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:.3g}"


def _gap(gap: Gap | None) -> str:
    return f"{gap.points:+.1f} ({gap.low:+.1f} to {gap.high:+.1f})" if gap else ""
