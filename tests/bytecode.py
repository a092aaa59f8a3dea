"""A plugin that keeps compiled Python where the environment forbids it beside the source.

Without it, every server, worker and job that a test starts compiles torch and the rest anew.
"""

import os
import sys

from platformdirs import user_cache_path

if sys.dont_write_bytecode:
    sys.dont_write_bytecode = False
    sys.pycache_prefix = sys.pycache_prefix or str(user_cache_path("laff-tests") / "bytecode")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = sys.pycache_prefix
