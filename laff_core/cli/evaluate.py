"""`laff evaluate`."""

from enum import StrEnum
from typing import Annotated

from laff_core.cli import output
from laff_core.cli.options import (
    Format,
    FormatOption,
    ModelOption,
    ProjectOption,
    RareOption,
    StrategyOption,
    WorkspaceOption,
    open_project,
    switch,
    value,
)

_LEAVE_OUT = " --held-out leaves those documents out, as the app does."


class Scored(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"


def evaluate(
    split: Annotated[
        Scored, value("SPLIT", "The documents to score: train, dev or test.")
    ] = Scored.test,
    model: ModelOption = None,
    strategy: StrategyOption = None,
    rare: RareOption = None,
    corrected: Annotated[
        bool, switch("--corrected", "Score against corrected labels, not imported ones.")
    ] = False,
    held_out: Annotated[
        bool,
        switch("--held-out", "Leave out what the model was trained or tuned on, as the app does."),
    ] = False,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Score a model on labelled documents.

    Scores are in percent: overall, and for frequent, few-shot and unseen labels.

    \b
    laff evaluate --model latest --strategy voting
    laff evaluate --split dev --held-out
    """
    from laff_core.services.models.evaluate import score_split
    from laff_core.services.models.scoreboard import describe_conditions

    opened, format = open_project(workspace, project), output.chosen(format)
    with output.progress() as listener:
        result = score_split(
            opened.store, split.value, model, strategy, rare, corrected, listener, held_out
        )
    if result["memorised"]:
        output.warn(
            f"It was trained on {result['memorised']:,} of these, or on near-duplicates, "
            "so the scores flatter it." + _LEAVE_OUT * (split != Scored.train)
        )
    elif split == Scored.dev and not held_out:
        output.warn(
            "Models are tuned on most of dev, so these scores flatter them a little." + _LEAVE_OUT
        )
    if format == Format.jsonl:
        output.show_json([result])
        return
    groups = {"all": result, **result["groups"]}
    metrics = [name for name in result if "@" in name or name.endswith("F1")]
    rows = (
        {"metric": name, **{group: values.get(name) for group, values in groups.items()}}
        for name in metrics
    )
    title = (
        f"Model {result['model']} on {result['documents']:,} {'held-out ' * held_out}{split} "
        f"documents{' as corrected' * corrected}, "
        + describe_conditions({result["model"]: result["strategy"]}, result["rare"], result["more"])
    )
    output.show(format, ["metric", *groups], rows, title)
