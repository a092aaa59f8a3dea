"""The peers' own Python environments. PECOS needs an older NumPy than LAFF and Annif do."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

from laff_core.cache import cache_folder
from laff_core.errors import LaffError

# The arguments of each `pip install`, in order.
Installs = tuple[tuple[str, ...], ...]

ANNIF = (("annif[omikuji]==1.5.0",),)
LINEAR = (
    ("omikuji==0.5.2", "numpy==1.26.4", "scipy==1.13.1", "scikit-learn==1.9.1"),
    # Its other dependencies are gigabytes of deep learning that XR-Linear does not use.
    ("--no-deps", "libpecos==1.2.8"),
)


def python_with(installs: Installs) -> Path:
    """The interpreter of an environment with these packages. The first call makes it."""
    stamp = hashlib.sha256(repr((installs, sys.version)).encode()).hexdigest()[:12]
    folder = cache_folder() / f"peers-{stamp}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "ready").exists():
        print(f"Installing the peers in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
        for arguments in installs:
            command = [str(python), "-m", "pip", "install", "--quiet", *arguments]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode:
                raise LaffError(
                    "The peers could not be installed. They need Python 3.11 or 3.12, and PECOS "
                    f"needs Linux. `--systems laff` runs without them.\n{result.stderr[-1500:]}"
                )
        (folder / "ready").touch()
    return python
