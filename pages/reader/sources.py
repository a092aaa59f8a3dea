"""The reader's JavaScript and CSS, as the single texts that a Streamlit component takes."""

import re

from laff_app.pages.shared.assets import asset_path

_WIRE = "wire.js"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./\w+\.js";\n', re.MULTILINE)


def wire_script() -> str:
    return asset_path("reader", _WIRE).read_text(encoding="utf-8")


def reader_script() -> str:
    """All the modules as one. So their top-level names must differ, and none runs code on load."""
    return _IMPORT.sub("", _joined("*.js"))


def reader_style() -> str:
    return _joined("*.css")


def _joined(pattern: str) -> str:
    paths = sorted(asset_path("reader").glob(pattern))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths if path.name != _WIRE)
