"""`laff release` and `laff releases`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from laff_core.cli import output
from laff_core.cli.options import (
    Format,
    FormatOption,
    ProjectOption,
    WorkspaceOption,
    open_project,
    switch,
    value,
)

if TYPE_CHECKING:
    from laff_core.services.release.service import Release

_BRIEF = (
    *("number", "documents", "out", "to_audit", "audited"),
    *("precision", "audit_precision", "recall", "audit_recall", "outcome"),
)


def release(
    precision: Annotated[
        float, value("P", "From 0 to 1: the share of the released labels that must be right.")
    ],
    recall: Annotated[
        float | None, value("R", "From 0 to 1: the share of the true labels to be found.")
    ] = None,
    audit: Annotated[
        float | None,
        value("SHARE", "From 0 to 1: how many a person checks.", "0.05, and at least 10"),
    ] = None,
    dry_run: Annotated[bool, switch("--dry-run", "Only show what would pass.")] = False,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Release inbox documents without review, at a stated quality.

    It prints each one with its labels. These are machine labels, which no model learns from.

    \b
    laff release --precision 0.9 --recall 0.5 --dry-run
    """
    opened, format = open_project(workspace, project), output.chosen(format)
    with output.progress() as listener:
        if dry_run:
            done = opened.releases.preview(precision, recall, listener=listener)
        else:
            done = opened.releases.release(precision, recall, audit=audit, listener=listener)
    rows, names = map(asdict, done.documents), opened.vocabulary.names()
    if format == Format.table:
        named = ({**x, "labels": [names.get(id, id) for id in x["labels"]]} for x in rows)
        output.show(format, ("id", "quality", "labels", "audit"), named)
    else:
        output.show(format, ("id", "labels", "scores", "quality", "audit"), rows)
    for message in (done.summary, *done.notes, *opened.releases.warnings()):
        output.warn(message)
    if done.number:
        output.warn(
            f"They are out as release {done.number}, and {sum(x.audit for x in done.documents):,} "
            f"wait in the Inbox for the audit. To undo: laff releases --take-back {done.number}"
        )
    elif done.documents:
        output.warn("This was a dry run, so nothing was released.")


def releases(
    take_back: Annotated[
        int | None, value("NUMBER", "First return this release's documents to the inbox.")
    ] = None,
    format: FormatOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """List the releases with their audits, or take one back."""
    from laff_core.services.phrases import counted

    service, format = open_project(workspace, project).releases, output.chosen(format)
    if take_back is not None:
        output.warn(f"Took back {counted(service.take_back(take_back), 'document')}.")
    columns = _BRIEF if format == Format.table else (*_BRIEF, "user", "created_at", "model")
    output.show(format, columns, map(_row, service.all()))
    for warning in service.warnings():
        output.warn(warning)


def _row(release: "Release") -> output.Row:
    row, audit = asdict(release), release.audit
    del row["audit"], row["least_quality"], row["least_score"], row["calibration_size"]
    return row | {
        "audited": audit.documents if audit else 0,
        "audit_precision": audit and audit.precision.value,
        "audit_recall": audit and audit.recall.value,
        "outcome": audit and audit.outcome,
    }
