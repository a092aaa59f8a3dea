"""`laff review`."""

from typing import Annotated

from laff_core.cli import output
from laff_core.cli.options import (
    Format,
    FormatOption,
    ProjectOption,
    WorkspaceOption,
    open_project,
    value,
)
from laff_core.errors import NotFoundError


def review(
    count: Annotated[int, value("N", "How many segments.", min=1)] = 20,
    label: Annotated[str | None, value("LABEL", "Only about this label: its id or name.")] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Print the next segments of the review queue.

    Their order follows every correction so far. It stores nothing.

    \b
    laff review --count 5
    """
    opened, format = open_project(workspace, project), output.chosen(format)
    id = label and opened.vocabulary.find(label)
    if label and not id:
        raise NotFoundError(f"No one label in use has the id or name {label!r}.")
    with output.progress() as listener:
        items = opened.review.upcoming(count, label=id, listener=listener)
    rows = [
        {"document": x.document, **x.span._asdict(), "reason": x.reason, "label": x.label}
        | {"explanation": x.explanation, "text": x.text}
        for x in items
    ]
    columns = ("document", "field", "start", "end", "reason", "label", "explanation", "text")
    output.show(format, ("document", "reason", "text") if format == Format.table else columns, rows)
