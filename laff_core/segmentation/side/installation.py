"""Where the side interpreter and its models are. They are the user's, and in no workspace.

These libraries' models can name code to run, so a workspace from elsewhere must never supply one.
"""

import os
import sys
from pathlib import Path

from laff_core.cache import cache_folder
from laff_core.errors import InputError

DEEPSEGMENT_FILES = ("checkpoint", "params", "utils")
OWN_PYTHON = "LAFF_SIDE_PYTHON"


def folder() -> Path:
    return cache_folder() / "side"


def environment() -> Path:
    return folder() / "python"


def environment_python() -> Path:
    return environment() / ("python.exe" if sys.platform == "win32" else "bin/python")


def completion_mark() -> Path:
    """The file that marks an installation as complete.

    It is written last, so an installation that was interrupted counts as missing.
    """
    return environment() / "laff-complete"


def find_python() -> Path | None:
    if named := os.environ.get(OWN_PYTHON):
        return Path(named)
    return environment_python() if completion_mark().exists() else None


def python(segmenter: str) -> Path:
    """The side interpreter, or an error that says how to get it."""
    if (found := find_python()) is None:
        raise InputError(
            f"The {segmenter} segmenter runs in a side interpreter, which is not set up. "
            "Run `laff segmenters setup`, or choose another segmenter."
        )
    if not found.is_file():
        raise InputError(
            f"The side interpreter {found} is missing. "
            f"Check {OWN_PYTHON} if you set it, or run `laff segmenters setup --again`."
        )
    return found


def model_folder(name: str) -> Path:
    return folder() / "models" / name


def blackstone_model() -> Path | None:
    kept = model_folder("blackstone")
    return kept if kept.is_dir() else None


def deepsegment_model(language: str) -> Path | None:
    """The one that was set up, or else a published one where DeepSegment itself puts it."""
    for model in (
        model_folder(f"deepsegment-{language}"),
        Path.home() / f".DeepSegment_{language}",
    ):
        if all((model / name).is_file() for name in DEEPSEGMENT_FILES):
            return model
    return None
