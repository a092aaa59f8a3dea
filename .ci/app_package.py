"""Build hook that puts the app's files under `laff_app`.

Names as common as theirs may not sit at the top of site-packages. A wheel gets copies. An editable
install gets links, so that Python, mypy and import-linter know the checkout's files by the same
names.
"""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "laff_app"
MEMBERS = ("app.py", "assets", "db", "pages")


class AppPackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"].update({name: f"{PACKAGE}/{name}" for name in MEMBERS})
            return
        package = Path(self.root, ".editable", PACKAGE)
        package.mkdir(parents=True, exist_ok=True)
        (package / "__init__.py").touch()
        for name in MEMBERS:
            (package / name).unlink(missing_ok=True)
            (package / name).symlink_to(Path("..", "..", name), Path(self.root, name).is_dir())
