"""Where the files of assets/ are, in a checkout or an installed wheel."""

from pathlib import Path

_ASSETS = Path(__file__).parents[2] / "assets"


def asset_path(*parts: str) -> Path:
    return _ASSETS.joinpath(*parts)
