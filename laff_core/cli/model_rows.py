"""A model's record, as `laff train`, `import` and `status` print it."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from laff_core.cli.output import Row

if TYPE_CHECKING:
    from laff_core.services.models.info import ModelInfo

MODEL_COLUMNS = (
    *("id", "recipe", "state", "documents", "seconds"),
    *("P@1", "P@5", "RP@5", "PSP@5", "microF1"),
)


def model_row(info: "ModelInfo") -> Row:
    values = {name: value for name, value in asdict(info).items() if name != "key"}
    return {"id": values.pop("number"), **values, "seconds": round(info.seconds, 1)}


def flat_model_row(info: "ModelInfo") -> Row:
    state = "pinned" if info.pinned else "active" if info.active else ""
    return {**model_row(info), **info.scores, "state": state, "seconds": round(info.seconds)}
