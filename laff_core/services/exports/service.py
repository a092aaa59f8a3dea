"""Stored data as rows and as files, in shapes that import again."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import chain, tee
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, get_args

from laff_core.corpus.catalogue.formats import RECORD_FORMATS
from laff_core.corpus.examples import Example
from laff_core.corpus.record_fields import PREFIX, as_cells
from laff_core.corpus.records import Split
from laff_core.corpus.writers import TABLE_FORMATS, Columns, Row, Worksheet, replacing, write_sheets
from laff_core.engine.results import Prediction
from laff_core.errors import InputError
from laff_core.progress import Listener, ignore, reported
from laff_core.roles import allow
from laff_core.services.documents import EVERY, DocumentFilter, Documents
from laff_core.services.exports import activity_rows, finding_rows, vocabulary_rows
from laff_core.services.exports import rows as export_rows
from laff_core.services.exports.finding_key import key_sheet
from laff_core.services.exports.html_reports import render_document, render_month
from laff_core.services.exports.prediction_rows import label_rows, prediction_row
from laff_core.services.exports.records import RecordExport
from laff_core.services.exports.rows import COLUMNS
from laff_core.services.findings import Findings
from laff_core.services.imports.report import INDEXED
from laff_core.services.models.predictions import Predictions
from laff_core.services.models.service import ModelName, Models
from laff_core.services.phrases import counted
from laff_core.services.record_fields import RecordFields
from laff_core.services.state.anchors import anchor
from laff_core.services.state.document import DocumentState
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.team.month_report import MonthReports
from laff_core.services.vocabulary.rules import label_in_use
from laff_core.services.writing.bulk_change import whole_view
from laff_core.store import documents as stored_documents
from laff_core.store import export_batches, log, source_records
from laff_core.store.log_entries import Correction
from laff_core.store.project_store import ProjectStore

_OF_DOCUMENTS = ("documents", "records")
_FINDINGS = ("findings", "quotes")
_FROM_A_MODEL = ("sentences", "ground-truth", "predictions", *_FINDINGS)


class Exports:
    """A project's data, reports and models as files.

    The trash is never exported, and nor is anything that a model says of a blind document.

    `confirmed` keeps only documents whose labels a person confirmed. `since` keeps those
    confirmed from then on, or the corrections made from then on. `within` keeps the documents
    that pass a filter, or the corrections on them. Of findings and quotes, `labels` keeps some
    labels, and `checked` only what a person said.

    In `write` and `save`, `unexported` keeps the confirmed and released documents that no such
    export has had as they now are, and counts them as exported. `again` repeats the last of those.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def rows(
        self,
        kind: str,
        split: Split | None = None,
        since: datetime | None = None,
        confirmed: bool = False,
        model: ModelName = None,
        flat: bool = False,
        listener: Listener = ignore,
        within: DocumentFilter = EVERY,
        labels: Iterable[str] = (),
        checked: bool = False,
    ) -> Iterator[Row]:
        """What JSON Lines holds or, with `flat`, rows with the kind's `columns`."""
        _check(kind, split, since, confirmed, model)
        labels = [labels] if isinstance(labels, str) else labels
        only = {label_in_use(self._store, str(reference)) for reference in labels}
        if (only or checked) and kind not in _FINDINGS:
            raise InputError("Only findings and quotes are filtered by label or by being checked.")
        if checked and model is not None:
            raise InputError("No model has a part in what a person checked. Leave it out.")
        since, edition = since and since.astimezone(), current_edition(self._store)
        if kind == "vocabulary":
            return vocabulary_rows.rows(edition.original.labels)
        if kind == "activity":
            return activity_rows.rows(self._store, since)
        if kind == "corrections":
            rows = self._corrections(split, since, within)
            return ({"current_labels": row["labels"], **row} for row in rows) if flat else rows
        language = self._store.settings().language
        states = self._states(
            listener, split=split, since=since, confirmed=confirmed, within=within
        )
        if kind == "documents":
            rows = (export_rows.document(state, language) for state in states)
            return (_flat(row, edition) for row in rows) if flat else rows
        if kind in _FINDINGS:
            pairs = Findings(self._store).stream(states, checked, model)
            rows = (finding_rows.document_row(*pair, edition.names, only) for pair in pairs)
            if kind == "quotes":
                return chain.from_iterable(map(finding_rows.quote_rows, rows))
            return map(finding_rows.table_row, rows) if flat else rows
        if kind == "predictions":
            aided = (x.example for x in states if not x.header.blind)
            found = Predictions(self._store).examples(aided, model)
            return (
                chain.from_iterable(map(label_rows, found)) if flat else map(prediction_row, found)
            )
        rows = self._sentences(states, model)
        if kind == "sentences":
            return chain.from_iterable(map(export_rows.flat_segments, rows)) if flat else rows
        return _non_empty(y for x in rows for y in export_rows.ground_truth(x, edition.names))

    def columns(self, kind: str) -> Columns:
        """Those of an export as a table."""
        if kind == "vocabulary":
            return vocabulary_rows.columns(current_edition(self._store).original.labels)
        if kind == "documents":
            names = RecordFields(self._store).names()
            return {**COLUMNS[kind], **{PREFIX + name: str for name in names}}
        return COLUMNS[kind]

    @allow("viewer")
    def write(
        self, kind: str, stream: IO[bytes], format: str = "jsonl", **choices: Any
    ) -> list[str]:
        """Write a file, and return notes for the user, such as on text that had to be cut.

        `choices` are those of `rows`. The kind `records` is written in the RECORD_FORMATS, and
        the others as jsonl, csv, xlsx or parquet.
        """
        with self.batch(kind, **choices) as choices:
            if not is_of_records(kind, format):
                with self.sheets(kind, format, **choices) as sheets:
                    return write_sheets(stream, format, sheets)
            if any(choices.pop(name, None) for name in ("model", "labels", "checked")):
                raise InputError("Records are exported with their own labels, and with no model's.")
            return RecordExport(self._store, format).write(stream, self._states(**choices))

    @allow("viewer")
    def record_formats(self) -> list[str]:
        """The RECORD_FORMATS that documents came in, the latest first."""
        with self._store.read() as db:
            return source_records.formats(db, self._store.id)

    def format_for(self, kind: str, path: Path | None) -> str:
        """The format that a file's name ends in. Records otherwise go out as they came in."""
        suffix = path.suffix.lower().removeprefix(".") if path else ""
        came = self.record_formats() if kind in _OF_DOCUMENTS else []
        if kind == "records" and not suffix:
            if not came:
                raise InputError("No document came as a record or a table's row. Name a format.")
            return came[0]
        names = [*came, *RECORD_FORMATS] if kind in _OF_DOCUMENTS else []
        return next((x for x in names if suffix == RECORD_FORMATS[x].suffix), suffix)

    @contextmanager
    def batch(
        self, kind: str, unexported: bool = False, again: bool = False, **choices: Any
    ) -> Iterator[dict[str, Any]]:
        """The choices for one export. Its documents count as exported once the block has ended."""
        if (unexported or again) and kind not in _OF_DOCUMENTS:
            raise InputError("Only documents and records are exported in batches.")
        if unexported and again:
            raise InputError("Export either what is not yet exported, or the last batch again.")
        store, within = self._store, choices.get("within", EVERY)
        if not unexported:
            yield choices | ({"within": replace(within, batch="last")} if again else {})
            return
        ids = Documents(store).ids(replace(_filter(**choices), batch="unexported"))
        # Read before the file is written, so that a change in between is exported next time.
        with store.read() as db:
            headers = stored_documents.by_id(db, store.id, ids).values()
            versions = export_batches.versions(db, (header.key for header in headers))
        yield choices | {"within": replace(within, ids=tuple(ids))}
        if versions:
            with store.write() as db:
                export_batches.add(db, store.id, versions)
                message = f"Exported {counted(len(versions), 'finished document')}."
                store.record_event(db, "export", message, documents=ids[:INDEXED])

    @contextmanager
    def sheets(self, kind: str, format: str, **choices: Any) -> Iterator[list[Worksheet]]:
        """An export's columns and rows in this format. Findings have further sheets for Excel."""
        if kind == "findings" and format != "jsonl":
            with TemporaryFile(dir=self._store.workspace.folder) as spool:
                sheets = finding_rows.sheets(self.rows(kind, **choices), spool)
                yield [*sheets, key_sheet(self._store, choices)]
        else:
            rows = self.rows(kind, flat=format != "jsonl", **choices)
            yield [Worksheet(None, self.columns(kind), rows)]

    def save(self, kind: str, path: str | PathLike[str], **choices: Any) -> list[str]:
        """Write a file, whole or not at all, in `format` or else the one that its name ends in."""
        format = choices.pop("format", None) or self.format_for(kind, Path(path))
        with self.batch(kind, **choices) as choices, replacing(Path(path)) as stream:
            return self.write(kind, stream, format, **choices)

    @allow("viewer")
    def report(self, document: str | Prediction, model: ModelName = None) -> str:
        """A web page that needs no other file: of a stored document, or of `model`'s prediction."""
        store, number = self._store, self._model(model)
        state, found, language = None, None, store.settings().language
        if isinstance(document, Prediction):
            found = document
        else:
            state = Documents(store).get(document)
            language = state.example.language or language
            number = None if Documents(store).is_blind(document) else number
            found = Predictions(store).document(state.example, model) if number else None
        caveat = Models(store).load(number).caveat if number else None
        names = current_edition(store).names
        return render_document(state, found, names, store.name, language, number, caveat)

    @allow("viewer")
    def month_report(self, month: str | None = None) -> str:
        """A web page of a month's activity, such as that of "2025-03", or of the latest."""
        return render_month(MonthReports(self._store).get(month), self._store.name)

    @allow("admin")
    def model(self, target: str | PathLike[str] | IO[bytes], model: ModelName = None) -> None:
        """Write a model as one file, which `Imports.model` reads."""
        from laff_core.services.exports.model import export_model

        if isinstance(target, str | PathLike):
            with replacing(Path(target)) as stream:
                export_model(self._store, stream, model)
        else:
            export_model(self._store, target, model)

    def _states(self, listener: Listener = ignore, **choices: Any) -> Iterator[DocumentState]:
        documents, chosen = Documents(self._store), _filter(**choices)
        return reported(documents.states(chosen), documents.count(chosen), "Exporting", listener)

    def _model(self, model: ModelName) -> int | None:
        """The number of the model that was named, else of the active one, if there is one."""
        info = Models(self._store).active() if model is None else Models(self._store).get(model)
        return info.number if info else None

    def _corrections(
        self, split: Split | None, since: datetime | None, within: DocumentFilter
    ) -> Iterator[Row]:
        ids = None if within == EVERY else set(Documents(self._store).ids(within))
        with whole_view(self._store) as db:
            edition = current_edition(self._store, db)
            for entry in log.everything(db, self._store.id, self._store.user, split):
                is_recent = since is None or entry.created_at >= since
                if is_recent and (ids is None or entry.document in ids):
                    yield export_rows.correction(entry) | self._current_labels(entry, edition)

    def _current_labels(self, entry: Correction, edition: Edition) -> dict[str, Any]:
        """What an entry says to a project that never had the labels since merged or retired."""
        if not edition.aliases:
            return {}
        current = edition.current(entry.labels)
        withdrawn = edition.aliases.keys() & entry.labels
        if entry.action == "reject" and not entry.undone:
            # Rejecting one of two labels that were merged later does not reject the other.
            parts = edition.covered(frozenset(current), edition.revision).difference(current)
            if parts:
                right = _accepted_at(Documents(self._store).get(entry.document).example, entry)
                current = [id for id in current if id not in right]
                withdrawn |= {id for id in parts if edition.aliases[id] in right}
        return {"current_labels": current, "withdrawn": sorted(withdrawn)} if withdrawn else {}

    def _sentences(self, states: Iterable[DocumentState], model: ModelName) -> Iterator[Row]:
        """Documents with their segments. Without a model, only corrected ones have labels."""
        language = self._store.settings().language
        if self._model(model) is None:
            return (_with_segments(x, language, [None] * len(x.example.spans)) for x in states)
        states, ahead = tee(states)
        found = Predictions(self._store).examples((x.example for x in ahead), model, assign=True)
        return (
            _with_segments(state, language, [segment.assigned for segment in prediction.segments])
            for state, prediction in zip(states, found, strict=True)
        )


