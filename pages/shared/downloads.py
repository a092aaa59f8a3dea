"""Download buttons, which `laff_core/api/downloads.py` serves."""

import io
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import IO, Any, Literal

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.assets import asset_path
from laff_core import Project
from laff_core.api.downloads import Offer, Writer, register
from laff_core.frontend import RECORD_FORMATS, Columns, Listener, Role, Row, write_table

# Each ending, with its format's name.
FORMATS = {"jsonl": "JSON Lines", "csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}

_STYLE = json.dumps(asset_path("download.css").read_text(encoding="utf-8"))
_SCRIPT = f"const STYLE = {_STYLE};\n{asset_path('download.js').read_text(encoding='utf-8')}"
# A dialog's focus trap does not see into a shadow tree.
_button = st.components.v2.component("laff_download", js=_SCRIPT, isolate_styles=False)


def file_name(stem: str, suffix: str) -> str:
    """A name that every system takes, from users' text."""
    safe = re.sub(r"[^\w.-]+", "-", stem).strip("-.")[:80]
    return f"{safe or 'laff'}.{suffix}"


def record_formats(project: Project) -> dict[str, str]:
    """The titles of the formats that the project's records can go back in, their own first."""
    came = project.exports.record_formats()
    families = {RECORD_FORMATS[name].family for name in came}
    names = [*came, *(name for name, x in RECORD_FORMATS.items() if x.family in families)]
    return {name: "Your table: " * (name in FORMATS) + RECORD_FORMATS[name].title for name in names}


def report_name(document: str) -> str:
    return file_name(re.sub(r"\.[A-Za-z]{2,4}$", "", document) + "-report", "html")


def table_file(format: str, columns: Columns, rows: Iterable[Row]) -> bytes:
    stream = io.BytesIO()
    write_table(stream, format, columns, rows)
    return stream.getvalue()


def download_button(
    label: str,
    write: Writer,
    name: str,
    *,
    key: str,
    type: Literal["primary", "secondary", "tertiary"] = "secondary",
    icon: bool = True,
    role: Role = "viewer",
    disabled: bool = False,
    help: str | None = None,
) -> None:
    """A button that saves what `write` writes as the file `name`. Its texts are plain.

    Pressing it reruns nothing. `write` runs then, in a thread that cannot use Streamlit.
    """
    offer, slot = Offer(name, write, session.account().id, role), session.scoped(f"download_{key}")
    if earlier := st.session_state.get(slot):
        # A press may be on its way during this run.
        offer = replace(offer, token=earlier.token)
    start = register(offer)
    st.session_state[slot] = offer
    look = {"label": label, "type": type, "icon": icon, **roles.lock(role, disabled, help)}
    _button(
        key=f"download_{offer.token}", data={"start": start, "name": name, **look}, width="content"
    )


def file_button(label: str, content: Callable[[], bytes], name: str, **options: Any) -> None:
    """A `download_button` for a small file, which `content` makes in memory."""

    def write(stream: IO[bytes], listener: Listener) -> None:
        stream.write(content())

    download_button(label, write, name, **options)


def export_writer(project: Project, kind: str, format: str, **choices: Any) -> Writer:
    return lambda stream, listener: project.exports.write(
        kind, stream, format, listener=listener, **choices
    )


def export_button(
    project: Project,
    kind: str,
    format: str,
    stem: str,
    disabled: bool = False,
    prefix: str = "",
    **choices: Any,
) -> None:
    """A button for one export, named after its format."""
    download_button(
        prefix + FORMATS[format],
        export_writer(project, kind, format, **choices),
        file_name(stem, format),
        key=f"export_{kind}_{format}",
        disabled=disabled,
    )


def model_download(project: Project, number: int) -> None:
    download_button(
        "Export",
        lambda stream, listener: project.exports.model(stream, number),
        file_name(f"{project.name}-model-{number}", "laff"),
        key=f"export_model_{number}",
        type="tertiary",
        icon=False,
        role="admin",
        help="One file, which another workspace can import. It holds words of your documents.",
    )
