"""LAFF: explained, correctable tagging from large vocabularies. Only these names are public."""

from typing import TYPE_CHECKING, Any

from laff_core.corpus.records import Document, Label
from laff_core.errors import InputError, LaffError
from laff_core.inference.results import Prediction

if TYPE_CHECKING:
    from laff_core.project import Project

__all__ = ["Document", "InputError", "Label", "LaffError", "Prediction", "Project"]


def __getattr__(name: str) -> Any:
    # Importing the database layer takes longer than all of `laff --help`.
    if name == "Project":
        from laff_core.project import Project

        return Project
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