def is_of_records(kind: str, format: str) -> bool:
    """Documents in a catalogue's format are its records too."""
    of_catalogues = format in RECORD_FORMATS and format not in TABLE_FORMATS
    if of_catalogues and kind not in _OF_DOCUMENTS:
        raise InputError(f"Only documents and records are written as {format}.")
    return kind == "records" or of_catalogues


def _filter(
    split: Split | None = None,
    since: datetime | None = None,
    confirmed: bool = False,
    within: DocumentFilter = EVERY,
    **others: Any,
) -> DocumentFilter:
    for name in others.keys() - {"listener", "model", "labels", "checked"}:
        raise InputError(f"An export has no option {name!r}.")
    _check("documents", split, since, confirmed, None)
    return replace(
        within,
        splits=(split,) if split else within.splits,
        review="confirmed" if confirmed else within.review,
        confirmed_since=since.astimezone() if since else within.confirmed_since,
        trashed=False,
    )


def _check(
    kind: str, split: Split | None, since: datetime | None, confirmed: bool, model: ModelName
) -> None:
    if kind not in COLUMNS:
        raise InputError(f"There is no export called {kind!r}. Use: {', '.join(COLUMNS)}.")
    if split is not None and split not in get_args(Split):
        raise InputError(f"There is no split called {split!r}. Use train, dev, test or inbox.")
    if since is not None and not isinstance(since, datetime):
        raise InputError(f"Give `since` as a datetime, not as {since!r}.")
    if kind == "vocabulary" and (split or since or confirmed):
        raise InputError("The vocabulary is exported whole. Leave out the filters.")
    if kind == "activity" and (split or confirmed):
        raise InputError("Activity is filtered by date alone. Leave out the other filters.")
    if kind == "corrections" and confirmed:
        raise InputError("Corrections are filtered by split and date, not by being confirmed.")
    if model is not None and kind not in _FROM_A_MODEL:
        raise InputError(f"No model has a part in an export of {kind}. Leave it out.")


def _non_empty(rows: Iterator[Row]) -> Iterator[Row]:
    """The rows, or an error if there are none, since an empty data set fails only when loaded."""
    first = next(rows, None)
    if first is None:
        raise InputError(
            "None of these documents' sentences has known labels. Correct some, or train a "
            "model, which places each document's labels on its sentences."
        )
    return chain([first], rows)


def _flat(row: Row, edition: Edition) -> Row:
    names = [edition.name(id) for id in row.get("labels", ())]
    return {**row, "label_names": names, **as_cells(row["fields"])}


def _with_segments(state: DocumentState, language: str, derived: Iterable[list[str] | None]) -> Row:
    segments = export_rows.segments(state.example, derived)
    return {**export_rows.document(state, language), "segments": segments}


def _accepted_at(example: Example, entry: Correction) -> frozenset[str]:
    """The labels that are now right for the text, or the document, that an entry is about."""
    if entry.span is None:
        return example.labels.accepted
    span = anchor(entry, example.title, example.text)
    return frozenset(
        label
        for position, verdict in example.corrections.items()
        if span and (part := example.spans[position]).field == span.field
        if part.start < span.end and span.start < part.end
        for label in verdict.accepted
    )
