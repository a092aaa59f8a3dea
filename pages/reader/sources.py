"""The reader's JavaScript and CSS, as the single texts that a Streamlit component takes."""

import re

from laff_app.pages.shared.assets import asset_path

# These two are not part of the reader's own component.
_WIRE, _PAGE = "wire.js", "page.css"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./\w+\.js";\n', re.MULTILINE)


def wire_script() -> str:
    return asset_path("reader", _WIRE).read_text(encoding="utf-8")


def page_style() -> str:
    return asset_path("reader", _PAGE).read_text(encoding="utf-8")


def reader_script() -> str:
    """All the modules as one. So their top-level names must differ, and none runs code on load."""
    return _IMPORT.sub("", _joined("*.js"))


def reader_style() -> str:
    return _joined("*.css")


def _joined(pattern: str) -> str:
    paths = [path for path in asset_path("reader").glob(pattern) if path.name not in (_WIRE, _PAGE)]
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(paths))
