"""What an import read, and what it changed."""

from dataclasses import asdict, dataclass, field
from typing import Any


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(slots=True)
class ImportReport:
    """`read` is `added`, `updated` and `unchanged` together, and `splits` says where they are."""

    read: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    # Of new and amended text.
    segments: int = 0
    labels_read: int = 0
    labels_added: int = 0
    labels_updated: int = 0
    # Corrections on amended text that found their place again, and that wait for a person.
    reanchored: int = 0
    unanchored: int = 0
    # The first thousand.
    ids: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def summary(self) -> str:
        """A sentence or two, without the notes."""
        sentences = []
        if self.read:
            changes = {"new": self.added, "updated": self.updated, "unchanged": self.unchanged}
            sentences.append(
                f"Read {counted(self.read, 'document')} ({_listed(changes)}): "
                f"{_listed({f'in {split}': n for split, n in self.splits.items()})}."
            )
        if self.labels_read:
            changes = {"new": self.labels_added, "updated": self.labels_updated}
            sentences.append(
                f"Read {counted(self.labels_read, 'label')} ({_listed(changes) or 'unchanged'})."
            )
        elif self.labels_added:
            sentences.append(f"Made {counted(self.labels_added, 'label')} from the documents.")
        return " ".join(sentences)


@dataclass(frozen=True, slots=True)
class CorrectionsReport:
    """`repeated` were in the log already. `held_out` are on dev or test documents.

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


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)
