"""A model's record, as `laff train`, `import` and `status` print it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from laff_core.cli import output
from laff_core.cli.options import Format
from laff_core.cli.output import Row

if TYPE_CHECKING:
    from laff_core.services.models.info import ModelInfo
    from laff_core.services.models.scoreboard import Scoreboard

_METRICS = ("P@1", "P@5", "RP@5", "PSP@5", "microF1")
MODEL_COLUMNS = ("id", "recipe", "state", "documents", "seconds", *_METRICS)


def model_row(info: "ModelInfo") -> Row:
    values = {name: value for name, value in asdict(info).items() if name not in ("key", "digest")}
    return {"id": values.pop("number"), **values, "seconds": round(info.seconds, 1)}


def _flat_row(info: "ModelInfo", scores: Mapping[str, float]) -> Row:
    state = "pinned" if info.pinned else "active" if info.active else ""
    figures = dict.fromkeys(_METRICS) | dict(scores)
    return {**model_row(info), **figures, "state": state, "seconds": round(info.seconds)}


def show_scoreboard(format: Format, infos: Sequence["ModelInfo"], board: "Scoreboard") -> None:
    """Print models with their present scores, and say what those were measured on."""
    scores = {number: row.scores for number, row in board.rows.items()}
    numbers = [info.number for info in infos]
    title = "Models" if len(infos) > 1 else "Model"
    if scores.keys() & numbers:
        title += f", scored on {board.scope}, {board.conditions(numbers)}"
    rows = (_flat_row(info, scores.get(info.number, {})) for info in infos)
    output.show(format, MODEL_COLUMNS, rows, title)
    if set(numbers).intersection(board.pending):
        output.warn(
            "Blank scores have not been measured as the project is now. "
            "`laff status --score` measures them."
        )
    for number in set(numbers).intersection(board.memorised):
        output.warn(f"Model {number} has no scores, as it was trained on the held-out documents.")
