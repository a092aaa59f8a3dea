"""`laff evaluate`."""

from typing import Annotated

import typer

from laff_core.cli import output
from laff_core.cli.options import (
    Format,
    FormatOption,
    ModelOption,
    ProjectOption,
    RareOption,
    SplitName,
    StrategyOption,
    WorkspaceOption,
    open_project,
)


def evaluate(
    split: Annotated[SplitName, typer.Option(help="The documents to score on.")] = SplitName.test,
    model: ModelOption = None,
    strategy: StrategyOption = None,
    rare: RareOption = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Score against corrected labels, not imported ones.")
    ] = False,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Score a model, in percent, overall and by label frequency."""
    from laff_core.curation.models.scoring import score_split

    opened, format = open_project(workspace, project), output.chosen(format)
    with output.progress() as listener:
        result = score_split(opened.store, split.value, model, strategy, rare, corrected, listener)
    if result["memorised"]:
        output.warn(
            f"It was trained on {result['memorised']:,} of these, so the scores flatter it."
        )
    elif split == SplitName.dev:
        output.warn("Models are tuned on most of dev, so these scores flatter them a little.")
    if format == Format.jsonl:
        output.show_json([result])
        return
    groups = {"all": result, **result["groups"]}
    metrics = [name for name in result if "@" in name or name.endswith("F1")]
    rows = (
        {"metric": name, **{group: values.get(name) for group, values in groups.items()}}
        for name in metrics
    )
    title = f"Model {result['model']} on {result['documents']:,} {split} documents"
    output.show(format, ["metric", *groups], rows, title)
