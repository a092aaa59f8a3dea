"""Checks that refuse a path on the server from a browser or the API, whatever the role."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from laff_core.engine import settings as training
from laff_core.errors import InputError
from laff_core.services.models.encoder_names import could_be_path
from laff_core.services.models.service import Models
from laff_core.store import uploads
from laff_core.store.project_store import ProjectStore

# A new setting that takes free text is for the command line alone, until it is listed here.
_HARMLESS = {"recipe", "encoder", "device", "noise", "branches", "proportions", "preliminary"}
_HARMLESS |= {*training.CHOICES, *training.WHOLE_NUMBERS, *training.NUMBERS}
SERVER_SETTINGS = frozenset(field.name for field in fields(training.Settings)) - _HARMLESS


def check_settings(store: ProjectStore, settings: Mapping[str, Any]) -> None:
    for key in SERVER_SETTINGS.intersection(settings):
        raise InputError(f"Only `laff train` takes the setting {key!r}.")
    encoder = settings.get("encoder")
    if encoder is None or not could_be_path(encoder):
        return
    if all(encoder != model.settings.get("encoder") for model in Models(store).all()):
        raise InputError(
            "Name an encoder as Hugging Face does, such as xlnet/xlnet-base-cased. "
            "To use a folder on the server for the first time, run `laff train` there."
        )


def check_uploaded(store: ProjectStore, given: Any) -> None:
    """Refuse any file that is not an upload.

    `given` is a path, several, or None.
    """
    paths: Iterable[Any] = [given] if isinstance(given, str | PathLike) else given or ()
    if not all(uploads.is_upload(store, Path(path)) for path in paths):
        raise InputError("Only uploaded files can be read here. Upload it, or use `laff import`.")


def check_stream(given: Any) -> None:
    if isinstance(given, str | PathLike):
        raise InputError("Only `laff export` writes a file on the server.")
