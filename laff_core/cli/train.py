"""`laff train`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from laff_core.cli import output
from laff_core.cli.cluster import RayOption, WorkersOption, training_on
from laff_core.cli.options import Format, FormatOption, ProjectOption, WorkspaceOption, open_project
from laff_core.cli.output import Row
from laff_core.errors import InputError
from laff_core.training.recipes import RECIPES

if TYPE_CHECKING:
    from laff_core.curation.models.info import Comparison, ModelInfo
    from laff_core.project import Project

HEADLINE = ("P@1", "P@5", "RP@5", "PSP@5", "microF1")
MODEL_COLUMNS = ("id", "recipe", "state", "documents", "seconds", *HEADLINE)


def train(
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME", show_default="fast", help=f"One of {', '.join(RECIPES)}."),
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Continue quickly from the active model.")
    ] = False,
    set: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A setting, such as epochs, encoder, loss or seed."),
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say how long it would take on this machine.")
    ] = False,
    ray: RayOption = None,
    workers: WorkersOption = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Train a model. It becomes active unless it is clearly worse, or another is pinned."""
    if estimate and ray:
        raise InputError("An estimate times this machine alone. Leave out --ray.")
    settings = pairs(set or ()) | ({"recipe": recipe} if recipe else {})
    opened, format = open_project(workspace, project), output.chosen(format)
    params = opened.jobs.training_params(settings, update)
    if estimate or (not ray and opened.jobs.is_long(params)):
        row, words = _estimate(opened, params)
        if not estimate:
            output.warn(f"{words} Ctrl+C stops it.")
        else:
            output.say(words) if format == Format.table else output.show(format, list(row), [row])
            return
    with training_on(ray, workers), output.progress() as listener:
        info = opened.train(settings, update, listener)
    for note in info.notes:
        output.warn(note)
    if format == Format.jsonl:
        output.show_json([model_row(info)])
        return
    output.show(format, MODEL_COLUMNS, [flat_model_row(info)])
    if info.comparison and format == Format.table:
        _show_changes(info.comparison)


def pairs(items: Sequence[str]) -> dict[str, str]:
    found = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{item!r} is not a setting. Write it as KEY=VALUE.")
        found[key.strip()] = value.strip()
    return found


def model_row(info: "ModelInfo") -> Row:
    values = {name: value for name, value in asdict(info).items() if name != "key"}
    return {"id": values.pop("number"), **values, "seconds": round(info.seconds, 1)}


def flat_model_row(info: "ModelInfo") -> Row:
    state = "pinned" if info.pinned else "active" if info.active else ""
    return {**model_row(info), **info.scores, "state": state, "seconds": round(info.seconds)}


def _estimate(opened: "Project", params: Row) -> tuple[Row, str]:
    from laff_core.curation.models.estimates import in_words

    with output.progress() as listener:
        result = opened.jobs.run("estimate", params, listener).result or {}
    return result, in_words(result["seconds"], params["update"])


def _show_changes(changes: "Comparison") -> None:
    if changes.verdict == "too few":
        output.say(f"There are too few dev documents to compare it with model {changes.against}.")
    else:
        output.say(
            f"Against model {changes.against}, on {changes.documents:,} dev documents: "
            f"{changes.verdict} (RP@5 {changes.difference:+.1f} ± {changes.margin:.1f})."
        )
    if changes.corrections:
        output.say(
            f"New corrections followed: {changes.followed_after:,} of {changes.corrections:,}, "
            f"and {changes.followed_before:,} before."
        )
    for word, labels in (("Gained", changes.gained), ("Lost", changes.lost)):
        if labels:
            output.say(f"{word}: {'; '.join(label.name for label in labels[:5])}.")
