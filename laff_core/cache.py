"""Where downloads and other things that can be made again are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The user's cache for LAFF, or the folder that LAFF_CACHE names."""
    folder = Path(os.environ.get("LAFF_CACHE") or user_cache_path("laff"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
