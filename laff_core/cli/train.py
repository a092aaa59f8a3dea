"""`laff train`."""

from typing import TYPE_CHECKING, Annotated

from laff_core.cli import output
from laff_core.cli.cluster import RayOption, WorkersOption, training_on
from laff_core.cli.model_rows import model_row, show_scoreboard
from laff_core.cli.options import (
    Format,
    FormatOption,
    ProjectOption,
    WorkspaceOption,
    open_project,
    pairs,
    switch,
    value,
)
from laff_core.cli.output import Row
from laff_core.engine.registry import RECIPES
from laff_core.errors import InputError

if TYPE_CHECKING:
    from laff_core.project import Project
    from laff_core.services.models.info import Comparison
    from laff_core.services.models.scoreboard import Scoreboard

_KEYS = [key for key in RECIPES["fast"].keys if all(key in x.keys for x in RECIPES.values())]


def train(
    recipe: Annotated[
        str | None, value("NAME", f"How to train: {', '.join(RECIPES)}.", "fast")
    ] = None,
    update: Annotated[
        bool, switch("--update", "Continue quickly from the active model, with its settings.")
    ] = False,
    set: Annotated[
        list[str] | None,
        value("KEY=VALUE", f"A setting. Every recipe has {', '.join(_KEYS)}. It may be repeated."),
    ] = None,
    estimate: Annotated[
        bool, switch("--estimate", "Only say how long it would take on this machine.")
    ] = False,
    ray: RayOption = None,
    workers: WorkersOption = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Train a model, or update the active one.

    The new model becomes active unless it is clearly worse, or another is pinned. An update
    with nothing new to learn stores no model.

    \b
    laff train
    laff train --update
    laff train --recipe transformer --set epochs=3 --estimate
    """
    if estimate and ray:
        raise InputError("An estimate times this machine alone. Leave out --ray.")
    settings = pairs(set or ()) | ({"recipe": recipe} if recipe else {})
    opened, format = open_project(workspace, project), output.chosen(format)
    params = opened.jobs.training_params(settings, update)
    if estimate or (not ray and opened.jobs.is_long(params)):
        row, words = _estimate(opened, params)
        if estimate:
            output.say(words) if format == Format.table else output.show(format, list(row), [row])
            return
        output.warn(f"{words} Ctrl+C stops it.")
    newest = opened.settings().last_model
    with training_on(ray, workers) as context, output.progress() as listener:
        info = opened.running_in(context).train(settings, update, listener=listener)
    is_new = info.number > newest
    if not is_new:
        output.warn(f"There is nothing new to learn since model {info.number}, so none was stored.")
    for note in info.notes if is_new else ():
        output.warn(note)
    if format == Format.jsonl:
        output.show_json([model_row(info)])
        return
    board = opened.reports.scoreboard()
    show_scoreboard(format, [info], board)
    if is_new and info.comparison and format == Format.table:
        _show_changes(info.number, opened.reports.comparison(info) or info.comparison, board)


def _estimate(opened: "Project", params: Row) -> tuple[Row, str]:
    from laff_core.services.models.estimates import describe_estimate

    with output.progress() as listener:
        result = opened.jobs.run("estimate", params, listener).result or {}
    return result, describe_estimate(result["seconds"], params["update"])


def _show_changes(number: int, changes: "Comparison", board: "Scoreboard") -> None:
    if changes.verdict == "too few":
        output.say(f"There are too few dev documents to compare it with model {changes.against}.")
    else:
        output.say(
            f"Against model {changes.against}, on the same {changes.documents:,} documents, "
            f"{board.conditions([changes.against, number])}: "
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
