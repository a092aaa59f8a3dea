"""What an import read, and what it changed or would change."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from laff_core.corpus.records import Document, Label, Layout
from laff_core.services.phrases import counted

# How many ids and new labels a report names.
LISTED = 1000
# History finds an import by its documents and labels, if it changed no more than this many.
INDEXED = 200


@dataclass(slots=True)
class ImportReport:
    """What an import read and changed.

    `read` is `added`, `updated` and `unchanged` together, and `splits` says where they are.
    """

    read: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    # Of the updated: those with other text, with other labels, and in another split.
    amended: int = 0
    relabelled: int = 0
    moved: int = 0
    # Documents that keep other labels than the files give, because a person confirmed theirs.
    overruled: int = 0
    # Moved to the trash, because their publisher withdrew them.
    deleted: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    # Of new and amended text.
    segments: int = 0
    labels_read: int = 0
    labels_added: int = 0
    labels_updated: int = 0
    labels_withdrawn: int = 0
    # Of an earlier edition: this one lacks them, and they were kept.
    labels_missing: int = 0
    # Corrections on amended text that found their place again, and that wait for a person.
    reanchored: int = 0
    unanchored: int = 0
    ids: list[str] = field(default_factory=list)
    # Each has an id and a name.
    new_labels: list[dict[str, str]] = field(default_factory=list)
    # Those that were not added. Each has label, name, place, documents and hint.
    unknown_labels: list[dict[str, Any]] = field(default_factory=list)
    # Rows and files that could not be read. Each has place, reason and excerpt.
    rejected: list[dict[str, str]] = field(default_factory=list)
    # Rows without ids that nearly have a stored document's text. Each has place, that document's
    # id, and the wording of both as stored and new.
    similar: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def summary(self, done: bool = True) -> str:
        """A few sentences, without the notes. Unless it is `done`, they say what would happen."""
        sentences = []
        if self.read:
            changes = {"new": self.added, "updated": self.updated, "unchanged": self.unchanged}
            sentences.append(
                f"Read {counted(self.read, 'document')} ({_listed(changes)}): "
                f"{_listed({f'in {split}': n for split, n in self.splits.items()})}."
            )
        updates = {
            "with other text": self.amended,
            "with other labels": self.relabelled,
            "in another split": self.moved,
        }
        if any(updates.values()):
            sentences.append(f"Updates: {_listed(updates)}.")
        if self.overruled:
            confirmed = counted(self.overruled, "document")
            sentences.append(f"A person's confirmation overrules the file on {confirmed}.")
        if self.deleted:
            withdrawn = counted(self.deleted, "withdrawn document")
            sentences.append(f"{'Moved' if done else 'Would move'} {withdrawn} to the trash.")
        if self.labels_read:
            changes = {"new": self.labels_added, "updated": self.labels_updated}
            changes["withdrawn"] = self.labels_withdrawn
            sentences.append(
                f"Read {counted(self.labels_read, 'label')} ({_listed(changes) or 'unchanged'})."
            )
        elif self.labels_added:
            made = counted(self.labels_added, "label")
            sentences.append(f"{'Made' if done else 'Would make'} {made} from the documents.")
        if done and self.unknown_labels:
            sentences.append(f"Dropped {counted(len(self.unknown_labels), 'unknown label')}.")
        if done and self.rejected:
            sentences.append(f"Skipped {len(self.rejected):,} that could not be read.")
        return " ".join(sentences) or ("Nothing changed." if done else "Nothing would change.")

    def event(self, updated: int) -> str | None:
        """History's sentence, if anything changed. `updated` includes overruled documents."""
        parts = [
            f"{what}{counted(number, noun)}"
            for what, number, noun in (
                ("", self.added, "new document"),
                ("changes to ", updated, "document"),
                ("the withdrawal of ", self.deleted, "document"),
                ("", self.labels_added, "new label"),
                ("changes to ", self.labels_updated, "label"),
                ("the withdrawal of ", self.labels_withdrawn, "label"),
            )
            if number
        ]
        listed = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
        return f"Imported {listed}." if parts else None

    def rejections(self) -> list[str]:
        return [f"{row['place']}: {row['reason']}" for row in self.rejected]

    def resemblances(self) -> list[str]:
        return [f"{x['place']}: “{x['new']}” is like “{x['stored']}”." for x in self.similar]

    def unknowns(self) -> list[str]:
        return [
            f"{x['place']}: the vocabulary lacks the label {x['label']!r}"
            + (f" ({x['hint']})." if x["hint"] else ".")
            for x in self.unknown_labels
        ]


@dataclass(slots=True)
class Preview:
    """What an import would do. `refusal` says why it would not happen, if it would not."""

    report: ImportReport = field(default_factory=ImportReport)
    refusal: str | None = None
    # What would get it past rejected rows and unknown labels.
    remedies: list[str] = field(default_factory=list)
    # Whether the files were read to the end. If not, the report is incomplete.
    finished: bool = False
    # How each kind of file was read, with the first such file's name.
    layouts: list[tuple[str, Layout]] = field(default_factory=list)
    vocabulary_layouts: list[tuple[str, Layout]] = field(default_factory=list)
    # The first few. The documents' labels are given by name.
    documents: list[Document] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    # The stored documents that have a file's name, and other text.
    namesakes: list[str] = field(default_factory=list)
    # The column whose ids stand beside different texts, if the import stopped to ask about it.
    clashing_ids: str | None = None
    # Why the labels that it would make need a person's word, if they look like junk.
    junk_labels: str = ""
    # Whether a document would give way to another with its id, be stored twice, or lack its end.
    drops_or_doubles: bool = False


@dataclass(frozen=True, slots=True)
class CorrectionsReport:
    """What an import of corrections read and stored.

    `repeated` were in the log already. `held_out` are on dev or test documents.

    `derived` are segments of an export whose labels came from a model, and now count as confirmed.
    """

    read: int
    stored: int
    repeated: int
    documents: int
    held_out: int
    derived: int

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def summary(self) -> str:
        changes = _listed({"new": self.stored, "already stored": self.repeated}) or "none new"
        read = f"Read {counted(self.read, 'correction')} on {counted(self.documents, 'document')}"
        return f"{read} ({changes})."

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.held_out:
            notes.append(
                f"{counted(self.held_out, 'correction')} on dev and test documents "
                "will not reach a model."
            )
        if self.derived:
            notes.append(
                f"{counted(self.derived, 'segment')} had labels that a model derived, which now "
                "count as confirmed. If nobody checked them, revert this on the History page."
            )
        return notes


def event_ids(ids: Iterable[str]) -> list[str]:
    """The ids that an import's event is found by. Those of a whole corpus are left out."""
    distinct = list(dict.fromkeys(ids))
    return distinct if len(distinct) <= INDEXED else []


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def describe_layout(layout: Layout) -> str:
    """How a file was read, in a sentence or three."""
    facts = [layout.format, layout.encoding]
    facts += [layout.sheet and f"sheet {layout.sheet}", layout.language and f"in {layout.language}"]
    facts.append(layout.separator and f"lists split at {layout.separator!r}")
    sentences = [", ".join(filter(None, facts))]
    if used := {name: columns for name, columns in layout.mapping.items() if columns}:
        pairs = (f"{name} from {' + '.join(columns)}" for name, columns in used.items())
        sentences.append(f"Reads {', '.join(pairs)}")
    if unused := [x for x in layout.columns if all(x not in taken for taken in used.values())]:
        sentences.append(f"Passes over {', '.join(unused)}")
    return ". ".join(sentences) + "."
