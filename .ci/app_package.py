"""Build hook that puts the app's files under `laff_app`.

Names as common as theirs may not sit at the top of site-packages. A wheel gets copies. An editable
install gets a package whose path is the checkout, and links for mypy and import-linter, which do
not run it.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "laff_app"
MEMBERS = ("app.py", "assets", "db", "pages")
REDIRECTION = "from pathlib import Path\n\n__path__ = [str(Path(__file__).resolve().parents[2])]\n"


class AppPackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"].update({name: f"{PACKAGE}/{name}" for name in MEMBERS})
            return
        package = Path(self.root, ".editable", PACKAGE)
        package.mkdir(parents=True, exist_ok=True)
        (package / "__init__.py").write_text(REDIRECTION, encoding="utf-8")
        for name in MEMBERS:
            (package / name).unlink(missing_ok=True)
            # Windows lets few users make links, and only the linters need them.
            with suppress(OSError):
                (package / name).symlink_to(Path("..", "..", name), Path(self.root, name).is_dir())
