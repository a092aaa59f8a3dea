"""LAFF: explained, correctable tagging from large vocabularies. Only these names are public."""

import os
from typing import TYPE_CHECKING, Any

from laff_core.corpus.records import Document, Label, Span
from laff_core.engine.results import Prediction
from laff_core.errors import InputError, LaffError
from laff_core.store.log_entries import Edit

if TYPE_CHECKING:
    from laff_core.project import Project

__all__ = ["Document", "Edit", "InputError", "Label", "LaffError", "Prediction", "Project", "Span"]

# Hugging Face's libraries read this as they are imported, and report usage without it.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Without this, torch hands some products on CUDA to Triton, which needs a C compiler.
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")


def __getattr__(name: str) -> Any:
    # Importing the database layer takes longer than all of `laff --help`.
    if name == "Project":
        from laff_core.project import Project

        return Project
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
