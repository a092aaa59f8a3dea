"""What to ask or tell a user about the columns that were not read as part of a document."""

from collections.abc import Collection, Sequence

from laff_core.corpus.readers.rows import fields, values
from laff_core.corpus.readers.rows.document_columns import DocumentColumns
from laff_core.corpus.readers.rows.other_columns import are_fields, are_machine_labels
from laff_core.corpus.readers.rows.values import Row
from laff_core.corpus.readers.source import Source
from laff_core.corpus.records import Layout

_PROSE = 200


def column_notes(
    source: Source,
    layout: Layout,
    sample: Sequence[Row],
    chosen: DocumentColumns,
    asked: Collection[str],
    table: bool,
) -> list[str]:
    """The notes, or a question if no text was found. Fields in `asked` need no advice."""
    columns = {field: names for field, names in layout.mapping.items() if field != "fields"}
    notes, where = [], sample[0].where
    used = {fields.plain(name) for names in columns.values() for name in names}
    unused = [name for name in layout.examples if fields.plain(name) not in used]
    known = source.options.known_fields or ()
    unused = [name for name in unused if not are_fields(name) and name not in known]
    unused = [name for name in unused if not are_machine_labels(name)]
    prose = [
        name
        for name in unused
        if any(isinstance(x := row.values.get(name), str) and x[_PROSE:] for row in sample)
    ]
    if "text" not in columns:
        if {"segments", "action"} & {*layout.columns}:
            message = "it holds corrections and no text. Import it with --corrections."
            raise source.error(message, where)
        # Taking the title alone would drop a text that goes by an unknown name.
        if "title" not in columns or (prose and "text" not in asked):
            raise source.question(
                f"it has no field called text, only: {fields.listed(layout.columns)}. "
                "Choose the right one (--column text=NAME).",
                layout,
            )
    if prose and "text" not in asked:
        notes.append(
            f"The long text in {fields.listed(prose)} was not read as text. "
            "To add it, name each column of text (--column text=NAME)."
        )
    unused = [name for name in unused if name not in prose]
    unlabelled = not {"labels"} & {*columns, *asked}
    if unlabelled and len(ticked := [x for x in unused if _holds_ticks(sample, x)]) > 1:
        notes.append(
            f"No labels were read. If each of {fields.listed(ticked)} is a label, with a mark "
            "where it applies, name all of these columns (--column labels=NAME)."
        )
    elif unlabelled and unused:
        notes.append(
            f"No labels were read. If they are in one of the other columns "
            f"({fields.listed(unused)}), name it (--column labels=NAME)."
        )
    elif "labels" not in asked and (others := chosen.other_labels):
        notes.append(
            f"Labels were read from {fields.listed(columns['labels'])}, and not from "
            f"{fields.listed(others)}. To choose, name each column of labels "
            "(--column labels=NAME)."
        )
    elif "labels" not in asked and chosen.guessed_labels:
        notes.append(
            f"Labels were read from {fields.listed(columns['labels'])}. If these are not the "
            "documents' true labels, read only the text (--column labels=)."
        )
    if repeating := chosen.repeating_ids:
        notes.append(
            f"Ids were read from {fields.listed(columns['id'])}, since "
            f"{fields.listed([repeating])} has the same value for different texts."
        )
    elif chosen.guessed_ids:
        notes.append(
            f"Ids were read from {fields.listed(columns['id'])}. If other files use the same "
            "values for other documents, make ids from the text instead (--column id=)."
        )
    lacks_ids = table and "id" not in {*columns, *asked}
    if lacks_ids and (key := next(filter(chosen.tells_rows_apart, unused), None)):
        notes.append(
            "Ids were made from the text, so rows with the same text are one document. "
            f"To keep those in {fields.listed([key])}, name it as the id (--column id=NAME)."
        )
    return notes


def _holds_ticks(sample: Sequence[Row], column: str) -> bool:
    cells = (row.values.get(column) for row in sample)
    return all(values.is_blank(cell) or values.is_tick(cell) for cell in cells)
